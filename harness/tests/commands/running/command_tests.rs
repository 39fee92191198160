//! Existing programs as tests.

use super::sample::{FILE, ON_GFX90A, statuses};
use crate::support::double::Card;
use crate::support::{Ran, Sandbox, column};

fn suite(body: &str) -> String {
    format!("[[test]]\nname = 'old'\non_simulator = true\n{body}")
}

fn run(body: &str) -> Ran {
    Sandbox::new().write(FILE, suite(body)).run_json(&ON_GFX90A)
}

#[test]
fn the_exit_code_and_the_patterns_decide() {
    for (body, status, says) in [
        ("command = ['echo', 'ran on {target}']\nmust_print = 'on gfx90a$'", "pass", ""),
        (
            "command = ['echo', 'ran on the host']\nmust_print = 'on gfx'",
            "fail",
            "no line matches `must_print`",
        ),
        ("command = ['echo', 'ERROR: fell back']\nfail_on = ['^ERROR']", "fail", "ERROR: fell back"),
        ("command = ['printf', '50%%\\rERROR: late']\nfail_on = ['^ERROR']", "fail", "ERROR: late"),
        ("command = ['sh', '-c', 'echo why; exit 4']", "fail", "exited with code 4\\nwhy"),
        ("command = ['sh', '-c', 'kill -SEGV $$']", "crash", "SIGSEGV"),
        ("command = ['sleep', '600']\ntimeout = 1", "timeout", "within 1 s"),
        ("command = ['./absent']", "error", "cannot start"),
        ("command = ['true', '{results}']", "error", "results cannot be read"),
        ("command = ['true']\nrequires = ['wmma']", "skip", "needs wmma"),
    ] {
        let code =
            [("pass", 0), ("skip", 3)].iter().find(|(name, _)| *name == status).map_or(1, |(_, code)| *code);
        assert_eq!(statuses(&run(body).exits(code).says(says)), [status], "{body}");
    }
}

#[test]
fn the_rerun_of_a_timeout_has_the_same_limit() {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, suite("command = ['sleep', '5']"));
    sandbox.run(&[&ON_GFX90A[..], &["--timeout=0.5"]].concat()).exits(1).says(" --timeout 0.5");
}

#[test]
fn arguments_reach_the_program_untouched_by_any_shell() {
    let body = "command = ['printf', '%s|', '$HOME; *', '{{{n * 2}}}']\ncases = [{ n = 4 }]\nmust_print = '^\\$HOME; \\*\\|\\{8\\}\\|$'";
    run(body).exits(0);
    run("command = 'ctest -j 4'").exits(2).says("a list of arguments");
}

#[test]
fn a_command_does_not_run_on_the_simulator_unless_it_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, "[[test]]\nname = 'old'\ncommand = ['true']");
    assert_eq!(
        statuses(&sandbox.run_json(&ON_GFX90A).exits(3).says("needs a GPU or the emulator")),
        ["skip"]
    );
}

#[test]
fn junit_results_become_cases_even_when_the_program_exits_0() {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, suite("command = ['cp', 'canned.xml', '{results}']"));
    sandbox.write(
        "suites/demo/canned.xml",
        "<testsuite><testcase name='a'/><testcase name='b'><failure/></testcase></testsuite>",
    );
    let json = sandbox.run_json(&ON_GFX90A).exits(1).json();
    assert_eq!(column(&json["results"], "case"), ["demo/old/a", "demo/old/b", "demo/old/"]);
    assert_eq!(column(&json["results"], "status"), ["pass", "fail", "fail"]);
}

#[test]
#[cfg_attr(not(has_gtest), ignore = "WAVECHECK_TEST_GTEST is unset")]
fn a_real_gtest_binary_needs_no_flags() {
    let sandbox = Sandbox::new();
    let source = "#include <gtest/gtest.h>\nTEST(Sum, Right) {}\nTEST(Sum, Wrong) { EXPECT_EQ(1 + 1, 3); }\nTEST(Fp8, Any) { GTEST_SKIP(); }\n\
        TEST(Device, Quits) { exit(0); }\nTEST(Old, DISABLED_Any) {}\n\
        struct Card : testing::Environment { void SetUp() { if (getenv(\"NO_CARD\")) GTEST_SKIP(); } };\n\
        auto* card = testing::AddGlobalTestEnvironment(new Card);";
    sandbox.write("suites/demo/old.cpp", source);
    let mut compiler = std::process::Command::new("g++");
    Ran::of(
        compiler
            .args(["old.cpp", "-lgtest_main", "-lgtest", "-o", "old"])
            .current_dir(sandbox.path("suites/demo")),
    )
    .exits(0);
    for (flag, code, expected) in [
        ("filter=Sum*:Fp8*", 1, &["pass", "fail", "skip", "fail"][..]),
        ("filter=*Right", 0, &["pass", "pass"]),
        ("filter=Fp8*", 3, &["skip", "skip"]),
        ("filter=Nothing", 1, &["error"]),
        ("filter=*", 1, &["error"]),
        ("list_tests", 1, &["error"]),
    ] {
        sandbox.write(FILE, suite(&format!("command = ['./old', '--gtest_{flag}']")));
        assert_eq!(statuses(&sandbox.run_json(&ON_GFX90A).exits(code)), expected, "{flag}");
    }
    // OWN sends the XML to a place that wavecheck does not know.
    let scripts = [
        ("./old --gtest_filtr=*Right", "error"),
        ("./old --help >log", "error"),
        ("env -i ./old --help", "error"),
        ("./old --gtest_repeat=0", "error"),
        ("GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=1 ./old --gtest_filter=*Right", "error"),
        ("GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=1 ./old --gtest_filter=*Right OWN", "error"),
        ("NO_CARD=1 ./old", "skip"),
        ("NO_CARD=1 ./old OWN", "skip"),
        ("./old OWN --gtest_filter=Typo", "error"),
        ("./old OWN --gtest_filter=Old* --gtest_brief=1", "error"),
        ("./old OWN --gtest_filter=Fp8* --gtest_color=yes", "skip"),
        ("./old OWN --gtest_filter=*Wrong; true", "fail"),
        ("flag=list_tests; ./old OWN --gtest_$flag", "error"),
        ("./old OWN --gtest_filter=*Right:Fp8*", "pass"),
        ("./old OWN --gtest_filter=*Right >log", "pass"),
        ("./old OWN --gtest_filter=Typo >log", "error"),
        ("./old OWN --gtest_filter=Fp8* >log", "skip"),
        ("./old OWN --gtest_list_tests >log", "error"),
        ("./old OWN --gtest_list_tests; ./old OWN --gtest_filter=*Right", "pass"),
        ("./old --gtest_filter=Typo; ./old --gtest_filter=*Right", "pass"),
    ];
    let test = |(index, (script, _)): (usize, &(&str, &str))| {
        let script = script.replace("OWN", &format!("--gtest_output=xml:{index}.xml"));
        format!("[[test]]\nname = 't{index}'\non_simulator = true\ncommand = ['sh', '-c', '{script}']\n")
    };
    sandbox.write(FILE, scripts.iter().enumerate().map(test).collect::<String>());
    let json = sandbox.run_json(&ON_GFX90A).exits(1).json();
    let results = column(&json["results"], "case").into_iter().zip(column(&json["results"], "status"));
    let own: Vec<String> =
        results.filter(|(case, _)| case.ends_with('/')).map(|(_, status)| status).collect();
    assert_eq!(own, scripts.map(|(_, status)| status));
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn the_record_of_a_bench_tells_what_it_required_and_how_to_repeat_a_slowdown() {
    let card = Card::new().suite(&suite("command = ['sh', 'bench.sh', '{timings}']\nbench = [{}]"));
    card.sandbox.write("suites/card/bench.sh", include_str!("../../support/double/bench.sh"));
    card.run(&["bench", "--save"], &[("SAXPY_US", "10")]).exits(0);
    let json = card.run(&["bench", "--require-baseline"], &[("SAXPY_US", "20")]).exits(1).json();
    assert_eq!(json["baseline_required"], true);
    let rerun: Vec<&str> = json["results"][0]["rerun"].as_str().unwrap().split(' ').skip(1).collect();
    card.run(&rerun, &[("SAXPY_US", "20")]).exits(1).says("slower");
}
