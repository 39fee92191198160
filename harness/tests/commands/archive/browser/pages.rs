//! The front page, the lists, and the pages of failures and steps.

use super::chromium::Browser;
use super::fleet::{self, FORGE, MESSAGE, commit};
use serde_json::json;

fn the_front_page_has_each_loss_once(browser: &mut Browser) {
    browser.visit("index.html");
    assert_eq!(
        browser.text("#headline"),
        "✗ 1 result failed, 5 cases slower than before, 1 case covered less than before"
    );
    assert!(browser.text("#stale").contains("days old"));
    let losses = [
        "navi3 ▲ +199.8% slower c0de59abcd 2025-04-28 variant wmma → tiled; commits c0de58abcd..c0de59abcd",
        "navi2 1 skipped c0de50abcd 2025-04-19 commits c0de49abcd..c0de50abcd",
        "cdna ▲ +12.0% slower c0de31abcd 2025-03-31 driver 6.8 → 6.12; commits c0de30abcd..c0de31abcd",
    ];
    assert_eq!(Vec::from_iter(browser.texts(".standing td").chunks(4).map(|cells| cells.join(" "))), losses);

    browser.follow(".standing th a");
    assert_eq!(browser.texts("tbody .badge"), ["stands"; 3]);
    assert_eq!(browser.links("dd a"), json!([format!("{FORGE}/compare/{}...{}", commit(58), commit(59))]));
    let [bisect, accept] = &browser.texts(".command pre")[..] else { panic!() };
    assert!(
        bisect.starts_with("wavecheck bisect c0de58abcd c0de59abcd gemm/f16/k=")
            && bisect.ends_with("--device hip:0"),
        "{bisect}"
    );
    assert!(
        accept.starts_with(
            r#"[[accept]] machine = "navi3" label = "c0de59abcd" day = "2025-04-28" ratio = 3.0"#
        ),
        "{accept}"
    );
}

fn filters_find_machines_and_are_remembered(browser: &mut Browser) {
    let seen = |browser: &mut Browser| {
        [".standing td:nth-child(2)", ".grid thead th", ".grid tbody th"]
            .map(|cells| browser.texts(cells).join(", "))
    };
    let machines = "Test, cdna gfx90a, navi2 gfx1030, navi3 gfx1101, navi4 gfx1201";
    browser.visit("index.html");
    for (filter, expected) in [
        ("navi3", ["navi3", "Test, navi3 gfx1101", "scan/i32, copy/f32, gemm/f16, sort/i32"]),
        ("GFX1030 scan", ["navi2", "Test, navi2 gfx1030", "scan/i32"]),
        ("sort", ["", machines, "sort/i32"]),
        ("slower", ["navi3, cdna", "Test, cdna gfx90a, navi3 gfx1101", "copy/f32, gemm/f16"]),
    ] {
        browser.filter(filter);
        assert_eq!(seen(browser), expected, "{filter}");
    }
    let before = seen(browser);
    browser.reload();
    assert_eq!(seen(browser), before);
    browser.follow(".standing tr:not([hidden]) th a");
    browser.back();
    assert_eq!(
        (seen(browser), browser.ask("document.querySelector('[name=q]').value")),
        (before, json!("slower"))
    );

    browser.visit("steps.html?q=gfx90a+slower");
    assert_eq!(browser.texts("tbody th"), ["copy/f32/n=1000000", "copy/f32/n=8000000"]);
    browser.visit("index.html");
    browser.click("[name=problems]");
    browser.reload();
    assert_eq!(browser.texts(".grid tbody th"), ["scan/i32", "copy/f32", "gemm/f16"]);
}

fn a_failure_shows_wherever_its_old_figures_do(browser: &mut Browser) {
    browser.visit("accuracy.html?q=scan");
    assert_eq!(browser.text("tbody th"), "scan/i32/n=4096 ✗ fail on cdna");
    browser.visit("benchmarks.html?q=scan");
    let cells = browser.texts("tbody td");
    assert_eq!(cells[0], "✗ fail 4.995 µs as of c0de56abcd");
    assert_eq!(cells[1], "○ skip 20.04 µs as of c0de49abcd skipped since c0de50abcd");

    browser.follow("tr:not([hidden]) td a");
    assert_eq!(browser.texts("dd")[2], "commits c0de56abcd..c0de57abcd");
    assert_eq!(
        browser.links("dd:nth-of-type(3) a"),
        json!([format!("{FORGE}/compare/{}...{}", commit(56), commit(57))])
    );
    assert!(
        browser
            .text("main")
            .contains("on the emulator: fails too, so suspect the kernel or its compiler: race on shared")
    );
    let flags = "scan/i32/n=4096 --device hip:0 --variant tiled --seed 7";
    for command in ["wavecheck bench --exact", "wavecheck bisect c0de56abcd c0de57abcd"] {
        browser.tab_to(".command pre");
        assert_eq!(browser.ask("getSelection().toString()"), format!("{command} {flags}"));
    }
    browser.resize(360);
    assert_eq!(browser.text("pre"), MESSAGE);
    assert_eq!(
        browser
            .ask("[...document.querySelectorAll('pre')].every((pre) => pre.scrollWidth <= pre.clientWidth)"),
        true
    );
}

fn every_kind_of_page_fits_a_phone(browser: &mut Browser) {
    let mut pages = browser.pages("");
    pages.dedup_by_key(|page| page.split('/').next().unwrap().to_owned());
    assert_eq!(pages.len(), 16, "{pages:?}");
    browser.resize(360);
    for page in pages {
        browser.visit(&page);
        assert_eq!(
            browser.ask("document.documentElement.scrollWidth <= document.documentElement.clientWidth"),
            true,
            "{page}"
        );
        assert_eq!(
            browser.ask("[...document.images].every((image) => image.naturalWidth === 380)"),
            true,
            "{page}"
        );
    }
    for (scheme, paper) in [("light", "rgb(255, 255, 255)"), ("dark", "rgb(13, 17, 23)")] {
        browser.call(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
        assert_eq!(browser.ask("getComputedStyle(document.body).backgroundColor"), paper);
    }
}

in_chromium! {
    fn the_pages_tell_what_is_wrong() {
        let browser = &mut fleet::open();
        the_front_page_has_each_loss_once(browser);
        filters_find_machines_and_are_remembered(browser);
        a_failure_shows_wherever_its_old_figures_do(browser);
        every_kind_of_page_fits_a_phone(browser);
    }
}
