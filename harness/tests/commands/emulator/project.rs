//! Small projects around the kernels in this folder.

use crate::support::{Ran, Sandbox, packaged, resource};
use serde_json::Value;

/// A test in which `kernel` copies 128 floats. `variant` names its code, and holds any other keys.
pub fn copy_test(name: &str, kernel: &str, variant: &str) -> String {
    format!(
        r#"[[test]]
        name = "{name}"
        args = ["in f32 x[128]", "out f32 y[128]"]
        reference = "copy"
        [[test.variant]]
        name = "v"
        kernel = "{kernel}"
        grid = [1]
        block = [128]
        {variant}
        "#
    )
}

/// A project whose one suite is `suite`, beside a copy of the file `source`.
pub fn project(source: &str, suite: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let text = std::fs::read(packaged("harness/tests/commands/emulator").join(source)).unwrap();
    sandbox.write("wavecheck.toml", "harsh = false").write("suites/s/suite.toml", suite);
    sandbox.write(&format!("suites/s/{source}"), text);
    sandbox
}

/// Builds prebuilt.hip into `file` with plain clang, which is far quicker than hipRTC.
pub fn prebuild(sandbox: &Sandbox, file: &str, flags: &str) {
    let mut clang =
        sandbox.program(resource("CLANG"), &["-nogpuinc", "-nogpulib", "--cuda-device-only", "-O2"]);
    clang.args(flags.split(' ')).args(["prebuilt.hip", "-o", file]);
    Ran::of(clang.current_dir(sandbox.path("suites/s"))).exits(0);
}

/// Runs the command `line` on a machine that has no ROCm.
pub fn without_rocm(sandbox: &Sandbox, line: &str) -> Ran {
    Ran::of(sandbox.command(&[]).args(line.split(' ')).env("ROCM_PATH", sandbox.path("sysroot")))
}

pub fn with_rocm(sandbox: &Sandbox, line: &str) -> Ran {
    Ran::of(sandbox.command(&[]).args(line.split(' ')).env("ROCM_PATH", resource("ROCM")))
}

/// The first result of the test `name`, in a run with `--json -`.
#[track_caller]
pub fn result(ran: &Ran, name: &str) -> Value {
    let is_it = |result: &&Value| result["case"].as_str().unwrap().split('/').nth(1) == Some(name);
    ran.json()["results"].as_array().unwrap().iter().find(is_it).unwrap().clone()
}

/// The status and the message of the test `name`, as in `fail: …`.
#[track_caller]
pub fn outcome(ran: &Ran, name: &str) -> String {
    let result = result(ran, name);
    format!("{}: {}", result["status"].as_str().unwrap(), result["message"].as_str().unwrap_or_default())
}
