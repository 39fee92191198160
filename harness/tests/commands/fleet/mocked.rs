//! What `fleet` asks of Slurm, and how it takes each answer.

use super::project::{Running, each, project};
use crate::support::{Ran, Sandbox, eventually, packaged};
use serde_json::json;
use std::process::Command;

const TWO: &str = "machine = [{ device = 'sim:gfx90a', shards = 2 }, { device = 'sim:gfx1101' }]";

/// `wavecheck fleet` with `mock-slurm` in place of Slurm's commands.
fn fleet(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mock = sandbox.path("mock");
    std::fs::create_dir(&mock).unwrap();
    for name in ["sbatch", "squeue", "scancel"] {
        std::os::unix::fs::symlink(packaged("harness/tests/commands/fleet/mock-slurm"), mock.join(name))
            .unwrap();
    }
    let mut command = sandbox.command(&[&["fleet"], args].concat());
    command.env("PATH", format!("{}:{}", mock.display(), std::env::var("PATH").unwrap())).env("MOCK", mock);
    command
}

#[test]
fn a_dry_run_shows_an_array_for_each_target_and_starts_nothing() {
    let sandbox = project(
        "targets = ['gfx90a', 'gfx1030']\nshards = 3\ndeadline = '90m'\nmerge.sbatch = '--mail-type=FAIL'",
    );
    let ran = Ran::of(&mut fleet(&sandbox, &["--dry-run", "--json", "-"])).exits(0);
    assert_eq!(each(&ran.json()["jobs"], "role"), ["shards", "shards", "deadline", "merge"]);
    ran.says("# sbatch --constraint=gfx1030 --exclusive --array=1-3 ")
        .says("bench=(bench --require-baseline)")
        .says("# sbatch --time=5 --begin=now+5400 ")
        .says("--mail-type=FAIL --dependency=afterany:JOB_OF_gfx90a:JOB_OF_gfx1030 ");
    assert!(!sandbox.path("reports").exists() && !sandbox.path("mock/calls").exists());
}

#[test]
fn the_merge_follows_every_array_and_cancels_the_deadline() {
    let sandbox = project(TWO);
    Ran::of(&mut fleet(&sandbox, &["--wait"])).exits(0).says("2 of 2").says(": green");
    let calls = sandbox.read("mock/calls");
    assert!(
        calls.contains("--dependency=afterany:101:102 ") && calls.contains("scancel --quiet 103\n"),
        "{calls}"
    );
}

#[test]
fn a_shard_gets_one_mask_for_its_card_and_stays_on_the_cluster_that_is_watched() {
    let setup =
        "test $ROCR_VISIBLE_DEVICES,$CUDA_VISIBLE_DEVICES,$GPU_DEVICE_ORDINAL,$SBATCH_CLUSTERS = 1,,,";
    let sandbox = project(&format!("machine = {{ device = 'sim:gfx90a', setup = '{setup}' }}"));
    let set = [
        "ROCR_VISIBLE_DEVICES",
        "CUDA_VISIBLE_DEVICES",
        "GPU_DEVICE_ORDINAL",
        "SLURM_JOB_ID",
        "SBATCH_CLUSTERS",
    ];
    Ran::of(fleet(&sandbox, &["--wait"]).envs(set.map(|name| (name, "1")))).exits(0);
}

#[test]
fn names_stay_text() {
    let name = r#"-a "b" $(touch made) `touch made` it's é\ #SBATCH %j"#;
    let sandbox = project(&format!("[[fleet.machine]]\ndevice = 'sim:gfx90a'\nname = '''{name}'''"));
    let flags = ["label", "history", "out"].map(|flag| format!("--{flag}={name} {flag}"));
    let flags = [&flags[0], &flags[1].replace('\\', ""), &flags[2]];
    let verdict = Ran::of(fleet(&sandbox, &["--wait", "--json", "-"]).args(flags)).exits(0).json();
    let record: serde_json::Value =
        serde_json::from_str(&sandbox.read(verdict["machines"][0]["records"][0].as_str().unwrap())).unwrap();
    assert_eq!((&record["machine"], &record["label"]), (&json!(name), &json!(format!("{name} label"))));
    assert!(sandbox.path(&format!("{name} out/index.html")).exists() && !sandbox.path("made").exists());
}

#[test]
fn a_refused_array_fails_the_night_at_once_and_the_others_still_run() {
    let sandbox = project(TWO);
    let ran = Ran::of(fleet(&sandbox, &["--json", "-"]).env("REFUSE", "sim-gfx90a")).exits(1);
    let submitted = ran.says("sim-gfx90a (simulated): Slurm refused its shards").json();
    assert_eq!(each(&submitted["jobs"], "id"), [&json!(null), &json!("102"), &json!("103"), &json!("104")]);
    let log = sandbox.read(&format!("{}/merge.log", submitted["folder"].as_str().unwrap()));
    assert!(
        log.contains("ABSENT sim-gfx90a") && log.contains("Invalid feature") && log.contains("4 pass"),
        "{log}"
    );
}

#[test]
fn a_night_that_slurm_refuses_whole_is_still_recorded() {
    let sandbox = project("targets = 'gfx90a'");
    Ran::of(fleet(&sandbox, &[]).env("REFUSE", ".")).exits(1).says("ABSENT gfx90a");
    assert!(sandbox.read("reports/site/index.html").contains("gfx90a did not report"));
}

#[test]
fn a_refused_merge_cancels_the_rest() {
    let sandbox = project(TWO);
    Ran::of(fleet(&sandbox, &[]).env("REFUSE", "afterany").env("PEND", "."))
        .exits(3)
        .says("refused the merge job");
    assert!(!sandbox.read("mock/queue").contains("PENDING"));
}

#[test]
fn waiting_merges_the_night_itself_when_the_merge_job_is_gone() {
    let sandbox = project(TWO);
    Ran::of(fleet(&sandbox, &["--wait"]).env("DROP", "afterany|sim-gfx1101"))
        .exits(1)
        .says("merged here")
        .says("it left no log")
        .says("FAILED on sim-gfx1101 (simulated);");
}

#[test]
fn waiting_ends_when_no_job_ever_gets_a_node() {
    let sandbox = project(&format!("deadline = '1s'\n{TWO}"));
    let ran = Ran::of(fleet(&sandbox, &["--wait", "--json", "-"]).env("PEND", ".")).exits(1);
    assert_eq!(
        each(&ran.says("still PENDING (Resources) at the deadline").json()["machines"], "absent"),
        [true, true]
    );
    assert!(!sandbox.read("mock/queue").contains("PENDING"));
}

#[test]
fn a_signal_while_waiting_cancels_the_night() {
    let sandbox = project(TWO);
    let running = Running::start(&sandbox, fleet(&sandbox, &["--wait"]).env("PEND", "."));
    let calls = || std::fs::read_to_string(sandbox.path("mock/calls")).unwrap_or_default();
    eventually("the first look at the queue", || calls().contains("squeue").then_some(()));
    running.terminate();
    running.finish().exits(130);
    assert!(calls().ends_with("scancel --quiet 104 103 101 102\n"), "{}", calls());
}
