//! Real compilers, and the HIP path through a test double.

mod build;
mod card;
mod compilers;
#[cfg(feature = "hip-link")]
mod hip_link;
mod lock;
mod prebuilt;
mod runtimes;
mod timed;

use crate::support::{self, Ran, Sandbox, resource};

/// Runs `build --json - --out out` with the toolkit in `WAVECHECK_TEST_<toolkit>`.
pub fn build(sandbox: &Sandbox, toolkit: &str, args: &[&str]) -> Ran {
    let mut command = sandbox.command(&["build", "--out", "out", "--json", "-"]);
    let variable = if toolkit == "CUDA" { "CUDA_PATH" } else { "ROCM_PATH" };
    Ran::of(command.args(args).env(variable, resource(toolkit)))
}

/// The test `name`, which copies floats with `kernel`. `variant` names its code, and holds any other keys.
fn copy_test(name: &str, kernel: &str, variant: &str) -> String {
    format!(
        r#"
        [[test]]
        name = "{name}"
        args = ["in f32 x[n]", "out f32 y[n]", "i32 n"]
        reference = "copy"
        cases = [{{ n = 64 }}]

        [[test.variant]]
        name = "only"
        kernel = "{kernel}"
        grid = [1]
        block = [64]
        {variant}
        "#
    )
}

/// One field of each build.
fn column(ran: &Ran, field: &str) -> String {
    support::column(&ran.json()["builds"], field).join(" ")
}
