//! Cost, hangs and traces.

use super::project::{copy_test, outcome, prebuild, project, result, without_rocm};
use crate::support::Sandbox;

/// A test for each of `kernels`, by its name. Each has the keys that come with it.
fn built(kernels: &[(&str, &str)]) -> Sandbox {
    let test = |(name, more): &(&str, &str)| copy_test(name, name, &format!("binary = 'k.co'\n{more}"));
    let sandbox = project("prebuilt.hip", &kernels.iter().map(test).collect::<String>());
    prebuild(&sandbox, "k.co", "--offload-arch=gfx90a -gline-tables-only");
    sandbox
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn cost_is_that_of_one_iteration_whatever_the_seed() {
    let sandbox =
        built(&[("copy", "prepare = [{ kernel = 'keep', grid = [1], block = [128] }]"), ("dawdling", "")]);
    let [first, second] = ["--seed 1 --trace t", "--seed 2 --repeat 2"]
        .map(|flags| without_rocm(&sandbox, &format!("run --device emu:gfx90a --json - {flags}")).exits(0));
    for name in ["copy", "dawdling"] {
        assert_eq!(result(&first, name)["cost"], result(&second, name)["cost"]);
    }
    let copy = result(&first, "copy");
    let trace = sandbox.read(copy["trace"].as_str().unwrap());
    let steps =
        trace.split("kernel `copy`").nth(1).unwrap().lines().filter(|line| line.starts_with("0x")).count();
    // Each of the two waves also loads the 16 bytes of its arguments.
    let bytes = 2 * 128 * 4 + 2 * 16;
    let cost = serde_json::json!({"instructions": 2 * steps, "matrix": 0, "global_bytes": bytes, "shared_conflicts": 0});
    assert_eq!(copy["cost"], cost);
    second.says("global bytes").says(&format!(" {bytes} "));
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn a_hang_says_where_each_wave_was_and_a_trap_where_it_is() {
    let sandbox = built(&[("hanging", ""), ("trapping", "")]);
    let ran = without_rocm(&sandbox, "run hanging --device emu:gfx90a --timeout 1 --json -").exits(1);
    let hang = outcome(&ran, "hanging");
    assert!(hang.starts_with("timeout: did not finish within 1 s"), "{hang}");
    let line = |start: &str| hang.lines().find(|line| line.starts_with(start)).unwrap_or_default();
    assert!(line("running").ends_with("in wave 0 of block (0, 0, 0)"), "{hang}");
    assert!(line("waiting at a barrier").ends_with("in wave 1 of block (0, 0, 0)"), "{hang}");
    assert!(hang.contains("prebuilt.hip:") && result(&ran, "hanging")["cost"].is_null(), "{hang}");
    let trap = outcome(&without_rocm(&sandbox, "run trapping --device emu:gfx90a --json -"), "trapping");
    assert!(trap.starts_with("crash: the kernel trapped") && trap.contains("at `s_trap 2`"), "{trap}");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn traces_the_chosen_wave_of_a_pass_and_of_a_failure() {
    let sandbox = built(&[("copy", ""), ("overrunning", "")]);
    let run = |wave| {
        without_rocm(&sandbox, &format!("run --device emu:gfx90a --trace t --json - --trace-wave {wave}"))
    };
    let ran = run("0:1").exits(1).says("is traced in");
    let [passed, failed] =
        ["copy", "overrunning"].map(|name| sandbox.read(result(&ran, name)["trace"].as_str().unwrap()));
    // Threads 64 and 65 compute their offsets in bytes.
    assert!(passed.contains(" = 00000100 00000104 ") && passed.ends_with("s_endpgm\n"), "{passed}");
    assert!(failed.contains("global_load_dword") && !failed.contains("s_endpgm"), "{failed}");
    let ran = run("5").says("nothing was traced, since wave 0 of block (5, 0, 0) never ran");
    assert!(result(&ran, "copy")["trace"].is_null());
}
