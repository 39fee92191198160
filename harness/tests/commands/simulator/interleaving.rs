//! Blocks interleave between their atomics, so that a wrong use of them gives a wrong result.

use super::{GCC, simulate, text};
use crate::support::Sandbox;

const SUITE: &str = r#"[[test]]
name = "t"
args = ["in i32 x[n]", "out i32 y[1]", "i32 way"]
reference = "sum"
fill = { x = { uniform = [1, 1000] } }
cases = [{ n = [2, 40], way = [0, 1, 2, 3, 10, 11] }]
[[test.variant]]
name = "v"
source = "{fixtures}/interleaving.hip"
kernel = "kernel"
scratch = ["i32 total[1]"]
zero = ["y", "total"]
pass = ["x", "y", "total", "way"]
grid = ["n"]
block = [1]"#;

#[test]
fn only_the_right_ways_pass_at_any_seed() {
    let sandbox = Sandbox::new();
    for seed in ["1", "2", "3"] {
        let results = simulate(&sandbox, SUITE, GCC, &["--device", "sim:gfx90a", "--seed", seed]);
        assert_eq!(results.len(), 12);
        for result in results {
            let way: u32 = text(&result, "case").rsplit('=').next().unwrap().parse().unwrap();
            assert_eq!(result["status"], if way >= 10 { "pass" } else { "fail" }, "{result:#}");
        }
    }
}
