//! What `doctor` makes of a machine's files and environment.

use crate::support::synthetic::{NODES, deny, machine, run_with};
use crate::support::{Ran, Sandbox, resource};
use std::os::unix::fs::MetadataExt;

/// Runs `doctor` with no ROCm unless `variables` name one.
pub fn doctor(sandbox: &Sandbox, args: &[&str], variables: &[(&str, &str)]) -> Ran {
    let variables = [&[("ROCM_PATH", "no-rocm"), ("HIPCXX", "")], variables].concat();
    run_with(sandbox, &[&["doctor", "--json", "-"], args].concat(), &variables)
}

/// Asserts that `check` has a finding of `status` whose message or cure holds each of `words`.
#[track_caller]
pub fn finds(ran: &Ran, check: &str, status: &str, words: &[&str]) {
    let found = ran.json()["checks"].as_array().unwrap().iter().any(|finding| {
        let text = format!("{} {}", finding["message"].as_str().unwrap(), finding["cure"]);
        let has_cure = finding["cure"].is_string() == ["warning", "error"].contains(&status);
        finding["check"] == check
            && finding["status"] == status
            && has_cure
            && words.iter().all(|word| text.contains(word))
    });
    assert!(found, "no {status} from {check} with {words:?} in\n{}", ran.stderr);
}

#[test]
fn with_no_gpu_it_points_to_the_simulator() {
    let ran = doctor(&Sandbox::new(), &[], &[]).exits(3);
    finds(&ran, "gpus", "error", &["no GPU", "--device sim"]);
    finds(&ran, "simulator", "ok", &["++"]);
    finds(&ran, "openmp", "skipped", &[]);
}

#[test]
fn names_a_missing_or_denied_kfd() {
    let sandbox = machine(&["gfx1030", "gfx1101"]);
    deny(&sandbox, "/dev/kfd");
    // Root's own group is never one to join. Anyone else cannot give the file away, and need not.
    let kfd = sandbox.path("sysroot/dev/kfd");
    let _ = std::os::unix::fs::chown(&kfd, None, Some(4242));
    sandbox.write("sysroot/etc/group", format!("root:x:0:\ncompute:x:{}:\n", kfd.metadata().unwrap().gid()));
    let words = ["hip:0 (gfx1030), hip:1 (gfx1101)", "/dev/kfd is denied", "usermod -aG compute"];
    finds(&doctor(&sandbox, &[], &[]).exits(3), "gpus", "error", &words);
    sandbox.write("sysroot/etc/group", sandbox.read("sysroot/etc/group").replace("compute", "nogroup"));
    finds(&doctor(&sandbox, &[], &[]).exits(3), "gpus", "error", &["rootless", "keep-groups"]);
    std::fs::remove_file(kfd).unwrap();
    finds(
        &doctor(&sandbox, &[], &[]).exits(3),
        "gpus",
        "error",
        &["/dev/kfd is missing", "--device /dev/kfd"],
    );
}

#[test]
fn tells_a_mask_that_hides_everything_from_one_that_chooses() {
    let sandbox = machine(&["gfx1030", "gfx1101"]);
    let ran = doctor(&sandbox, &[], &[("ROCR_VISIBLE_DEVICES", "1"), ("CUDA_VISIBLE_DEVICES", "1")]).exits(3);
    finds(&ran, "masks", "error", &["hides every GPU", "unset CUDA_VISIBLE_DEVICES"]);
    finds(&ran, "gpus", "error", &["among those that ROCR_VISIBLE_DEVICES leaves"]);
    finds(&doctor(&sandbox, &[], &[("HIP_VISIBLE_DEVICES", "1")]), "masks", "ok", &["hides kfd:1 (gfx1030)"]);
    let nvidia = Sandbox::new();
    nvidia.write("sysroot/dev/nvidia0", "");
    finds(&doctor(&nvidia, &[], &[("CUDA_VISIBLE_DEVICES", "")]), "masks", "error", &["hides every GPU"]);
}

#[test]
fn names_each_kind_of_stale_override() {
    let sandbox = machine(&["gfx1101"]);
    for (name, value, check, status, words) in [
        ("HSA_OVERRIDE_GFX_VERSION", "10.3.0", "gpus", "error", "passes a gfx1101 off as a gfx1030"),
        ("HSA_OVERRIDE_GFX_VERSION", "gfx1100", "gpus", "error", "is invalid"),
        ("HSA_OVERRIDE_GFX_VERSION", "11.0.0", "override", "warning", "(gfx1101) off as gfx1100"),
        ("HSA_OVERRIDE_GFX_VERSION", "11.0.1", "override", "warning", "changes nothing"),
        ("HSA_OVERRIDE_GFX_VERSION_0", "11.0.0", "override", "warning", "counts CPU nodes"),
    ] {
        finds(&doctor(&sandbox, &[], &[(name, value)]), check, status, &[name, words]);
    }
    sandbox.write(&format!("{NODES}/1/properties"), "simd_count 4\n");
    let ran = doctor(&sandbox, &[], &[("HSA_OVERRIDE_GFX_VERSION", "11.0.0")]);
    finds(&ran, "override", "warning", &["hides which chip"]);
}

#[test]
fn suspects_an_old_card_beside_a_good_one() {
    let ran = doctor(&machine(&["gfx803", "gfx1101"]), &[], &[]);
    finds(&ran, "unsupported-card", "warning", &["hip:0 (gfx803)", "ROCR_VISIBLE_DEVICES"]);
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn says_which_real_libraries_were_loaded_and_what_they_build() {
    let rocm = resource("ROCM");
    let ran = doctor(&machine(&["gfx1101", "gfx1300"]), &["--rocm", rocm.to_str().unwrap()], &[]);
    let folder = rocm.canonicalize().unwrap().join("lib");
    let libraries =
        ["libamdhip64", "libhsa-runtime64", "libhiprtc"].map(|name| folder.join(name).display().to_string());
    finds(&ran, "hip", "ok", &["6.3.42134", &libraries[0], &libraries[1], &libraries[2]]);
    finds(&ran, "rtc", "ok", &["gfx1101"]);
    finds(&ran, "rtc", "warning", &["cannot build for gfx1300"]);
}
