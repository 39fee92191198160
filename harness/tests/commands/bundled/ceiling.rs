//! The kernels by which `bench` finds a card's ceilings.

use crate::support::{Sandbox, column, packaged, resource};
use crate::toolchain::build;

fn suite() -> String {
    packaged("suites/gemm/ceiling").display().to_string()
}

/// A compiler that merged the chains of sums would get the same results from less work, and raise the ceiling.
#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn amd_code_executes_every_instruction_that_is_counted() {
    const MULTIPLY_ADDS: u64 = 4096 * 2048;
    let rocm = resource("ROCM").display().to_string();
    for (target, dtype, depth) in [("gfx90a", "f64", 4), ("gfx942", "f8e4m3fnuz", 32), ("gfx1101", "f16", 16)]
    {
        let (device, case) = (format!("emu:{target}"), format!("T={dtype},"));
        let args = ["run", "--suites", &suite(), "--rocm", &rocm, "--device", &device, &case];
        let cost = &Sandbox::new().run_json(&args).exits(0).json()["results"][0]["cost"];
        assert_eq!(cost["matrix"], MULTIPLY_ADDS / (16 * 16 * depth), "{target}");
    }
}

#[test]
#[cfg_attr(not(has_cuda), ignore = "WAVECHECK_TEST_CUDA is unset")]
fn hopper_code_builds() {
    let args = ["--suites", &suite(), "--arch", "sm_90", "T=i8,per_cu=3072"];
    let built = build(&Sandbox::new(), "CUDA", &args).exits(0).json();
    assert!(column(&built["builds"], "name")[0].starts_with("ceiling/matrix/wgmma"), "{built}");
}
