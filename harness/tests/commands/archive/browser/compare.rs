//! Release against release.

use super::chromium::Browser;
use super::fleet;
use serde_json::json;

/// The two labels, and all that the page says of them.
fn seen(browser: &mut Browser) -> [Vec<String>; 2] {
    let labels = browser.ask("[...document.querySelectorAll('#pair select')].map((select) => select.value)");
    [serde_json::from_value(labels).unwrap(), browser.texts("#comparison tbody tr, summary")]
}

fn wait_for(browser: &mut Browser, list: &str, count: &str) {
    browser.until(&format!("document.querySelector('#{list} small').innerText === '{count}'"));
}

fn a_pair_is_summed_up_sorted_and_kept(browser: &mut Browser) {
    browser.visit("compare.html");
    browser.until("!document.querySelector('[name=old]').disabled");
    browser.choose("old", "1.0");
    browser.choose("new", "1.1");
    wait_for(browser, "changed", "14");
    assert_eq!(browser.texts("#summary tbody tr")[..2], ["cdna −26.3% 2 3 1 0 1", "navi2 −29.1% 0 3 3 0 1"]);
    assert_eq!(browser.texts("#only_new tbody th"), ["sort/i32/n=1000"; 4]);
    assert_eq!(
        (browser.text("#within_noise summary").as_str(), browser.texts("#within_noise td").len()),
        ("Within the noise 10", 0)
    );
    assert!(browser.text("#changed tbody tr").ends_with("▼ −49.8% faster"));
    browser.choose("sort", "slower");
    browser.until("document.querySelector('#changed tbody tr').innerText.includes('slower')");

    for (filter, count) in [("gfx1101", "3 of 14"), ("cdna", "5 of 14"), ("slower", "2 of 14")] {
        browser.filter(filter);
        wait_for(browser, "changed", count);
    }
    let before = seen(browser);
    assert_eq!(browser.texts("#changed tbody td:nth-child(2)"), ["cdna"; 2]);
    browser.follow("#changed tbody a");
    browser.back();
    wait_for(browser, "changed", "2 of 14");
    assert_eq!(seen(browser), before);
    browser.reload();
    wait_for(browser, "changed", "2 of 14");
    assert_eq!((seen(browser), &before[0][..]), (before.clone(), &["1.0", "1.1"].map(String::from)[..]));
}

fn an_unknown_label_gets_a_message(browser: &mut Browser) {
    browser.visit("compare.html?old=0.<b>9&new=1.1");
    browser.until("!document.querySelector('#problem').hidden");
    assert!(browser.text("#problem").starts_with("No times have the label “0.<b>9”"));
    assert_eq!(seen(browser), [vec!["", "1.1"], vec![]]);
    browser.choose("old", "1.0");
    wait_for(browser, "changed", "14");
    assert_eq!(browser.texts("#problem"), [""; 0]);
}

/// The script and the program each do the sums, and must agree.
fn the_script_and_the_markdown_agree(browser: &mut Browser) {
    let new = fleet::label(60);
    browser.visit(&format!("compare.html?old=1.0&new={new}"));
    wait_for(browser, "only_old", "2");
    let flags = ["report", "--history", "history", "--compare", "1.0", &new, "--markdown", "-"];
    let markdown = browser.sandbox.run(&flags).exits(0).stdout.replace(" | ", " ");
    let rows = browser.texts("#summary tbody tr, #changed tbody tr, #only_old tbody tr, #only_new tbody tr");
    assert_eq!(
        rows.len(),
        markdown.lines().filter(|line| line.starts_with('|')).count() - 2 * 5,
        "{markdown}"
    );
    for row in rows {
        let row = [" ▲", " ▼", " slower", " faster"].iter().fold(row, |row, word| row.replace(word, ""));
        assert!(markdown.contains(&format!("| {row} |")), "{row} is not in {markdown}");
    }
}

fn it_reads_without_scripts(browser: &mut Browser) {
    browser.visit("compare.html");
    browser.until("document.querySelector('#comparison').ariaBusy === 'false'");
    let scripted = seen(browser);
    browser.call("Emulation.setScriptExecutionDisabled", json!({"value": true}));
    browser.visit("compare.html");
    assert_eq!(browser.texts("#choices"), [""; 0]);
    assert_eq!((seen(browser), scripted[1].len()), (scripted.clone(), 4 + 4));
    browser.visit_first("cases/gemm");
    assert_eq!(
        browser.ask("[...document.images].map((image) => [image.naturalWidth, image.checkVisibility()])"),
        json!(vec![(900, true); 3])
    );
    assert_eq!(browser.texts(".overlay, button"), [""; 0]);
}

in_chromium! {
    fn any_two_labels_can_be_compared() {
        let browser = &mut fleet::open();
        a_pair_is_summed_up_sorted_and_kept(browser);
        an_unknown_label_gets_a_message(browser);
        the_script_and_the_markdown_agree(browser);
        it_reads_without_scripts(browser);
    }
}
