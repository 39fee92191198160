//! Harsh inputs as a user meets them, and what a failure leaves behind in its worker.

use super::sample::{ON_GFX90A, statuses};
use crate::support::{Sandbox, packaged};

fn project(kernel: &str, declarations: &str) -> Sandbox {
    let suite = format!(
        r#"[[test]]
        name = "twice"
        args = ["in f32 x[n]", "out f32 y[n]", "i32 n"]
        reference = {{ builtin = "scale", alpha = 2 }}
        {declarations}
        variant = {{ name = "v", source = "harsh.hip", kernel = "{kernel}", grid = [1], block = [64] }}"#
    );
    let sandbox = Sandbox::new();
    sandbox.write("suites/s/suite.toml", suite).write("suites/s/harsh.hip", include_str!("harsh.hip"));
    sandbox
}

#[test]
fn a_harsh_failure_is_ruled_out_by_the_line_that_it_prints_or_by_the_project() {
    const LINE: &str = "domain = { x = [-1, 1] }";
    let sandbox = project("clamped", "cases = { n = 64 }");
    sandbox.run(&ON_GFX90A).exits(1).says("the inputs were harsh: values over the whole range").says(LINE);
    sandbox.write("wavecheck.toml", "harsh = false").run(&ON_GFX90A).exits(0);
    let suite = sandbox.read("suites/s/suite.toml").replace("cases", &format!("{LINE}\ncases"));
    sandbox.write("wavecheck.toml", "").write("suites/s/suite.toml", suite).run(&ON_GFX90A).exits(0);
}

#[test]
fn a_failure_keeps_what_its_kernel_printed_and_spoils_no_later_case() {
    let ran = project("spoiling", "cases = { n = [1, 2] }")
        .run_json(&[&ON_GFX90A[..], &["-j", "1"]].concat())
        .exits(1);
    assert_eq!(statuses(&ran), ["fail", "pass"]);
    assert!(ran.json()["results"][0]["message"].as_str().unwrap().ends_with("spoilt at n = 1"));
}

#[test]
fn the_bundled_attention_fails_without_its_running_maximum() {
    let sandbox = Sandbox::new();
    let read = |file: &str| std::fs::read_to_string(packaged(&format!("suites/attention/{file}"))).unwrap();
    let gemm = format!("{:?}", packaged("suites/gemm"));
    let kernel =
        read("attention.hip").replace("weight - shift", "weight").replace("__expf(previous - shift)", "1");
    sandbox.write("suites/attention/suite.toml", read("suite.toml").replace("\"../gemm\"", &gemm));
    sandbox.write("suites/attention/attention.hip", kernel).write("suites/attention/pipelined.hip", "");
    sandbox.run(&[&ON_GFX90A[..], &["s=5,"]].concat()).exits(1).says("the inputs were harsh");
}
