//! Which variant each target gets.

use crate::support::Sandbox;
use serde_json::Value;
use std::collections::BTreeSet;

const TARGETS: [&str; 6] = ["gfx90a", "gfx942", "gfx1030", "gfx1101", "gfx1201", "sm_90"];

/// The start of some case ids, and their variant on each of `TARGETS`.
#[rustfmt::skip]
const CHOICES: &[(&str, [&str; 6])] = &[
    ("gemm/f64/",      ["mfma",  "mfma", "tiled", "tiled",      "tiled",      "mma"]),
    ("gemm/f32/",      ["mfma",  "mfma", "tiled", "tiled",      "tiled",      "tiled"]),
    ("gemm/i8/",       ["mfma",  "mfma", "tiled", "wmma-gfx11", "wmma-gfx12", "mma"]),
    ("gemm/fp8-ocp/",  ["tiled", "tiled", "tiled", "tiled",     "wmma-gfx12", "mma"]),
    ("gemm/fp8-fnuz/", ["tiled", "mfma", "tiled", "tiled",      "tiled",      "tiled"]),

    ("gemm/f16/k=77,",   ["mfma", "mfma", "tiled", "wmma-gfx11", "wmma-gfx12", "mma"]),
    ("gemm/f16/k=256,",  ["mfma", "mfma", "tiled", "wmma-gfx11", "wmma-gfx12", "wgmma"]),
    ("gemm/bf16/k=77,",  ["mfma", "mfma", "tiled", "wmma-gfx11", "wmma-gfx12", "mma"]),
    ("gemm/bf16/k=128,", ["mfma", "mfma", "tiled", "wmma-gfx11", "wmma-gfx12", "wgmma"]),

    ("gemm/i8-tn/k=144,",      ["matrix", "matrix", "tiled", "matrix", "matrix", "wgmma"]),
    ("gemm/fp8-ocp-tn/k=144,", ["tiled",  "tiled",  "tiled", "tiled",  "matrix", "wgmma"]),

    ("gemm/batched/",    ["matrix", "matrix", "tiled", "matrix", "matrix", "matrix"]),
    ("gemm/split-k/",    ["matrix", "matrix", "tiled", "matrix", "matrix", "matrix"]),
    ("attention/",       ["matrix", "matrix", "tiled", "matrix", "matrix", "mma"]),
    ("conv2d/f32/",      ["matrix", "matrix", "tiled", "tiled",  "tiled",  "tiled"]),
    ("conv2d/f16/",      ["matrix", "matrix", "tiled", "matrix", "matrix", "matrix"]),
    ("conv2d/bf16/",     ["matrix", "matrix", "tiled", "matrix", "matrix", "matrix"]),
    ("conv2d/i8/",       ["matrix", "matrix", "tiled", "matrix", "matrix", "matrix"]),
    ("conv2d/fp8-ocp/",  ["tiled",  "tiled",  "tiled", "tiled",  "matrix", "matrix"]),
    ("conv2d/fp8-fnuz/", ["tiled",  "matrix", "tiled", "tiled",  "tiled",  "tiled"]),

    ("convert/fp8/T=f8e4m3,",            OCP),
    ("convert/fp8/T=f8e5m2,",            OCP),
    ("convert/fp8/T=f8e4m3fnuz,",        FNUZ),
    ("convert/fp8/T=f8e5m2fnuz,",        FNUZ),
    ("convert/fp8-decode/T=f8e4m3,",     OCP),
    ("convert/fp8-decode/T=f8e5m2,",     OCP),
    ("convert/fp8-decode/T=f8e4m3fnuz,", FNUZ),
    ("convert/fp8-decode/T=f8e5m2fnuz,", FNUZ),

    ("softmax/rows/T=f32,n=4096,", ["registers"; 6]),
    ("softmax/rows/T=f32,n=1001,", ["streamed"; 6]),
];
const OCP: [&str; 6] = ["software", "software", "software", "software", "amd-ocp", "nvidia"];
const FNUZ: [&str; 6] = ["software", "amd-fnuz", "software", "software", "software", "software"];

/// Asserts that the first entry of each case, in a plan or a run's results for `target`, names the
/// expected variant.
#[track_caller]
pub fn assert_chosen(target: &str, entries: &[Value]) {
    let column = TARGETS.iter().position(|known| *known == target).unwrap();
    let mut seen = BTreeSet::new();
    let firsts: Vec<&Value> = entries.iter().filter(|entry| seen.insert(entry["case"].as_str())).collect();
    for (start, variants) in CHOICES {
        let chosen: BTreeSet<Option<&str>> = firsts
            .iter()
            .filter(|entry| entry["case"].as_str().unwrap().starts_with(start))
            .map(|entry| entry["variant"].as_str())
            .collect();
        assert_eq!(chosen, BTreeSet::from([Some(variants[column])]), "{start} on {target}");
    }
}

fn plan(args: &[&str]) -> Vec<Value> {
    let plan = Sandbox::new().run_json(&[&["plan", "--bundled"], args].concat()).exits(0).json();
    plan["plan"].as_array().unwrap().clone()
}

#[test]
fn each_target_gets_its_own_hardware() {
    for target in TARGETS {
        assert_chosen(target, &plan(&["--arch", target]));
    }
}

#[test]
fn a_gpu_with_no_special_hardware_skips_nothing() {
    for purpose in [&[][..], &["--bench"]] {
        let entries = plan(&[&["--arch", "gfx900,gfx1010,sm_70"], purpose].concat());
        let skipped: Vec<&Value> = entries.iter().filter(|entry| entry["variant"].is_null()).collect();
        assert!(!entries.is_empty() && skipped.is_empty(), "{skipped:#?}");
    }
}

#[test]
fn sm_90a_is_a_name_for_sm_90() {
    assert_eq!(plan(&["--arch", "sm_90a"]), plan(&["--arch", "sm_90"]));
}
