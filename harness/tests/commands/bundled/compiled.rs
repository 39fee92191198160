//! Each real compiler builds every variant that its targets can take.
//!
//! A build passes if the kernel takes what its suite passes, and has the instructions that it demands.

use crate::support::{Sandbox, packaged};
use crate::toolchain::build;
use serde_json::Value;

const MFMA: Option<&str> = Some("v_mfma_f32_16x16x16f16");
const WMMA: Option<&str> = Some("v_wmma_f32_16x16x16_f16");
const WGMMA: Option<&str> = Some("wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16");

/// Builds the cases that `filters` match, and checks which matrix instruction the f16 product gets.
fn builds(
    toolkit: &str,
    compiler: &str,
    target: &str,
    filters: &[&str],
    instruction: Option<&str>,
) -> Vec<Value> {
    let args = [&["--bundled", "--arch", target, "--compiler", compiler], filters].concat();
    let builds = build(&Sandbox::new(), toolkit, &args).exits(0).json()["builds"].as_array().unwrap().clone();
    assert!(builds.iter().all(|build| build["status"] != "xfail"), "{builds:#?}");
    let gemm = builds.iter().find(|build| build["name"].as_str().unwrap().starts_with("gemm/f16/")).unwrap();
    let product = gemm["kernels"].as_array().unwrap().last().unwrap();
    let found = product["matrix_instructions"].as_object().unwrap().keys().next();
    assert_eq!(found.map(String::as_str), instruction);
    builds
}

/// A kernel that spills is far from the hardware's limit, and its baseline would hide regressions.
fn builds_without_spills(target: &str, instruction: Option<&str>) {
    for build in builds("ROCM", "rtc", target, &[], instruction) {
        for kernel in build["kernels"].as_array().unwrap() {
            let spilled = ["vector_spills", "scalar_spills", "scratch_bytes"].map(|key| kernel[key].as_u64());
            assert_eq!(spilled, [Some(0); 3], "{}", build["name"]);
        }
    }
}

/// hipcc takes seconds for each program, so two targets share the suites out. gfx90a gets those with
/// variants for its matrix unit, and builds their portable variants too.
const ON_THE_MATRIX_UNIT: [&str; 3] = ["attention/*", "conv2d/*", "gemm/*"];

fn hipcc_builds_the_other_suites() {
    let folders = std::fs::read_dir(packaged("suites")).unwrap().map(Result::unwrap);
    let suites = folders.filter(|folder| folder.path().join("suite.toml").exists());
    let all: Vec<String> = suites.map(|suite| format!("{}/*", suite.file_name().display())).collect();
    let others = all.iter().map(String::as_str).filter(|suite| !ON_THE_MATRIX_UNIT.contains(suite));
    builds("DEBIAN_ROCM", "offline", "gfx1030", &Vec::from_iter(others.chain(["gemm/f16/*"])), None);
}

macro_rules! tests {
    ($($name:ident if $has:ident => $body:expr;)+) => {$(
        #[test]
        #[cfg_attr(not($has), ignore = "its WAVECHECK_TEST_ variable is unset")]
        fn $name() {
            $body;
        }
    )+};
}

tests! {
    hiprtc_6_gfx90a if has_rocm => builds_without_spills("gfx90a", MFMA);
    hiprtc_6_gfx942 if has_rocm => builds_without_spills("gfx942", Some("v_mfma_f32_16x16x16_f16"));
    hiprtc_6_gfx1030 if has_rocm => builds_without_spills("gfx1030", None);
    hiprtc_6_gfx1101 if has_rocm => builds_without_spills("gfx1101", WMMA);
    hiprtc_6_gfx1201 if has_rocm => builds_without_spills("gfx1201", WMMA);
    hiprtc_5_gfx90a if has_debian_rocm => builds("DEBIAN_ROCM", "rtc", "gfx90a:sramecc+:xnack-", &[], MFMA);
    hipcc_gfx90a if has_debian_rocm => builds("DEBIAN_ROCM", "offline", "gfx90a", &ON_THE_MATRIX_UNIT, MFMA);
    hipcc_gfx1030 if has_debian_rocm => hipcc_builds_the_other_suites();
    nvrtc_sm_90 if has_cuda => builds("CUDA", "rtc", "sm_90", &[], WGMMA);
    nvcc_sm_90 if has_cuda => builds("CUDA", "offline", "sm_90", &[], WGMMA);
}
