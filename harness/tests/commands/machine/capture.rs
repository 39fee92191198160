//! A capture replays as the machine that it was taken on, and does not identify it.

use super::doctor::{doctor, finds};
use crate::support::Sandbox;
use crate::support::synthetic::{deny, machine, plug, run_with};
use serde_json::{Value, json};

const CAPTURE: [&str; 2] = ["--capture", "report.json"];

#[test]
fn replays_the_same_devices_and_findings_anywhere() {
    let sandbox = machine(&["gfx1036", "gfx1031", "gfx90a"]);
    deny(&sandbox, "/dev/dri/renderD130");
    plug(&sandbox, 9, 0x1002, 0x030000, Some("vfio-pci"));
    let variables = [("ROCR_VISIBLE_DEVICES", "1,0"), ("HSA_OVERRIDE_GFX_VERSION_2", "10.3.0")];
    let there = doctor(&sandbox, &CAPTURE, &variables).exits(3).json();

    let elsewhere = machine(&["gfx1101"]);
    elsewhere.write("sent.json", sandbox.read("report.json"));
    let replay = [("WAVECHECK_SYSROOT", "sent.json"), ("HIP_VISIBLE_DEVICES", "")];
    let replayed = doctor(&elsewhere, &[], &replay).exits(3);
    // Paths in the trials' messages are shortened, so those are compared by outcome.
    let outcomes = |report: &Value| -> Vec<Value> {
        report["checks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|found| json!([found["check"], found["status"], found["cure"]]))
            .collect()
    };
    assert_eq!(outcomes(&replayed.json()), outcomes(&there));
    let devices = run_with(&elsewhere, &["devices", "--json", "-"], &replay).exits(0).json();
    assert_eq!(devices["devices"], there["devices"]);
    assert_eq!(devices["devices"][0]["physical_target"], "gfx1031");
}

#[test]
fn leaves_out_names_and_serial_numbers_and_the_masks_still_pick_the_same_gpu() {
    let sandbox = machine(&["gfx1030", "gfx1101"]);
    let variables = [
        ("ROCR_VISIBLE_DEVICES", "GPU-C0FFEE0000000001"),
        ("USER", "someone"),
        ("ROCM_PATH", "/data/someone/rocm"),
    ];
    let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    let result = json!({"case": "a/b/n=1", "device": "hip:0", "variant": null, "status": "error", "message": format!("at {}: no", host.trim())});
    sandbox.write("run.json", json!({"format": 1, "devices": [], "results": [result]}).to_string());
    doctor(&sandbox, &[&CAPTURE[..], &["--attach", "run.json"]].concat(), &variables).says("someone");

    let text = sandbox.read("report.json").to_lowercase();
    for private in ["someone", "c0ffee", &0xc0ff_ee00_0000_0001_u64.to_string()] {
        assert!(!text.contains(private), "{private} is in {text}");
    }
    let capture: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(capture["records"][0]["results"][0]["message"], "at ***: no");
    let replayed = doctor(&sandbox, &[], &[("WAVECHECK_SYSROOT", "report.json")]);
    finds(&replayed, "masks", "ok", &["hides kfd:1 (gfx1030)"]);
}

#[test]
fn refuses_files_that_are_not_what_they_should_be() {
    let sandbox = Sandbox::new();
    sandbox.write("other.json", "{\"plan\": []}").write("future.json", "{\"format\": 99}");
    doctor(&sandbox, &[], &[("WAVECHECK_SYSROOT", "other.json")])
        .exits(2)
        .says("neither a folder nor a capture");
    doctor(&sandbox, &[], &[("WAVECHECK_SYSROOT", "future.json")]).exits(2).says("upgrade wavecheck");
    doctor(&sandbox, &[&CAPTURE[..], &["--attach", "other.json"]].concat(), &[])
        .exits(2)
        .says("cannot attach other.json");
}
