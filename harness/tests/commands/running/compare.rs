//! `compare`.

use super::sample::{SUITE, project};
use crate::support::{Ran, Sandbox, column, resource};
use serde_json::{Value, json};

/// A record with only the fields that the contract promises. Each result is `case status`, then `fallback` or a time.
fn record(class: &str, results: &[&str]) -> String {
    let result = |text: &&str| {
        let words: Vec<&str> = text.split(' ').collect();
        let timing = words.get(2).and_then(|time| time.parse::<f64>().ok()).map(|time| {
            json!({"median_us": time, "low_us": time - 0.1, "high_us": time + 0.1, "method": "graph-cold", "verdict": "no-baseline"})
        });
        json!({
            "case": format!("s/{}/", words[0]), "device": "hip:0", "variant": "v", "fallback": words.contains(&"fallback"),
            "compiler": "rtc", "profile": "release", "status": words[1], "message": null, "timing": timing,
        })
    };
    let device = json!({"id": "hip:0", "target": "gfx90a", "simulated": class == "sim", "class": class});
    json!({"format": 1, "devices": [device], "results": results.iter().map(result).collect::<Vec<Value>>()})
        .to_string()
}

fn compare(old: String, new: String, flags: &[&str]) -> Ran {
    Sandbox::new()
        .write("old.json", old)
        .write("new.json", new)
        .run_json(&[&["compare", "old.json", "new.json"], flags].concat())
}

#[test]
fn sorts_new_failures_from_known_ones_and_from_lost_coverage() {
    let old = record("card", &["a pass", "b fail", "c fail", "d pass", "e pass", "f pass", "g pass"]);
    let new = record("card", &["a crash", "b fail", "c pass", "d skip", "e pass fallback", "g pass"]);
    let json = compare(old, new, &[]).exits(1).json();
    assert_eq!(column(&json["new_failures"], "case"), ["s/a/"]);
    assert_eq!(column(&json["known_failures"], "case"), ["s/b/"]);
    assert_eq!(column(&json["fixed"], "case"), ["s/c/"]);
    assert_eq!(column(&json["lost"], "case"), ["s/d/", "s/e/", "s/f/"]);
}

#[test]
fn the_exit_code_says_whether_anything_got_worse() {
    let old = ["a pass 100", "b fail"];
    for (class, new, flags, code, says) in [
        ("card", &["a pass 101", "b pass"][..], &[][..], 0, "same"),
        ("card", &["a pass 110", "b pass"], &[], 1, "slower"),
        ("card", &["a pass 110", "b pass"], &["--threshold", "15"], 0, "same"),
        ("other", &["a pass 110", "b pass"], &[], 3, "another kind of card"),
        ("other", &["a pass 110", "b pass"], &["--allow-uncompared"], 0, "1 time not compared"),
        (
            "card",
            &["a not-run", "b crash"],
            &[],
            1,
            "1 new failure, 0 known, 0 fixed, 0 lost, 0 slower, 1 case not run",
        ),
        ("sim", &["a pass", "b pass"], &[], 1, "is now missing"),
        ("card", &old, &[], 1, "1 known"),
        ("card", &old, &["--allow-known"], 0, "1 known"),
    ] {
        compare(record("card", &old), record(class, new), flags).exits(code).says(says);
    }
    compare(record("card", &["b skip"]), record("card", &["c pass"]), &[])
        .exits(3)
        .says("nothing was compared");
    compare("{".into(), record("card", &old), &[]).exits(2).says("old.json");
}

/// `record` with `fields` added to the object at `place` in each of the chosen results.
fn altered(record: &str, results: &[usize], place: &str, fields: &Value) -> String {
    let mut record: Value = serde_json::from_str(record).unwrap();
    for index in results {
        let object = record["results"][index].pointer_mut(place).unwrap().as_object_mut().unwrap();
        object.extend(fields.as_object().unwrap().clone());
    }
    record.to_string()
}

#[test]
fn speed_that_went_unchecked_is_not_green() {
    let bench = record("card", &["a pass 100", "b pass 100"]);
    for (place, fields, [one, both], [one_older, both_older], reason) in [
        ("/timing", json!({"method": "stream-cold"}), [3, 3], [3, 3], "was timed by"),
        ("/timing", json!({"inputs": "i0"}), [3, 3], [3, 3], "other types, shapes or fills"),
        ("/timing", json!({"doubts": ["too hot"]}), [0, 3], [0, 3], "is in doubt: too hot"),
        ("", json!({"profile": "debug"}), [3, 3], [3, 3], "another build"),
        ("", json!({"timing": null}), [3, 3], [0, 3], "did not time it"),
    ] {
        for (results, code, code_if_older) in [(&[0][..], one, one_older), (&[0, 1], both, both_older)] {
            let other = altered(&bench, results, place, &fields);
            let json = compare(bench.clone(), other.clone(), &[]).exits(code).says(reason).json();
            assert_eq!(column(&json["uncompared"], "case").len(), results.len());
            compare(other, bench.clone(), &[]).exits(code_if_older).says(reason);
        }
    }
    compare(record("card", &["a pass 100"]), bench, &[]).exits(0).says("1 time not compared");
}

#[test]
fn an_ad_hoc_result_counts_only_when_it_fails() {
    let second_is_ad_hoc =
        |results: &[&str]| altered(&record("card", results), &[1], "", &json!({"ad_hoc": true}));
    let listed = |results: &[&str]| record("card", results);
    let passes = ["a pass", "b pass"];
    compare(second_is_ad_hoc(&passes), listed(&["a pass"]), &[]).exits(0).says("0 lost");
    compare(listed(&passes), second_is_ad_hoc(&passes), &[]).exits(1).says("1 lost");
    compare(listed(&["a pass", "b fail"]), second_is_ad_hoc(&passes), &[]).says("0 fixed");
    compare(second_is_ad_hoc(&["a pass", "b fail"]), listed(&passes), &[]).exits(0).says("0 fixed");
    compare(listed(&["a pass"]), second_is_ad_hoc(&["a pass", "b fail"]), &[]).exits(1).says("1 new failure");
    let hunt = listed(&passes).replacen('{', r#"{"command": "hunt","#, 1);
    compare(hunt.clone(), hunt, &[]).exits(3).says("nothing was compared");
}

#[test]
fn control_characters_reach_no_stream_and_our_colours_do() {
    let odd = "\u{1b}]0;title\u{7}\u{1b}[2J\u{9b}2J\r";
    let fields = json!({"case": odd, "variant": odd, "message": odd});
    let sandbox = Sandbox::new();
    sandbox.write("a.json", altered(&record("card", &["a fail"]), &[0], "", &fields));
    let ours = "\u{1b}[31m\u{1b}[1mFAIL\u{1b}[0m";
    for (args, is_painted) in [
        (&["a.json", "a.json"][..], true),
        (&["a.json", "a.json", "--json", "-"], true),
        (&["a.json", odd], false),
        (&["a.json", "a.json", odd], false),
    ] {
        let ran = Ran::of(
            sandbox.command(&["compare"]).args(args).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1"),
        );
        let text = ran.stdout + &ran.stderr;
        assert_eq!(text.contains(ours), is_painted, "{text:?}");
        assert!(!text.replace(ours, "").contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }
}

#[test]
fn a_device_on_which_nothing_passed_is_not_green() {
    let old = record("card", &["a pass"]);
    let mut new: Value = serde_json::from_str(&old).unwrap();
    new["devices"]
        .as_array_mut()
        .unwrap()
        .push(json!({"id": "hip:1", "target": "gfx1030", "simulated": false}));
    compare(old, new.to_string(), &[]).exits(3).says("no case passed on hip:1");
}

#[test]
#[cfg_attr(not(has_rocm), ignore = "WAVECHECK_TEST_ROCM is unset")]
fn two_builds_show_what_a_patch_does_to_a_card_that_is_not_here() {
    let (sandbox, rocm) = (project(SUITE), resource("ROCM"));
    let build = |json| {
        sandbox.run(&[
            "build",
            "--arch",
            "gfx1030",
            "--out",
            "out",
            "--rocm",
            rocm.to_str().unwrap(),
            "--json",
            json,
        ])
    };
    build("old.json").exits(0);
    sandbox.run(&["compare", "old.json", "old.json"]).exits(0).says("0 changes");
    let spilling = "#include <hip/hip_runtime.h>\n__global__ void twice(const float* x, float* y, int n) {\n\
        volatile float kept[256]; kept[n] = x[0]; y[0] = kept[threadIdx.x]; }";
    sandbox.write("suites/demo/sample.hip", spilling);
    build("new.json").exits(0);
    let json = sandbox.run_json(&["compare", "old.json", "new.json"]).exits(1).json();
    let worse = json["changes"].as_array().unwrap().iter().find(|change| change["worse"] == true).unwrap();
    assert_eq!([&worse["what"], &worse["kernel"], &worse["old"]], ["scratch_bytes", "twice", "0"]);
    sandbox.run(&["compare", "new.json", "old.json"]).exits(0).says("scratch_bytes");
    sandbox.write("run.json", record("card", &["a pass"])).run(&["compare", "old.json", "run.json"]).exits(2);
}
