//! Builds `program.hip`, and runs it under `wavecheck exec`.

use crate::support::{Ran, Sandbox, packaged, resource};
use serde_json::Value;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The program as HIP 5.2 builds it, for gfx90a and gfx1030. It is built once for each state of its source.
pub fn built() -> PathBuf {
    let source = packaged("harness/tests/commands/card/program.hip");
    let identity = blake3::hash(&fs::read(&source).unwrap());
    let program =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("program-{}", &identity.to_hex()[..12]));
    let lock = File::create(program.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !program.exists() {
        let mut hipcc = Command::new(resource("DEBIAN_ROCM").join("bin/hipcc"));
        hipcc.args(["-O2", "-gline-tables-only", "--offload-arch=gfx90a", "--offload-arch=gfx1030"]);
        Ran::of(hipcc.arg(source).arg("-o").arg(program.with_extension("new"))).exits(0);
        fs::rename(program.with_extension("new"), &program).unwrap();
    }
    program
}

/// `exec` on gfx90a, with its record going to `record.json`. The program's words follow `flags`.
pub fn exec(sandbox: &Sandbox, flags: &[&str]) -> Command {
    let mut command = sandbox.command(&["exec", "--json", "record.json"]);
    if !flags.contains(&"--device") {
        command.args(["--device", "emu:gfx90a"]);
    }
    command.args(flags).arg("--").env_remove("WAVECHECK_SYSROOT");
    command
}

pub fn record(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read("record.json")).unwrap()
}

/// Plays one of the program's scenes.
pub fn play(scene: &str, flags: &[&str]) -> (Ran, Value) {
    let sandbox = Sandbox::new();
    let ran = Ran::of(exec(&sandbox, flags).arg(built()).arg(scene));
    (ran, record(&sandbox))
}
