//! A crash, a hang or a dead compiler costs one case, and no process outlives a run.

use super::sample::{FILE, ON_GFX90A, edited, project, statuses};
use crate::support::{Ran, Sandbox, column, eventually};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

const MOODY: (&str, &str) = ("kernel = \"twice\"", "kernel = \"moody\"");

#[track_caller]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    eventually(what, || holds().then_some(()));
}

/// The live processes whose current folder is the sandbox.
fn processes_in(sandbox: &Sandbox) -> Vec<Pid> {
    let home = sandbox.path("").canonicalize().unwrap();
    let all = std::fs::read_dir("/proc").unwrap().flatten();
    all.filter(|process| std::fs::read_link(process.path().join("cwd")).is_ok_and(|folder| folder == home))
        .filter_map(|process| process.file_name().to_str()?.parse().ok().map(Pid::from_raw))
        .collect()
}

/// Starts a run of n = 1, 2, 4, and returns once the first has passed and the second hangs.
fn hanging_run(sandbox: &Sandbox) -> Child {
    let mut command =
        sandbox.command(&[&ON_GFX90A[..], &["--history", "history", "--json", "run.json"]].concat());
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the first case is on disk", || {
        let files = std::fs::read_dir(sandbox.path("history")).into_iter().flatten().flatten();
        files
            .filter_map(|file| std::fs::read_to_string(file.path()).ok())
            .any(|text| text.contains("\"pass\""))
    });
    assert!(processes_in(sandbox).len() >= 2, "a supervisor and its worker");
    child
}

#[test]
fn the_run_goes_on_after_a_hang_and_a_crash() {
    let sandbox =
        project(&edited(&[MOODY, ("cases = [{ n = [1, 100]", "timeout = 3\ncases = [{ n = [1, 2, 3, 4]")]));
    assert_eq!(statuses(&sandbox.run_json(&ON_GFX90A).exits(1)), ["pass", "timeout", "crash", "pass"]);
    assert_eq!(processes_in(&sandbox), []);
}

#[test]
fn a_reference_that_dies_is_told_from_a_kernel_that_does() {
    let reference = "{ source = 'ref.cpp', function = 'twice' }\ntolerance = 'exact'";
    let sandbox = project(&edited(&[
        MOODY,
        ("[1, 100]", "[1, 3, 4]"),
        ("{ builtin = \"scale\", alpha = 2 }", reference),
    ]));
    sandbox.write(
        "suites/demo/ref.cpp",
        "extern \"C\" void twice(const double* x, double* y, int n) {\n\
         if (n == 4) __builtin_trap();\n y[0] = 2 * x[0]; }",
    );
    let ran = sandbox.run_json(&ON_GFX90A).exits(1);
    assert_eq!(statuses(&ran), ["pass", "crash", "crash"]);
    let messages = column(&ran.json()["results"], "message");
    let blamed: Vec<bool> = messages.iter().map(|text| text.contains("in the test's reference")).collect();
    assert_eq!(blamed, [false, false, true], "{messages:?}");
}

#[test]
fn a_compiler_that_takes_its_worker_down_costs_only_its_own_cases() {
    let sandbox = project(&edited(&[("requires", "flags = ['-DFATAL']\nrequires")]));
    sandbox.write(
        "cxx",
        "#!/bin/sh\ncase \"$*\" in *-DFATAL*) kill -KILL $PPID ;; *) exec g++ \"$@\" ;; esac\n",
    );
    std::fs::set_permissions(sandbox.path("cxx"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command =
        sandbox.command(&[&ON_GFX90A[..], &["--all-variants", "--jobs", "1", "--json", "-"]].concat());
    let ran = Ran::of(command.env("CXX", sandbox.path("cxx"))).exits(1).says("SIGKILL while it compiled");
    assert_eq!(statuses(&ran), ["error", "pass", "error", "pass"]);
}

#[test]
fn ctrl_c_saves_what_finished_and_leaves_no_process() {
    let sandbox = project(&edited(&[MOODY, ("[1, 100]", "[1, 2, 4]")]));
    let mut child = hanging_run(&sandbox);
    kill(Pid::from_raw(child.id().cast_signed()), Signal::SIGINT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(processes_in(&sandbox), []);
    let record: serde_json::Value = serde_json::from_str(&sandbox.read("run.json")).unwrap();
    assert_eq!(column(&record["results"], "status"), ["pass", "not-run", "not-run"]);
}

#[test]
fn a_termination_that_reaches_the_worker_first_is_no_crash() {
    let sandbox = project(&edited(&[MOODY, ("[1, 100]", "[1, 2]")]));
    let mut child = hanging_run(&sandbox);
    let supervisor = Pid::from_raw(child.id().cast_signed());
    for worker in processes_in(&sandbox).into_iter().filter(|id| *id != supervisor) {
        kill(worker, Signal::SIGTERM).unwrap();
    }
    std::thread::sleep(Duration::from_millis(200));
    kill(supervisor, Signal::SIGTERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let record: serde_json::Value = serde_json::from_str(&sandbox.read("run.json")).unwrap();
    assert_eq!(column(&record["results"], "status"), ["pass", "not-run"]);
}

#[test]
fn a_hangup_does_not_end_a_run_under_nohup() {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, "[[test]]\nname = 'hangup'\non_simulator = true\ncommand = ['sh', 'hangup.sh']");
    sandbox.write(
        "suites/demo/hangup.sh",
        "read -r _ _ _ supervisor _ </proc/$PPID/stat; kill -HUP $supervisor",
    );
    Ran::of(sandbox.program("nohup", &[env!("CARGO_BIN_EXE_wavecheck")]).args(ON_GFX90A)).exits(0);
}

#[test]
fn after_kill_9_the_worker_goes_too_and_the_run_resumes() {
    let sandbox = project(&edited(&[MOODY, ("[1, 100]", "[1, 2, 4]")]));
    let mut child = hanging_run(&sandbox);
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until("the worker has gone", || processes_in(&sandbox).is_empty());
    let resume = || {
        sandbox.run_json(&[&ON_GFX90A[..], &["--history", "history", "--resume", "--timeout", "3"]].concat())
    };
    // A pass that the old source earned says nothing of a new one.
    let source = sandbox.read("suites/demo/sample.hip");
    sandbox.write("suites/demo/sample.hip", source.replace("2.0f", "4.0f").replace("n == 2", "false"));
    assert_eq!(statuses(&resume().exits(1).says("starts from the beginning")), ["fail"; 3]);
    sandbox.write("suites/demo/sample.hip", source);
    assert_eq!(statuses(&resume().exits(1).says("resuming after 1 finished")), ["pass", "timeout", "pass"]);
    assert_eq!(std::fs::read_dir(sandbox.path("history")).unwrap().count(), 2);
}

/// A command that runs `script` once it has started a daemon. Only the daemon's folder is the sandbox.
fn with_a_daemon(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let daemon = "(cd ../..; setsid sh -c 'echo $$ > daemon; exec sleep 60' >/dev/null 2>&1 &)\n\
        until [ -s ../../daemon ]; do sleep 0.02; done\n";
    sandbox.write("suites/demo/old.sh", format!("{daemon}{script}"));
    sandbox.write(FILE, "[[test]]\nname = 'old'\non_simulator = true\ncommand = ['sh', 'old.sh']");
    sandbox
}

fn assert_all_end(sandbox: &Sandbox) {
    let start = Instant::now();
    wait_until("no process is left", || processes_in(sandbox).is_empty());
    assert!(start.elapsed() < Duration::from_secs(30), "the daemon lived until it ended by itself");
}

#[test]
fn a_daemon_that_a_command_starts_ends_with_it() {
    let stopping = "pid=$(cat ../../daemon); kill $pid; while kill -0 $pid; do sleep 0.02; done";
    for (script, timeout, status) in [
        ("sleep 60", "--timeout=3", "timeout"),
        ("", "--timeout=60", "pass"),
        (stopping, "--timeout=60", "pass"),
    ] {
        let sandbox = with_a_daemon(script);
        assert_eq!(statuses(&sandbox.run_json(&[&ON_GFX90A[..], &[timeout]].concat())), [status], "{script}");
        assert_all_end(&sandbox);
    }
}

#[test]
fn a_daemon_that_a_command_starts_ends_with_a_killed_supervisor() {
    let sandbox = with_a_daemon("sleep 60");
    let mut supervisor = sandbox.command(&ON_GFX90A).stdout(Stdio::null()).spawn().unwrap();
    wait_until("the daemon runs", || sandbox.path("daemon").exists());
    supervisor.kill().unwrap();
    supervisor.wait().unwrap();
    assert_all_end(&sandbox);
}
