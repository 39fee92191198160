//! `run` on the HIP path, through the test double of libamdhip64.

use crate::support::double::{Card, axpy_test};
use crate::support::{Ran, resource};

const TOTAL: &str = r#"
    [[test]]
    name = "total"
    args = ["in i32 x[n]", "out i32 y[1]", "i32 n"]
    reference = "sum"
    cases = [{ n = 700 }]

    [[test.variant]]
    name = "atomic"
    source = "kernels.hip"
    zero = ["y"]
    launch = [{ kernel = "library::total<int>", pass = [["x", "n"], "y"], grid = ["ceil_div(n, 64)"], block = [64] }]
"#;

fn statuses(ran: &Ran) -> String {
    let results = ran.json()["results"].as_array().unwrap().clone();
    results.iter().map(|result| result["status"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn with_timeout(test: &str) -> String {
    test.replace("reference =", "timeout = 2\nreference =")
}

fn passes_under(include: &std::path::Path, toolchain: &str) {
    let card = Card::with("gfx1101", include).suite(&(axpy_test("axpy", "axpy") + TOTAL));
    let ran = card.run(&["run"], &[]).exits(0);
    assert_eq!(statuses(&ran), "pass pass pass");
    let device = &ran.json()["devices"][0];
    assert_eq!(
        (&device["id"], &device["target"], &device["simulated"]),
        (&"hip:0".into(), &"gfx1101".into(), &false.into())
    );
    assert!(device["toolchain"].as_str().unwrap().starts_with(toolchain), "{device}");
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn runs_under_the_interfaces_of_hip_6_and_7() {
    passes_under(&resource("HIP_HEADERS").join("6.2"), "HIP 6.2.");
    passes_under(&resource("HIP_HEADERS").join("7.1"), "HIP 7.1.");
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_debian_rocm)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_DEBIAN_ROCM is unset"
)]
fn runs_under_the_interface_of_hip_5() {
    passes_under(&resource("DEBIAN_ROCM").join("include"), "HIP 5.2.21153");
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn rows_may_lie_far_apart() {
    let test = |name, kernel_pitch: u32| {
        axpy_test(name, "two_rows")
            .replace("[n]", "[2, n] strides [50000000, 1]")
            .replace("\"i32 n\"", "\"i32 n\", \"i32 pitch\"")
            .replace("alpha = 2.5", &format!("alpha = 2.5, pitch = {kernel_pitch}"))
    };
    let card = Card::new().suite(&(test("right", 50_000_000) + &test("short", 49_999_000)));
    let ran = card.run(&["run"], &[]).exits(1).says("wrote outside `y`");
    assert_eq!(statuses(&ran), "pass pass fail fail");
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn a_fault_costs_its_own_cases_only() {
    let tests = [("a", "wrong"), ("b", "aborts"), ("c", "faults"), ("d", "axpy")]
        .map(|(name, kernel)| axpy_test(name, kernel));
    let ran = Card::new().suite(&tests.concat()).run(&["run"], &[]).exits(1);
    assert_eq!(statuses(&ran), "fail fail crash crash crash crash pass pass");
    ran.says("Memory access fault by GPU node-1").says("the GPU faulted: hipErrorIllegalAddress (700)");
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn a_wrong_signature_or_a_refused_launch_is_an_error() {
    let tests = [
        axpy_test("a", "axpy").replace("i32 n", "u32 n"),
        axpy_test("b", "axpy").replace("block = [256]", "block = [256, 2]"),
        axpy_test("c", "axpy"),
    ];
    let ran = Card::new().suite(&tests.concat()).run(&["run", "n=1000"], &[]).exits(1);
    assert_eq!(statuses(&ran), "error error pass");
    ran.says("argument 4 is declared `u32 n`, but the kernel takes `int`")
        .says("cannot launch `axpy` with grid [4, 1, 1], block [256, 2, 1]");
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn the_run_goes_on_after_a_hang_unless_the_card_stays_wedged() {
    let run = |kernel, variables: &[_]| {
        let card = Card::new().suite(&(with_timeout(&axpy_test("a", kernel)) + &axpy_test("b", "axpy")));
        card.run(&["run", "n=1000"], variables)
    };
    assert_eq!(statuses(&run("hangs", &[]).exits(1)), "timeout pass");
    assert_eq!(statuses(&run("wedges", &[("WAVECHECK_PROBE_TIMEOUT", "5")]).exits(3)), "timeout not-run");
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn a_runtime_that_hangs_or_aborts_in_discovery_exits_3() {
    let card = Card::new().suite(&axpy_test("axpy", "axpy"));
    card.run(&["run"], &[("DOUBLE_MODE", "hang-in-discovery"), ("WAVECHECK_PROBE_TIMEOUT", "1")])
        .exits(3)
        .says("gave no answer");
    card.run(&["run", "--device", "any"], &[("DOUBLE_MODE", "abort-in-discovery")])
        .exits(3)
        .says("Cannot create a device");
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn small_cases_share_one_module_and_one_allocation() {
    let sizes = format!("{:?}", Vec::from_iter(1..=50));
    let card = Card::new().suite(&axpy_test("axpy", "axpy").replace("[100, 1000]", &sizes));
    assert_eq!(statuses(&card.run(&["run"], &[]).exits(0)), ["pass"; 50].join(" "));
    assert_eq!(card.sandbox.read("calls"), "hipModuleLoadData\nhipMalloc\n");
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn a_siblings_prebuilt_code_loads_only_when_allowed_and_is_recorded() {
    let card = Card::with("gfx1035", &resource("HIP_HEADERS").join("6.2"))
        .suite(&(axpy_test("axpy", "axpy") + TOTAL));
    card.run(&["build", "--arch", "gfx1030", "--out", "suites/card"], &[]).exits(0);
    let prebuilt = |test: &str, file: &str| {
        test.replace(r#"source = "kernels.hip""#, &format!(r#"binary = "card.{file}.gfx1030.co""#))
    };
    let card =
        card.suite(&(prebuilt(&axpy_test("axpy", "axpy"), "axpy.only") + &prebuilt(TOTAL, "total.atomic")));

    let refused = card
        .run(&["run"], &[])
        .exits(1)
        .says("it has code for gfx1030, and the device needs gfx1035 or gfx10-3-generic");
    assert_eq!(statuses(&refused), "error error error");
    let allowed = card.run(&["run", "--allow-sibling"], &[]).exits(0).json();
    assert_eq!(
        (&allowed["results"][2]["code_target"], &allowed["results"][2]["compiler"]),
        (&"gfx1030".into(), &"prebuilt".into())
    );
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn a_hunt_on_a_card_shrinks_a_wrong_result_and_a_crash() {
    let tests = [("a", "wrong"), ("b", "faults")].map(|(name, kernel)| axpy_test(name, kernel));
    let suite = tests.concat().replace("reference =", "vary = { n = [1, 500] }\nreference =");
    let ran = Card::new().suite(&suite).run(&["hunt", "--seconds", "600"], &[]).exits(1);
    assert_eq!(statuses(&ran), "skip fail skip crash");
    ran.says("n = 1 }]");
}
