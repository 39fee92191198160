//! wavecheck's own HIP path, on the virtual card. `ci/check-emulator` runs the bundled suites this way.

use super::program::{exec, record};
use crate::support::double::axpy_test;
use crate::support::{Ran, Sandbox, column, resource};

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

/// The variable that names each release, and a chip that it knows.
const HIP_5: (&str, &str) = ("DEBIAN_ROCM", "emu:gfx1030");
const HIP_6: (&str, &str) = ("ROCM", "emu:gfx1101");

fn project(suite: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("suites/card/suite.toml", suite)
        .write("suites/card/kernels.hip", include_str!("kernels.hip"));
    // The emulator is slow in a test build, and harsh inputs are no part of this path.
    sandbox.write("wavecheck.toml", "harsh = false");
    sandbox
}

fn inside(sandbox: &Sandbox, (rocm, device): (&str, &str), args: &[&str]) -> Ran {
    let mut command = exec(sandbox, &["--device", device]);
    command.arg(env!("CARGO_BIN_EXE_wavecheck")).args(args).args(["--device", "hip:0", "--json", "-"]);
    Ran::of(command.env("ROCM_PATH", resource(rocm)))
}

fn statuses(ran: &Ran) -> String {
    column(&ran.json()["results"], "status").join(" ")
}

fn survives_faults_and_hangs(hip: (&str, &str), toolchain: &str) {
    let tests = [
        axpy_test("a", "wrong"),
        axpy_test("b", "faults"),
        axpy_test("c", "hangs").replace("reference =", "timeout = 4\nreference ="),
        axpy_test("d", "axpy"),
        TOTAL.to_owned(),
    ];
    let sandbox = project(&tests.concat().replace("[100, 1000]", "300"));
    let ran = inside(&sandbox, hip, &["run"]).exits(1);
    assert_eq!(statuses(&ran), "fail crash timeout pass pass");
    let (device, results) = (&ran.json()["devices"][0], &ran.json()["results"]);
    assert!(device["toolchain"].as_str().unwrap().starts_with(toolchain), "{device}");
    assert!(
        device["simulated"] == true && device["class"].as_str().unwrap().starts_with("emulated-"),
        "{device}"
    );
    assert_eq!(column(results, "simulated"), ["true"; 5]);
    // The emulator and the driver's files are asked about each failure.
    assert_eq!([0, 1, 2].map(|index| &results[index]["emulated"]["status"]), ["fail", "fail", "timeout"]);
    ran.says("Memory access fault").says("driver: resets not shown");
}

under_hip! {
    fn hip_5_survives_faults_and_hangs() {
        survives_faults_and_hangs(HIP_5, "HIP 5.2.");
    }

    fn hip_6_survives_faults_and_hangs() {
        survives_faults_and_hangs(HIP_6, "HIP 6.3.");
    }

    fn rows_may_lie_far_apart() {
        let test = |name, kernel_pitch: u32| {
            axpy_test(name, "two_rows")
                .replace("[n]", "[2, n] strides [50000000, 1]")
                .replace("\"i32 n\"", "\"i32 n\", \"i32 pitch\"")
                .replace("alpha = 2.5", &format!("alpha = 2.5, pitch = {kernel_pitch}"))
        };
        let sandbox = project(&(test("right", 50_000_000) + &test("short", 49_999_000)));
        let ran = inside(&sandbox, HIP_6, &["run", "n=1000"]).exits(1).says("wrote outside `y`");
        assert_eq!(statuses(&ran), "pass fail");
    }

    fn no_time_from_it_is_kept() {
        let sandbox = project(&axpy_test("a", "axpy"));
        inside(&sandbox, HIP_6, &["bench", "--save", "--history", "history"]).exits(3).says("the virtual card");
        assert!(!sandbox.path("baselines").exists() && !sandbox.path("history").exists());
    }

    fn each_way_of_timing_launches_its_kernels() {
        let all = "graph graph-unfenced stream stream-unfenced stream-ahead stream-ahead-unfenced";
        for (hip, methods) in [(HIP_5, "stream stream-ahead"), (HIP_6, all)] {
            let sandbox = project(&axpy_test("a", "axpy").replace("4096", "64"));
            let result = inside(&sandbox, hip, &["bench", "--rehearse", "--hot"]).exits(0).json()["results"][0].clone();
            let notes: Vec<String> = methods.split(' ').map(|method| format!("rehearsed {method}-hot")).collect();
            assert!(result["notes"] == serde_json::json!(notes) && result["timing"].is_null(), "{result}");
            // Verifying takes three launches at most.
            assert!(record(&sandbox)["kernels"][0]["launches"].as_u64() > Some(4 * notes.len() as u64));
        }
    }
}
