//! `devices` with no working runtime: all that is said comes from the topology and the environment.

use crate::support::synthetic::{NODES, deny, machine, plug, run_with};
use crate::support::{self, Sandbox, resource};
use serde_json::Value;

fn devices(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Vec<Value> {
    let ran = run_with(sandbox, &["devices", "--json", "-"], variables).exits(0);
    ran.json()["devices"].as_array().unwrap().clone()
}

fn column(devices: &[Value], field: &str) -> String {
    support::column(&devices.into(), field).join(" ")
}

/// A machine with a real topology and no device files.
fn captured(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::create_dir_all(sandbox.path(NODES).parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(resource("DATA").join("kfd").join(name).join("nodes"), sandbox.path(NODES))
        .unwrap();
    sandbox
}

#[test]
fn a_machine_with_no_gpu_lists_none() {
    // The driver is loaded, and its topology holds only the CPU.
    let sandbox = machine(&[]);
    plug(&sandbox, 1, 0x8086, 0x030000, Some("i915"));
    plug(&sandbox, 2, 0x1002, 0x040300, Some("snd_hda_intel"));
    assert!(devices(&sandbox, &[]).is_empty());
    sandbox.run(&["devices"]).says("no GPU").says("--device sim");
}

#[test]
fn a_sysroot_that_is_not_there_is_bad_usage() {
    run_with(&Sandbox::new(), &["devices"], &[("WAVECHECK_SYSROOT", "nowhere")]).exits(2).says("nowhere");
}

#[test]
#[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
fn reads_real_topologies() {
    for (name, chips) in [
        ("mi210-x8", ["gfx90a"; 8].join(" ")),
        ("mi300x-cpx", ["gfx942"; 63].join(" ")),
        ("vega10-old-kernel", "gfx900 gfx900".to_owned()),
        ("mixed-rocprofiler", "gfx906 gfx1102 gfx1032 gfx942 gfx950 gfx1201".to_owned()),
    ] {
        let listed = devices(&captured(name), &[]);
        assert_eq!(column(&listed, "physical_target"), chips, "{name}");
        let nodes: Vec<u64> = listed.iter().map(|device| device["kfd_node"].as_u64().unwrap()).collect();
        assert!(nodes.is_sorted(), "{name}: node 10 must not come before node 2");
        assert!(
            listed.iter().all(|device| device["problem"].as_str().unwrap().contains("/dev/kfd is missing"))
        );
    }
    let first = &devices(&captured("mi210-x8"), &[])[0];
    assert_eq!((&first["cus"], &first["pci_address"]), (&104.into(), &"0000:63:00.0".into()));
}

#[test]
#[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
fn a_uuid_that_partitions_share_is_refused_by_rocr_and_picks_the_first_for_hip() {
    let uuid = format!("GPU-{:016x}", 10_000_000_000_000_000_012u64);
    let visible = |mask| {
        let listed = devices(&captured("mi300x-cpx"), &[(mask, &uuid)]);
        listed
            .iter()
            .filter(|gpu| gpu["hidden_by"].is_null())
            .map(|gpu| gpu["kfd_node"].clone())
            .collect::<Vec<_>>()
    };
    assert!(visible("ROCR_VISIBLE_DEVICES").is_empty());
    assert_eq!(visible("HIP_VISIBLE_DEVICES"), [10]);
}

#[test]
fn masks_renumber_and_hide_in_the_runtime_s_order() {
    let sandbox = machine(&["gfx90a", "gfx1030", "gfx1101"]);
    let listed = devices(
        &sandbox,
        &[("ROCR_VISIBLE_DEVICES", "GPU-c0ffee0000000002,0"), ("HIP_VISIBLE_DEVICES", "0")],
    );
    assert_eq!(column(&listed, "id"), "hip:0 kfd:1 kfd:2");
    assert_eq!(column(&listed, "target"), "gfx1101 gfx90a gfx1030");
    assert_eq!(column(&listed, "hidden_by"), "- HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES");
}

#[test]
fn an_override_changes_the_target_and_not_the_chip() {
    let sandbox = machine(&["gfx1031", "gfx1103"]);
    let global = ("HSA_OVERRIDE_GFX_VERSION", "10.3.0");
    let listed = devices(&sandbox, &[global, ("HSA_OVERRIDE_GFX_VERSION_2", "11.0.0")]);
    assert_eq!(column(&listed, "target"), "gfx1030 gfx1100");
    assert_eq!(column(&listed, "physical_target"), "gfx1031 gfx1103");
    assert!(!column(&listed, "problem").contains("override"));
    run_with(&sandbox, &["devices"], &[global]).says("gfx1030 (really gfx1031)").says("stale override");
}

#[test]
fn a_container_numbers_only_the_gpus_that_it_was_given() {
    let sandbox = machine(&["gfx90a", "gfx1030", "gfx1031"]);
    std::fs::remove_file(sandbox.path("sysroot/dev/dri/renderD128")).unwrap();
    sandbox.write(&format!("{NODES}/2/properties"), "");
    let listed =
        devices(&sandbox, &[("ROCR_VISIBLE_DEVICES", "0"), ("HSA_OVERRIDE_GFX_VERSION_1", "10.3.0")]);
    assert_eq!(column(&listed, "id"), "hip:0 kfd:1 kfd:2");
    assert_eq!(column(&listed, "target"), "gfx1030 gfx90a -");
    assert_eq!(column(&listed, "physical_target"), "gfx1031 gfx90a -");
}

#[test]
fn one_denied_render_file_blocks_every_gpu() {
    let sandbox = machine(&["gfx1030", "gfx1101"]);
    deny(&sandbox, "/dev/dri/renderD129");
    let listed = devices(&sandbox, &[]);
    assert_eq!(column(&listed, "problem").matches("permission to /dev/dri/renderD129 is denied").count(), 2);
}

#[test]
fn cards_with_no_compute_driver_are_listed_with_the_cure() {
    let sandbox = machine(&["gfx1101"]);
    plug(&sandbox, 3, 0x1002, 0x030000, Some("amdgpu"));
    plug(&sandbox, 8, 0x1002, 0x120000, None);
    plug(&sandbox, 9, 0x1002, 0x038000, Some("vfio-pci"));
    plug(&sandbox, 10, 0x10de, 0x030200, Some("nouveau"));
    let listed = devices(&sandbox, &[("CUDA_VISIBLE_DEVICES", ""), ("HIP_VISIBLE_DEVICES", "0")]);
    assert_eq!(column(&listed, "id"), "hip:0 pci:0000:08:00.0 pci:0000:09:00.0 pci:0000:0a:00.0");
    for (gpu, word) in listed[1..].iter().zip(["modprobe amdgpu", "vfio-pci", "nouveau"]) {
        assert!(gpu["usable"] == false && gpu["problem"].as_str().unwrap().contains(word), "{gpu}");
    }
}

#[test]
fn native_means_the_chips_that_no_mask_hides() {
    let sandbox = machine(&["gfx1030", "gfx1101"]);
    deny(&sandbox, "/dev/kfd");
    let plan = ["plan", "--arch", "native", "--json", "-"];
    let planned = run_with(&sandbox, &plan, &[("HIP_VISIBLE_DEVICES", "1")]).exits(0).json();
    assert_eq!(planned["plan"][0]["target"], "gfx1101");
    assert!(planned["plan"].as_array().unwrap().iter().all(|row| row["target"] == "gfx1101"));
    run_with(&Sandbox::new(), &plan, &[]).exits(3).says("`native` needs a GPU");
}
