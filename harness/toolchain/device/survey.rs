//! Looks at the machine once: takes the snapshot, then asks each runtime that may have a GPU.

use super::probe::{self, Reply};
use super::snapshot::{KFD, Snapshot, WSL};
use super::{Gpu, amd, capture, nvidia, sysroot};
use crate::model::chip::{Table, Vendor};
use crate::support::exit::{Exit, ExitError};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// What finding devices needs to know of the project.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub table: &'a Table,
    /// The targets that `--device sim` and `--device emu` select.
    pub fleet: &'a [String],
    pub rocm: Option<&'a Path>,
}

/// Where a survey's facts came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    ThisMachine,
    /// Files under `WAVECHECK_SYSROOT`, with this machine's environment and runtimes.
    Folder,
    /// A capture, which holds the runtimes' answers too.
    Capture(PathBuf),
}

/// All that is known of a machine's GPUs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    #[serde(skip)]
    pub origin: Origin,
    pub snapshot: Snapshot,
    /// `None` where the runtime was not asked.
    pub hip: Option<Reply>,
    pub cuda: Option<Reply>,
}

#[derive(Deserialize)]
struct Saved {
    machine: Survey,
}

impl Survey {
    pub fn take(rocm: Option<&Path>) -> Result<Self, ExitError> {
        let (origin, root) = match sysroot::named() {
            None => (Origin::ThisMachine, sysroot::root()),
            Some(root) if root.is_dir() => (Origin::Folder, root),
            Some(file) => {
                let Saved { machine } = capture::read(&file)?;
                return Ok(Self { origin: Origin::Capture(file), ..machine });
            }
        };
        let snapshot = sysroot::read(&root);
        let here = origin == Origin::ThisMachine;
        // A sandbox may show nothing of a GPU that its driver still offers.
        let gateway = [KFD, WSL].iter().any(|file| snapshot.device_files.contains_key(*file));
        let ask =
            |vendor, anyway: bool| (snapshot.shows(vendor) || anyway).then(|| probe::ask(vendor, rocm, &[]));
        let (hip, cuda) = (ask(Vendor::Amd, here && gateway), ask(Vendor::Nvidia, here));
        if crate::support::process::interrupted() {
            return Err(ExitError {
                exit: Exit::Interrupted,
                message: "interrupted while looking for GPUs".to_owned(),
            });
        }
        Ok(Self { origin, snapshot, hip, cuda })
    }

    /// Every GPU, usable or not: AMD's, then NVIDIA's, each by ordinal.
    pub fn gpus(&self, table: &Table) -> Vec<Gpu> {
        let trust_runtime = self.origin != Origin::Folder;
        let mut gpus = amd::gpus(&self.snapshot, self.hip.as_ref(), trust_runtime, table);
        gpus.extend(nvidia::gpus(&self.snapshot, self.cuda.as_ref(), table));
        let usable = gpus.iter_mut().filter(|gpu| gpu.device.is_some());
        if let Some(first) = usable.min_by_key(|gpu| gpu.integrated) {
            first.is_default = true;
        }
        gpus
    }
}
