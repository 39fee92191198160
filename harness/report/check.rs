//! What `check` prints: Markdown for a pull request, which ends with the verdict.

use super::table::{Grid, escape_markdown};
use super::timings;
use crate::model::record::{BuildChange, CheckRecord, Cost, Objection, TouchedTest};
use crate::support::exit::Exit;
use crate::support::printable::printable;
use crate::support::wording::count;

/// The JSON has all of them.
const OBJECTIONS_SHOWN: usize = 10;
const LINES_SHOWN: usize = 20;

pub fn markdown(record: &CheckRecord) -> String {
    let list = |heading: &str, lines: &[String]| {
        let items: String = lines.iter().map(|line| format!("\n- {}", prose(line))).collect();
        (!lines.is_empty()).then(|| format!("### {heading}\n{items}"))
    };
    let table = |heading: &str, grid: Grid| {
        (!grid.is_empty()).then(|| format!("### {heading}\n\n{}", grid.markdown().trim_end()))
    };
    let parts = [
        table("Touched tests", tests(record)),
        objections(&record.objections),
        table("Resources", resources(&record.changes)),
        table("Counted cost (emulated, and not a time)", costs(record)),
        record
            .timed
            .as_ref()
            .map(|timed| format!("### Times\n\n{}", timings::markdown(timed, &record.against))),
        list("Changed GPU sources that no test covers", &record.uncovered),
        list("Not checked", &record.unchecked),
        Some(verdict(record)),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("\n\n")
}

/// A sentence whose parts in backticks stay code.
fn prose(line: &str) -> String {
    let is_balanced = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let part = |(index, text): (usize, &str)| match index % 2 {
        1 => format!("`{}`", printable(text).replace('\n', " ")),
        _ => escape_markdown(text),
    };
    if is_balanced { line.split('`').enumerate().map(part).collect() } else { escape_markdown(line) }
}

fn verdict(record: &CheckRecord) -> String {
    let mut kinds: Vec<&str> =
        record.objections.iter().filter(|one| !one.accepted).map(|one| one.kind.name()).collect();
    kinds.dedup();
    let name = |test: &TouchedTest| match test.ran_on.is_empty() {
        true => test.test.clone(),
        false => format!("{} ({})", test.test, test.untried.join(", ")),
    };
    let idle: Vec<String> = record.tests.iter().filter(|test| test.is_unchecked()).map(name).collect();
    let on_card = record
        .runs
        .iter()
        .chain(&record.timed)
        .flat_map(|run| &run.results)
        .any(|result| !result.simulated && result.accuracy.is_some());
    let (word, why) = match () {
        () if record.exit == Exit::Interrupted as u8 => {
            ("interrupted", "the results are incomplete".to_owned())
        }
        () if !kinds.is_empty() => ("fail", format!("objections on {}", kinds.join(", "))),
        () if !idle.is_empty() => ("not checked", format!("{} could be run nowhere", idle.join(", "))),
        () if record.tests.is_empty() && !record.objections.is_empty() => {
            ("pass", "its losses are accepted".to_owned())
        }
        () if record.tests.is_empty() => ("nothing to check", "the patch touches no test".to_owned()),
        () => (
            "pass",
            format!(
                "{}{}",
                count(record.tests.len(), "touched test"),
                if on_card { "" } else { ", on no card" }
            ),
        ),
    };
    let against = format!("{} ({})", record.against, &record.commit[..record.commit.len().min(10)]);
    format!("**wavecheck: {word}** against {}: {}.", escape_markdown(&against), escape_markdown(&why))
}

fn tests(record: &CheckRecord) -> Grid {
    let mut grid = Grid::new(["test", "because", "ran on"]);
    for test in &record.tests {
        grid.row([
            &*test.test,
            &test.because,
            &if test.ran_on.is_empty() { "nothing".to_owned() } else { test.ran_on.join(", ") },
        ]);
    }
    grid
}

/// One mistake usually fails many cases alike, so each test shows one objection of each kind before any shows a second.
fn objections(all: &[Objection]) -> Option<String> {
    let topic =
        |one: &Objection| (one.kind, Vec::from_iter(one.subject.split('/').take(2).map(str::to_owned)));
    let mut seen = std::collections::HashMap::<_, usize>::new();
    let mut ranked: Vec<(usize, &Objection)> = Vec::new();
    for one in all {
        let (kind, test) = topic(one);
        let earlier = seen.entry((kind.name(), test)).or_default();
        ranked.push((std::mem::replace(earlier, *earlier + 1), one));
    }
    ranked.sort_by_key(|(earlier, one)| (one.accepted, *earlier));
    let is_shown = |(earlier, one): &&(usize, &Objection)| *earlier == 0 || !one.message.contains('\n');
    let shown: Vec<String> =
        ranked.iter().filter(is_shown).take(OBJECTIONS_SHOWN).map(|(_, one)| objection(one)).collect();
    let rest = (all.len() > shown.len())
        .then(|| format!("\n\nAnd {} more, which `--json` lists.", all.len() - shown.len()));
    (!all.is_empty()).then(|| format!("### Objections\n\n{}{}", shown.join("\n"), rest.unwrap_or_default()))
}

fn objection(one: &Objection) -> String {
    let mut lines = one.message.lines();
    let (kind, accepted) = (one.kind.name(), if one.accepted { " (accepted)" } else { "" });
    let title = format!("{} on {}: ", one.subject, one.on);
    let mut text = format!(
        "- **{kind}**{accepted} {}{}",
        escape_markdown(&title),
        prose(lines.next().unwrap_or_default())
    );
    let rest: Vec<String> = lines
        .take(LINES_SHOWN)
        .map(str::to_owned)
        .chain(one.rerun.iter().map(|command| format!("rerun: {command}")))
        .collect();
    if !rest.is_empty() {
        // Indented, a message cannot end its own block.
        text += &format!(
            "\n\n{}",
            rest.iter().map(|line| format!("      {}\n", printable(line))).collect::<String>()
        );
    }
    text
}

fn resources(changes: &[BuildChange]) -> Grid {
    let mut grid =
        Grid::new(["program", "target", "kernel", "what", "before", "after", ""]).right_aligned([4, 5]);
    for BuildChange { name, target, kernel, what, old, new, worse } in changes {
        grid.row([
            name.as_str(),
            target,
            kernel.as_deref().unwrap_or_default(),
            &what.replace('_', " "),
            old,
            new,
            if *worse { "worse" } else { "" },
        ]);
    }
    grid
}

fn costs(record: &CheckRecord) -> Grid {
    let heading = ["test", "variant", "device", "instructions", "matrix", "global bytes", "shared conflicts"];
    let mut grid = Grid::new(heading).right_aligned(3..7);
    let counts = |cost: Cost| [cost.instructions, cost.matrix, cost.global_bytes, cost.shared_conflicts];
    let cell = |(old, new): (u64, u64)| match old {
        _ if old == new => format!("{new}"),
        0 => format!("0 → {new}"),
        _ => format!("{old} → {new} ({:+.1}%)", (new as f64 / old as f64 - 1.0) * 100.0),
    };
    for change in &record.costs {
        let cells = counts(change.old).into_iter().zip(counts(change.new)).map(cell);
        grid.row([&change.test, &change.variant, &change.device].map(String::clone).into_iter().chain(cells));
    }
    grid
}
