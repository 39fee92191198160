//! Reading, zooming and changing a chart, and the views across cases.

use super::chromium::Browser;
use super::fleet::{self, FORGE, commit};
use crate::archive::records::first_file;
use serde_json::json;

const STEP: &str = "11.22 µs (11.20 µs to 11.24 µs) on cdna, a lasting step of +12.0% in time \
                    2025-03-31 · commit c0de31abcd · new here: c0de30abcd..c0de31abcd";

type Pair = [f64; 2];

/// The x of each text in a picture, and the centres of its rings. The last ring is the legend's.
fn drawn(browser: &Browser, chart: &str) -> (Vec<(String, f64)>, Vec<Pair>, Pair) {
    let text = first_file(&browser.sandbox, chart);
    let svg = roxmltree::Document::parse(&text).unwrap();
    let number = |node: roxmltree::Node, name| node.attribute(name).unwrap().parse().unwrap();
    let all = |tag| svg.descendants().filter(move |node| node.has_tag_name(tag));
    let texts = all("text").map(|node| (node.text().unwrap().trim().to_owned(), number(node, "x")));
    let rings = all("circle").map(|node| [number(node, "cx"), number(node, "cy")]);
    (texts.collect(), rings.collect(), ["width", "height"].map(|side| number(svg.root_element(), side)))
}

fn a_step_is_read_by_pointer_touch_and_keys(browser: &mut Browser) {
    let page = browser.pages("cases/copy-f32-n-1000000").remove(0);
    let chart = page.replace("cases/", "charts/").replace(".html", "");
    browser.visit(&page);
    for (width, ending) in [(360, "-narrow.svg"), (1200, ".svg")] {
        let (texts, rings, size) = drawn(browser, &format!("{chart}{ending}"));
        let under_the_ring =
            texts.iter().filter(|(text, x)| text.starts_with("c0de") && (x - rings[0][0]).abs() < 40.0);
        assert_eq!(Vec::from_iter(under_the_ring.cloned()), vec![(commit(31), rings[0][0]); 2]);
        assert!(
            ["1.0", "1.1", "2025-03-31"].iter().all(|wanted| texts.iter().any(|(text, _)| text == wanted)),
            "{texts:?}"
        );

        browser.resize(width);
        browser.reload();
        let ring = browser.point("figure img", [rings[0][0] / size[0], rings[0][1] / size[1]]);
        if width == 360 {
            browser.tap(&ring)
        } else {
            browser.mouse("Moved", &ring)
        }
        browser.until("document.querySelector('.picked')");
        assert_eq!(browser.text(".reading"), STEP);
    }
    let links = [
        format!("{FORGE}/commit/{}", commit(31)),
        format!("{FORGE}/compare/{}...{}", commit(30), commit(31)),
    ];
    assert_eq!(browser.links(".reading a"), json!(links));

    browser.reload();
    browser.tab_to(".overlay");
    for (keys, start, end) in [
        (&["ArrowLeft"][..], "11.20 µs", "c0de59abcd..c0de60abcd"),
        (&["Home", "ArrowDown"], "40.08 µs", "on navi2 2025-03-01 · commit c0de01abcd"),
        (
            &["ArrowRight"; 19],
            "39.96 µs",
            "1.0 · 2025-03-20 · commit c0de20abcd · new here: c0de19abcd..c0de20abcd",
        ),
    ] {
        keys.iter().for_each(|key| browser.press(key));
        let reading = browser.text(".reading");
        assert!(reading.starts_with(start) && reading.ends_with(end), "{reading}");
    }
}

/// How many points each line has that the script has painted.
fn painted(browser: &mut Browser) -> serde_json::Value {
    browser.ask("[...document.querySelector('.painted').querySelectorAll('polyline')].map((line) => line.points.length)")
}

fn a_chart_zooms_hides_and_changes_its_unit(browser: &mut Browser) {
    browser.visit_first("cases/gemm-f16-k-1000");
    assert_eq!(painted(browser), json!([]));
    browser.click("[name=in]");
    assert_eq!(painted(browser), json!(vec![30; 4]));
    browser.click("[name=all]");
    let [from, to] = [0.4, 0.55].map(|across| browser.point(".overlay", [across, 0.5]));
    [("Pressed", &from), ("Moved", &to), ("Released", &to)]
        .into_iter()
        .for_each(|(action, at)| browser.mouse(action, at));
    assert_eq!(browser.ask("location.search"), "?from=21&to=31");
    browser.click(".legend label:nth-child(2) input");
    browser.choose("unit", "flops");
    browser.reload();
    assert_eq!(painted(browser), json!([11, 11, 11]));
    let texts = browser.texts(".painted text");
    assert!(
        ["20 TFLOP/s", "c0de25abcd", "2025-03-25"].iter().all(|text| texts.iter().any(|own| own == text)),
        "{texts:?}"
    );

    browser.tab_to(".overlay");
    for (keys, unit, start) in [
        (&["End"][..], "flops", "20.02 TFLOP/s"),
        (&["ArrowRight"], "bytes", "60.00 GB/s"),
        (&["ArrowDown"], "time", "200.0 µs"),
    ] {
        keys.iter().for_each(|key| browser.press(key));
        browser.choose("unit", unit);
        assert!(browser.text(".reading").starts_with(start), "{}", browser.text(".reading"));
    }
    assert_eq!(browser.ask("location.search"), "?from=22&to=32&hide=navi2");
    browser.press("+");
    assert_eq!(painted(browser), json!([6, 6, 6]));
    browser.press("0");
    assert_eq!(painted(browser), json!([60, 60, 60]));
}

fn the_index_and_the_scaling_can_be_read(browser: &mut Browser) {
    browser.visit("speed.html");
    // Three of six cases are twice as fast. Neither the sort that came nor the scan that went has moved it.
    assert_eq!(
        browser.texts(".grid td:nth-child(3)"),
        ["141.7 6 cases", "141.4 7 cases", "100.3 6 cases", "100.0 6 cases"]
    );
    browser.follow("a[href^='scaling/gemm']");
    assert_eq!(browser.texts("h2")[0], "By k = m = n");
    assert_eq!(
        browser.texts(".legend label"),
        ["cdna", "cdna · vendor", "cdna · ceiling", "navi2", "navi3", "navi4"]
    );
    browser.tab_to(".overlay");
    for (key, reading) in [
        ("End", "64.00 TFLOP/s"),
        ("ArrowDown", "80.00 TFLOP/s on cdna · vendor"),
        ("ArrowDown", "100.0 TFLOP/s on cdna · ceiling"),
    ] {
        browser.press(key);
        let shown = browser.text(".reading");
        assert!(shown.starts_with(reading) && shown.ends_with("gemm/f16/k=4000,m=4000,n=4000"), "{shown}");
    }
    assert!(
        browser.texts(".grid td:nth-child(2)")[2]
            .ends_with("80% of the vendor's rate 64% of the matrix ceiling")
    );
}

in_chromium! {
    fn the_charts_can_be_read() {
        let browser = &mut fleet::open();
        a_step_is_read_by_pointer_touch_and_keys(browser);
        a_chart_zooms_hides_and_changes_its_unit(browser);
        the_index_and_the_scaling_can_be_read(browser);
    }
}
