//! Every variant is verified on each simulated target, and under both host compilers.
//!
//! One compiler runs all that a target can take. The other runs only what is particular to the target,
//! since each meets the portable variants at both wave sizes in its own whole runs.

use super::choices::assert_chosen;
use crate::support::{Ran, Sandbox, packaged, resource};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const GCC: &str = "g++";

/// Runs the suites from their folder, as the `suites` test does, so that the two share their builds.
fn passes(target: &str, host_compiler: &Path, args: &[&str]) -> Vec<Value> {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["run", "--device", &format!("sim:{target}"), "--json", "-"]);
    command.args(args).arg("--suites").arg(packaged("suites")).env("CXX", host_compiler);
    let mut results = Ran::of(&mut command).exits(0).json()["results"].as_array().unwrap().clone();
    // The simulator cannot call a library.
    results.retain(|result| !(result["variant"] == "rocblas" && result["status"] == "skip"));
    let others: Vec<&Value> = results.iter().filter(|result| result["status"] != "pass").collect();
    assert!(others.is_empty(), "{others:#?}");
    results
}

fn every_variant_passes(target: &str, host_compiler: &Path) {
    assert_chosen(target, &passes(target, host_compiler, &["--all-variants"]));
}

/// Each variant that `target` can take, with each of its cases.
fn eligible(target: &str) -> BTreeSet<(String, String)> {
    let plan =
        Sandbox::new().run_json(&["plan", "--bundled", "--all-variants", "--arch", target]).exits(0).json();
    let pair =
        |entry: &Value| Some((entry["variant"].as_str()?.to_owned(), entry["case"].as_str()?.to_owned()));
    plan["plan"].as_array().unwrap().iter().filter_map(pair).collect()
}

/// Runs what gfx1030 cannot take. That chip has no special hardware, so the rest is portable.
fn its_own_variants_pass(target: &str, host_compiler: &Path) {
    let (all, portable) = (eligible(target), eligible("gfx1030"));
    let mut own = BTreeMap::<&str, Vec<&str>>::new();
    for (variant, case) in all.difference(&portable) {
        own.entry(variant).or_default().push(case);
    }
    assert!(!own.is_empty());
    for (variant, cases) in own {
        let results =
            passes(target, host_compiler, &[&["--variant", variant, "--exact"], &cases[..]].concat());
        assert_eq!(results.len(), cases.len());
    }
}

/// clang where the tests have it. Otherwise an empty `CXX` leaves the choice to wavecheck.
fn clang_or_any() -> PathBuf {
    if cfg!(has_clang) { resource("CLANG") } else { PathBuf::new() }
}

macro_rules! tests {
    ($($(#[$attribute:meta])* $name:ident => $body:expr;)+) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            $body;
        }
    )+};
}

tests! {
    gfx90a => every_variant_passes("gfx90a", &clang_or_any());
    gfx942 => every_variant_passes("gfx942", GCC.as_ref());
    gfx1030 => every_variant_passes("gfx1030", &clang_or_any());
    gfx1101 => every_variant_passes("gfx1101", &clang_or_any());
    gfx1201 => every_variant_passes("gfx1201", GCC.as_ref());

    #[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
    gfx90a_with_the_other_compiler => its_own_variants_pass("gfx90a", GCC.as_ref());
    #[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
    gfx942_with_the_other_compiler => its_own_variants_pass("gfx942", &resource("CLANG"));
    #[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
    gfx1101_with_the_other_compiler => its_own_variants_pass("gfx1101", GCC.as_ref());
    #[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
    gfx1201_with_the_other_compiler => its_own_variants_pass("gfx1201", &resource("CLANG"));
}
