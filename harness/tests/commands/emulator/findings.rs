//! Each wrong kernel of findings.hip gets its diagnosis, and each right one passes.

use crate::support::{Ran, Sandbox, packaged, resource};

/// A kernel's name, and what its message starts with if it is wrong.
fn kernel(line: &str) -> Option<(&str, Option<&str>)> {
    let (name, rest) = line.strip_prefix("KERNEL(")?.split_once(')')?;
    Some((name, rest.split_once("// ").map(|(_, words)| words)))
}

fn test(name: &str) -> String {
    format!(
        r#"[[test]]
        name = "{name}"
        args = ["in f32 x[256]", "out f32 y[256]"]
        reference = "copy"
        [[test.variant]]
        name = "v"
        binary = "findings.co"
        kernel = "{name}"
        scratch = ["i32 words[512]"]
        zero = ["words"]
        pass = ["x", "y", "words"]
        grid = [2]
        block = [128]
        "#
    )
}

fn tells_wrong_from_right(target: &str) {
    let source = packaged("harness/tests/commands/emulator/findings.hip");
    let text = std::fs::read_to_string(&source).unwrap();
    let is_for_target = |name: &str| !name.starts_with("gfx") || name.starts_with(target);
    let kernels: Vec<_> = text.lines().filter_map(kernel).filter(|(name, _)| is_for_target(name)).collect();
    let sandbox = Sandbox::new();
    sandbox.write("wavecheck.toml", "harsh = false");
    sandbox.write("suites/s/suite.toml", kernels.iter().map(|(name, _)| test(name)).collect::<String>());
    let flags = ["-nogpuinc", "-nogpulib", "--cuda-device-only", "-O2", "-o", "suites/s/findings.co"];
    Ran::of(sandbox.program(resource("CLANG"), &flags).arg(format!("--offload-arch={target}")).arg(source))
        .exits(0);

    let record =
        sandbox.run_json(&["run", "--device", &format!("emu:{target}"), "--repeat", "3"]).exits(1).json();
    let results = record["results"].as_array().unwrap();
    assert!(results.len() == kernels.len() && kernels.len() > 20);
    for (result, (name, words)) in results.iter().zip(kernels) {
        let message = result["message"].as_str().unwrap_or_default();
        let is_right = match words {
            Some(words) => result["status"] == "fail" && message.starts_with(words) && message.contains(name),
            None => result["status"] == "pass",
        };
        assert!(is_right, "{name} should give {words:?}: {result:#}");
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn on_cdna() {
    tells_wrong_from_right("gfx90a");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn on_rdna() {
    tells_wrong_from_right("gfx1101");
}
