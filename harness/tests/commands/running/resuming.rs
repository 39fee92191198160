//! `--resume` keeps only the results that would come out the same.

use super::sample::{FILE, ON_GFX90A};
use crate::support::double::Card;
use crate::support::{Ran, Sandbox};
use std::os::unix::fs::PermissionsExt;

/// `unit` counts its runs in a file of the suite. `stop` kills the run, unless `STOPPED` is set.
const SUITE: &str = "
    [[test]]
    name = 'unit'
    on_simulator = true
    command = ['sh', 'unit.sh']

    [[test]]
    name = 'stop'
    on_simulator = true
    command = ['sh', 'stop.sh']";
/// It waits for the journal to have the result before it, and for any file that it wrote to be noted there.
const STOP: &str = r#"
    [ -z "$STOPPED" ] || exit 0
    until grep -q '"pass"' ../../history/*.journal; do sleep 0.01; done
    lines=$(cat ../../history/*.journal | wc -l)
    echo stopping >>stop.log
    until [ "$(cat ../../history/*.journal | wc -l)" -gt "$lines" ]; do sleep 0.01; done
    read -r _ _ _ supervisor _ </proc/$PPID/stat
    kill -KILL "$supervisor"
    sleep 60"#;

#[test]
fn a_command_runs_again_only_if_something_that_it_rests_on_has_changed() {
    for (file, flag, says, runs) in [
        ("unrelated", "--timeout=60", "resuming after 1", 1),
        ("suites/demo/unit.sh", "--jobs=1", "files of a command have changed", 2),
        ("suites/demo/data/new.txt", "--jobs=1", "files of a command have changed", 2),
        ("build/program", "--jobs=1", "files of a command have changed", 2),
        ("wavecheck.toml", "--jobs=1", "(changed: harsh)", 2),
        ("unrelated", "--seed=2", "(changed: --seed)", 2),
        ("unrelated", "--assume-hip=6.4", "assumed version", 2),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(FILE, SUITE).write("suites/demo/stop.sh", STOP).write("suites/demo/stop.log", "");
        sandbox.write("suites/demo/unit.sh", "echo >>count; ../../build/program\n");
        sandbox.write("build/program", "#!/bin/sh\n");
        std::fs::set_permissions(sandbox.path("build/program"), PermissionsExt::from_mode(0o755)).unwrap();
        let command = || sandbox.command(&[&ON_GFX90A[..], &["--history=history"]].concat());
        assert_eq!(Ran::of(command().arg("--jobs=1")).code, None);

        let old = std::fs::read_to_string(sandbox.path(file)).unwrap_or_default();
        sandbox.write(file, old + if file == "wavecheck.toml" { "harsh = false" } else { "# edited" });
        Ran::of(command().args(["--resume", flag]).env("STOPPED", "1")).exits(0).says(says);
        assert_eq!(sandbox.read("suites/demo/count").len(), runs, "{file} {flag}");
    }
}

#[test]
#[cfg_attr(
    not(all(has_rocm, has_hip_headers)),
    ignore = "WAVECHECK_TEST_ROCM or WAVECHECK_TEST_HIP_HEADERS is unset"
)]
fn times_that_were_judged_in_another_way_are_not_kept() {
    let test = |name: &str, script: &str| {
        format!(
            "[[test]]\nname = '{name}'\nbench = [{{}}]\ncommand = ['sh', '-c', '{script}sh bench.sh {{timings}}']\n"
        )
    };
    let card = Card::new().suite(&(test("unit", "") + &test("stop", ". ./stop.sh; ")));
    card.sandbox.write("suites/card/bench.sh", include_str!("../../support/double/bench.sh"));
    card.sandbox.write("suites/card/stop.sh", STOP.replace("exit 0", "return 0"));
    let bench = |flags: &[&str], stopped| {
        card.run(
            &[&["bench", "--history=history"], flags].concat(),
            &[("SAXPY_US", "10"), ("STOPPED", stopped)],
        )
    };
    assert_eq!(bench(&[], "").code, None);
    bench(&["--resume", "--hot", "--threshold=50"], "1").says("(changed: --hot, --threshold)");
    bench(&["--save"], "1").exits(0);
    bench(&["--resume"], "1").says("(changed: the baseline)");
    std::fs::remove_dir_all(card.sandbox.path("baselines")).unwrap();
    bench(&["--resume"], "1").exits(0).says("resuming after 2");
}
