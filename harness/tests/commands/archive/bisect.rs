//! `wavecheck bisect`. The times here are the test double's, which are counted and not measured.

use crate::support::double::{Card, axpy_test};
use crate::support::{Ran, Sandbox, column};
use serde_json::Value;

fn git(sandbox: &Sandbox, words: &str) -> String {
    let identity = "-c user.name=test -c user.email=test@example.invalid";
    Ran::of(&mut sandbox.program("git", &Vec::from_iter(identity.split(' ').chain(words.split(' ')))))
        .exits(0)
        .stdout
}

/// Makes a commit of each text for `file`. Each has its number for its tag and its subject.
fn commits(sandbox: &Sandbox, file: &str, texts: impl IntoIterator<Item = String>) {
    git(sandbox, "init --quiet");
    for (number, text) in texts.into_iter().enumerate() {
        git(sandbox.write(file, text), "add suites");
        git(sandbox, &format!("commit --quiet --allow-empty --message {number}"));
        git(sandbox, &format!("tag c{number}"));
    }
}

/// The numbers of the commits that it may be, and whether it is sure.
fn suspects(json: &Value) -> (String, bool) {
    let mut numbers = column(&json["suspects"], "subject");
    numbers.sort();
    assert_eq!(json["unsure"].is_null(), json["commit"] == json["suspects"][0]["commit"]);
    (numbers.join(" "), json["unsure"].is_null())
}

/// A project with a command that runs each of `scripts` in turn.
fn scripted(scripts: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "suites/s/suite.toml",
        "[[test]]\nname = 't'\ncommand = ['sh', 'test.sh']\non_simulator = true\n",
    );
    commits(&sandbox, "suites/s/test.sh", scripts.iter().map(|script| format!("{script}\n")));
    sandbox
}

fn bisect(sandbox: &Sandbox, words: &str) -> Ran {
    sandbox.run_json(&Vec::from_iter("bisect --device sim:gfx90a".split(' ').chain(words.split(' '))))
}

#[test]
#[cfg_attr(not(has_git), ignore = "WAVECHECK_TEST_GIT is unset")]
fn finds_a_wrong_kernel_past_commits_that_do_not_build_and_leaves_the_work_tree_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("suites/card/suite.toml", axpy_test("a", "axpy"));
    let right = "__global__ void axpy(float alpha, const float* x, float* y, int n) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] += alpha * x[i]; }";
    let (wrong, broken) = (right.replace("i < n", "i < min(n, 512)"), right.replace("alpha *", "beta *"));
    commits(
        &sandbox,
        "suites/card/kernels.hip",
        [right, right, &broken, &broken, right, &wrong, &wrong].map(str::to_owned),
    );
    sandbox
        .write("suites/card/kernels.hip", "work in progress")
        .write("wavecheck.toml", "history = 'history'\nharsh = false");
    let state =
        || ["status --porcelain", "diff", "reflog --all", "worktree list"].map(|words| git(&sandbox, words));
    let before = state();
    let json = bisect(&sandbox, "c0 c6 card/a/alpha=2.5,n=1000")
        .exits(0)
        .says("this commit broke")
        .says("(simulated)")
        .json();
    assert_eq!(suspects(&json), ("5".into(), true));
    assert!(column(&json["trials"], "verdict").contains(&"passed-over".into()), "{json:#}");
    assert_eq!(state(), before);

    let json = bisect(&sandbox, "c1 c3 card/a").exits(0).json();
    assert_eq!((suspects(&json).0.as_str(), &json["case"]), ("2", &"card/a/alpha=2.5,n=100".into()));
}

#[test]
#[cfg_attr(not(has_git), ignore = "WAVECHECK_TEST_GIT is unset")]
fn says_what_it_cannot_tell() {
    let sandbox = scripted(&["true", "true", "true # unbuilt", "false # unbuilt", "false", "false"]);
    let build = ["--build", "! grep unbuilt suites/s/test.sh >&2"];
    let ran =
        sandbox.run_json(&[&["bisect", "c0", "c5", "s/t/", "--device", "sim:gfx90a"][..], &build].concat());
    assert_eq!(suspects(&ran.exits(3).says("2 commits could not be tried").json()), ("2 3 4".into(), false));

    for (words, code, cause) in [
        ("c0 c1 s/t/", 3, "nothing to bisect"),
        ("c4 c5 s/t/", 3, "fail: exited with code 1 at the good end"),
        ("c0 c5 s/nothing/", 3, "no id in `cases` matches"),
        ("c5 c0 s/t/", 2, "the older commit goes first"),
        ("c0 c9 s/t/", 2, "`c9` names no commit"),
    ] {
        bisect(&sandbox, words).exits(code).says(cause);
    }
    // The middle commit fails only the first time.
    let flaky = scripted(&["true", "! mkdir \"$WAVECHECK_SYSROOT/tried\"", "false"]);
    assert_eq!(
        suspects(&bisect(&flaky, "c0 c2 s/t/").exits(3).says("comes and goes").json()),
        ("1".into(), false)
    );
}

#[test]
#[cfg_attr(not(has_git), ignore = "WAVECHECK_TEST_GIT is unset")]
fn finds_a_commit_on_a_merged_branch_and_a_case_that_was_lost() {
    let sandbox = scripted(&["true", "true"]);
    git(&sandbox, "checkout --quiet -b side c0");
    git(sandbox.write("suites/s/test.sh", "false"), "commit --all --message side");
    git(&sandbox, "commit --allow-empty --message more");
    git(&sandbox, "merge --no-ff --message merge c1");
    assert_eq!(suspects(&bisect(&sandbox, "c1 HEAD s/t/").exits(0).json()), ("side".into(), true));

    let suite = |name| format!("[[test]]\nname = '{name}'\ncommand = ['true']\non_simulator = true\n");
    let renamed = Sandbox::new();
    commits(&renamed, "suites/s/suite.toml", ["t", "t", "u", "u"].map(suite));
    let json = bisect(&renamed, "c0 c3 s/t/").exits(0).json();
    assert_eq!((suspects(&json).0.as_str(), &json["symptom"]), ("2", &"lost".into()));
}

#[test]
#[cfg_attr(
    not(all(has_git, has_rocm, has_hip_headers)),
    ignore = "git, ROCM or HIP_HEADERS is unset in WAVECHECK_TEST_*"
)]
fn finds_a_slowdown_of_two_percent_unless_it_came_in_halves() {
    let card = Card::new().suite(&axpy_test("a", "axpy"));
    let source = card.sandbox.read("suites/card/kernels.hip");
    let percents = [100, 100, 100, 102, 102, 103, 104];
    commits(
        &card.sandbox,
        "suites/card/kernels.hip",
        percents.map(|percent| format!("{source}__device__ int percent_{percent};")),
    );
    let bisect = |good, bad| card.run(&["bisect", good, bad, "card/a/alpha=2.5,n=4096", "--hot"], &[]);
    let json = bisect("c0", "c4").exits(0).says("this commit slowed").json();
    assert_eq!(suspects(&json), ("3".into(), true));
    assert!((json["ratio"].as_f64().unwrap() - 1.02).abs() < 1e-3, "{json:#}");
    bisect("c4", "c6").exits(0).says("other commits account for the rest");
    bisect("c0", "c2").exits(3).says("nothing to bisect");
}

#[test]
#[cfg_attr(
    not(all(has_git, has_rocm, has_hip_headers)),
    ignore = "git, ROCM or HIP_HEADERS is unset in WAVECHECK_TEST_*"
)]
fn is_unsure_of_a_commit_whose_times_fit_both_ends() {
    let card = Card::new().suite("[[test]]\nname = 't'\ncommand = ['cat', 'times.csv']\nbench = [{}]\n");
    let times = |times: &[u32]| {
        times.iter().fold("case,time_us\n".to_owned(), |text, time| format!("{text}k,{time}\n"))
    };
    commits(
        &card.sandbox,
        "suites/card/times.csv",
        [&[100][..], &[100], &[100, 120], &[120], &[120]].map(times),
    );
    let bisect = |good| card.run(&["bisect", good, "c4", "card/t/k"], &[]);
    assert_eq!(
        suspects(&bisect("c0").exits(3).says("fits neither end better").json()),
        ("2 3".into(), false)
    );
}
