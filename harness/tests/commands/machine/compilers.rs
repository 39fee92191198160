//! `doctor`'s trials of the offline compiler, with real compilers and with scripts that stand in for them.

use super::doctor::{doctor, finds};
use crate::support::synthetic::machine;
use crate::support::{Ran, Sandbox, packaged, resource};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

fn script(sandbox: &Sandbox, name: &str, body: &str) {
    // A file that another test's child still holds open for writing cannot be run, so a child writes it.
    let write = Command::new("sh")
        .args(["-c", "printf '#!/bin/sh\\n%s\\n' \"$1\" > \"$0\""])
        .arg(sandbox.path(name))
        .arg(body)
        .status();
    assert!(write.unwrap().success());
    std::fs::set_permissions(sandbox.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
}

fn with_compiler(sandbox: &Sandbox, body: &str, variables: &[(&str, &str)]) -> Ran {
    script(sandbox, "compiler", body);
    doctor(sandbox, &[], &[&[("HIPCXX", "./compiler")], variables].concat())
}

#[test]
fn with_no_gpu_the_targets_that_are_tried_are_the_fleet_s() {
    let sandbox = Sandbox::new();
    sandbox.write("wavecheck.toml", "[fleet]\ntargets = [\"sm_90\"]");
    let ran = with_compiler(&sandbox, "true", &[("CUDA_PATH", "no-cuda")]);
    finds(&ran, "device-libraries", "skipped", &["no AMD target"]);
    finds(&ran, "rtc", "warning", &["cannot build for sm_90"]);
}

/// A compiler that ignores the GPU, as one whose offloading is broken does, and builds the real source with g++.
const HOST_ONLY: &str = r#"for word; do shift; case $word in --offload-arch=*|--rocm-path=*) ;; *) set -- "$@" "$word";; esac; done
exec g++ "$@""#;

#[test]
fn an_openmp_region_that_falls_back_to_the_host_is_an_error() {
    let sandbox = machine(&["gfx90a"]);
    finds(&with_compiler(&sandbox, HOST_ONLY, &[]), "openmp", "error", &["ran on the host", "mandatory"]);
    let disabled = with_compiler(&sandbox, HOST_ONLY, &[("OMP_TARGET_OFFLOAD", "DISABLED")]);
    finds(&disabled, "openmp", "error", &["unset OMP_TARGET_OFFLOAD"]);
}

/// A compiler whose OpenMP output for gfx90a is the file `program`.
const GIVES_PROGRAM: &str =
    r#"for last; do :; done; case "$*" in *-fopenmp*--offload-arch=gfx90a*) cp program "$last";; esac"#;

#[test]
fn only_the_right_answer_to_this_run_s_question_passes_for_openmp() {
    let reverse = "a=0; for i in $(seq 0 31); do a=$((a << 1 | $1 >> i & 1)); done; echo answer $a";
    for (program, status, words) in [
        (reverse.to_owned(), "ok", "GPU instruction"),
        (format!("{reverse}; exit 1"), "warning", "fails"),
        ("echo answer 2147483648".to_owned(), "error", "wrong answer"),
        ("echo 'omptarget fatal error 1' >&2; exit 1".to_owned(), "warning", "omptarget fatal error 1"),
        ("true".to_owned(), "warning", "printed nothing"),
    ] {
        let sandbox = machine(&["gfx90a"]);
        script(&sandbox, "program", &program);
        finds(&with_compiler(&sandbox, GIVES_PROGRAM, &[]), "openmp", status, &[words]);
    }
}

#[test]
fn the_openmp_region_runs_on_one_gpu_that_no_mask_hides_and_never_under_a_stale_override() {
    let sandbox = machine(&["gfx1036", "gfx90a", "gfx90a"]);
    script(&sandbox, "program", "echo \"on [$ROCR_VISIBLE_DEVICES]\"");
    for (variables, status, words) in [
        (&[][..], "warning", "on [1]"),
        (&[("HIP_VISIBLE_DEVICES", "2")], "warning", "on [2]"),
        (&[("HSA_OVERRIDE_GFX_VERSION", "11.0.0")], "skipped", "could run it"),
    ] {
        finds(&with_compiler(&sandbox, GIVES_PROGRAM, variables), "openmp", status, &[words]);
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn the_openmp_region_has_its_instruction_on_each_gpu_and_not_on_the_host() {
    let assembly = |flags: &[&str]| {
        let source = packaged("harness/doctor/openmp.cpp");
        let common = ["-O1", "-fopenmp", "-nogpulib", "-nogpuinc", "-S", "-o", "-"];
        Ran::of(Command::new(resource("CLANG")).args(common).args(flags).arg(source)).exits(0).stdout
    };
    for target in ["gfx90a", "gfx1030", "gfx1101"] {
        let code = assembly(&[&format!("--offload-arch={target}"), "--offload-device-only"]);
        assert!(code.contains("v_bfrev_b32") && code.contains(target), "{code}");
    }
    assert!(!assembly(&["--offload-arch=gfx90a", "--offload-host-only"]).contains("v_bfrev_b32"));
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn holds_what_clang_means_by_native_against_the_chip() {
    let sandbox = machine(&["gfx1101"]);
    let clang = format!("exec {} --amdgpu-arch-tool=./detect \"$@\"", resource("CLANG").display());
    for (detect, status, words) in [
        ("echo gfx1101", "ok", "means gfx1101"),
        ("echo gfx1036", "error", "means gfx1036, but the GPU is gfx1101"),
        ("exit 1", "warning", "cannot determine"),
    ] {
        script(&sandbox, "detect", detect);
        finds(&with_compiler(&sandbox, &clang, &[]), "native-arch", status, &[words]);
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn names_missing_device_libraries() {
    let ran = doctor(&machine(&["gfx1030"]), &[], &[("HIPCXX", resource("CLANG").to_str().unwrap())]);
    finds(&ran, "offline-compiler", "ok", &["clang version"]);
    finds(&ran, "device-libraries", "warning", &["gfx1030", "rocm-device-libs"]);
    finds(&ran, "openmp", "warning", &["does not build"]);
}

#[test]
fn names_a_missing_linker_wrapper() {
    let sandbox = machine(&["gfx1030"]);
    finds(
        &with_compiler(&sandbox, "echo clang-linker-wrapper", &[]),
        "linker-wrapper",
        "warning",
        &["clang-tools"],
    );
    finds(&with_compiler(&sandbox, "echo /bin/sh", &[]), "linker-wrapper", "ok", &["/bin/sh"]);
}

#[test]
#[cfg_attr(not(has_debian_rocm), ignore = "WAVECHECK_TEST_DEBIAN_ROCM is unset")]
fn knows_what_debian_s_hipcc_can_and_cannot_do() {
    let rocm = resource("DEBIAN_ROCM");
    let ran = doctor(&machine(&["gfx1030"]), &["--rocm", rocm.to_str().unwrap()], &[]);
    finds(&ran, "offline-compiler", "ok", &["hipcc", "clang version 15"]);
    finds(&ran, "device-libraries", "ok", &["gfx1030"]);
    finds(&ran, "native-arch", "warning", &["refused", "pass --offload-arch=gfx1030"]);
}

#[test]
fn an_error_counts_even_if_the_driver_exits_0() {
    let clang_15 = "echo 'clang: error: cannot find ROCm device library' >&2";
    let ran = with_compiler(&machine(&["gfx1030"]), clang_15, &[]);
    finds(&ran, "device-libraries", "warning", &["gfx1030", "rocm-device-libs"]);
}
