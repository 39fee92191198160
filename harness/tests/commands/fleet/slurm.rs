//! Nights on a real Slurm, with simulated devices.

use super::cluster::Cluster;
use super::project::{Running, await_half_a_shard, change_suite, each, last_night, project};
use crate::support::{Sandbox, eventually};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;
use std::path::Path;

const THREE: &str = "shards = 2
machine = [
  { device = 'sim:gfx90a', constraint = '{target}', setup = 'test $SLURMD_NODENAME = n1' },
  { device = 'sim:gfx1030', constraint = '{target}', setup = 'test $SLURMD_NODENAME = n2' },
  { device = 'sim:gfx1101', constraint = '{target}', setup = 'test $SLURMD_NODENAME = n3' },
]";

fn start_night(cluster: &Cluster, sandbox: &Sandbox, args: &[&str]) -> Running {
    Running::start(sandbox, cluster.join(sandbox.command(&["fleet", "--wait"]).args(args)))
}

/// Stops the one process that writes to `history`.
fn freeze(history: &Path) {
    let flag = format!("--history={}\0", history.canonicalize().unwrap().display());
    let writer = std::fs::read_dir("/proc").unwrap().flatten().find_map(|entry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        std::fs::read_to_string(entry.path().join("cmdline")).ok()?.contains(&flag).then_some(id)
    });
    kill(Pid::from_raw(writer.unwrap()), Signal::SIGSTOP).unwrap();
}

#[test]
#[cfg_attr(not(has_slurm), ignore = "WAVECHECK_TEST_SLURM is unset")]
fn a_green_night_leaves_the_queue_empty() {
    let (sandbox, cluster) = (project(THREE), Cluster::start());
    let ran = start_night(&cluster, &sandbox, &["--history=50%j é $x"]).finish().exits(0);
    assert!(!ran.stderr.contains("merged here"), "{}", ran.stderr);
    let verdict = ran.says("green; all simulated").json();
    assert_eq!(each(&verdict["machines"], "counts"), [&json!({"pass": 4}); 3]);
    let log = format!("{}/machines/sim-gfx1101/2.log", verdict["folder"].as_str().unwrap());
    assert!(sandbox.read(&log).contains("== run exited with 0"));
    assert!(sandbox.read("reports/site/index.html").contains("no GPU ran"));
    eventually("an empty queue", || cluster.jobs().is_empty().then_some(()));
}

#[test]
#[cfg_attr(not(has_slurm), ignore = "WAVECHECK_TEST_SLURM is unset")]
fn a_killed_shard_fails_the_night_and_is_named() {
    let (sandbox, cluster) = (project(THREE), Cluster::start());
    change_suite(&sandbox, &[("STUCK = 0", "STUCK = 4")]);
    let night = start_night(&cluster, &sandbox, &[]);
    await_half_a_shard(&sandbox, "sim-gfx1030");
    let is_stuck = |(id, name): &(String, String)| id.ends_with("_2") && name.ends_with("sim-gfx1030");
    let (id, _) = eventually("the stuck shard's job", || cluster.jobs().into_iter().find(is_stuck));
    // Slurm signals a job's processes one by one, and a supervisor that outlived its worker would record a crash.
    freeze(&last_night(&sandbox).unwrap().join("machines/sim-gfx1030/2-run"));
    cluster.call("bin/scancel", &["--signal=KILL", "--full", &id]).exits(0);

    let machines =
        night.finish().exits(1).says("LOST shard 2/2 of sim-gfx1030 (simulated)").json()["machines"].take();
    assert_eq!(each(&machines, "exit"), [0, 1, 0]);
    assert_eq!(each(&machines[1]["lost_shards"], "shard"), [2]);
    assert_eq!(machines[1]["counts"], json!({"pass": 3, "not-run": 1}));
    assert!(sandbox.read("reports/site/index.html").contains("1 case not run"));
}

#[test]
#[cfg_attr(not(has_slurm), ignore = "WAVECHECK_TEST_SLURM is unset")]
fn a_box_that_is_down_and_a_feature_that_no_node_has_are_both_absent() {
    let (sandbox, mut cluster) = (project(&format!("targets = 'gfx942'\n{THREE}")), Cluster::start());
    cluster.unplug();
    let night = start_night(&cluster, &sandbox, &[]);
    // The deadline is brought forward once only the dead box holds the night back, so no clock decides the test.
    let deadline = eventually("the other machines to finish", || {
        let jobs = cluster.jobs();
        let find = |part: &str| jobs.iter().find(|(_, name)| name.contains(part));
        find("-merge-").filter(|_| find("gfx90a").or(find("gfx1030")).is_none())?;
        find("-deadline-").map(|(id, _)| id.clone())
    });
    cluster.call("bin/scontrol", &["update", &format!("JobId={deadline}"), "StartTime=now"]).exits(0);

    let ran =
        night.finish().exits(1).says("ABSENT gfx942").says("Invalid feature").says("ABSENT sim-gfx1101");
    assert!(!ran.stderr.contains("merged here"), "{}", ran.stderr);
    assert_eq!(each(&ran.says("still PENDING").json()["machines"], "exit"), [1, 0, 0, 1]);
    assert!(sandbox.read("reports/site/index.html").contains("no case passed on sim-gfx1101 (simulated)"));
}
