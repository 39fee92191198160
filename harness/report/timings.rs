//! The times of a run, as a table for the terminal or for a pull request.

use super::remarks::grouped;
use super::table::{Grid, escape_markdown};
use super::terminal;
use crate::model::record::{CaseResult, Record, Timing, Verdict};
use console::style;

/// `None` if nothing was timed. `older` heads the column of the times compared with.
pub fn for_terminal(record: &Record, older: &str) -> Option<String> {
    let grid = grid(record, older);
    (!grid.is_empty())
        .then(|| [grid.to_string()].into_iter().chain(remarks(record)).collect::<Vec<_>>().join("\n"))
}

pub fn markdown(record: &Record, older: &str) -> String {
    let devices: Vec<String> = record.devices.iter().map(terminal::describe).collect();
    let mut failed: Vec<_> = record.results.iter().filter(|result| !result.status.is_ok()).collect();
    failed.sort_by_key(|result| !result.status.is_failure());
    let failed = failed.into_iter().map(|result| format!("{}: {}", result.status, terminal::title(result)));
    let lost =
        record.lost.iter().map(|lost| format!("lost: {} on {} {}", lost.case, lost.device, lost.reason));
    let items: String = failed
        .chain(lost)
        .chain(terminal::remarks(record))
        .chain(remarks(record))
        .map(|line| format!("\n- {}", escape_markdown(&line)))
        .collect();
    format!("Timed on {}.\n\n{}{items}", escape_markdown(&devices.join("; ")), grid(record, older).markdown())
        .trim_end()
        .to_owned()
}

fn timed(record: &Record) -> impl Iterator<Item = (&CaseResult, &Timing)> {
    record.results.iter().filter_map(|result| Some((result, result.timing.as_ref()?)))
}

fn grid(record: &Record, older: &str) -> Grid {
    let any = |has: fn(&Timing) -> bool| timed(record).any(|(_, timing)| has(timing));
    let (has_burst, has_vendor) =
        (any(|timing| timing.burst_us.is_some()), any(|timing| timing.vendor.is_some()));
    let heading: Vec<&str> = (["case", "variant", "time", "±"].into_iter())
        .chain(has_burst.then_some("burst"))
        .chain(["GB/s", "TFLOP/s", "of ceiling"])
        .chain(has_vendor.then_some("of vendor"))
        .chain([older, "change", "verdict"])
        .collect();
    let mut grid = Grid::new(&heading).right_aligned(2..heading.len() - 1);
    for (result, timing) in timed(record) {
        let blank_or = |value: Option<f64>, show: fn(f64) -> String| value.map(show).unwrap_or_default();
        let change = |ratio: f64| format!("{:+.1}%", (ratio - 1.0) * 100.0);
        let verdict = style(timing.verdict.name());
        let verdict = match timing.verdict {
            Verdict::Slower => verdict.red().bold(),
            Verdict::Faster => verdict.green(),
            Verdict::Inconclusive => verdict.yellow(),
            Verdict::Same | Verdict::NoBaseline => verdict,
        };
        let time = [
            if record.devices.len() > 1 {
                format!("{} on {}", result.case, result.device)
            } else {
                result.case.to_string()
            },
            terminal::build(result).join(", "),
            duration(timing.median_us),
            format!("{:.2}%", (timing.high_us - timing.low_us) / timing.median_us * 50.0),
        ];
        let rates = [
            blank_or(timing.gb_per_s, |rate| format!("{rate:.0}")),
            blank_or(timing.gflop_per_s, |rate| format!("{:.2}", rate / 1e3)),
            timing
                .ceiling
                .map(|ceiling| format!("{} {}", percent(ceiling.share), ceiling.limit.name()))
                .unwrap_or_default(),
        ];
        let comparison = [
            blank_or(timing.baseline.map(|old| old.median_us), duration),
            timing
                .baseline
                .map(|old| format!("{} ({} to {})", change(old.ratio), change(old.low), change(old.high)))
                .unwrap_or_default(),
            verdict.to_string(),
        ];
        let burst = has_burst.then(|| blank_or(timing.burst_us, duration));
        let vendor = has_vendor.then(|| blank_or(timing.vendor.as_ref().map(|vendor| vendor.share), percent));
        grid.row(time.into_iter().chain(burst).chain(rates).chain(vendor).chain(comparison));
    }
    grid
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

fn duration(microseconds: f64) -> String {
    let (value, unit) = if microseconds < 1e4 { (microseconds, "µs") } else { (microseconds / 1e3, "ms") };
    format!("{value:.*} {unit}", (3.0 - value.log10().floor()).clamp(0.0, 3.0) as usize)
}

/// Each doubt and note once, with the cases that it concerns.
fn remarks(record: &Record) -> Vec<String> {
    grouped(timed(record).flat_map(|(result, timing)| {
        timing.doubts.iter().chain(&timing.notes).map(|text| (result.case.as_str(), text.clone()))
    }))
}
