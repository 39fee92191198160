//! Losses that stand until they are mended or accepted.

use super::records::{first_file, history, record, report, result, timed, with};
use crate::support::{Sandbox, column};
use serde_json::{Value, json};

/// A night for each letter, labelled `n1`, `n2` and so on. Case `b` always passes, and the letter says what `a` does.
fn nights(letters: &str) -> Vec<Value> {
    let night = |(letter, day): (char, usize)| {
        let a = match letter {
            'p' => Some(timed("a", 100.0)),
            't' => Some(timed("a", 110.0)),
            'T' | 'S' => Some(timed("a", 300.0)),
            'v' => Some(with(timed("a", 110.0), json!({"variant": "naive"}))),
            'b' => Some(with(timed("a", 100.0), json!({"fallback": true}))),
            'B' => Some(with(timed("a", 300.0), json!({"fallback": true}))),
            'm' => {
                let mut other = with(timed("a", 300.0), json!({"variant": "naive"}));
                other["timing"]["method"] = "stream-cold".into();
                Some(other)
            }
            'd' => {
                let mut doubtful = timed("a", 300.0);
                doubtful["timing"]["doubts"] = json!(["throttled"]);
                Some(doubtful)
            }
            'U' => Some(timed("a", 900.0)),
            '-' => None,
            other => Some(result(
                "a",
                [('s', "skip"), ('x', "xfail"), ('f', "fail"), ('n', "not-run")]
                    .iter()
                    .find(|known| known.0 == other)
                    .unwrap()
                    .1,
            )),
        };
        let results = Vec::from_iter(a.into_iter().chain([result("b", "pass")]));
        with(record("box", &format!("n{day}"), day, &results), json!({"saved": letter == 'S'}))
    };
    letters.chars().zip(1..).map(night).collect()
}

/// Each loss as its kind, first night and ratio. A night with one is never green.
fn standing(sandbox: &Sandbox) -> String {
    let json = report(sandbox, &["--markdown", "night.md"]).json();
    let losses = json["standing"].as_array().unwrap();
    for page in ["night.md", "site/index.html"].map(|name| sandbox.read(name)) {
        assert_eq!(page.contains("Standing losses"), !losses.is_empty(), "{page}");
        assert!(
            losses.is_empty() || (!page.contains("Nothing failed") && json["concerns"] != json!([])),
            "{page}"
        );
    }
    let words = |loss: &Value| {
        assert_eq!([&loss["machine"], &loss["case"]], ["box", "a"]);
        let ratio = loss["ratio"].as_f64().map(|ratio| format!(" {ratio:.2}")).unwrap_or_default();
        format!("{} {}{ratio}", loss["kind"].as_str().unwrap(), loss["label"].as_str().unwrap())
    };
    Vec::from_iter(losses.iter().map(words)).join(", ")
}

#[test]
fn a_loss_stands_until_it_is_mended() {
    for (letters, expected) in [
        ("pppTT", "slower n4 3.00"),
        ("ppppppttttttttttttttt", "slower n7 1.10"),
        ("pppppptp", ""),
        ("ppppppt", ""),
        ("ppppppv", "slower n7 1.10"),
        ("pppTTTTp", ""),
        ("pppTTTTf", "slower n4 3.00"),
        ("ppBB", "fallback n3 3.00"),
        ("pbbb", "fallback n2"),
        ("pbbss", "skipped n4"),
        ("pssbb", "fallback n2"),
        ("pfxx", "xfail n3"),
        ("ppTT--", "missing n5"),
        ("p-n-", "missing n2"),
        ("p--p", ""),
        ("sss", ""),
        ("ffss", ""),
        ("bbb", ""),
        ("pppTTST", ""),
        ("SpppppTT", "slower n7 3.00"),
        ("ppppppppppSUUUUUU", "slower n12 3.00"),
        ("pppmm", "slower n4 3.00"),
        ("pppdd", ""),
        ("pppddd", "untimed n4"),
        ("pppdddp", ""),
    ] {
        assert_eq!(standing(&history(nights(letters))), expected, "{letters}");
    }
}

#[test]
fn an_acceptance_covers_only_what_it_names() {
    let accept =
        |keys: &str| format!("[[accept]]\nreason = 'the price of a fix'\n{}", keys.replace("; ", "\n"));
    let slower = "slower n4 3.00";
    for (letters, keys, expected) in [
        ("pppTT", "machine = 'box'; label = 'n4'; ratio = 3.1", ""),
        ("pppTT", "machine = ['box']; label = 'n4'; day = '2025-03-04'; cases = 'a*'; ratio = 3.1", ""),
        ("pppTT", "machine = 'box'; label = 'n4'; ratio = 2.9", slower),
        ("pppTT", "machine = 'box'; label = 'n4'", slower),
        ("pppTT", "machine = 'box'; label = 'n3'; ratio = 3.1", slower),
        ("pppTT", "machine = 'box'; label = 'n4'; day = '2025-03-05'; ratio = 3.1", slower),
        ("pppTT", "machine = 'other'; label = 'n4'; ratio = 3.1", slower),
        ("pppTT", "machine = 'box'; label = 'n4'; cases = ['b']; ratio = 3.1", slower),
        ("pppttttTT", "machine = 'box'; label = 'n4'; ratio = 9", "slower n8 2.73"),
        ("pss", "machine = 'box'; label = 'n2'", ""),
        ("pssps", "machine = 'box'; label = 'n2'", "skipped n5"),
    ] {
        let sandbox = history(nights(letters));
        assert_eq!(standing(sandbox.write("wavecheck.toml", accept(keys))), expected, "{letters} {keys}");
    }
    let sandbox = history(nights("pppTT"));
    report(sandbox.write("wavecheck.toml", accept("machine = 'box'; label = 'n3'")), &[])
        .says("for `n3` covers no loss");
    for (text, cause) in [
        (accept("machine = 'box'; label = 'n4'; ratio = 0.3"), "new time over the old"),
        (accept("machine = 'box'; label = 'n4'; cases = []"), "names no case"),
        (accept("label = 'n4'"), "`machine` is missing"),
        ("forge = 'javascript:alert(1)'".into(), "starts with https://"),
        ("forge = 'https://me:token@forge.invalid/a'".into(), "would publish"),
        (
            "forge = { commit = 'https://forge.invalid/{commit}', range = 'https://forge.invalid/{old}' }"
                .into(),
            "{new}",
        ),
    ] {
        sandbox
            .write("wavecheck.toml", text)
            .run_json(&["report", "--history", "history"])
            .exits(2)
            .says(cause);
    }
}

#[test]
fn an_acceptance_leaves_another_cases_loss_of_a_later_night() {
    let night = |day: usize| {
        let results = [
            timed("a", if day < 12 { 100.0 } else { 109.0 }),
            timed("b", if day < 10 { 100.0 } else { 300.0 }),
        ];
        record("box", &format!("n{day}"), day, &results)
    };
    let sandbox = history((1..20).map(night));
    sandbox
        .write("wavecheck.toml", "[[accept]]\nmachine = 'box'\nlabel = 'n10'\nratio = 3.1\nreason = 'a fix'");
    assert_eq!(standing(&sandbox), "slower n12 1.09");
}

#[test]
fn the_lines_that_the_site_offers_accept_the_loss_once_they_have_a_reason() {
    let same_label = |night| with(night, json!({"label": "ma\"in"}));
    let sandbox = history(nights("pppTT").into_iter().map(same_label));
    report(&sandbox, &[]);
    let page = first_file(&sandbox, "steps/");
    let lines = page[page.find("[[accept]]").unwrap()..]
        .split("</pre>")
        .next()
        .unwrap()
        .replace("&quot;", "\"")
        .replace("&#x27;", "'");
    sandbox
        .write("wavecheck.toml", &lines)
        .run_json(&["report", "--history", "history"])
        .exits(2)
        .says("say why");
    assert_eq!(standing(sandbox.write("wavecheck.toml", lines.replace("\"\"", "'a <b> fix'"))), "");
    assert!(first_file(&sandbox, "steps/").contains("accepted: a &lt;b&gt; fix"));
}

#[test]
fn a_loss_against_the_baseline_stands_with_no_history_behind_it() {
    let mut slower = timed("a", 9.0);
    slower["timing"]["verdict"] = "slower".into();
    slower["timing"]["baseline"] =
        json!({"median_us": 6.0, "ratio": 1.5, "low": 1.4, "high": 1.6, "threshold": 3.0});
    let sandbox =
        history([1, 2].map(|day| record("box", &format!("n{day}"), day, std::slice::from_ref(&slower))));
    assert_eq!(standing(&sandbox), "slower n1 1.50");
}

#[test]
fn a_silent_machine_keeps_its_losses_until_it_is_retired() {
    let sandbox =
        history(nights("pppTT").into_iter().chain([record("other", "n6", 6, &[result("a", "pass")])]));
    assert_eq!(standing(&sandbox), "slower n4 3.00");
    assert_eq!(standing(sandbox.write("wavecheck.toml", "retired = ['box', 'bxo']")), "");
    report(&sandbox, &[]).says("Nothing failed on 1 machine").says("unknown retired machine `bxo`");
}

#[test]
fn a_comparison_needs_labels_with_times() {
    let sandbox = history(nights("pTs"));
    let compare = |old, new| sandbox.run_json(&["report", "--history", "history", "--compare", old, new]);
    assert_eq!(column(&compare("n1", "n2").exits(0).json()["comparison"]["changed"], "ratio"), ["3.0"]);
    compare("n1", "n3").exits(2).says("nothing was timed under the label `n3`");
    compare("m1", "n2").exits(2).says("did you mean `n1`");
}
