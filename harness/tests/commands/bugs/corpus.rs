use crate::support::corpus::{Bug, bugs, command, planted, results};
use crate::support::{Ran, Sandbox};
use rayon::prelude::*;
use serde_json::Value;

#[test]
fn every_bug_is_caught_for_its_own_reason() {
    let results = results(&Sandbox::new(), &[]);
    let (right, wrong): (Vec<&Value>, Vec<&Value>) =
        results.iter().partition(|result| planted(result) == "none");
    assert!(right.iter().all(|result| result["status"] == "pass"), "{right:#?}");

    let bugs = bugs();
    assert!(bugs.len() == wrong.len() && bugs.len() >= 30);
    for Bug { bug, says, .. } in &bugs {
        let result = wrong.iter().find(|result| planted(result) == bug).unwrap();
        let twin = result["case"].as_str().unwrap().replace(&format!("bug={bug}"), "bug=none");
        assert!(right.iter().any(|result| result["case"] == twin), "{twin} is missing");
        let message = result["message"].as_str().unwrap_or_default();
        assert!(result["status"] == "fail" && message.contains(says), "{bug} should say {says}: {result:#}");
    }
}

#[test]
fn right_kernels_pass_on_100_seeds() {
    let sandbox = Sandbox::new();
    (0..100).into_par_iter().for_each(|seed| {
        // Every right kernel, but not on its longest rows.
        let filters = ["*bug=none*[a-z]=?", "*bug=none*[a-z]=??", "*bug=none*[a-z]=???"];
        let mut command = command(&sandbox);
        let record =
            Ran::of(command.args(["--jobs=1", &format!("--seed={seed}")]).args(filters)).exits(0).json();
        let results = record["results"].as_array().unwrap();
        assert!(results.len() >= 15 && results.iter().all(|result| result["status"] == "pass"), "{record:#}");
    });
}
