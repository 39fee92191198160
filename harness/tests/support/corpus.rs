//! The planted bugs of `commands/bugs`.

use super::{Ran, Sandbox, packaged};
use serde::Deserialize;
use serde_json::Value;
use std::process::Command;

const FOLDER: &str = "harness/tests/commands/bugs";

/// A row of bugs.csv.
#[derive(Deserialize)]
pub struct Bug {
    pub bug: String,
    pub output: String,
    pub mistake: String,
    /// What the failure's message must hold.
    pub says: String,
}

pub fn bugs() -> Vec<Bug> {
    let mut rows = csv::Reader::from_path(packaged(FOLDER).join("bugs.csv")).unwrap();
    rows.deserialize().map(Result::unwrap).collect()
}

/// A run of the kernels in the simulator, with `--json -`.
pub fn command(sandbox: &Sandbox) -> Command {
    let suites = packaged(FOLDER).join("suites");
    sandbox.command(&["run", "--device", "sim:gfx90a", "--suites", suites.to_str().unwrap(), "--json", "-"])
}

/// The results of every case, under the host compiler that wavecheck chooses by itself.
pub fn results(sandbox: &Sandbox, more: &[&str]) -> Vec<Value> {
    let record = Ran::of(command(sandbox).args(more).env_remove("CXX")).exits(1).json();
    record["results"].as_array().unwrap().clone()
}

/// The bug that a result's case has, or `none`.
pub fn planted(result: &Value) -> &str {
    result["case"].as_str().unwrap().split([',', '/']).find_map(|param| param.strip_prefix("bug=")).unwrap()
}
