//! Last night in Markdown, for a job summary, a comment or a mail.

use super::last_night::{Item, LastNight};
use super::timings::Change;
use super::words;
use crate::report::table::{Grid, escape_markdown};

/// The most rows in a table, so that the whole fits in a pull-request comment.
const ROWS: usize = 40;

/// The summary of last night.
pub fn markdown(last_night: &LastNight, changes: &[Change]) -> String {
    let (title, headline) = (escape_markdown(last_night.title()), escape_markdown(&last_night.headline().0));
    let mut text = format!("# wavecheck: {title}\n\n**{headline}**\n");
    let machines = last_night.columns.iter().map(|column| {
        let counts: Vec<String> =
            column.counts.iter().map(|(badge, count)| format!("{count} {}", badge.word)).collect();
        let unchecked = column.unchecked.as_ref().map(|why| format!("; SPEED UNCHECKED: {why}"));
        let reported = counts.join(", ") + &unchecked.unwrap_or_default();
        let results = column.silent.as_ref().map_or(reported, |silent| format!("DID NOT REPORT: {silent}"));
        vec![column.title.clone(), results, column.facts.join(", ")]
    });
    text += &section("Machines", &["Machine", "Results", "Ran"], machines.collect());
    let records = last_night.odd_records().into_iter().map(Vec::from).collect();
    text += &section("Records that need mending", &["File", "Cause"], records);

    let item = |item: &Item| {
        [item.case.as_str(), item.machine, item.badge.word, &item.text].map(str::to_owned).to_vec()
    };
    let failures =
        last_night.failures.iter().map(|failure| [item(failure), vec![failure.since.to_owned()]].concat());
    text += &section("Failing", &["Case", "Machine", "Status", "Message", "Since"], failures.collect());
    text += &section(
        "Other changes",
        &["Case", "Machine", "Now", "Change"],
        last_night.news.iter().map(item).collect(),
    );

    let change = |change: &Change| {
        let row = change.row(last_night.timeline);
        [row.case, row.line, &words::percent(row.ratio), row.night, &row.causes].map(str::to_owned).to_vec()
    };
    let heading = ["Case", "Machine", "Time", "At", "Changed with it"];
    text += &section("Times that moved", &heading, last_night.moves.iter().map(change).collect());
    text + &section(
        "Recent lasting steps",
        &heading,
        last_night.recent(changes).into_iter().map(change).collect(),
    )
}

fn section(title: &str, heading: &[&str], rows: Vec<Vec<String>>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut grid = Grid::new(heading);
    for row in rows.iter().take(ROWS) {
        grid.row(row.iter().map(|cell| words::brief(cell, 200)));
    }
    let more = if rows.len() > ROWS { format!("\nAnd {} more.\n", rows.len() - ROWS) } else { String::new() };
    format!("\n## {title}\n\n{}{more}", grid.markdown())
}
