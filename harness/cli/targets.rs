//! The flags that name targets with no device behind them.

use crate::model::chip::{Target, Vendor, Version, split_list};
use crate::project::Project;
use crate::run::AssumedVersions;
use crate::support::exit::ExitError;
use crate::toolchain::device::{self, Search};
use std::path::{Path, PathBuf};

/// Which ROCm to use, and what version to take it for.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct Installation {
    /// The ROCm installation to use
    #[arg(long, value_name = "PATH")]
    pub rocm: Option<PathBuf>,
    /// The HIP version that rules see, such as 6.3.42134
    #[arg(long, value_name = "VERSION", value_parser = |text: &str| Version::parse(text, Vendor::Amd))]
    pub assume_hip: Option<Version>,
    /// The CUDA version that rules see, such as 13.0
    #[arg(long, value_name = "VERSION", value_parser = |text: &str| Version::parse(text, Vendor::Nvidia))]
    pub assume_cuda: Option<Version>,
}

impl Installation {
    pub fn rocm<'a>(&'a self, project: &'a Project) -> Option<&'a Path> {
        self.rocm.as_deref().or(project.rocm.as_deref())
    }

    pub fn search<'a>(&'a self, project: &'a Project) -> Search<'a> {
        Search { table: &project.table, fleet: &project.fleet, rocm: self.rocm(project) }
    }

    pub fn assumed(&self) -> AssumedVersions {
        AssumedVersions { hip: self.assume_hip, cuda: self.assume_cuda }
    }

    /// The targets in `--arch` lists, each once. With no list, the project's fleet.
    pub fn targets(&self, lists: &[String], project: &Project) -> Result<Vec<Target>, ExitError> {
        let lists = if lists.is_empty() { &project.fleet } else { lists };
        let mut targets = Vec::new();
        for entry in lists.iter().flat_map(|list| split_list(list)) {
            let found = if entry.eq_ignore_ascii_case("native") {
                device::native(&self.search(project))?
            } else {
                vec![project.table.target(entry).map_err(ExitError::usage)?]
            };
            for target in found {
                if !targets.contains(&target) {
                    targets.push(target);
                }
            }
        }
        if targets.is_empty() {
            return Err(ExitError::usage("--arch names no target; try --arch gfx90a,gfx1030,gfx1101"));
        }
        Ok(targets)
    }
}
