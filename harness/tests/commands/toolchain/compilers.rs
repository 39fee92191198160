//! A kernel of ordinary HIP under every real compiler.

use super::{build, column, copy_test};
use crate::support::{Sandbox, resource};

const ORDINARY: &str = r#"
    [[test]]
    name = "ordinary"
    args = ["in f32 x[n]", "in f16 h[n]", "in bf16 b[n]", "out u64 count[n]"]
    reference = { builtin = "convert", x = "x", y = "count" }
    cases = [{ n = 64 }]

    [[test.variant]]
    name = "only"
    source = "ordinary.hip"
    kernel = "ordinary"
    grid = [1]
    block = [64]
"#;

fn builds_ordinary_hip(toolkit: &str, target: &str, compiler: &str) {
    let sandbox = Sandbox::new();
    sandbox
        .write("suites/s/suite.toml", ORDINARY)
        .write("suites/s/ordinary.hip", include_str!("ordinary.hip"));
    let [release, debug] = ["release", "debug"].map(|profile| {
        let ran = build(&sandbox, toolkit, &["--arch", target, "--compiler", compiler, "--profile", profile])
            .exits(0);
        assert_eq!(column(&ran, "compiler"), compiler);
        std::fs::read(sandbox.path("out").join(column(&ran, "file"))).unwrap()
    });
    let has_debug_information = |code: &[u8]| code.windows(11).any(|name| name == b".debug_info");
    assert!(has_debug_information(&debug) && !has_debug_information(&release));
}

/// Headers beyond the basic two, each with a use of it. `flags` can add a folder of the vendor's own.
fn builds_with_further_headers(toolkit: &str, target: &str, flags: &str) {
    let sandbox = Sandbox::new();
    sandbox.write(
        "suites/s/suite.toml",
        copy_test("a", "further", &format!("source = \"further.hip\"\nflags = [{flags}]")),
    );
    sandbox.write("suites/s/further.hip", include_str!("further.hip"));
    build(&sandbox, toolkit, &["--arch", target]).exits(0);
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn hiprtc_takes_rocms_own_headers() {
    builds_with_further_headers("ROCM", "gfx90a", &format!("'-I{}/6.2'", resource("HIP_HEADERS").display()));
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn the_stand_in_for_bf16_gives_way_to_one_that_is_built_in() {
    let sandbox = Sandbox::new();
    sandbox.write("suites/s/suite.toml", copy_test("a", "copy", r#"source = "k.hip""#));
    let source = "#define _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_
        struct __hip_bfloat16 {};
        #include <hip/hip_bf16.h>
        __global__ void copy(const float*, float*, int) {}";
    build(sandbox.write("suites/s/k.hip", source), "ROCM", &["--arch", "gfx90a"]).exits(0);
}

#[test]
#[cfg_attr(not(has_cuda), ignore = "WAVECHECK_TEST_CUDA is unset")]
fn nvrtc_takes_the_same_headers() {
    builds_with_further_headers("CUDA", "sm_90", "");
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn hiprtc_6_builds_ordinary_hip() {
    builds_ordinary_hip("ROCM", "gfx1101", "rtc");
}

#[test]
#[cfg_attr(not(has_debian_rocm), ignore = "WAVECHECK_TEST_DEBIAN_ROCM is unset")]
fn hiprtc_5_builds_ordinary_hip() {
    builds_ordinary_hip("DEBIAN_ROCM", "gfx1030", "rtc");
}

#[test]
#[cfg_attr(not(has_debian_rocm), ignore = "WAVECHECK_TEST_DEBIAN_ROCM is unset")]
fn hipcc_builds_ordinary_hip() {
    builds_ordinary_hip("DEBIAN_ROCM", "gfx90a", "offline");
}

#[test]
#[cfg_attr(not(has_cuda), ignore = "WAVECHECK_TEST_CUDA is unset")]
fn nvrtc_builds_ordinary_hip() {
    builds_ordinary_hip("CUDA", "sm_90", "rtc");
}

#[test]
#[cfg_attr(not(has_cuda), ignore = "WAVECHECK_TEST_CUDA is unset")]
fn nvcc_builds_ordinary_hip() {
    builds_ordinary_hip("CUDA", "sm_90", "offline");
}
