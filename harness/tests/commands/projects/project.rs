//! A scratch project, and commands in it.

use crate::support::{Ran, Sandbox, resource};

pub fn project(suite: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("wavecheck.toml", "harsh = false").write("suites/s/suite.toml", suite);
    files.iter().for_each(|(name, text)| _ = sandbox.write(name, text));
    sandbox
}

/// Runs `line` with the ROCm in `WAVECHECK_TEST_<rocm>`.
pub fn under(rocm: &str, sandbox: &Sandbox, line: &str) -> Ran {
    Ran::of(sandbox.command(&[]).args(line.split(' ')).env("ROCM_PATH", resource(rocm)))
}

/// A test of `y = 2 x` on 128 floats. `variant` holds the keys of its one variant.
pub fn doubling(name: &str, variant: &str) -> String {
    format!(
        r#"[[test]]
        name = "{name}"
        args = ["in f32 x[128]", "out f32 y[128]"]
        reference = {{ builtin = "scale", alpha = 2 }}
        [[test.variant]]
        name = "v"
        {variant}
        "#
    )
}

/// The same for one block of `kernel`.
pub fn launching(name: &str, kernel: &str, variant: &str) -> String {
    doubling(name, &format!("kernel = '{kernel}'\ngrid = [1]\nblock = [128]\n{variant}"))
}

/// The status and the message of each result, as in `fail: …`.
pub fn outcomes(ran: &Ran) -> Vec<String> {
    let results = &ran.json()["results"];
    let [statuses, messages] = ["status", "message"].map(|field| crate::support::column(results, field));
    statuses.iter().zip(messages).map(|(status, message)| format!("{status}: {message}")).collect()
}

/// Asserts that each outcome has its status, and holds its text.
#[track_caller]
pub fn assert_outcomes(ran: &Ran, expected: &[(&str, &str)]) {
    let found = outcomes(ran);
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (outcome, (status, text)) in found.iter().zip(expected) {
        assert!(
            outcome.starts_with(status) && outcome.contains(text),
            "expected {status} with `{text}`, and got {outcome}"
        );
    }
}
