//! The kernel or the box? These run on the test double, the virtual card and synthesised files, and on no AMD card.

use crate::support::double::{Card, axpy_test};
use crate::support::{Ran, Sandbox, column, packaged, resource, synthetic};
use serde_json::{Value, json};

/// The double knows kernels by name, and its `wrong` and `faults` misbehave although their code is right.
/// That is how a broken card looks. `spoilt` has wrong code too.
fn card(tests: &[(&str, &str)]) -> Card {
    let suite = String::from_iter(tests.iter().map(|(name, kernel)| axpy_test(name, kernel)));
    let card =
        Card::new().suite(&suite.replace("[100, 1000]", "100").replace(
            "\"kernels.hip\"\n        kernel = \"spoilt",
            "\"spoilt.hip\"\n        kernel = \"wrong",
        ));
    let source = card.sandbox.read("suites/card/kernels.hip");
    card.sandbox
        .write("suites/card/spoilt.hip", source.replace("alpha * x[i]", "x[i]"))
        .write("wavecheck.toml", "harsh = false");
    card
}

fn emulated(json: &Value) -> Vec<String> {
    let results = json["results"].as_array().unwrap();
    column(&Value::from_iter(results.iter().map(|result| result["emulated"].clone())), "status")
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn a_failure_on_a_card_is_tried_on_the_emulator_and_stays_a_failure() {
    let card = card(&[("right", "axpy"), ("box", "wrong"), ("kernel", "spoilt")]);
    let json = card
        .run(&["run"], &[])
        .exits(1)
        .says("suspect the card")
        .says("fails too, so suspect the kernel")
        .json();
    assert_eq!(
        (column(&json["results"], "status"), emulated(&json)),
        (["pass", "fail", "fail"].map(String::from).into(), ["-", "pass", "fail"].map(String::from).into())
    );
    // The same seed gives the same wrong numbers.
    assert_eq!(json["results"][2]["message"], json["results"][2]["emulated"]["message"]);

    let within = |seconds| card.run(&["run", "box"], &[("WAVECHECK_EMULATE_FAILURES", seconds)]);
    assert_eq!(emulated(&within("0").exits(1).json()), ["-"]);
    assert_eq!(emulated(&within("0.5").exits(1).says("no answer: the run's time").json()), ["not-run"]);
    within("soon").exits(2).says("give seconds");
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn a_fault_comes_with_what_the_driver_shows() {
    let card = card(&[("a", "faults")]);
    let run = |variables: &[(&str, &str)]| {
        card.run(&["run"], &[variables, &[("WAVECHECK_EMULATE_FAILURES", "0")]].concat()).exits(1)
    };
    run(&[]).says("driver: resets not shown; page faults not shown; ECC errors not shown");

    let node = card.sandbox.read(&format!("{}/1/properties", synthetic::NODES));
    let domain: u32 = node.lines().find_map(|line| line.strip_prefix("domain ")).unwrap().parse().unwrap();
    for (file, text) in [
        ("ras/umc_err_count", "ue: 1\nce: 3\nde: 1\n"),
        ("ras/gfx_err_count", "ue: 0\nce: 0\n"),
        ("ras/sdma_err_count", "Query currently inaccessible\n"),
        ("hwmon/hwmon2/temp1_input", "97000\n"),
    ] {
        card.sandbox.write(&format!("sysroot/sys/bus/pci/devices/{domain:04x}:03:00.0/{file}"), text);
    }
    card.sandbox.write(&format!("{}/1/gpu_id", synthetic::NODES), "4242\n");
    let (source, listener) =
        (packaged("harness/tests/commands/archive/listener.c"), card.sandbox.path("listener.so"));
    Ran::of(std::process::Command::new("gcc").args(["-shared", "-fPIC", "-o"]).args([&listener, &source]))
        .exits(0);
    let ran = run(&[("LD_PRELOAD", listener.to_str().unwrap())])
        .says("driver: resets 1; page faults 1; ECC errors 3 corrected and 2 uncorrected in umc")
        .says("sensors: 97 °C");
    let ecc = json!({"gfx": {"corrected": 0, "uncorrected": 0}, "umc": {"corrected": 3, "uncorrected": 2}});
    assert_eq!(ran.json()["results"][0]["driver"]["ecc"], ecc);
}

/// The double rounds the product and then the sum, and the kernel's machine code fuses the two.
#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn crosscheck_reports_a_difference_in_the_last_bit() {
    let card = card(&[("a", "axpy")]);
    let crosscheck = |alpha| card.run(&["crosscheck", "--suites", "suites", "--case", alpha], &[]);
    let json = crosscheck("alpha=0.3")
        .exits(1)
        .says("elements of `y` differ in their bits")
        .says("rerun: wavecheck crosscheck")
        .json();
    let difference = &json["results"][0]["emulated"]["differences"][0];
    let first = difference["first"].as_array().unwrap();
    let bits =
        |element: &Value, side| i64::from_str_radix(&element[side].as_str().unwrap()[2..], 16).unwrap();
    assert_eq!((&difference["elements"], &difference["differing"]), (&json!(100), &json!(first.len())));
    assert!(
        first.iter().any(|element| (bits(element, "card") - bits(element, "emulator")).abs() == 1),
        "{difference}"
    );
    assert_eq!(crosscheck("alpha=2.0").exits(0).json()["results"][0]["emulated"]["differences"], json!([]));
    card.run(&["crosscheck", "--suites", "suites", "--device", "emu:gfx90a"], &[])
        .exits(3)
        .says("needs an AMD card");
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn crosscheck_runs_the_bundled_suites_under_amds_runtime_on_the_virtual_card() {
    let sandbox = Sandbox::new();
    let own = env!("CARGO_BIN_EXE_wavecheck");
    let mut command = sandbox.command(&[
        "exec",
        "--device",
        "emu:gfx1101",
        "--",
        own,
        "crosscheck",
        "axpy",
        "--case",
        "n=300",
    ]);
    let ran = Ran::of(
        command
            .args(["--json", "-"])
            .env("ROCM_PATH", resource("ROCM"))
            .env_remove("WAVECHECK_SYSROOT")
            .env_remove("CUDA_VISIBLE_DEVICES"),
    );
    let json = ran.exits(0).says("none ran on a GPU").json();
    assert_eq!(
        (&json["suites"], &json["results"][0]["emulated"]["differences"]),
        (&json!(["bundled"]), &json!([]))
    );
}
