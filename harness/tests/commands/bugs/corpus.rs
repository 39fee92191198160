use crate::support::Sandbox;
use crate::support::corpus::{Bug, COMMON, UNUSUAL, failure, planted, results};
use rayon::prelude::*;
use serde_json::Value;

fn all_pass<'a>(results: impl IntoIterator<Item = &'a Value>) {
    results.into_iter().for_each(|result| assert!(result["status"] == "pass", "{result:#}"));
}

/// Each bug fails as its row says, and has a twin that passes.
fn check(bugs: &[Bug], results: &[Value]) {
    let (right, wrong): (Vec<&Value>, Vec<&Value>) =
        results.iter().partition(|result| planted(result) == "none");
    all_pass(right.iter().copied());
    assert!(bugs.len() == wrong.len() && bugs.len() >= 30);
    for result in wrong {
        let twin = result["case"].as_str().unwrap().replace(&format!("bug={}", planted(result)), "bug=none");
        assert!(right.iter().any(|result| result["case"] == twin), "{twin} is missing");
    }
    for Bug { bug, says, .. } in bugs {
        let message = failure(results, bug);
        match says {
            Some(says) => {
                assert!(
                    message.is_some_and(|text| text.contains(says)),
                    "{bug} should say {says}: {message:?}"
                )
            }
            None => assert_eq!(message, None, "{bug} is listed as missed"),
        }
    }
}

#[test]
fn every_common_bug_is_caught_for_its_own_reason() {
    // These also try the host compiler that wavecheck chooses by itself.
    check(&COMMON.bugs(), &results(COMMON.command(&Sandbox::new()).env_remove("CXX"), 1));
}

#[test]
fn unusual_bugs_show_on_harsh_inputs_alone() {
    let (sandbox, bugs) = (Sandbox::new(), UNUSUAL.bugs());
    check(&bugs, &results(&mut UNUSUAL.command(&sandbox), 1));

    sandbox.write("wavecheck.toml", "harsh = false");
    let ordinary = results(&mut UNUSUAL.undeclared(&sandbox), 0);
    assert_eq!(ordinary.len(), 2 * bugs.len());
    all_pass(&ordinary);
}

#[test]
fn right_kernels_pass_on_many_seeds() {
    let sandbox = Sandbox::new();
    // Every right kernel, but not the common ones on their longest rows.
    let short = ["*bug=none*[a-z]=?", "*bug=none*[a-z]=??", "*bug=none*[a-z]=???"];
    for (corpus, seeds, filters) in [(COMMON, 100, &short[..]), (UNUSUAL, 10, &["bug=none"])] {
        (0..seeds).into_par_iter().for_each(|seed| {
            let mut command = corpus.command(&sandbox);
            let results = results(command.args(["--jobs=1", &format!("--seed={seed}")]).args(filters), 0);
            assert!(results.len() >= 15);
            all_pass(&results);
        });
    }
}
