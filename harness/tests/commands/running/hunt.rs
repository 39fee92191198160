//! `hunt` finds what `run` misses, and says how a suite can keep it.

use super::sample::{ON_GFX90A, statuses};
use crate::support::{Sandbox, column};
use serde_json::Value;

const FILE: &str = "suites/s/suite.toml";
const HUNT: [&str; 3] = ["hunt", "--device", "sim:gfx90a"];
const REFERENCE: &str = r#"extern "C" void amplify(const double* gain, const double* x, double* y, int n, int) {
    for (int i = 0; i < n; ++i) y[i] = gain[i] * x[i];
}"#;

fn project(is_buggy: bool) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write(FILE, include_str!("hunted.toml").replace("BUGGY", &u8::from(is_buggy).to_string()))
        .write("suites/s/hunted.hip", include_str!("hunted.hip"))
        .write("suites/s/amplify.cpp", REFERENCE);
    sandbox
}

fn failures(record: &Value) -> Value {
    record["results"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|result| result["status"] == "fail")
        .cloned()
        .collect()
}

#[test]
fn finds_and_shrinks_what_run_misses_and_its_lines_make_run_fail() {
    let sandbox = project(true);
    sandbox.run(&ON_GFX90A).exits(0);
    sandbox.write("wavecheck.toml", "history = 'history'");
    // It ends early, once every variant has failed.
    let hunt =
        |jobs| sandbox.run_json(&[&HUNT[..], &["--seconds", "600", "--junit", "j.xml", "-j", jobs]].concat());
    let record = hunt("3").exits(1).says("a command makes its own inputs").json();
    assert!(!sandbox.path("history").exists() && sandbox.read("j.xml").contains("cases = [{ n = 44 }]"));
    assert!(column(&record["results"], "ad_hoc").iter().all(|flag| flag == "true"));
    let found = failures(&record);
    assert_eq!(column(&found, "case"), ["s/twice/n=44", "s/amplify/n=50", "s/softmax/n=9"]);
    assert_eq!(column(&failures(&hunt("1").json()), "message"), column(&found, "message"));

    let mut suite = sandbox.read(FILE);
    for (find, (listed, key)) in found.as_array().unwrap().iter().zip([
        (64, None),
        (50, Some("domain = { x = [")),
        (9, Some("special = [\"-inf\"]")),
    ]) {
        let lines: Vec<&str> = find["paste"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        assert!(
            lines.len() == 1 + key.iter().len() && key.is_none_or(|key| lines[1].starts_with(key)),
            "{lines:?}"
        );
        suite = suite.replace(&format!("cases = [{{ n = {listed} }}]"), &lines.join("\n"));

        let rerun = shlex::split(find["rerun"].as_str().unwrap()).unwrap();
        let again = sandbox.run_json(&Vec::from_iter(rerun[1..].iter().map(String::as_str))).exits(1).json();
        assert_eq!(column(&failures(&again), "case"), [find["case"].as_str().unwrap()]);
    }
    assert_eq!(statuses(&sandbox.write(FILE, suite).run_json(&ON_GFX90A)), ["fail", "fail", "fail", "pass"]);
}

#[test]
fn right_kernels_pass_and_a_budget_that_is_too_short_says_so() {
    let sandbox = project(false);
    let hunt = |flags: &[&str]| sandbox.run_json(&[&HUNT[..], flags].concat());
    hunt(&["--seconds", "1"]).exits(0);
    let ran = hunt(&["--seconds", "1e-9", "-j", "1"])
        .exits(0)
        .says("the time ran out before every family was tried on 3");
    assert_eq!(statuses(&ran), ["pass", "pass", "pass", "skip"]);
    hunt(&["program"]).exits(3).says("nothing to hunt");
    hunt(&["--family", "large magnitude"]).exits(2).says("did you mean `large magnitudes`?");
    hunt(&["--family", "ties", "--only", "y"]).exits(2).says("unknown input `y`");
    hunt(&["--family", "large magnitudes", "--strength", "0"]).exits(2).says("would change no value");
}

#[test]
fn the_last_test_is_tried_however_short_the_budget() {
    let sandbox = project(false);
    sandbox.write(FILE, sandbox.read(FILE).replace("reference = \"softmax\"", "reference = \"copy\""));
    let ran = sandbox.run_json(&[&HUNT[..], &["--seconds", "1e-9", "-j", "1"]].concat()).exits(1);
    assert_eq!(statuses(&ran), ["pass", "pass", "fail", "skip"]);
}

#[test]
fn a_failure_that_a_rule_expects_is_none_and_a_draw_that_passes_is_no_xpass() {
    let sandbox = project(true);
    let rule = "rule = [{ then = 'xfail', reason = 'known' }]";
    sandbox.write(FILE, sandbox.read(FILE).replace("vary =", &format!("{rule}\nvary =")));
    for (case, status) in [("n=44", "xfail"), ("n=48", "pass")] {
        let ran = sandbox.run_json(&[&HUNT[..], &["twice", "--case", case, "--seconds", "0.05"]].concat());
        assert_eq!(statuses(&ran), [status]);
    }
}
