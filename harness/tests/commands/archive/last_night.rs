//! What must not hide a failure from `report`: a wrong clock, an ad hoc run, cases that were not run, a second build.

use super::records::{files, first_file, history, record, report, result, timed, with};
use serde_json::{Value, json};

fn night(label: &str, day: usize, results: &[Value]) -> Value {
    record("box", label, day, results)
}

fn ad_hoc(case: &str, status: &str) -> Value {
    with(result(case, status), json!({"ad_hoc": true}))
}

#[test]
fn a_record_from_the_future_is_named_and_hides_no_later_failure() {
    let soon = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(2);
    for (label, date) in [("old", json!("2999-01-01T00:00:00Z")), ("main", json!(soon))] {
        let ahead = with(night(label, 1, &[result("a", "pass"), result("b", "pass")]), json!({"date": date}));
        let sandbox = history([ahead, night("main", 2, &[result("a", "pass"), result("b", "crash")])]);
        let json = report(&sandbox, &["--markdown", "night.md"]).says("000.json: it is dated").json();
        assert_eq!(json["concerns"], json!(["1 result failed", "1 record dated in the future"]));
        assert_eq!(json["misdated"][0]["path"], "history/000.json");
        for page in ["night.md", "site/index.html"].map(|name| sandbox.read(name)) {
            assert!(page.contains("crash") && page.contains("000.json"), "{page}");
        }
    }
}

#[test]
fn ad_hoc_results_are_no_coverage_and_their_failures_show() {
    let (a, b) = (|| result("a", "pass"), || result("b", "pass"));
    let hunt = |machine, label, day, status| {
        with(record(machine, label, day, &[ad_hoc("b", status)]), json!({"command": "hunt"}))
    };
    let (first, second) = (|| night("x", 1, &[a(), b()]), || night("y", 2, &[a(), b()]));
    for (records, last, concerns) in [
        (vec![first(), night("y", 2, &[a(), ad_hoc("b", "pass")])], "y", &["1 case missing"][..]),
        (vec![night("x", 1, &[a(), ad_hoc("b", "fail")]), night("y", 2, &[a()])], "y", &[]),
        (
            vec![night("x", 1, &[a(), result("b", "fail")]), hunt("box", "y", 2, "pass")],
            "x",
            &["1 result failed"],
        ),
        (vec![first(), night("y", 2, &[ad_hoc("c", "fail")])], "x", &[]),
        (vec![first(), hunt("box", "x", 3, "fail")], "x", &["1 result failed"]),
        (vec![first(), hunt("box", "x", 1, "not-run")], "x", &["1 case not run"]),
        (vec![first(), hunt("desk", "x", 1, "fail")], "x", &["1 result failed"]),
        (vec![first(), hunt("desk", "x", 1, "fail"), second()], "y", &[]),
        (
            vec![record("two", "x", 1, &[a()]), first(), second(), hunt("two", "y", 2, "fail")],
            "y",
            &["two did not report", "1 result failed"],
        ),
    ] {
        let json = report(&history(records.clone()), &[]).json();
        assert_eq!(
            [&json["last_night"], &json["concerns"]],
            [&json!(last), &json!(concerns)],
            "{records:#?}"
        );
    }
    let sandbox = history([first(), hunt("box", "x", 1, "fail"), second()]);
    report(&sandbox, &[]);
    assert!(!sandbox.read("site/index.html").contains("was fail"));
}

#[test]
fn a_case_that_was_not_run_hides_no_failure() {
    let mut slower = timed("s/m/", 9.0);
    slower["timing"]["verdict"] = "slower".into();
    let run = night("x", 1, &[result("s/a/", "not-run"), result("s/m/", "not-run"), result("s/z/", "fail")]);
    let sandbox = history([with(run, json!({"command": "run"})), night("x", 1, &[slower])]);
    let concerns = json!(["1 result failed", "1 result slower than the baseline", "1 case not run"]);
    assert_eq!(report(&sandbox, &[]).json()["concerns"], concerns);
    let page = sandbox.read("site/index.html");
    for table in page.split("Tests by machine") {
        assert!(table.find("cases/s-z").or(table.find("failures/s-z")) < table.find("/s-a"), "{table}");
        assert!(table.contains("/s-z"), "{table}");
    }
}

#[test]
fn a_pass_tells_of_its_notes_and_of_what_went_unchecked() {
    let pass = with(result("a", "pass"), json!({"unchecked": ["hazard"], "notes": ["a <near> miss"]}));
    let sandbox = history([night("x", 1, &[pass])]);
    report(&sandbox, &[]);
    assert!(sandbox.read("site/index.html").contains("has a note · unchecked: hazard"));
    let page = first_file(&sandbox, "cases/");
    assert!(page.contains("unchecked: hazard") && page.contains("note: a &lt;near&gt; miss"), "{page}");
}

#[test]
fn a_second_build_waits_for_the_first_and_then_reads_the_history() {
    let sandbox = history([night("x", 1, &[result("a", "pass")])]);
    report(&sandbox, &[]);
    let first = std::fs::File::open(sandbox.path("site/.wavecheck-lock")).unwrap();
    first.lock().unwrap();
    let mut command = sandbox.command(&["report", "--history", "history", "--out", "site"]);
    let mut second = command.stdout(std::process::Stdio::null()).spawn().unwrap();
    let descriptors = format!("/proc/{}/fd", second.id());
    crate::support::eventually("the second build to open the lock", || {
        let mut open =
            std::fs::read_dir(&descriptors).ok()?.flatten().flat_map(|entry| entry.path().read_link());
        open.find(|path| path.ends_with(".wavecheck-lock"))
    });
    sandbox.write("history/later.json", night("y", 2, &[result("a", "fail")]).to_string());
    first.unlock().unwrap();
    assert!(second.wait().unwrap().success());
    assert_eq!(files(&sandbox, "failures/").len(), 1);
}
