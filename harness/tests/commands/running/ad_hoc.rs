//! `run --case`.

use super::sample::{ON_GFX90A, SUITE, edited, project};
use crate::support::column;

#[test]
fn a_given_case_replaces_the_listed_parameters_and_stays_out_of_the_history() {
    let suite = edited(&[
        ("{ n = [1, 100] }", "{ n = [1, 100], T = ['a', 'b'] }"),
        ("\"twice\"\ngrid", "\"thrice\"\nunchecked = 'hazard'\ngrid"),
    ]);
    let sandbox = project(&format!("{suite}[[test]]\nname = 'other'\ncommand = ['true']"));
    sandbox.write("wavecheck.toml", "history = 'history'");
    let ran = sandbox.run_json(&[&ON_GFX90A[..], &["--case", " n = 77", "--label", "night"]].concat());
    let results = &ran.exits(1).says("leaving out 1 test").json()["results"];
    assert_eq!(column(results, "case"), ["demo/twice/T=a,n=77", "demo/twice/T=b,n=77"]);
    assert_eq!(column(results, "ad_hoc"), ["true"; 2]);
    assert_eq!(column(results, "unchecked"), ["[\"hazard\"]"; 2]);
    assert!(!sandbox.path("history").exists());
    let rerun: Vec<&str> = results[1]["rerun"].as_str().unwrap().split(' ').skip(1).collect();
    assert_eq!(column(&sandbox.run_json(&rerun).exits(1).json()["results"], "case"), ["demo/twice/T=b,n=77"]);
}

#[test]
fn a_given_case_that_does_not_fit_names_the_cause() {
    let sandbox = project(&format!("{SUITE}[[test]]\nname = 'other'\ncommand = ['true']"));
    for (flags, code, cause) in [
        (&["--case", "nn=3"][..], 2, "did you mean `n`?"),
        (&["--case", "n=many"], 2, "`many` is none"),
        (&["--case", "n=2.5"], 2, "i32 holds integers"),
        (&["--case", "n=3,n=4"], 2, "given twice"),
        (&["--case", "3"], 2, "NAME=VALUE"),
        (&["--case", "n=3", "twice", "other"], 2, "does not fit demo/other"),
        (&["--case", "n=3", "twice", "demo/twcie"], 3, "did you mean `demo/twice`?"),
    ] {
        sandbox.run(&[&ON_GFX90A[..], flags].concat()).exits(code).says(cause);
    }
    sandbox.run(&["bench", "--case", "n=3"]).exits(2).says("--case is for `run`");
}
