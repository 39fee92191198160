//! Bugs planted in assembly. Each must be named by its own diagnosis, and its twin must pass.

use super::project::{outcome, project, with_rocm, without_rocm};
use crate::support::{Ran, Sandbox, packaged, resource};

fn text(file: &str) -> String {
    std::fs::read_to_string(packaged("harness/tests/commands/emulator/assembly").join(file)).unwrap()
}

struct Bug {
    name: String,
    diagnosis: String,
    blocks: u32,
}

/// The bugs of `target`, and a project with a test for each and for its twin. `keys` go into every variant.
fn planted(target: &str, keys: &str) -> (Vec<Bug>, Sandbox) {
    let source = text(&format!("{target}.hip"));
    let bug = |line: &str| {
        let fields: Vec<&str> = line.strip_prefix("PLANT(")?.split(", ").collect();
        let diagnosis = fields[1].trim_matches('"').to_owned();
        Some(Bug { name: fields[0].to_owned(), diagnosis, blocks: fields[2].parse().unwrap() })
    };
    let bugs: Vec<Bug> = source.lines().filter_map(bug).collect();
    let test = |(bug, twin): (&Bug, &str)| {
        let test = text("test.toml").replace("NAME", &format!("{}_{twin}", bug.name));
        test.replace("BLOCKS", &bug.blocks.to_string()) + keys + "\n"
    };
    let suite: String = bugs.iter().flat_map(|bug| [(bug, "bad"), (bug, "ok")]).map(test).collect();
    let sandbox = project("assembly/plant.h", &suite);
    sandbox.write("suites/s/assembly/k.hip", source);
    let mut clang =
        sandbox.program(resource("CLANG"), &["-nogpuinc", "-nogpulib", "--cuda-device-only", "-O1"]);
    clang.arg(format!("--offload-arch={target}")).args(["assembly/k.hip", "-o", "k.co"]);
    Ran::of(clang.current_dir(sandbox.path("suites/s"))).exits(0);
    (bugs, sandbox)
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn each_planted_bug_is_named_and_each_twin_passes() {
    let (mut wrong, mut count) = (Vec::new(), 0);
    for target in ["gfx90a", "gfx942", "gfx1030", "gfx1101", "gfx1201"] {
        let (bugs, sandbox) = planted(target, "");
        let ran = without_rocm(&sandbox, &format!("run --device emu:{target} --seed 1 --json -")).exits(1);
        for Bug { name, diagnosis, .. } in &bugs {
            let [bad, ok] = ["bad", "ok"].map(|twin| outcome(&ran, &format!("{name}_{twin}")));
            if !bad.starts_with(&format!("fail: {diagnosis}: ")) || ok != "pass: " {
                wrong.push(format!("{target} {name}: expected {diagnosis}\n{bad}\n{ok}"));
            }
        }
        count += bugs.len();
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    assert_eq!(count, 32, "the page of figures has the count");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "WAVECHECK_TEST_CLANG is unset")]
fn build_fails_for_a_hazard_unless_the_variant_turns_the_check_off() {
    let line = "build dpp_ --arch gfx90a --out code --json";
    let (_, sandbox) = planted("gfx90a", "");
    without_rocm(&sandbox, &format!("{line} checked.json"))
        .exits(1)
        .says("hazard: v11 is read by DPP too soon")
        .says("2 wait states needed, 1 found; insert `s_nop 0`")
        .says("1 built");
    let record: serde_json::Value = serde_json::from_str(&sandbox.read("checked.json")).unwrap();
    let [bad, ok] = [0, 1].map(|index| &record["builds"][index]);
    assert!(bad["status"] == "fail" && sandbox.path("code").join(bad["file"].as_str().unwrap()).exists());
    assert!(bad["kernels"][0]["hazards"][0]["after"].as_str().unwrap().starts_with("`v_mov_b32 v11, v10`"));
    assert!(ok["status"] == "pass" && ok["kernels"][0]["hazards"] == serde_json::json!([]), "{ok}");

    // A record from before there was such a field.
    let mut old = record.clone();
    for build in old["builds"].as_array_mut().unwrap() {
        build["status"] = "pass".into();
        build["kernels"][0].as_object_mut().unwrap().remove("hazards");
    }
    sandbox.write("old.json", old.to_string());
    sandbox.run(&["compare", "old.json", "old.json"]).exits(0);
    sandbox.run(&["compare", "old.json", "checked.json"]).exits(1);

    let (_, sandbox) = planted("gfx90a", "unchecked = ['hazard']");
    let ran = without_rocm(&sandbox, &format!("{line} -")).exits(0).says("unchecked: hazard");
    assert!(ran.json()["builds"][0]["kernels"][0]["hazards"].is_null());
    without_rocm(&sandbox, "run dpp_ --device emu:gfx90a").exits(0);
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn bugs_from_the_field_are_named() {
    let sandbox = project("assembly/field.hip", &text("field.toml"));
    let ran = with_rocm(&sandbox, "run --device emu:gfx90a --json -").exits(1);
    for (test, start) in [
        ("mfma_bad", "fail: hazard: "),
        ("mfma_ok", "pass: "),
        ("barrier_bad", "fail: missing wait: "),
        ("barrier_ok", "pass: "),
    ] {
        assert!(outcome(&ran, test).starts_with(start), "{test}: {}", outcome(&ran, test));
    }
}
