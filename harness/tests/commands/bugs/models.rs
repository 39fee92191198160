//! The built-ins for the operations of language models, and the packed types.

use crate::support::corpus::{planted, results};
use crate::support::{Sandbox, packaged};

fn run(filter: &str, seed: u32, code: i32) -> Vec<serde_json::Value> {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&[
        "run",
        filter,
        "--device",
        "sim:gfx90a",
        "--json",
        "-",
        "--seed",
        &seed.to_string(),
    ]);
    results(command.arg("--suites").arg(packaged("harness/tests/commands/bugs/models")), code)
}

#[test]
fn each_planted_bug_fails_and_its_twin_passes() {
    let all = run("models", 1, 1);
    let expected = |result| if planted(result) == "0" { "pass" } else { "fail" };
    let odd: Vec<_> = all
        .iter()
        .filter(|result| result["status"] != expected(result))
        .map(|result| [&result["case"], &result["message"]])
        .collect();
    assert!(odd.is_empty() && all.len() > 60, "{odd:#?}");
    (2..8).for_each(|seed| _ = run("bug=0", seed, 0));
}
