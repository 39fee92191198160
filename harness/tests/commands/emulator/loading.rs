//! The forms that code comes in. None of them needs ROCm.

use super::project::{copy_test, outcome, prebuild, project, result, without_rocm};

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn runs_each_version_of_code_object_from_a_bundle() {
    let test = |version| copy_test(&format!("v{version}"), "mirrored", &format!("binary = '{version}.co'"));
    let sandbox = project("prebuilt.hip", &[4, 5, 6].map(test).concat());
    for (version, targets) in [(4, "gfx90a,gfx1100"), (5, "gfx90a,gfx1100"), (6, "gfx90a,gfx11-generic")] {
        let flags = format!("--offload-arch={targets} -mcode-object-version={version} --offload-compress");
        prebuild(&sandbox, &format!("{version}.co"), &(flags + " -mllvm --amdgpu-force-generic-version=1"));
    }
    let ran = without_rocm(&sandbox, "run --device emu:gfx1101,emu:gfx90a --allow-sibling --json -");
    let ran = ran.exits(0).says("6 pass");
    assert_eq!(result(&ran, "v5")["code_target"], "gfx1100");
    assert_eq!(result(&ran, "v6")["code_target"], "gfx11-generic");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn runs_waves_of_64_on_rdna() {
    let suite = copy_test("wide", "by_wave64", "binary = '64.co'")
        + &copy_test("narrow", "by_wave64", "binary = '32.co'");
    let sandbox = project("prebuilt.hip", &suite);
    prebuild(&sandbox, "64.co", "--offload-arch=gfx1030,gfx1101,gfx1201 -mwavefrontsize64");
    prebuild(&sandbox, "32.co", "--offload-arch=gfx1030");
    without_rocm(&sandbox, "run wide --device emu:gfx1030,emu:gfx1101,emu:gfx1201").exits(0).says("3 pass");
    without_rocm(&sandbox, "run narrow --device emu:gfx1030").exits(1).says("elements of `y` are wrong");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn gives_shared_memory_variables_and_preloaded_arguments() {
    let suite = [
        ("shared", "through_shared", "shared = 512"),
        ("short", "through_shared", "shared = 508"),
        ("variables", "give", "prepare = [{ kernel = 'keep', grid = [1], block = [128] }]"),
    ];
    let suite =
        suite.map(|(name, kernel, more)| copy_test(name, kernel, &format!("binary = 'k.co'\n{more}")));
    let sandbox =
        project("prebuilt.hip", &(suite.concat() + &copy_test("preloaded", "copy", "binary = 'p.co'")));
    prebuild(&sandbox, "k.co", "--offload-arch=gfx942");
    prebuild(&sandbox, "p.co", "--offload-arch=gfx942 -mllvm -amdgpu-kernarg-preload-count=2");
    let ran = without_rocm(&sandbox, "run --device emu:gfx942 --trace t --json -");
    assert_eq!(["shared", "variables", "preloaded"].map(|name| outcome(&ran, name)), ["pass: "; 3]);
    assert!(outcome(&ran, "short").starts_with("fail: out of bounds: a store to byte 508"), "{ran:?}");
    let loads = |name| sandbox.read(result(&ran, name)["trace"].as_str().unwrap()).contains("s_load");
    assert!(loads("shared") && !loads("preloaded"));
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn counts_instructions_through_calls_with_no_rocm() {
    let test =
        |name| copy_test(name, name, "binary = 'k.co'\ninstructions = ['s_setprio', 'global_store_*']");
    let sandbox = project("prebuilt.hip", &["calling", "copy"].map(test).concat());
    prebuild(&sandbox, "k.co", "--offload-arch=gfx90a,gfx1201");
    for target in ["gfx90a", "gfx1201"] {
        let ran = without_rocm(&sandbox, &format!("run --device emu:{target} --json -"));
        assert_eq!(outcome(&ran, "calling"), "pass: ");
        assert!(outcome(&ran, "copy").starts_with("error: the built code has no `s_setprio`"), "{ran:?}");
    }
}
