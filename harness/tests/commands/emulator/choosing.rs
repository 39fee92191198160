//! `--device emu`, and what the other commands make of it.

use super::project::{copy_test, outcome, prebuild, project, without_rocm};

#[test]
fn what_cannot_work_is_refused_before_any_case() {
    let sandbox = project("talking.hip", &copy_test("t", "kernel", "source = 'talking.hip'"));
    let suite =
        sandbox.read("suites/s/suite.toml").replace("reference", "cases = [{}]\nbench = [{}]\nreference");
    sandbox.write("suites/s/suite.toml", suite);
    for (line, exit, cause) in [
        ("run --device emu:gfx908", 2, "unsupported target gfx908"),
        ("run --device emu:gfx11-generic", 3, "micromamba create"),
        ("run --device emu --compiler offline", 3, "apt install hipcc"),
        ("bench --device emu:gfx90a", 2, "the emulator's speed says nothing"),
        ("run --device sim --trace t", 2, "only the emulator can trace"),
        ("hunt --device emu --printf", 2, "are for `run`"),
    ] {
        without_rocm(&sandbox, line).exits(exit).says(cause);
    }
    sandbox.write("wavecheck.toml", "[fleet]\ntargets = ['gfx90a', 'gfx906']");
    without_rocm(&sandbox, "run --device emu").exits(2).says("unsupported target gfx906");
}

#[test]
fn a_command_does_not_pass_for_want_of_a_card() {
    let sandbox = project("talking.hip", "[[test]]\nname = 't'\ncommand = ['true']");
    let ran = without_rocm(&sandbox, "run --device emu:gfx90a --json -").exits(1);
    assert!(outcome(&ran, "t").starts_with("fail: no kernel ran"), "{ran:?}");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn an_emulated_run_is_simulated_and_no_stand_in_for_the_simulator() {
    let suite = copy_test("built", "copy", "binary = 'k.co'")
        + &copy_test("source", "copy", "source = 'prebuilt.hip'");
    let sandbox = project("prebuilt.hip", &suite);
    prebuild(&sandbox, "k.co", "--offload-arch=gfx90a");
    let ran = without_rocm(&sandbox, "run --device emu:gfx90a --json -")
        .exits(1)
        .says("emulates AMD's machine code");
    assert_eq!(outcome(&ran, "built"), "pass: ");
    assert!(outcome(&ran, "source").contains("micromamba create"), "{ran:?}");
    let device = &ran.json()["devices"][0];
    assert!(
        device["backend"] == "emu" && device["simulated"] == true && device["class"] == "emu-gfx90a",
        "{device}"
    );

    sandbox.write("emu.json", &ran.stdout).write("sim.json", ran.stdout.replace("\"emu", "\"sim"));
    sandbox.run(&["compare", "emu.json", "emu.json", "--allow-known"]).exits(0);
    sandbox.run(&["compare", "sim.json", "emu.json", "--allow-known"]).exits(1).says("0 results in common");
    without_rocm(&sandbox, "hunt built --device emu:gfx90a --seconds 0.5")
        .says("hunted")
        .says("all simulated");
}
