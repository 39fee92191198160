//! `wavecheck report`.

use super::records::{files, first_file, history, record, report, result, timed, with};
use crate::support::Sandbox;
use serde_json::{Value, json};

fn concerns(records: impl IntoIterator<Item = Value>) -> Value {
    report(&history(records), &[]).json()["concerns"].clone()
}

#[test]
fn a_step_is_found_in_version_order_whatever_the_dates() {
    let labels = ["6.7", "6.8", "6.9", "6.10-rc1", "6.10", "6.11"];
    let rows = labels.iter().enumerate().map(|(index, label)| {
        format!("box,{label},2025-03-{:02},copy,{}\n", 20 - index, if index < 3 { 100 } else { 125 })
    });
    let sandbox = Sandbox::new();
    sandbox.write("times.csv", format!("machine,label,date,case,time_us\n{}", rows.collect::<String>()));
    sandbox.run(&["import", "times.csv", "--history", "history"]).exits(0);
    let json = report(&sandbox, &[]).says("nothing was verified").json();
    let [change] = &json["changes"].as_array().unwrap()[..] else { panic!("{json}") };
    assert_eq!([&change["machine"], &change["case"], &change["label"]], ["box", "copy", "6.10-rc1"]);
    assert!((change["ratio"].as_f64().unwrap() - 1.25).abs() < 1e-9);
}

#[test]
fn times_that_do_not_compare_never_make_a_step() {
    let steps = |alter: fn(&mut Value)| {
        let nights = (1..=12).map(|day| {
            let mut night =
                record("box", &format!("1.{day}"), day, &[timed("a", if day > 6 { 50.0 } else { 100.0 })]);
            if day > 6 {
                alter(&mut night);
            }
            night
        });
        report(&history(nights), &[]).json()["changes"].as_array().unwrap().len()
    };
    assert_eq!(steps(|night| night["results"][0]["variant"] = "mfma".into()), 1);
    assert_eq!(steps(|night| night["results"][0]["timing"]["method"] = "events".into()), 0);
    assert_eq!(steps(|night| night["results"][0]["timing"]["inputs"] = "i0123abcd".into()), 0);
    assert_eq!(steps(|night| night["results"][0]["timing"]["doubts"] = json!(["throttled by heat"])), 0);
    assert_eq!(steps(|night| night["results"][0]["profile"] = "debug".into()), 0);
    assert_eq!(steps(|night| night["results"][0]["status"] = "fail".into()), 0);
    assert_eq!(steps(|night| night["devices"][0]["simulated"] = true.into()), 0);
    assert_eq!(steps(|night| night["devices"][0]["target"] = "gfx942".into()), 0);
}

#[test]
fn a_box_that_did_not_report_is_loud_even_under_an_unchanged_label() {
    let night = |machine, day| record(machine, "main", day, &[result("a", "pass")]);
    let sandbox = history([night("one", 1), night("two", 1), night("one", 2)]);
    assert_eq!(report(&sandbox, &[]).says("two did not report").json()["silent"], json!(["two"]));
    assert!(sandbox.read("site/index.html").contains("last seen on 2025-03-01"));
    report(&sandbox, &["--retired", "two"]).says("Nothing failed on 1 machine");
    sandbox
        .run(&["report", "--history", "history", "--out", "site", "--retired", "tow"])
        .exits(2)
        .says("`two`");
}

#[test]
fn the_simulator_never_stands_in_for_a_card_of_the_fleet() {
    let mut night = record("ci", "1.0", 1, &[result("a", "pass")]);
    night["devices"][0]["simulated"] = true.into();
    let sandbox = history([night]);
    report(&sandbox, &[]).says("no GPU ran");
    assert!(sandbox.read("site/index.html").contains("ci (simulated)"));
    sandbox.write("wavecheck.toml", "[fleet]\ntargets = [\"gfx90a\"]\n");
    assert_eq!(report(&sandbox, &[]).json()["silent"], json!(["gfx90a"]));
}

#[test]
fn a_night_is_green_only_if_it_earned_it() {
    let run = |day, results: &[(&str, &str)]| {
        let results: Vec<Value> = results.iter().map(|(case, status)| result(case, status)).collect();
        record("box", &format!("1.{day}"), day, &results)
    };
    let (a, b) = (("a", "pass"), ("b", "pass"));
    assert_eq!(concerns([run(1, &[a, b]), run(2, &[a]), run(2, &[b])]), json!([]));
    assert_eq!(concerns([run(1, &[a, b]), run(2, &[a])]), json!(["1 case missing"]));
    assert_eq!(concerns([run(1, &[a, ("b", "fail")]), run(1, &[a, b])]), json!(["1 result failed"]));
    assert_eq!(concerns([run(1, &[a, ("b", "not-run")])]), json!(["1 case not run"]));
    assert_eq!(concerns([run(1, &[a, ("b", "not-run")]), run(1, &[b])]), json!([]));
    assert_eq!(concerns([run(1, &[("a", "skip")])]), json!(["no case passed on box"]));
    let mut slower = record("box", "1.0", 1, &[timed("a", 9.0)]);
    slower["results"][0]["timing"]["verdict"] = "slower".into();
    assert_eq!(concerns([slower.clone()]), json!(["1 result slower than the baseline"]));
    assert_eq!(concerns([with(slower, json!({"saved": true}))]), json!([]));
    let imported = with(run(2, &[a, b]), json!({"command": "import"}));
    assert_eq!(concerns([run(1, &[a, ("b", "fail")]), imported]), json!(["no case passed on box"]));
}

#[test]
fn lost_coverage_keeps_a_night_from_being_green() {
    let run = |day, results: &[Value]| record("box", &format!("1.{day}"), day, results);
    let losing = |record, device: &str| {
        with(record, json!({"lost": [{"case": "b", "device": device, "reason": "passed with mfma"}]}))
    };
    let (a, b) = (result("a", "pass"), result("b", "pass"));
    let (whole, lost) = (run(1, &[a.clone(), b.clone()]), json!(["1 case lost"]));
    let skipping = losing(run(2, &[a.clone(), result("b", "skip")]), "hip:0");
    assert_eq!(concerns([skipping.clone()]), lost);
    assert_eq!(concerns([with(skipping.clone(), json!({"saved": true}))]), json!([]));
    assert_eq!(concerns([losing(run(2, &[with(b, json!({"fallback": true}))]), "hip:0")]), lost);

    let only_a = std::slice::from_ref(&a);
    let dropping = losing(run(2, only_a), "hip:1");
    assert_eq!(concerns([whole.clone(), dropping.clone()]), lost);
    assert_eq!(
        concerns([whole.clone(), dropping.clone(), run(3, only_a)]),
        json!(["1 case covered less than before"])
    );
    assert_eq!(concerns([whole.clone(), with(dropping, json!({"saved": true})), run(3, only_a)]), json!([]));

    let sandbox = history([whole, skipping]);
    report(&sandbox, &[]);
    assert!(first_file(&sandbox, "failures/").contains("passed with mfma"));
}

#[test]
fn a_damaged_or_newer_record_is_named_and_passed_over() {
    let sandbox = history([record("box", "1.0", 1, &[result("a", "pass")])]);
    sandbox
        .write("history/torn.json", "{\"format\": 1, \"dev")
        .write("history/deep/new.json", "{\"format\": 2}");
    report(&sandbox, &[])
        .says("torn.json: it is damaged")
        .says("new.json: it has format 2")
        .says("2 records unreadable");
    assert!(sandbox.read("site/index.html").contains("torn.json"));

    let empty = Sandbox::new();
    empty.run(&["report", "--history", "history", "--out", "site"]).exits(2).says("no history");
    empty.write("history/torn.json", "").run(&["report", "--history", "history", "--out", "site"]).exits(3);
}

#[test]
fn a_failure_page_says_since_when_and_how_to_run_it_again() {
    let failed = with(
        result("a", "crash"),
        json!({"message": "memory fault\n\nat 0x10", "rerun": "wavecheck run a --seed 7"}),
    );
    let mut nights = [result("a", "pass"), failed.clone(), result("a", "not-run"), failed]
        .iter()
        .zip(1..)
        .map(|(result, day)| record("box", &format!("1.{day}"), day, std::slice::from_ref(result)))
        .collect::<Vec<_>>();
    nights[0]["devices"][0]["toolchain"] = "HIP 6.2.41134".into();
    let sandbox = history(nights);
    report(&sandbox, &[]);
    let page = first_file(&sandbox, "failures/");
    for expected in [
        "Since</dt><dd><span class=\"id\">1.2<",
        "before</dt><dd><span class=\"id\">1.1<",
        "HIP 6.2.41134 → HIP 6.3.42134",
        "memory fault\n\nat 0x10",
        "wavecheck run a --seed 7",
    ] {
        assert!(page.contains(expected), "`{expected}` is missing from {page}");
    }
}

#[test]
fn names_stay_text_and_every_link_leads_somewhere() {
    const ODD: &str = "../../<x y=\"z\">&'|*[a](b)\u{1}";
    let nights = (1..=8).flat_map(|day| {
        let time = with(
            timed(ODD, if day > 4 { 20.0 } else { 10.0 }),
            json!({"variant": format!("{ODD}{}", day / 5)}),
        );
        let failed = with(result(&format!("{ODD}/b"), "fail"), json!({"message": ODD, "rerun": ODD}));
        let results = [time, failed, result(&ODD.to_uppercase(), "skip"), result(&"é".repeat(400), "pass")];
        [ODD, "box"].map(|machine| record(machine, &format!("{ODD}{day}"), day, &results))
    });
    let sandbox = history(nights);
    report(&sandbox, &["--markdown", "summary.md"]);
    let markdown = sandbox.read("summary.md");
    assert!(
        markdown.contains(r"\<x y") && !markdown.contains("[a]") && !markdown.contains("'|"),
        "{markdown}"
    );
    assert_eq!(files(&sandbox, "cases/").len(), 4);

    let link = regex::Regex::new(r#"(?:href|src|srcset)="([^"]+)""#).unwrap();
    for path in files(&sandbox, "") {
        let (name, text) =
            (path.file_name().unwrap().to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)), "{name}");
        if name.ends_with(".svg") {
            let svg = roxmltree::Document::parse(&text).unwrap();
            assert!(
                svg.descendants().any(|node| node.is_text() && node.text().unwrap().contains("<x y=\"z\">"))
            );
        } else if name.ends_with(".html") {
            assert!(!text.to_lowercase().contains("<x "), "{name}");
            for target in link.captures_iter(&text).map(|found| found[1].to_owned()) {
                assert!(
                    target == "data:," || path.with_file_name(&target).is_file(),
                    "{name} links to {target}"
                );
            }
        }
    }
}

#[test]
fn a_chart_has_its_machines_its_step_and_its_marks() {
    let nights = (1..=8).flat_map(|day| {
        let (variant, time) = if day > 4 { ("mfma", 50.0) } else { ("tiled", 100.0) };
        let result = [with(timed("gemm", time), json!({"variant": variant}))];
        ["one", "two"].map(|machine| record(machine, &format!("6.{}", day + 5), day, &result))
    });
    let sandbox = history(nights);
    report(&sandbox, &[]);
    let plain = files(&sandbox, "charts/gemm").into_iter().min_by_key(|path| path.as_os_str().len()).unwrap();
    let text = std::fs::read_to_string(plain).unwrap();
    let svg = roxmltree::Document::parse(&text).unwrap();
    let place = |wanted: &str| -> f64 {
        let node =
            svg.descendants().find(|node| node.has_tag_name("text") && node.text().unwrap().trim() == wanted);
        node.unwrap_or_else(|| panic!("no `{wanted}` in {text}")).attribute("x").unwrap().parse().unwrap()
    };
    assert!(place("6.9") < place("6.10") && place("one") < place("two"));
    assert_eq!([place("−50.0%"), place("variant mfma")], [place("6.10"); 2]);
}

#[test]
fn a_rebuild_removes_its_own_stale_pages_and_nothing_else() {
    let sandbox = history([record("box", "1.0", 1, &[timed("old", 5.0)])]);
    report(&sandbox, &[]);
    sandbox
        .write("site/cases/mine.txt", "keep")
        .write("history/000.json", record("box", "1.0", 1, &[timed("new", 5.0)]).to_string());
    report(&sandbox, &[]);
    assert_eq!([files(&sandbox, "cases/old").len(), files(&sandbox, "cases/new").len()], [0, 1]);
    assert_eq!(sandbox.read("site/cases/mine.txt"), "keep");
    sandbox.write("www/index.html", "mine").run(&["report", "--history", "history", "--out", "www"]).exits(2);
    assert_eq!(sandbox.read("www/index.html"), "mine");
}

#[test]
fn a_long_table_goes_on_over_further_pages() {
    let results: Vec<Value> = (0..1001).map(|n| result(&format!("a/b/n={n}"), "pass")).collect();
    let sandbox = history([record("box", "1.0", 1, &results)]);
    report(&sandbox, &[]);
    let rows = |path| std::fs::read_to_string(path).unwrap().matches("cases/").count();
    assert_eq!(files(&sandbox, "tests/").into_iter().map(rows).collect::<Vec<_>>(), [1, 1000]);
}

#[test]
fn markdown_and_bencher_tell_of_last_night() {
    let sandbox = history([
        record("box", "1.0", 1, &[timed("a", 100.0), timed("b", 7.0)]),
        record("box", "1.1", 2, &[timed("a", 110.0), result("b", "timeout")]),
    ]);
    let ran = |flag| sandbox.run(&["report", "--history", "history", flag, "-"]).exits(0);
    let latency = json!({"value": 110_000.0, "lower_value": 109_500.0, "upper_value": 110_500.0});
    assert_eq!(ran("--bencher").json(), json!({"a [box, graph]": {"latency": latency}}));
    ran("--markdown")
        .says("**1 result failed**")
        .says("| b | box | timeout |  | 1.1 |")
        .says("| a | box | +10.0% | 1.1 |");
}

#[test]
fn a_required_baseline_that_was_not_met_is_a_concern() {
    for (verdict, required, expected) in [
        ("no-baseline", true, json!(["speed unchecked on box"])),
        ("inconclusive", true, json!(["speed unchecked on box"])),
        ("same", true, json!([])),
        ("no-baseline", false, json!([])),
    ] {
        let mut bench =
            with(record("box", "1", 1, &[timed("a", 9.0)]), json!({"baseline_required": required}));
        bench["results"][0]["timing"]["verdict"] = verdict.into();
        let run = with(record("box", "1", 1, &[result("b", "pass")]), json!({"command": "run"}));
        let sandbox = history([bench, run]);
        assert_eq!(report(&sandbox, &[]).json()["concerns"], expected, "{verdict}");
        assert_eq!(sandbox.read("site/index.html").contains("Speed unchecked:"), expected != json!([]));
    }
}

#[test]
fn an_older_import_under_the_same_label_does_not_hide_last_night() {
    let night = |label, day, status| record("box", label, day, &[result("a", status), result("c", "pass")]);
    let imported = with(record("box", "6.4", 1, &[timed("b", 9.0)]), json!({"command": "import"}));
    let json = report(&history([imported, night("6.3", 8, "pass"), night("6.4", 9, "fail")]), &[]).json();
    assert_eq!([&json["last_night"], &json["concerns"]], [&json!("6.4"), &json!(["1 result failed"])]);
}

#[test]
fn a_shard_that_did_not_report_is_a_concern() {
    let of = |parts: &[(&str, Option<&str>)]| {
        concerns(parts.iter().map(|(command, shard)| {
            with(record("box", "1", 1, &[result("a", "pass")]), json!({"command": command, "shard": shard}))
        }))
    };
    let [first, second] = [("run", Some("1/2")), ("run", Some("2/2"))];
    assert_eq!(of(&[first, second]), json!([]));
    assert_eq!(of(&[first, ("run", None)]), json!([]));
    assert_eq!(of(&[first, first]), json!(["1 shard of box did not report"]));
    assert_eq!(of(&[first, second, ("bench", Some("2/3"))]), json!(["2 shards of box did not report"]));
}

#[test]
fn a_card_of_the_fleet_that_was_once_run_by_hand_is_no_second_machine() {
    let night = |machine: Option<&str>, class: &str, day: usize| {
        let record = record("", &format!("1.{day}"), day, &[result("a", "pass")]);
        let mut record = with(record, json!({"machine": machine}));
        record["devices"][0]["class"] = class.into();
        record
    };
    let sandbox = history([
        night(None, "mi210", 1),
        night(None, "mi250", 1),
        night(Some("spare"), "mi210", 1),
        night(Some("gfx90a"), "mi210", 2),
    ]);
    assert_eq!(report(&sandbox, &[]).json()["silent"], json!(["mi210", "mi250", "spare"]));
    sandbox.write("wavecheck.toml", "[fleet]\ntargets = ['gfx90a']");
    assert_eq!(report(&sandbox, &[]).json()["silent"], json!(["mi250", "spare"]));
}
