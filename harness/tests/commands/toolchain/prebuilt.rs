//! `binary` variants.

use super::{build, column, copy_test};
use crate::support::{Ran, Sandbox, resource};
use std::process::Command;

const KERNELS: &str = r#"
    extern "C" __attribute__((global)) void plain(const float*, float*, int) {}
    extern "C" __attribute__((global)) void wide(const float*, float*, long) {}
    template <int N, class T> __attribute__((global)) void tiled(const T*, T*, float) {}
    template __attribute__((global)) void tiled<64, float>(const float*, float*, float);
"#;

/// A suite with a test for each of `kernels`, and a compressed bundle of three targets.
fn bundled(kernels: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let test =
        |(index, kernel): (usize, &&str)| copy_test(&format!("t{index}"), kernel, r#"binary = "fat.co""#);
    sandbox
        .write("suites/s/suite.toml", kernels.iter().enumerate().map(test).collect::<String>())
        .write("k.hip", KERNELS);
    let mut clang = Command::new(resource("CLANG"));
    clang.args([
        "-nogpuinc",
        "-nogpulib",
        "--cuda-device-only",
        "--offload-compress",
        "-mcode-object-version=6",
    ]);
    clang.args([
        "-mllvm",
        "--amdgpu-force-generic-version=1",
        "--offload-arch=gfx90a:xnack-,gfx1030,gfx11-generic",
    ]);
    Ran::of(clang.args(["k.hip", "-o", "suites/s/fat.co"]).current_dir(sandbox.path(""))).exits(0);
    sandbox
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn takes_the_best_code_in_a_bundle_and_needs_no_compiler() {
    let sandbox = bundled(&["plain"]);
    let args = [
        "build",
        "--out",
        "out",
        "--rocm",
        "sysroot",
        "--arch",
        "gfx1030 gfx90a:sramecc+:xnack- gfx1101 gfx90a:xnack+",
    ];
    let ran = sandbox.run_json(&args).exits(1);
    assert_eq!(column(&ran, "code_target"), "gfx1030 gfx90a:xnack- gfx11-generic -");
    ran.says("gfx90a:xnack-").says("and the device needs gfx90a:xnack+");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn finds_kernels_by_their_source_names_and_checks_sizes_alone() {
    let ran = bundled(&["tiled<64,float>", "wide", "plane"])
        .run_json(&["build", "--out", "out", "--arch", "gfx1030"])
        .exits(1);
    assert_eq!(column(&ran, "status"), "pass error error");
    ran.says("takes 8 bytes and not 4").says("did you mean `plain`?");
}

#[test]
#[cfg_attr(not(all(has_clang, has_rocm)), ignore = "WAVECHECK_TEST_CLANG or WAVECHECK_TEST_ROCM is unset")]
fn a_kernel_whose_symbol_has_no_size_has_its_own_instructions_and_no_others() {
    let sandbox = Sandbox::new();
    let demands = [("matrix", "v_mfma_*"), ("plain", "v_mov_b32"), ("plain", "v_mfma_*"), ("plain", "s_nop")];
    let test = |(index, (kernel, demand))| {
        copy_test(&format!("t{index}"), kernel, &format!("binary = 'k.co'\ninstructions = ['{demand}']"))
    };
    sandbox.write("suites/s/suite.toml", demands.into_iter().enumerate().map(test).collect::<String>());
    sandbox.write("k.s", include_str!("sizeless.s"));
    let flags = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib", "k.s", "-o", "suites/s/k.co"];
    Ran::of(&mut sandbox.program(resource("CLANG"), &flags)).exits(0);
    assert_eq!(
        column(&build(&sandbox, "ROCM", &["--arch", "gfx90a"]).exits(1), "status"),
        "pass pass error error"
    );
}

#[test]
#[cfg_attr(not(has_cuda), ignore = "WAVECHECK_TEST_CUDA is unset")]
fn reads_the_parameter_sizes_of_a_cubin() {
    let sandbox = Sandbox::new();
    sandbox.write("suites/s/k.hip", "__global__ void copy(const float*, float*, int) {}");
    sandbox.write("suites/s/suite.toml", copy_test("a", "copy", r#"source = "k.hip""#));
    build(&sandbox, "CUDA", &["--arch", "sm_90"]).exits(0);
    std::fs::rename(sandbox.path("out/s.a.only.sm_90.cubin"), sandbox.path("suites/s/k.cubin")).unwrap();
    let test = |name| copy_test(name, "copy", r#"binary = "k.cubin""#);
    sandbox.write("suites/s/suite.toml", test("a") + &test("b").replace("i32 n", "i64 n"));
    assert_eq!(column(&build(&sandbox, "CUDA", &["--arch", "sm_90"]).exits(1), "status"), "pass error");
}

#[test]
fn a_file_that_is_no_code_object_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox
        .write("suites/s/suite.toml", copy_test("a", "copy", r#"binary = "k.co""#))
        .write("suites/s/k.co", "text");
    sandbox
        .run(&["build", "--out", "out", "--arch", "gfx90a"])
        .exits(1)
        .says("k.co: it is not a code object");
}
