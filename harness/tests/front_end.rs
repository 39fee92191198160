//! `Harness::test` and `Harness::bench`, tested by starting this program again as a user's target.

mod support;

use libtest_mimic::{Arguments, Trial};
use std::process::ExitCode;
use support::double::{Card, MICROSECONDS, axpy_test};
use support::{Ran, Sandbox};

/// The factor that the reference multiplies by. The kernel's is 2.
const FACTOR: &str = "FRONT_END_FACTOR";
/// Set where this program is to be a bench target.
const BENCH: &str = "FRONT_END_BENCH";

fn main() -> ExitCode {
    if let Ok(factor) = std::env::var(FACTOR) {
        let factor: f64 = factor.parse().unwrap();
        let harness = wavecheck::Harness::new("suites").reference("times", move |inputs, outputs| {
            outputs.buffer("y").iter_mut().zip(inputs.buffer("x")).for_each(|(y, x)| *y = factor * x);
        });
        return harness.test();
    }
    if std::env::var_os(BENCH).is_some() {
        return wavecheck::Harness::new("suites").bench(|name, stopwatch| {
            for iterations in [1, 50] {
                println!("{name} {iterations} {}", stopwatch.time(iterations).as_secs_f64() * 1e6);
            }
        });
    }
    let trials = test_trials().into_iter().chain(bench_trials()).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn test_trials() -> Vec<Trial> {
    const SKIP: &str = "sim:gfx1030::demo/twice/n=1";
    let checks = [
        ("a_closure_is_the_reference", "sim:gfx90a", "2", &[][..], true, "2 passed; 0 failed; 0 ignored"),
        ("a_wrong_result_fails_with_its_seed", "sim:gfx90a", "3", &[], false, "WAVECHECK_SEED="),
        ("a_skip_is_ignored_when_listed", "sim", "2", &["--list", "--ignored"], true, SKIP),
        ("all_ignored_is_not_green", "sim:gfx1030", "2", &[], false, "0 passed; 1 failed; 2 ignored"),
        ("no_device_is_one_failure", "gpu", "2", &[], false, "0 passed; 1 failed; 0 ignored"),
        ("a_filter_does_not_hide_that_nothing_can_run", "gpu", "2", &["twice"], false, "no GPU"),
        ("a_forced_skip_is_no_pass", "sim", "2", &["--ignored"], false, "fast needs mfma"),
        (
            "a_device_lost_after_listing_fails",
            "gpu",
            "2",
            &["--exact", "hip:0::demo/twice/n=1"],
            false,
            "was listed",
        ),
    ];
    let trials = checks.map(|(name, device, factor, args, succeeds, says)| {
        let args = args.to_vec();
        Trial::test(name, move || {
            let ran = run_as_a_test_target(device, factor, &args).says(says);
            assert_eq!(ran.code == Some(0), succeeds, "{ran:?}");
            Ok(())
        })
    });
    let emulated = Trial::test("a_closure_is_the_reference_in_the_emulator", || {
        run_as_a_test_target("emu:gfx90a", "2", &["--test-threads=1"])
            .exits(0)
            .says("emu:gfx90a::demo")
            .says("2 passed");
        Ok(())
    });
    let expected = Trial::test("nextest_shows_no_expected_failure_as_a_pass", || {
        nextest_shows_no_expected_failure_as_a_pass();
        Ok(())
    });
    trials.into_iter().chain([emulated.with_ignored_flag(!cfg!(has_rocm)), expected]).collect()
}

fn nextest_shows_no_expected_failure_as_a_pass() {
    let (case, check) = ("sim:gfx90a::demo/twice/n=1", "sim:gfx90a::still_fails::demo/twice/n=1");
    let rule = "[[test.rule]]\non = \"gfx90a\"\nthen = \"xfail\"\nreason = \"known\"\n";
    let run = |factor, args: &[&str]| run_with_rule("sim:gfx90a", factor, args, rule);
    let ignored = run("3", &["--list", "--format", "terse", "--ignored"]).stdout;
    assert!(ignored.contains(case) && !ignored.contains("still_fails"), "{ignored}");
    run("3", &["--exact", case, "--ignored"]).exits(101).says("xfail");
    run("3", &["--exact", check]).exits(0).says("1 passed");
    run("2", &["--exact", check]).exits(101).says("XPASS");
}

fn run_as_a_test_target(device: &str, factor: &str, args: &[&str]) -> Ran {
    run_with_rule(device, factor, args, "")
}

fn run_with_rule(device: &str, factor: &str, args: &[&str], rule: &str) -> Ran {
    let suite = include_str!("commands/running/sample.toml")
        .replace("{ builtin = \"scale\", alpha = 2 }", "{ closure = \"times\" }\ntolerance = \"exact\"")
        .replace("fallback = true", "requires = [\"wmma\"]");
    let sandbox = Sandbox::new();
    sandbox
        .write("suites/demo/suite.toml", suite + rule)
        .write("suites/demo/sample.hip", include_str!("commands/running/sample.hip"));
    let mut command = sandbox.program(std::env::current_exe().unwrap(), args);
    if device.starts_with("emu") {
        command.env("ROCM_PATH", support::resource("ROCM"));
    }
    Ran::of(command.envs([(FACTOR, factor), ("WAVECHECK_DEVICE", device), ("NEXTEST", "1")]))
}

/// These run on the test double of HIP, whose clock is counted and not measured.
fn bench_trials() -> Vec<Trial> {
    let checks: [(&str, fn()); 4] = [
        ("bench_gives_the_device_time_of_each_case", bench_gives_the_device_time_of_each_case),
        ("bench_never_times_a_wrong_kernel", bench_never_times_a_wrong_kernel),
        ("bench_with_every_case_skipped_is_not_green", bench_with_every_case_skipped_is_not_green),
        ("bench_refuses_the_simulator", bench_refuses_the_simulator),
    ];
    let trial = |(name, check): (&str, fn())| {
        let trial = Trial::test(name, move || {
            check();
            Ok(())
        });
        trial.with_ignored_flag(!cfg!(all(has_rocm, has_hip_headers)))
    };
    checks.map(trial).into()
}

fn run_as_a_bench_target(device: &str, suite: &str) -> Ran {
    let card = Card::new().suite(suite);
    let mut command = card.program(std::env::current_exe().unwrap(), &["--bench"]);
    Ran::of(command.envs([(BENCH, "1"), ("WAVECHECK_DEVICE", device)]))
}

fn skipped_test() -> String {
    axpy_test("skipped", "axpy").replace("source =", "requires = [\"wmma\"]\nsource =")
}

fn bench_gives_the_device_time_of_each_case() {
    let suite = [axpy_test("a", "axpy"), skipped_test(), axpy_test("b", "axpy")].concat();
    let ran = run_as_a_bench_target("gpu", &suite).exits(0);
    let expected = [("a", 1), ("a", 50), ("b", 1), ("b", 50)];
    assert_eq!(ran.stdout.lines().count(), expected.len(), "{ran:?}");
    for (line, (test, iterations)) in ran.stdout.lines().zip(expected) {
        let (start, time) = line.rsplit_once(' ').unwrap();
        assert_eq!(start, format!("hip:0::card/{test}/alpha=2.5,n=4096 {iterations}"));
        let error = time.parse::<f64>().unwrap() / (MICROSECONDS * f64::from(iterations)) - 1.0;
        assert!(error.abs() < 1e-4, "{line}");
    }
}

fn bench_never_times_a_wrong_kernel() {
    let ran = run_as_a_bench_target("gpu", &axpy_test("a", "wrong")).exits(101).says("elements of `y`");
    assert_eq!(ran.stdout, "");
}

fn bench_with_every_case_skipped_is_not_green() {
    run_as_a_bench_target("gpu", &skipped_test()).exits(3).says("nothing ran on hip:0");
}

fn bench_refuses_the_simulator() {
    let ran = run_as_a_bench_target("sim:gfx90a", &axpy_test("a", "axpy")).says("simulat");
    assert!(ran.code != Some(0) && ran.stdout.is_empty(), "{ran:?}");
}
