//! Whether `wavecheck exec` can work here. It can if the installed HIP finds the virtual card.

use super::finding::Finding;
use crate::backend::VirtualCard;
use crate::model::chip::{Target, Vendor};
use crate::toolchain::driver;
use serde_json::Value;
use std::error::Error;
use std::path::Path;
use std::process::Command;

const INSTALL: &str = "install HIP's runtime, which needs no GPU and no driver: `apt install libamdhip64-dev`, or without sudo \
    `micromamba create -y -p ~/rocm -c conda-forge hip-runtime-amd=6.3.3`";

pub fn trial(check: &str, targets: &[Target], rocm: Option<&Path>) -> Finding {
    let Ok(version) = driver::toolchain_version(Vendor::Amd, rocm) else {
        return Finding::warning(
            check,
            "no HIP runtime is found, and programs under `wavecheck exec` need one",
            INSTALL,
        );
    };
    let failure = |target: &Target| Some(format!("{}: {}", target.id, look(target, rocm).err()?));
    let failures: Vec<String> = targets.iter().filter_map(failure).collect();
    if !failures.is_empty() {
        let cause = format!("HIP {version} does not start on a virtual {}", failures.join("\nnor on "));
        return Finding::warning(check, cause, format!("for a chip that this HIP is too old for, {INSTALL}"));
    }
    let names: Vec<String> = targets.iter().map(|target| target.id.to_string()).collect();
    Finding::ok(check, format!("HIP {version} starts on a virtual {}", names.join(", ")))
}

/// Runs `wavecheck devices` on the card.
fn look(target: &Target, rocm: Option<&Path>) -> Result<(), Box<dyn Error>> {
    let card = VirtualCard::usual(target.clone(), 0).open(Vec::new(), |_| (), &std::env::temp_dir())?;
    let mut command = Command::new("/proc/self/exe");
    command
        .args(["devices", "--json", "-"])
        .args(rocm.into_iter().flat_map(|rocm| ["--rocm".as_ref(), rocm]));
    card.connect(command.env_remove("WAVECHECK_SYSROOT"));
    let listed: Value = serde_json::from_slice(&command.output()?.stdout)?;
    let first = &listed["devices"][0];
    match first["problem"].as_str() {
        None if first["simulated"] == true => Ok(()),
        problem => Err(problem
            .unwrap_or("it finds no card; the loader may refuse LD_PRELOAD, or /proc be missing")
            .into()),
    }
}
