//! Markdown: last night for a job summary, a comment or a mail, and a comparison for release notes.

use super::causes::Commits;
use super::comparison::{Comparison, Row, Summary};
use super::last_night::{Item, LastNight};
use super::standing::entries;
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
    text += &standing(last_night);
    text += &section(
        "Other changes",
        &["Case", "Machine", "Now", "Change"],
        last_night.news.iter().map(item).collect(),
    );

    let change = |change: &Change| {
        let (event, size) = (&change.event, words::percent(change.ratio));
        let (night, causes) = (
            &last_night.timeline.nights[event.night].title,
            Vec::from_iter(event.causes.sentences()).join("; "),
        );
        [event.case.as_str(), &event.line, &size, night, &causes].map(str::to_owned).to_vec()
    };
    let heading = ["Case", "Machine", "Time", "At", "Changed with it"];
    text += &section("Times that moved", &heading, last_night.moves.iter().map(change).collect());
    text + &section(
        "Recent lasting steps",
        &heading,
        last_night.recent(changes).into_iter().map(change).collect(),
    )
}

fn standing(last_night: &LastNight) -> String {
    let rows = entries(last_night.timeline, &last_night.standing).into_iter().map(|entry| {
        let more = if entry.more > 0 { format!(" and {} more", entry.more) } else { String::new() };
        let up_to = if entry.is_largest { "up to " } else { "" };
        let slower = entry.ratio.map(|ratio| format!("{up_to}{} slower", words::percent(ratio)));
        let commits = entry.commits.iter().map(|Commits { old, new }| format!("commits {old}..{new}"));
        vec![
            Vec::from_iter(entry.cases.iter().map(|case| words::brief(case, 56))).join("; ") + &more,
            entry.machines.join(", "),
            Vec::from_iter(slower.into_iter().chain(entry.kinds)).join(", "),
            if entry.day.is_empty() {
                entry.since.to_owned()
            } else {
                format!("{} ({})", entry.since, entry.day)
            },
            Vec::from_iter(commits.chain(entry.changed.into_iter().map(str::to_owned))).join("; "),
        ]
    });
    section("Standing losses", &["Cases", "Machines", "Loss", "Since", "Changed then"], rows.collect())
}

/// What the site's Compare page shows of one pair.
pub fn release_notes(pair: &Comparison) -> String {
    let [old, new] = [pair.old, pair.new].map(escape_markdown);
    let (only_old, only_new) = (format!("Only in {}", pair.old), format!("Only in {}", pair.new));
    let summary = |summary: &Summary| {
        let counts =
            [summary.slower, summary.faster, summary.within_noise, summary.only_old, summary.only_new];
        let overall = summary.ratio.map_or_else(|| "nothing in common".to_owned(), words::percent);
        [summary.machine.to_owned(), overall]
            .into_iter()
            .chain(counts.map(|count| count.to_string()))
            .collect()
    };
    let row = |row: &Row| {
        let figures =
            [row.old_us.map(words::time), row.new_us.map(words::time), row.ratio.map(words::percent)];
        [row.case, row.machine].map(str::to_owned).into_iter().chain(figures.into_iter().flatten()).collect()
    };
    let heading = ["Machine", "Time overall", "Slower", "Faster", "Within the noise", &only_old, &only_new];
    let mut text = format!("# Speed: {new} against {old}\n")
        + &section("Summary", &heading, pair.machines.iter().map(summary).collect());
    for (title, is_slower) in [("Slower", true), ("Faster", false)] {
        let rows = pair.changed.iter().filter(|row| (row.ratio > Some(1.0)) == is_slower);
        text += &section(title, &["Case", "Machine", pair.old, pair.new, "Time"], rows.map(row).collect());
    }
    for (label, rows) in [(old, &pair.only_old), (new, &pair.only_new)] {
        text += &section(
            &format!("Timed only in {label}"),
            &["Case", "Machine", "Time"],
            rows.iter().map(row).collect(),
        );
    }
    text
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
