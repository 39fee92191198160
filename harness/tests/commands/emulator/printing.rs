//! `printf`, `assert` and source lines, in code from AMD's compiler.

use super::project::{copy_test, outcome, project, result, with_rocm};
use crate::support::{Ran, Sandbox, resource};

/// The names of the tests, in the order of the deeds in talking.hip.
const DEEDS: [&str; 5] = ["prints", "asserts", "overruns", "errs", "restarts"];

fn talking(more: &str) -> Sandbox {
    let test = |(deed, name)| {
        copy_test(name, "kernel", &format!("source = 'talking.hip'\npass = ['x', 'y', 'i32 {deed}']\n{more}"))
    };
    project("talking.hip", &DEEDS.into_iter().enumerate().map(test).collect::<String>())
}

#[track_caller]
fn assert_printed_once(ran: &Ran) {
    let result = result(ran, "prints");
    let mut lines: Vec<&str> = result["printed"].as_str().unwrap_or_default().lines().collect();
    lines.sort_unstable();
    let line = |i| format!("thread {i} says {i}.25, and this is too long to fit in one packet of a hostcall");
    assert_eq!(lines, [0, 1, 64, 65].map(line), "{ran:?}");
    assert_eq!(result["status"], "pass");
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn prints_asserts_and_names_the_users_lines() {
    let sandbox = talking("");
    let ran = with_rocm(&sandbox, "run --device emu:gfx1101 --printf --json -").says("    thread 65 says");
    assert_printed_once(&ran);
    assert_eq!(result(&ran, "restarts")["printed"], "once\n");
    assert!(outcome(&ran, "errs").ends_with("the kernel printed:\nabout to be wrong"), "{ran:?}");
    let assertion = outcome(&ran, "asserts");
    assert!(assertion.starts_with("crash: ") && assertion.contains("i != 70"), "{assertion}");
    let overrun = outcome(&ran, "overruns");
    let lines: Vec<&str> = overrun.lines().filter(|line| line.starts_with("  ")).collect();
    assert_eq!(lines, ["  suites/s/talking.hip:7", "  called from suites/s/talking.hip:15"], "{overrun}");
    let quiet = with_rocm(&sandbox, "run prints --device emu:gfx1101 --json -").exits(0);
    assert!(result(&quiet, "prints")["printed"].is_null());
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn prints_into_a_buffer_and_names_a_service_that_is_missing() {
    let sandbox = talking("flags = ['-mprintf-kind=buffered']");
    assert_printed_once(&with_rocm(&sandbox, "run prints --device emu:gfx90a --printf --json -"));
    let ran = with_rocm(&talking("flags = ['-DALLOCATES']"), "run prints --device emu:gfx90a --json -");
    assert!(outcome(&ran, "prints").starts_with("error: unsupported service: `malloc`"), "{ran:?}");
}

#[test]
#[cfg_attr(not(has_debian_rocm), ignore = "WAVECHECK_TEST_DEBIAN_ROCM is unset")]
fn serves_the_code_objects_of_rocm_5() {
    let words = "run prints asserts --device emu:gfx1030 --compiler offline --printf --json -".split(' ');
    let sandbox = talking("");
    let ran = Ran::of(sandbox.command(&[]).args(words).env("ROCM_PATH", resource("DEBIAN_ROCM")));
    assert_printed_once(&ran);
    let assertion = outcome(&ran, "asserts");
    assert!(
        assertion.starts_with("crash: assertion failed: ") && assertion.contains("`i != 70'"),
        "{assertion}"
    );
}

#[test]
fn the_simulator_shows_a_passing_kernels_text_too() {
    assert_printed_once(&talking("").run_json(&["run", "prints", "--device", "sim:gfx90a", "--printf"]));
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn rules_see_the_version_of_the_compiler() {
    let sandbox = talking("[[test.rule]]\nhip = '>= 6'\nthen = 'skip'\nreason = 'too new'");
    let ran = with_rocm(&sandbox, "run prints --device emu:gfx1101 --json -").exits(3).says("too new");
    assert!(ran.json()["devices"][0]["toolchain"].as_str().unwrap().starts_with("HIP 6.3"));
}
