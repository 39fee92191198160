//! The scripts of a night. Every name in them is quoted as one word, and none is put in an `#SBATCH` line.

use super::{Machine, Night, Stage};
use crate::support::exit::ExitError;
use crate::support::shell::{quoted, words};
use std::path::Path;

const SHARD: &str = include_str!("shard.sh");
const SETTINGS: &str = "# shellcheck disable=SC2154\n# SETTINGS";

/// Writes the night's folder, with a script for each machine.
pub fn create_folder(night: &Night) -> Result<(), ExitError> {
    night.create(|machine| shard(night, machine))
}

/// The script that each of a machine's shards runs.
pub fn shard(night: &Night, machine: &Machine) -> String {
    let plan = &night.plan;
    let mut common = vec![
        format!("--device={}", machine.device),
        format!("--machine={}", machine.name),
        format!("--label={}", plan.label),
        format!("--seed={}", plan.seed),
    ];
    common.extend(machine.rocm.iter().map(|rocm| format!("--rocm={}", rocm.display())));
    common.extend(plan.sources.iter().cloned());
    let stage = |stage: Stage, flags: Vec<String>| {
        let runs = Stage::of(machine).contains(&stage) && !plan.cases(stage).is_empty();
        if runs { words(&[vec![stage.name().to_owned()], flags].concat()) } else { String::new() }
    };
    let baseline = Vec::from_iter(machine.require_baseline.then(|| "--require-baseline".to_owned()));
    let building = Vec::from_iter(machine.also_builds.then(|| "--also-build".to_owned()));
    let budget = Vec::from_iter(machine.hunt.map(|span| format!("--seconds={}", span.as_secs_f64())));
    let settings = [
        format!("wavecheck={}", program(night, machine.program.as_deref())),
        format!("workdir={}", path(&plan.project)),
        format!("records={}", path(&night.folder().join(Night::place(machine)))),
        format!("processor={}", quoted(&machine.target.processor)),
        format!("shards={}", machine.shards),
        format!("setup={}", quoted(&machine.setup)),
        format!("common=({})", words(&common)),
        format!("run=({})", stage(Stage::Run, [building, machine.breadth.clone()].concat())),
        format!("bench=({})", stage(Stage::Bench, baseline)),
        format!("hunt_flags=({})", stage(Stage::Hunt, [budget, machine.breadth.clone()].concat())),
    ];
    // The variables are read-only, so that a `setup` that assigns to one fails instead of changing what is run.
    SHARD.replacen(SETTINGS, &settings.map(|setting| format!("readonly {setting}")).join("\n"), 1)
}

/// The script that runs `wavecheck fleet FLAG` on this night.
pub fn fleet(night: &Night, flag: &str) -> String {
    let (project, folder) = (path(&night.plan.project), path(&night.folder()));
    let program = program(night, night.plan.fleet.program.as_deref());
    format!("#!/bin/bash\ncd -- {project} || exit 3\nexec {program} fleet {flag} {folder}\n")
}

fn program(night: &Night, chosen: Option<&Path>) -> String {
    path(&night.plan.project.join(chosen.unwrap_or(&night.plan.program)))
}

fn path(path: &Path) -> String {
    quoted(&path.to_string_lossy())
}
