//! Statuses, exit codes, and what a run writes.

use super::sample::{ON_GFX90A, SUITE, edited, project, statuses};
use crate::support::{Ran, Sandbox, column};

const WRONG: (&str, &str) = ("kernel = \"twice\"", "kernel = \"thrice\"");

#[test]
fn a_simulated_run_says_so_on_every_line_and_in_every_record() {
    let sandbox = project(SUITE);
    let ran =
        sandbox.run(&["run", "--device", "any", "--json", "out/run.json", "--junit", "out/run.xml"]).exits(0);
    let about_results: Vec<&str> = ran.stdout.lines().filter(|line| line.contains("pass")).collect();
    assert!(
        about_results.len() == 2 && about_results.iter().all(|line| line.contains("simulated")),
        "{}",
        ran.stdout
    );
    assert!(about_results[0].contains("2 pass fast") && about_results[0].contains("2 pass plain (fallback)"));
    let record: serde_json::Value = serde_json::from_str(&sandbox.read("out/run.json")).unwrap();
    assert_eq!(record["format"], 1);
    assert_eq!(column(&record["devices"], "id"), ["sim:gfx90a", "sim:gfx1030", "sim:gfx1101"]);
    assert_eq!(column(&record["devices"], "simulated"), ["true"; 3]);
    assert_eq!(column(&record["results"], "simulated"), ["true"; 6]);
    assert_eq!(sandbox.read("out/run.xml").matches(", simulated]").count(), 6);
}

#[test]
fn a_wrong_variant_fails_without_trying_the_next_and_its_rerun_command_repeats_it() {
    let sandbox = project(&edited(&[WRONG]));
    let folder = sandbox.path("suites/demo");
    let ran = sandbox.run_json(&[&ON_GFX90A[..], &["--suites", folder.to_str().unwrap()]].concat()).exits(1);
    assert_eq!(statuses(&ran), ["fail"; 2]);
    assert!(
        !ran.stdout.contains(sandbox.path("").to_str().unwrap()),
        "a record holds no folder that could name its user"
    );
    let first = &ran.json()["results"][1];
    let words: Vec<&str> = first["rerun"].as_str().unwrap().split(' ').skip(1).collect();
    let again = sandbox.run_json(&words).exits(1).json();
    assert_eq!(column(&again["results"], "message"), [first["message"].as_str().unwrap()]);
}

#[test]
fn what_does_not_build_or_match_its_signature_is_an_error() {
    for (edit, cause) in
        [(("kernel = \"twice\"", "kernel = \"absent\""), "absent"), (("i32 n", "u32 n"), "u32")]
    {
        let ran = project(&edited(&[edit])).run_json(&ON_GFX90A).exits(1).says(cause);
        assert_eq!(statuses(&ran), ["error"; 2]);
    }
}

#[test]
fn an_expected_failure_is_no_pass_and_an_unexpected_pass_fails() {
    let rule = "[[test.rule]]\nvariant = 'fast'\nthen = 'xfail'\nreason = 'known'";
    let known = project(&(edited(&[WRONG]) + rule));
    assert_eq!(statuses(&known.run_json(&ON_GFX90A).exits(3).says("no case passed")), ["xfail"; 2]);
    let all = known.run_json(&[&ON_GFX90A[..], &["--all-variants"]].concat()).exits(0);
    assert_eq!(statuses(&all), ["xfail", "pass", "xfail", "pass"]);
    assert_eq!(statuses(&project(&(SUITE.to_owned() + rule)).run_json(&ON_GFX90A).exits(1)), ["xpass"; 2]);
}

#[test]
fn a_device_on_which_everything_skips_is_not_green_in_junit_either() {
    let sandbox = project(&edited(&[("fallback = true", "requires = ['wmma']"), ("\"twice\"", "'<a&\"b>'")]));
    sandbox
        .run(&["run", "--device", "sim", "--junit", "run.xml"])
        .exits(3)
        .says("no case passed on sim:gfx1030");
    let text = sandbox.read("run.xml");
    let xml = roxmltree::Document::parse(&text).unwrap();
    let count = |tag: &str| xml.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!((count("testcase"), count("skipped"), count("error")), (7, 2, 1));
    assert!(xml.descendants().any(|node| node.attribute("classname") == Some("demo.<a&\"b>")));
}

#[test]
fn a_run_that_stops_leaves_no_green_junit_behind() {
    let sandbox = project(SUITE);
    for (flags, project, code) in [
        (&["run"][..], "", 3),
        (&["bench"], "mistake", 2),
        (&["run", "--device", "sim:gfx90a", "--json", "suites"], "", 2),
    ] {
        sandbox.write("run.xml", "<testsuites/>").write("wavecheck.toml", project);
        sandbox.run(&[flags, &["--junit", "run.xml"]].concat()).exits(code);
        assert!(sandbox.read("run.xml").contains("<error"), "{flags:?}");
    }
}

#[test]
fn shards_cover_every_case_once() {
    let sandbox = project(&edited(&[("[1, 100]", "[1, 2, 3, 4, 5]")]));
    let shard = |part| {
        column(
            &sandbox.run_json(&[&ON_GFX90A[..], &["--shard", part]].concat()).exits(0).json()["results"],
            "case",
        )
    };
    let mut cases = [shard("1/2"), shard("2/2")].concat();
    cases.sort();
    assert_eq!(cases, [1, 2, 3, 4, 5].map(|n| format!("demo/twice/n={n}")));
}

#[test]
fn closed_output_changes_neither_the_verdict_nor_the_record() {
    let sandbox = project(&edited(&[WRONG]));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = sandbox.command(&[&ON_GFX90A[..], &["--json", "run.json"]].concat());
    Ran::of(command.stdout(writer.try_clone().unwrap()).stderr(writer)).exits(1);
    assert!(sandbox.read("run.json").contains("\"status\": \"fail\""));
}

#[test]
fn a_command_that_stops_moves_the_older_json_aside() {
    for (command, code) in [("run", 3), ("bench", 3), ("fleet", 2)] {
        let sandbox = project(SUITE);
        sandbox.write("last.json", "{}").run(&[command, "--json", "last.json"]).exits(code);
        assert!(!sandbox.path("last.json").exists(), "{command}");
        assert_eq!(sandbox.read("last.json.superseded"), "{}");
        sandbox.run(&[&ON_GFX90A[..], &["--json", "last.json"]].concat()).exits(0);
        assert!(!sandbox.path("last.json.superseded").exists(), "{command}");
    }
}

#[test]
fn standard_output_holds_one_file_and_nothing_else() {
    let sandbox = project(SUITE);
    let run = |flags: &[&str]| sandbox.run(&[&ON_GFX90A[..], flags].concat());
    run(&["--json", "-", "--junit", "-"]).exits(2).says("only one of --json and --junit");
    run(&["--json", "both", "--junit", "both"]).exits(2);
    run(&["--json", "/dev/stdout"]).exits(0).json();
    roxmltree::Document::parse(&run(&["--junit", "-"]).exits(0).stdout).unwrap();
}

#[test]
fn json_sent_to_an_open_log_does_not_replace_it() {
    let sandbox = project(SUITE);
    for stream in ["/dev/stdout", "/dev/stderr"] {
        sandbox.write("log", "earlier\n");
        let log = || std::fs::File::options().append(true).open(sandbox.path("log")).unwrap();
        Ran::of(sandbox.command(&["plan", "--json", stream]).stdout(log()).stderr(log())).exits(0);
        let text = sandbox.read("log");
        assert!(text.starts_with("earlier\n") && text.contains("\"plan\""), "{text}");
    }
}

/// `fleet` refuses shards whose digests differ, and each node unpacks the bundled suites into its own cache.
#[test]
fn the_digest_of_the_bundled_suites_is_the_same_in_every_cache() {
    let sandbox = Sandbox::new();
    let digests = ["one", "other"].map(|cache| {
        let args = ["run", "--bundled", "--device", "sim:gfx90a", "probe/", "--json", "-"];
        Ran::of(&mut sandbox.command_with_cache(cache, &args)).exits(0).json()["sources"].clone()
    });
    assert!(digests[0].is_string() && digests[0] == digests[1], "{digests:?}");
}
