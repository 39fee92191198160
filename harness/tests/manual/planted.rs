//! The manual's tables of planted bugs: what shows each, and whether other harnesses would pass it.

use crate::peers::would_pass;
use crate::support::Sandbox;
use crate::support::corpus::{Bug, COMMON, Corpus, UNUSUAL, failure, results};
use serde_json::Value;
use std::fmt::Write;

const NO_DECLARATION: &str = "none";

#[test]
fn the_manual_says_what_shows_each_common_bug_and_which_the_peers_would_pass() {
    let sandbox = Sandbox::new();
    let declared = results(COMMON.command(&sandbox).args(["--dump", "dump"]).env_remove("CXX"), 1);
    let undeclared = results(COMMON.undeclared(&sandbox).env_remove("CXX"), 1);
    let (bugs, mut table, mut passed) = (COMMON.bugs(), String::new(), [0; 2]);
    for Bug { bug, output, mistake, .. } in &bugs {
        let [needs, inputs] = what_shows(COMMON, bug, &undeclared, &declared);
        // The peers see the first run, on the test's own fill. A kernel that the simulator stopped has no output.
        let folder =
            failure(&declared, bug).unwrap().lines().find_map(|line| line.strip_prefix("dumped to "));
        let verdicts =
            folder.map(|folder| would_pass(&sandbox.path(folder.trim_end_matches("/run-2")), output));
        let [torch, ck] = [0, 1].map(|peer| match verdicts.map(|verdicts| verdicts[peer]) {
            Some(true) => {
                passed[peer] += 1;
                "**passes**"
            }
            Some(false) => "fails",
            None => "no output",
        });
        writeln!(table, "| {mistake} | {output} | {needs} | {inputs} | {torch} | {ck} |").unwrap();
    }
    writeln!(
        table,
        "| **Bugs that pass, of {}** | | | | **{}** | **{}** |",
        bugs.len(),
        passed[0],
        passed[1]
    )
    .unwrap();
    assert_shown(&table);
}

#[test]
fn the_manual_says_what_shows_each_unusual_bug() {
    let sandbox = Sandbox::new();
    let declared = results(&mut UNUSUAL.command(&sandbox), 1);
    let undeclared = results(&mut UNUSUAL.undeclared(&sandbox), 1);
    let (mut table, mut plain, mut caught) = (String::new(), 0, 0);
    for Bug { bug, output, mistake, .. } in &UNUSUAL.bugs() {
        let [needs, inputs] = what_shows(UNUSUAL, bug, &undeclared, &declared);
        writeln!(table, "| {mistake} | {output} | {needs} | {inputs} |").unwrap();
        if UNUSUAL.declaration(bug).is_none() {
            plain += 1;
            caught += usize::from(needs == NO_DECLARATION);
        }
    }
    writeln!(table, "| **Caught, of the {plain} whose test declares nothing** | | | **{caught}** |").unwrap();
    assert_shown(&table);
}

/// The declaration that a bug needs, and the inputs on which it then fails.
fn what_shows(corpus: Corpus, bug: &str, undeclared: &[Value], declared: &[Value]) -> [String; 2] {
    let (needs, message) = match (failure(undeclared, bug), failure(declared, bug)) {
        (Some(message), _) => (NO_DECLARATION.to_owned(), message),
        (None, Some(message)) => (format!("`{}`", corpus.declaration(bug).unwrap()), message),
        (None, None) => return ["-".to_owned(), "**missed**".to_owned()],
    };
    let family = message.lines().find_map(|line| line.strip_prefix("the inputs were harsh: "));
    [needs, family.map_or("ordinary values", |family| family.split(" (").next().unwrap()).to_owned()]
}

fn assert_shown(rows: &str) {
    let is_shown = crate::pages().iter().any(|(_, text)| text.contains(rows));
    assert!(is_shown, "a page of the manual should hold these rows:\n{rows}");
}
