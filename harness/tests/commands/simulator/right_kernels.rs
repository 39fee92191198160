//! Right kernels raise no alarm, and see what they would on hardware.

use super::{GCC, clang, fixture, simulate, text};
use crate::support::Sandbox;

/// A test that launches every kernel of `file` in turn. They check themselves with `assert`.
fn test(file: &str) -> String {
    let source = fixture(file);
    let kernels = source.lines().filter(|line| line.starts_with("__global__"));
    let names = kernels.map(|line| line.split_once("(int*").unwrap().0.rsplit(' ').next().unwrap());
    let shape = r#"pass = ["words"], grid = [2, 1, 2], block = [10, 5, 2], shared = 800"#;
    let launches: String = names.map(|name| format!("{{ kernel = \"{name}\", {shape} }},\n")).collect();
    assert!(launches.lines().count() >= 8);
    format!(
        r#"[[test]]
        name = "{}"
        args = ["in f32 x[8]", "out f32 y[8]"]
        reference = "copy"
        cases = [{{ n = 1 }}]
        [[test.variant]]
        name = "v"
        source = "{{fixtures}}/{file}"
        scratch = ["i32 words[1024]"]
        zero = ["words"]
        launch = [{launches} {{ kernel = "copy", grid = [1], block = [8] }}]
        "#,
        file.trim_end_matches(".hip")
    )
}

fn all_pass(compiler: &str) {
    let suite = test("language.hip") + &test("lockstep.hip") + &test("handover.hip");
    let results =
        simulate(&Sandbox::new(), &suite, compiler, &["--device", "sim:gfx90a,sim:gfx1101", "--repeat", "8"]);
    assert_eq!(results.len(), 6);
    let failures = results.iter().filter(|result| text(result, "status") != "pass");
    let failures: Vec<&str> = failures.map(|result| text(result, "message")).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn gcc_runs_right_kernels() {
    all_pass(GCC);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn clang_runs_right_kernels() {
    all_pass(&clang());
}
