//! A variant's flags change what the simulator computes, also from an `@` file.

use super::{GCC, clang, simulate, text};
use crate::support::Sandbox;

const SUITE: &str = r#"[[test]]
name = "t"
args = ["in f32 x[8]", "out f32 y[8]"]
reference = "copy"
fill = { x = { uniform = [1, 2] } }
[[test.variant]]
name = "v"
source = "{fixtures}/flags.hip"
kernel = "kernel"
grid = [1]
block = [8]
flags = ["-O3", "-funsigned-char", "-ffast-math", "-ffp-contract=off", "-mcumode", "@FOLDER/flags"]"#;

/// Runs the suite once for each `GAIN`, which only a header that the `@` file names defines.
fn outcomes(compiler: &str, gains: &[u32]) -> Vec<String> {
    let sandbox = Sandbox::new();
    let folder = sandbox.path("more").display().to_string();
    sandbox.write("more/flags", format!("-fgpu-flush-denormals-to-zero\n-include {folder}/gain.h\n"));
    let outcome = |gain| {
        sandbox.write("more/gain.h", format!("#define GAIN {gain}\n"));
        let suite = SUITE.replace("FOLDER", &folder);
        let result = &simulate(&sandbox, &suite, compiler, &["--device", "sim:gfx1101"])[0];
        format!("{} {}", text(result, "status"), text(result, "message").lines().next().unwrap_or_default())
    };
    gains.iter().map(outcome).collect()
}

#[test]
fn gcc_honours_them() {
    assert_eq!(outcomes(GCC, &[1, 2]), ["pass ", "fail 8 of 8 elements of `y` are wrong"]);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn clang_honours_them() {
    assert_eq!(outcomes(&clang(), &[1]), ["pass "]);
}
