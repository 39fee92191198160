//! How times have changed: lasting steps, and last night's moves.

use super::{links, words};
use crate::measure::median;
use crate::model::id::CaseId;
use crate::results::history::{Case, Outcome, Series, Time, Timeline, Track, noise};
use serde::Serialize;

/// One night's time has moved if it is this many standard deviations from the nights before.
const DEVIATIONS: f64 = 4.0;
const LEAST_MOVE: f64 = 0.02;
/// How many earlier nights give the usual level, and how many the noise.
const LEVEL_NIGHTS: usize = 5;
const NOISE_NIGHTS: usize = 30;

/// A change in the time of a case on a machine. The fields of `report --json` are among these.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub machine: String,
    pub case: CaseId,
    /// The first run after the change.
    pub label: String,
    /// New time over old.
    pub ratio: f64,
    pub date: Option<jiff::Timestamp>,
    pub target: Option<String>,
    pub simulated: bool,
    pub method: String,
    #[serde(skip)]
    pub(super) night: usize,
    #[serde(skip)]
    pub(super) line: String,
    #[serde(skip)]
    pub(super) causes: Vec<String>,
}

/// A change as a row of a table.
#[derive(Serialize)]
pub struct ChangeRow<'a> {
    pub case: &'a str,
    href: String,
    pub line: &'a str,
    pub night: &'a str,
    pub ratio: f64,
    pub causes: String,
}

impl Change {
    fn new(
        timeline: &Timeline,
        (case, track, series): (&Case, &Track, &Series),
        index: usize,
        ratio: f64,
    ) -> Self {
        let times = series.times(&track.samples);
        let (before, after) = (times[index - 1].0, times[index].0);
        let (machine, night) = (&timeline.machines[track.machine], &timeline.nights[after.night]);
        Self {
            machine: machine.name.clone(),
            case: case.name.clone(),
            label: night.label.clone(),
            ratio,
            date: night.date,
            target: machine.processor.clone(),
            simulated: machine.simulated,
            method: series.method.clone(),
            night: after.night,
            line: line_name(timeline, track, series),
            causes: differences(&before.outcome, &after.outcome)
                .into_iter()
                .map(|found| found.sentence)
                .collect(),
        }
    }

    pub(super) fn row<'a>(&'a self, timeline: &'a Timeline) -> ChangeRow<'a> {
        ChangeRow {
            case: &self.case,
            href: links::case(&self.case),
            line: &self.line,
            night: &timeline.nights[self.night].title,
            ratio: self.ratio,
            causes: self.causes.join("; "),
        }
    }
}

/// Every series, with its case and track.
pub fn all_series(timeline: &Timeline) -> impl Iterator<Item = (&Case, &Track, &Series)> {
    timeline.tracks().flat_map(|(case, track)| track.series.iter().map(move |series| (case, track, series)))
}

/// Every lasting step, by case, machine and night.
pub fn changes(timeline: &Timeline) -> Vec<Change> {
    let steps = all_series(timeline).flat_map(|found| found.2.steps.iter().map(move |step| (found, step)));
    steps.map(|(found, step)| Change::new(timeline, found, step.index, step.ratio)).collect()
}

/// The times of `night` that stand out from the nights before, largest first.
pub fn moves(timeline: &Timeline, night: usize) -> Vec<Change> {
    let moved = |found @ (_, track, series): (&Case, &Track, &Series)| {
        let times = series.times(&track.samples);
        let index = times.iter().rposition(|(sample, _)| sample.night == night)?;
        let recent: Vec<Time> =
            times[index.saturating_sub(NOISE_NIGHTS)..index].iter().map(|point| point.1).collect();
        Some(Change::new(timeline, found, index, stands_out(&recent, times[index].1)?))
    };
    let mut moves: Vec<Change> = all_series(timeline).filter_map(moved).collect();
    moves.sort_by(|a, b| size(b.ratio).total_cmp(&size(a.ratio)));
    moves
}

/// `changes` by night, latest first, and then by size.
pub fn latest_first<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Vec<&'a Change> {
    let mut changes: Vec<&Change> = changes.into_iter().collect();
    changes.sort_by(|a, b| b.night.cmp(&a.night).then(size(b.ratio).total_cmp(&size(a.ratio))));
    changes
}

/// A measure by which halving and doubling are equally large.
pub fn size(ratio: f64) -> f64 {
    ratio.ln().abs()
}

/// The ratio of `now` to the previous time, if it is far from both that time and the usual level.
/// The second condition leaves out the return to normal after a spike.
fn stands_out(before: &[Time], now: Time) -> Option<f64> {
    let last = before.last()?;
    let medians: Vec<f64> = before.iter().map(|time| time.median).collect();
    let usual = median(&medians[medians.len().saturating_sub(LEVEL_NIGHTS)..]);
    let limit =
        if before.len() < LEVEL_NIGHTS { LEAST_MOVE } else { LEAST_MOVE.max(DEVIATIONS * noise(&medians)) };
    let is_apart = now.low > last.high || now.high < last.low;
    let ratio = now.median / last.median;
    (is_apart && size(ratio) >= limit && size(now.median / usual) >= limit).then_some(ratio)
}

/// A series' machine, with whatever tells it from the other series of its track.
pub fn line_name(timeline: &Timeline, track: &Track, series: &Series) -> String {
    let differs = |field: fn(&Series) -> Option<&str>| {
        field(series).filter(|_| track.series.iter().any(|other| field(other) != field(series)))
    };
    let parts = [
        Some(timeline.machines[track.machine].title.as_str()),
        series.variant.as_deref(),
        differs(|series| Some(&series.method)),
        differs(|series| series.compiler.as_deref()),
        differs(|series| series.profile.as_deref()),
        differs(|series| series.inputs.as_deref()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// Something other than the code that differs between two results, and might explain a change.
pub struct Difference {
    /// Such as `variant mfma`.
    pub now: String,
    /// Such as `variant tiled → mfma`.
    pub sentence: String,
}

pub fn differences(before: &Outcome, after: &Outcome) -> Vec<Difference> {
    let fields = [
        ("variant ", &before.variant, &after.variant),
        ("", &before.toolchain, &after.toolchain),
        ("driver ", &before.driver, &after.driver),
    ];
    let difference = |(what, old, new): (&str, &Option<String>, &Option<String>)| {
        let (old, new) = old.as_ref().zip(new.as_ref()).filter(|(old, new)| old != new)?;
        let (old, new) = (words::brief(old, 80), words::brief(new, 80));
        Some(Difference { now: format!("{what}{new}"), sentence: format!("{what}{old} → {new}") })
    };
    fields.into_iter().filter_map(difference).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_level_stands_out() {
        let time = |median: &f64| Time { median: *median, low: median - 0.1, high: median + 0.1 };
        for (before, now, expected) in [
            (&[100.0, 100.2, 99.9, 100.1, 100.0][..], 110.0, Some(1.1)),
            (&[100.0], 50.0, Some(0.5)),
            (&[100.0, 100.2, 99.9, 100.1, 100.0], 101.0, None),
            (&[100.0, 100.2, 99.9, 100.1, 130.0], 100.0, None),
            (&[100.0, 106.0, 95.0, 104.0, 100.0], 110.0, None),
            (&[2.0], 2.1, None),
            (&[], 1.0, None),
        ] {
            assert_eq!(
                stands_out(&before.iter().map(time).collect::<Vec<_>>(), time(&now)),
                expected,
                "{before:?}"
            );
        }
    }
}
