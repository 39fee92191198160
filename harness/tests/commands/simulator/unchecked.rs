//! `unchecked` turns off the diagnosis that it names, and no other.

use super::{GCC, simulate, text};
use crate::support::Sandbox;

/// In the order of the bugs in unchecked.hip.
const DIAGNOSES: [&str; 5] =
    ["missing wait", "out of bounds", "race on shared memory", "race on global memory", "unwritten"];

#[test]
fn each_diagnosis_has_a_switch_of_its_own() {
    let test = |name: String, which: usize, unchecked: Vec<&str>| {
        format!(
            r#"[[test]]
            name = "{name}"
            args = ["in f32 x[128]", "out f32 y[128]", "i32 which"]
            reference = "copy"
            cases = [{{ which = {which} }}]
            [[test.variant]]
            name = "v"
            source = "{{fixtures}}/unchecked.hip"
            kernel = "kernel"
            scratch = ["i32 spare[257]"]
            pass = ["x", "y", "spare", "which"]
            grid = [2]
            block = [128]
            unchecked = {unchecked:?}
            "#
        )
    };
    let mut suite = String::new();
    for (which, diagnosis) in DIAGNOSES.into_iter().enumerate() {
        let others = DIAGNOSES.into_iter().filter(|other| *other != diagnosis).collect();
        suite += &(test(format!("off{which}"), which, vec![diagnosis])
            + &test(format!("on{which}"), which, others));
    }
    let results = simulate(&Sandbox::new(), &suite, GCC, &["--device", "sim:gfx90a"]);
    for (which, diagnosis) in DIAGNOSES.into_iter().enumerate() {
        let [off, on] = ["off", "on"].map(|name| {
            results
                .iter()
                .find(|result| text(result, "case") == format!("s/{name}{which}/which={which}"))
                .unwrap()
        });
        assert!(off["status"] == "pass" && off["unchecked"][0] == diagnosis, "{off:#}");
        assert!(on["status"] == "fail" && text(on, "message").starts_with(diagnosis), "{on:#}");
    }
}
