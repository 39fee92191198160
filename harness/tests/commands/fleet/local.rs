//! Whole nights on one box.

use super::project::{Running, await_half_a_shard, change_suite, each, last_night, project};
use crate::support::{Ran, Sandbox, eventually};
use serde_json::json;

const LOCAL: [&str; 2] = ["fleet", "--local"];
const ONE: &str = "shards = 2\n[[fleet.machine]]\ndevice = 'sim:gfx1030'\n";

#[test]
fn a_green_night_leaves_one_record_and_a_site_and_says_that_it_was_simulated() {
    let sandbox = project(ONE);
    let ran = sandbox.run_json(&LOCAL).exits(0).says("sim-gfx1030 (simulated)").says("none ran on a GPU");
    let machine = &ran.json()["machines"][0];
    assert_eq!((&machine["counts"], &machine["simulated"]), (&json!({"pass": 4}), &json!(true)));
    let record: serde_json::Value =
        serde_json::from_str(&sandbox.read(machine["records"][0].as_str().unwrap())).unwrap();
    assert_eq!(each(&record["results"], "case"), ["s/copy/n=1", "s/copy/n=2", "s/copy/n=3", "s/copy/n=4"]);
    assert!(sandbox.read("reports/site/index.html").contains("no GPU ran"));
}

#[test]
fn a_failure_is_new_then_known_across_a_lost_night_then_fixed() {
    let sandbox = project(&format!("{ONE}setup = 'test ! -e unplugged'"));
    let night = |code| sandbox.run_json(&LOCAL).exits(code).json()["machines"][0].take();
    change_suite(&sandbox, &[("WRONG = 0", "WRONG = 3")]);
    let first = night(1);
    assert_eq!(each(&first["new_failures"], "case"), ["s/copy/n=3"]);
    assert!(first["new_failures"][0]["rerun"].as_str().unwrap().contains("--exact s/copy/n=3"));

    // This night has the label of the first, whose records must not stand in for its own.
    sandbox.write("unplugged", "");
    let second = night(1);
    assert_eq!((&second["absent"], &second["counts"]), (&json!(true), &json!({"not-run": 4})));
    assert_eq!(second["lost_shards"][0]["cause"], "the setup failed at: test ! -e unplugged");

    std::fs::remove_file(sandbox.path("unplugged")).unwrap();
    let third = night(1);
    assert_eq!(each(&third["known_failures"], "case"), ["s/copy/n=3"]);
    assert_eq!(third["new_failures"], json!([]));

    change_suite(&sandbox, &[]);
    assert_eq!(each(&night(0)["fixed"], "case"), ["s/copy/n=3"]);
}

#[test]
fn a_failure_that_only_a_hunt_finds_fails_the_night_and_its_cases_are_no_coverage() {
    let sandbox = project("hunt = '10m'\n[[fleet.machine]]\ndevice = 'sim:gfx1030'");
    change_suite(&sandbox, &[("WRONG = 0", "WRONG = 33"), ("bench =", "vary = { n = [1, 64] }\nbench =")]);
    let red =
        sandbox.run_json(&LOCAL).exits(1).says("paste: cases = [{ n = 33 }]").json()["machines"][0].take();
    assert_eq!(
        (&red["counts"], each(&red["new_failures"], "command")),
        (&json!({"pass": 4, "fail": 1}), vec![&json!("hunt")])
    );

    change_suite(&sandbox, &[]);
    sandbox.write("wavecheck.toml", sandbox.read("wavecheck.toml").replace("10m", "1s"));
    let green = sandbox.run_json(&LOCAL).exits(0).json()["machines"][0].take();
    assert_eq!((&green["counts"], &green["lost"]), (&json!({"pass": 4}), &json!([])));
}

#[test]
fn a_shard_that_only_skips_is_fine_but_lost_coverage_and_a_machine_that_only_skips_are_not() {
    let sandbox = project(ONE);
    change_suite(&sandbox, &[("n > 0", "n % 2 == 1")]);
    sandbox.run(&LOCAL).exits(0).says("2 pass, 2 skip");
    change_suite(&sandbox, &[("n > 0", "n > 9")]);
    let lost = sandbox.run_json(&LOCAL).exits(1).says("lost coverage on sim-gfx1030").json();
    assert_eq!(each(&lost["machines"][0]["lost"], "case"), ["s/copy/n=1", "s/copy/n=3"]);
    sandbox.run(&LOCAL).exits(3).says("no case passed");
}

#[test]
fn a_missing_card_fails_the_night_beside_its_green_simulator() {
    let sandbox = project(&format!("targets = 'gfx1030'\nall_variants = true\nprofile = 'debug'\n{ONE}"));
    let ran =
        sandbox.run_json(&LOCAL).exits(1).says("ABSENT gfx1030 did not report").says("FAILED on gfx1030;");
    let machines = &ran.json()["machines"];
    assert_eq!(each(machines, "exit"), [1, 0]);
    let lost = &machines[0]["lost_shards"];
    assert_eq!(each(lost, "command"), ["run", "run", "bench", "bench"]);
    assert!(each(lost, "cause").iter().all(|cause| cause.as_str().unwrap().starts_with("no GPU")), "{lost}");
    assert!(sandbox.read("reports/site/index.html").contains("gfx1030 did not report"));
    sandbox.run(&["fleet", "--local", "--machine", "sim-gfx1030"]).exits(0);
}

#[test]
fn the_deadline_ends_a_shard_that_never_would() {
    let sandbox = project(&format!("deadline = '1s'\n{ONE}setup = 'sleep 600'"));
    sandbox.run(&LOCAL).exits(1).says("by the deadline");
}

#[test]
fn an_interrupted_night_is_merged_only_when_asked_and_keeps_what_finished() {
    let sandbox = project(ONE);
    change_suite(&sandbox, &[("STUCK = 0", "STUCK = 4")]);
    let running = Running::start(&sandbox, &mut sandbox.command(&LOCAL));
    await_half_a_shard(&sandbox, "sim-gfx1030");
    running.terminate();
    running.finish().exits(130).says("--merge");
    assert!(!sandbox.path("reports/history/fleet").exists());
    let night = last_night(&sandbox).unwrap();
    let merged = Ran::of(sandbox.command(&["fleet", "--merge"]).arg(night).env("PATH", ""));
    merged
        .exits(1)
        .says("LOST shard 2/2 of sim-gfx1030")
        .says("it was interrupted")
        .says("3 pass, 1 not-run");
}

#[test]
fn a_killed_night_ends_its_shard_and_does_not_leave_the_night_before_green() {
    let sandbox = project("[[fleet.machine]]\ndevice = 'sim:gfx90a'");
    let test = |name: &str, script: &str| {
        format!("[[test]]\nname = '{name}'\non_simulator = true\ncommand = ['sh', '-c', '{script}']\n")
    };
    let night = |label: &str, first: &str, second: &str| {
        sandbox.write("suites/s/suite.toml", test("first", first) + &test("second", second));
        sandbox.command(&["fleet", "--local", "--label", label])
    };
    let report = || sandbox.run_json(&["report", "--history", "reports/history"]).exits(0).json();
    Ran::of(&mut night("one", "true", "true")).exits(0);

    let mut command = night("two", "false", "echo $$ >../../pid; exec sleep 600");
    let mut fleet = command.stderr(std::process::Stdio::null()).spawn().unwrap();
    let stuck: u32 = eventually("the second test", || {
        std::fs::read_to_string(sandbox.path("pid")).ok()?.trim().parse().ok()
    });
    let expected = json!([
        "night two is still running or was cut short",
        "no case passed on sim-gfx90a (simulated)",
        "1 result failed",
        "1 case not run"
    ]);
    eventually("the failure of the running night", || (report()["concerns"] == expected).then_some(()));
    fleet.kill().unwrap();
    fleet.wait().unwrap();
    eventually("the end of the shard", || {
        std::fs::read(format!("/proc/{stuck}/cmdline")).unwrap_or_default().is_empty().then_some(())
    });
    let killed = report();
    assert_eq!([&killed["last_night"], &killed["concerns"]], [&json!("two"), &expected]);

    Ran::of(&mut night("two", "true", "true")).exits(0);
    assert_eq!(report()["concerns"], json!([]));
}

#[test]
fn a_site_that_cannot_be_built_keeps_the_night_from_green() {
    let sandbox = project(ONE);
    sandbox.write("reports/site/index.html", "mine");
    sandbox.run(&LOCAL).exits(3).says("the site was not built");
}

#[test]
fn refuses_what_cannot_make_a_night() {
    Sandbox::new().run(&LOCAL).exits(2).says("no fleet is described");
    let bare = Sandbox::new();
    bare.write("wavecheck.toml", "[fleet]\ntargets = ['gfx90a']");
    bare.run(&["fleet", "--dry-run"]).exits(2).says("--bundled");
    bare.run(&["fleet", "--dry-run", "--bundled"]).exits(0).says(" --bundled)");
    project("[[fleet.machine]]\ndevice = 'any'").run(&LOCAL).exits(2).says("wavecheck.toml:3:10: `any`");

    let sandbox = project("targets = 'gfx90a'");
    sandbox.run(&["fleet", "--dry-run", "--machine", "gfx90"]).exits(2).says("did you mean `gfx90a`");
    sandbox.run(&["fleet", "--dry-run", "--label", "a\n#SBATCH"]).exits(2).says("one line");
    sandbox.run(&["fleet", "--dry-run", r"--history=a\b"]).exits(2).says("no backslash");
    sandbox.run(&["fleet", "--merge", "suites"]).exits(2).says("is not a night");
    Ran::of(sandbox.command(&["fleet"]).env("PATH", "")).exits(3).says("--local");
    change_suite(&sandbox, &[("grid = [1]", "grid = ['n / 0']")]);
    sandbox.run(&LOCAL).exits(2).says("suite.toml:15");
    assert_eq!(last_night(&sandbox), None);
}
