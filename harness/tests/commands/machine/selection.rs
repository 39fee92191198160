//! `--device`, on machines with no GPU, with unusable ones, and with a test double of HIP that lists several.

use super::doctor::{doctor, finds};
use crate::support::double::Card;
use crate::support::synthetic::{deny, machine, plug, run_with};
use crate::support::{Ran, Sandbox, packaged};
use std::path::Path;
use std::process::Command;

/// A test that every target skips, so that a run only resolves its devices.
const SUITE: &str = r#"
    [[test]]
    name = "skipped"
    args = ["in f32 x[n]", "out f32 y[n]"]
    reference = "copy"
    cases = [{ n = 1 }]

    [[test.variant]]
    name = "only"
    requires = ["amd", "nvidia"]
    source = "empty.hip"
    kernel = "copy"
    grid = [1]
    block = [1]
"#;

fn run_on(sandbox: &Sandbox, selector: &str, variables: &[(&str, &str)]) -> Ran {
    sandbox.write("suites/one/suite.toml", SUITE).write("suites/one/empty.hip", "");
    run_with(sandbox, &["run", "--device", selector, "--json", "-"], variables)
}

/// Each device of a run as `id=chip`.
fn chosen(ran: &Ran) -> String {
    let line = |device: &serde_json::Value| {
        format!("{}={}", device["id"].as_str().unwrap(), device["physical_target"].as_str().unwrap_or("-"))
    };
    ran.json()["devices"].as_array().unwrap().iter().map(line).collect::<Vec<_>>().join(" ")
}

#[test]
fn with_no_gpu_only_any_and_sim_simulate() {
    let sandbox = Sandbox::new();
    for selector in ["gpu", "all", "hip:0", "cuda:0", "gfx90a", "sim,gpu"] {
        run_on(&sandbox, selector, &[]).exits(3).says("no GPU").says("--device sim");
    }
    for selector in ["any", "sim", "sim:gfx90a;any"] {
        assert_eq!(chosen(&run_on(&sandbox, selector, &[])), "sim:gfx90a=- sim:gfx1030=- sim:gfx1101=-");
    }
    run_on(&sandbox, "sim:gfx90", &[]).exits(2).says("unknown target");
}

#[test]
fn any_never_simulates_in_place_of_a_gpu_that_is_present() {
    let denied = machine(&["gfx1030"]);
    deny(&denied, "/dev/kfd");
    let driverless = Sandbox::new();
    plug(&driverless, 3, 0x1002, 0x030000, None);
    let nvidia = Sandbox::new();
    nvidia.write("sysroot/dev/nvidia0", "");
    let without_sys = Sandbox::new();
    without_sys.write("sysroot/dev/kfd", "");
    for (sandbox, cause) in [
        (without_sys, "mount /sys"),
        (denied, "/dev/kfd is denied"),
        (driverless, "modprobe amdgpu"),
        (nvidia, "CUDA_VISIBLE_DEVICES"),
        (machine(&["gfx1101"]), "CUDA_VISIBLE_DEVICES"),
    ] {
        run_on(&sandbox, "any", &[("CUDA_VISIBLE_DEVICES", "")]).exits(3).says(cause).says("--device sim");
    }
}

/// A machine of `chips` whose ROCm, in the folder `rocm`, lists those in the variable `CHIPS`.
fn several(chips: &[&str]) -> Sandbox {
    let command = Card::new().command(&[]);
    let double =
        command.get_envs().find(|(name, _)| *name == "ROCM_PATH").and_then(|(_, root)| root).unwrap();
    let sandbox = machine(chips);
    let library = "rocm/lib/libamdhip64.so.6";
    let mut compiler = Command::new("g++");
    compiler
        .args(["-shared", "-fPIC", "-Wl,--no-as-needed", "-o"])
        .arg(sandbox.write(library, "").path(library));
    compiler.arg(packaged("harness/tests/commands/machine/several.cpp"));
    Ran::of(compiler.arg(Path::new(double).join("lib/libamdhip64.so.6"))).exits(0);
    sandbox
}

const ROCM: [(&str, &str); 2] = [("ROCM_PATH", "rocm"), ("DOUBLE_FOLDER", ".")];

#[test]
#[cfg_attr(not(all(has_rocm, has_hip_headers)), ignore = "WAVECHECK_TEST_ROCM or _HIP_HEADERS is unset")]
fn picks_among_an_integrated_gpu_and_two_cards() {
    let sandbox = several(&["gfx1036", "gfx1031", "gfx90a"]);
    let variables = [
        &ROCM[..],
        &[("CHIPS", "gfx1036,gfx1030,gfx90a:sramecc+:xnack-"), ("HSA_OVERRIDE_GFX_VERSION_2", "10.3.0")],
    ]
    .concat();
    let masked = [&variables[..], &[("ROCR_VISIBLE_DEVICES", "0,2"), ("HIP_VISIBLE_DEVICES", "1")]].concat();
    for (selector, variables, expected) in [
        ("gpu", &variables, "hip:1=gfx1031"),
        ("any", &variables, "hip:1=gfx1031"),
        ("all", &variables, "hip:0=gfx1036 hip:1=gfx1031 hip:2=gfx90a"),
        ("gfx90a:xnack-,hip:0,gfx1031,hip:2", &variables, "hip:2=gfx90a hip:0=gfx1036 hip:1=gfx1031"),
        ("all", &masked, "hip:0=gfx90a"),
    ] {
        assert_eq!(chosen(&run_on(&sandbox, selector, variables)), expected, "{selector}");
    }
    run_on(&sandbox, "gfx1030", &variables).exits(3).says("passed off as gfx1030");
    run_on(&sandbox, "gfx90a:xnack+", &variables).exits(3).says("usable as gfx90a:sramecc+:xnack-");
    run_on(&sandbox, "hip:3", &variables).exits(3).says("no usable hip:3");
    run_on(&sandbox, "gfx1031", &masked).exits(3).says("ROCR_VISIBLE_DEVICES=\"0,2\" hides it");

    let healthy = doctor(&sandbox, &["--capture", "report.json"], &masked).exits(0);
    finds(&healthy, "card", "ok", &["hip:0"]);
    let replay = [("WAVECHECK_SYSROOT", "report.json")];
    finds(&doctor(&sandbox, &[], &replay).exits(0), "gpus", "ok", &["hip:0 (gfx90a)"]);
    run_on(&sandbox, "gpu", &replay).exits(3).says("diagnosed but not used");

    let wedged = [&masked[..], &[("WAVECHECK_PROBE_TIMEOUT", "5")]].concat();
    finds(&doctor(sandbox.write("wedged", ""), &[], &wedged).exits(3), "card", "error", &["no answer"]);
}

#[test]
#[cfg_attr(not(all(has_rocm, has_hip_headers)), ignore = "WAVECHECK_TEST_ROCM or _HIP_HEADERS is unset")]
fn all_names_the_unusable_gpus_that_it_leaves_out() {
    let sandbox = several(&["gfx1030", "gfx1101"]);
    plug(&sandbox, 9, 0x1002, 0x030000, None);
    let variables = [&ROCM[..], &[("CHIPS", "gfx1030,gfx1101"), ("HIP_VISIBLE_DEVICES", "0")]].concat();
    let ran = run_on(&sandbox, "all", &variables).says("leaves out pci:0000:09:00.0");
    assert_eq!((chosen(&ran).as_str(), ran.stderr.matches("leaves out").count()), ("hip:0=gfx1030", 1));
}

#[test]
#[cfg_attr(not(all(has_rocm, has_hip_headers)), ignore = "WAVECHECK_TEST_ROCM or _HIP_HEADERS is unset")]
fn doctor_finds_the_card_that_stops_the_runtime_without_widening_a_mask() {
    let sandbox = several(&["gfx803", "gfx1030", "gfx1101"]);
    let variables =
        [&ROCM[..], &[("CHIPS", "gfx803,gfx1030,gfx1101"), ("ROCR_VISIBLE_DEVICES", "0,2")]].concat();
    let words = ["hip:0 (gfx803) stops the runtime", "export ROCR_VISIBLE_DEVICES=2 "];
    finds(&doctor(&sandbox, &[], &variables).exits(3), "unsupported-card", "error", &words);
}
