//! How times have changed: lasting steps, and last night's moves.

use super::event::{Event, EventRow};
use crate::measure::median;
use crate::results::history::{Case, Series, Time, Timeline, Track, noise};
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
    #[serde(flatten)]
    pub(super) event: Event,
    /// New time over old.
    pub(super) ratio: f64,
    method: String,
}

impl Change {
    fn new(timeline: &Timeline, found: (&Case, &Track, &Series), index: usize, ratio: f64) -> Self {
        Self { event: Event::in_series(timeline, found, index), ratio, method: found.2.method.clone() }
    }

    pub(super) fn row<'a>(&'a self, timeline: &'a Timeline) -> EventRow<'a> {
        self.event.row(timeline, Some(self.ratio))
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
    changes.sort_by(|a, b| b.event.night.cmp(&a.event.night).then(size(b.ratio).total_cmp(&size(a.ratio))));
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
