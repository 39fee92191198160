//! The simulator, under each host compiler.

mod diagnoses;
mod flags;
mod interleaving;
mod memory;
mod refusals;
mod right_kernels;
mod unchecked;

use crate::support::{Ran, Sandbox, packaged};
use serde_json::Value;

const GCC: &str = "g++";

fn clang() -> String {
    crate::support::resource("CLANG").display().to_string()
}

/// The text of a file beside this one.
fn fixture(name: &str) -> String {
    std::fs::read_to_string(packaged("harness/tests/commands/simulator").join(name)).unwrap()
}

/// Runs one suite, and returns its results. `fixtures` is a folder that it may take sources from.
fn simulate(sandbox: &Sandbox, suite: &str, compiler: &str, arguments: &[&str]) -> Vec<Value> {
    let fixtures = packaged("harness/tests/commands/simulator");
    sandbox.write("suites/s/suite.toml", suite.replace("{fixtures}", fixtures.to_str().unwrap()));
    let ran = Ran::of(sandbox.command(&["run", "--json", "-"]).args(arguments).env("CXX", compiler));
    let results = ran.json()["results"].as_array().unwrap().clone();
    assert!(!results.is_empty(), "{ran:?}");
    results
}

fn text<'a>(result: &'a Value, field: &str) -> &'a str {
    result[field].as_str().unwrap_or_default()
}
