//! What memory holds when a kernel starts.

use super::{GCC, clang, simulate, text};
use crate::support::Sandbox;

const SUITE: &str = r#"[[test]]
name = "t"
args = ["in f32 x[8, 4]", "out f32 y[8] strides [2]"]
reference = "sum"
cases = [{ n = 1 }]
variant = [{ name = "v", source = "{fixtures}/memory.hip", kernel = "KERNEL", grid = [1], block = [8], zero = ["y"] }]"#;

#[track_caller]
fn ends(compiler: &str, kernel: &str, status: &str, says: &str) {
    let suite = SUITE.replace("KERNEL", kernel);
    let result = &simulate(&Sandbox::new(), &suite, compiler, &["--device", "sim:gfx90a"])[0];
    assert!(result["status"] == status && text(result, "message").contains(says), "{result:#}");
}

#[test]
fn zero_spares_the_gaps() {
    ends(GCC, "adds_to_zeros", "pass", "");
}

#[test]
fn a_variable_lasts_into_a_run_that_needs_lockstep() {
    ends(GCC, "stale_counter", "fail", "out of bounds");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn an_unset_local_variable_shows() {
    ends(&clang(), "unset_accumulator", "fail", "7 of 8 elements of `y`");
}

#[test]
fn rows_may_lie_gigabytes_apart() {
    let suite = r#"[[test]]
    name = "t"
    args = ["in f32 x[3, 8] strides [pitch, 1]", "out f32 y[3, 8] strides [pitch, 1]", "i32 pitch", "i32 which"]
    reference = "copy"
    cases = [{ pitch = 1100000000, which = [0, 1, 2, 3, 4, 5] }]
    variant = [{ name = "v", source = "{fixtures}/memory.hip", kernel = "far_rows", grid = [3], block = [8] }]"#;
    let results = simulate(&Sandbox::new(), suite, GCC, &["--device", "sim:gfx90a"]);
    let expected = [
        ("pass", ""),
        ("fail", "writes element -2094967296 of buffer `y`"),
        ("fail", "memory outside `x` was read"),
        ("fail", "writes element 550000000 of buffer `y`, in the gaps"),
        ("fail", "wrote outside `y`: 8 elements changed, the first in the gaps"),
        ("fail", "race on global memory"),
    ];
    assert_eq!(results.len(), expected.len());
    for (result, (status, says)) in results.iter().zip(expected) {
        assert!(result["status"] == status && text(result, "message").contains(says), "{result:#}");
    }
}
