//! Runs that share a cache and a history, or that are killed at any moment.

use crate::running::sample::{ON_GFX90A, SUITE, edited, project};
use crate::support::{Ran, Sandbox};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

fn start(sandbox: &Sandbox) -> Child {
    let mut command =
        sandbox.command(&[&ON_GFX90A[..], &["--history", "history", "--json", "run.json"]].concat());
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn history(sandbox: &Sandbox) -> Vec<String> {
    let names = std::fs::read_dir(sandbox.path("history"))
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap());
    names.filter(|name| !name.starts_with('.')).map(|name| format!("history/{name}")).collect()
}

/// `compare` exits 2 on a record that it cannot open.
#[track_caller]
fn assert_opens(sandbox: &Sandbox, record: &str) {
    let ran = sandbox.run(&["compare", record, record]);
    assert!(ran.stdout.contains("results in common"), "{ran:?}");
}

#[test]
fn runs_at_once_on_one_cache_and_one_history_all_pass_and_are_all_kept() {
    let sandbox = project(SUITE);
    // No earlier test has built this source, so the runs meet in the cache.
    let source = format!(
        "{}\n__device__ const char* place = {:?};",
        sandbox.read("suites/demo/sample.hip"),
        sandbox.path("")
    );
    sandbox.write("suites/demo/sample.hip", source);
    let runs: Vec<Child> = (0..4).map(|_| start(&sandbox)).collect();
    assert!(runs.into_iter().all(|mut run| run.wait().unwrap().success()));
    assert_eq!(history(&sandbox).len(), 4);
    history(&sandbox).iter().for_each(|record| drop(sandbox.run(&["compare", "run.json", record]).exits(0)));
}

#[test]
fn a_kill_at_any_moment_leaves_every_file_readable() {
    let sandbox = project(&edited(&[("[1, 100]", &format!("{:?}", (1..=40).collect::<Vec<_>>()))]));
    assert!(start(&sandbox).wait().unwrap().success());
    let began = Instant::now();
    assert!(start(&sandbox).wait().unwrap().success());
    let length: Duration = began.elapsed();
    for twentieth in 1..=20 {
        let mut run = start(&sandbox);
        std::thread::sleep(length * twentieth / 20);
        run.kill().unwrap();
        run.wait().unwrap();
        let finished = sandbox.path("run.json").exists();
        assert_opens(&sandbox, if finished { "run.json" } else { "run.json.superseded" });
    }
    history(&sandbox).iter().for_each(|record| assert_opens(&sandbox, record));
}

#[test]
fn a_damaged_cache_is_built_again() {
    let sandbox = project(SUITE);
    let run = || Ran::of(&mut sandbox.command_with_cache("cache", &ON_GFX90A)).exits(0);
    run();
    let files = walkdir::WalkDir::new(sandbox.path("cache"))
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let halved = files.inspect(|file| {
        let bytes = std::fs::read(file.path()).unwrap();
        std::fs::write(file.path(), &bytes[..bytes.len() / 2]).unwrap();
    });
    assert!(halved.count() > 2);
    run();
}
