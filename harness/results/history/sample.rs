//! A result, cut down so that millions fit in memory.

use crate::model::record::{CaseResult, DeviceRecord, Record, Verdict};
use crate::model::status::Status;
use crate::support::printable::printable_line;
use std::sync::Arc;

/// The most bytes of a name or a message that a report shows. The record keeps the rest.
const TEXT_LIMIT: usize = 16 << 10;

/// What a result says apart from its figures. Most results share theirs with many others.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Outcome {
    pub status: Status,
    /// Its verdict against the baseline was `slower`, and its run did not become the baseline.
    pub regressed: bool,
    /// It is not a result: it marks a case whose coverage the run lost.
    pub lost: bool,
    /// Its case was drawn or given by hand, so it is no coverage.
    pub ad_hoc: bool,
    pub command: String,
    pub device: String,
    pub variant: Option<String>,
    pub fallback: bool,
    pub compiler: Option<String>,
    pub profile: Option<String>,
    pub method: Option<String>,
    /// The digest of what it was timed on.
    pub inputs: Option<String>,
    pub message: Option<String>,
    /// A line for each diagnosis that was turned off.
    pub unchecked: Vec<String>,
    pub notes: Vec<String>,
    pub rerun: Option<String>,
    pub toolchain: Option<String>,
    pub driver: Option<String>,
}

/// A time and its interval, in microseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Time {
    pub median: f64,
    pub low: f64,
    pub high: f64,
}

/// One result of a case on a machine.
#[derive(Clone, Debug)]
pub struct Sample {
    /// An index into the timeline's nights.
    pub night: usize,
    pub outcome: Arc<Outcome>,
    /// Only a pass has one. A doubtful time is left out, or a throttled week would look like a lasting step.
    pub time: Option<Time>,
    /// The largest error, and the share of its bound that was used.
    pub error: Option<(f32, f32)>,
}

impl Outcome {
    pub(super) fn of(record: &Record, device: &DeviceRecord, result: &CaseResult) -> Self {
        let shown = |text: &Option<String>| text.as_deref().map(printable);
        let timing = result.timing.as_ref();
        let regressed = !record.saved && timing.is_some_and(|timing| timing.verdict == Verdict::Slower);
        let lines = |text: &str| clipped(text).lines().map(printable).collect::<Vec<_>>().join("\n");
        Self {
            status: result.status,
            regressed,
            lost: false,
            ad_hoc: record.is_ad_hoc(result),
            command: printable(&record.command),
            device: printable(&device.id),
            variant: shown(&result.variant),
            fallback: result.fallback,
            compiler: shown(&result.compiler),
            profile: shown(&result.profile),
            method: timing.map(|timing| printable(&timing.method)),
            inputs: timing.and_then(|timing| shown(&timing.inputs)),
            message: result.message.as_deref().map(lines),
            unchecked: result.unchecked_lines().map(|line| printable(&line)).collect(),
            notes: result.note_lines().map(|line| printable(&line)).collect(),
            rerun: result.rerun.clone().filter(|_| regressed || !result.status.is_ok()),
            toolchain: shown(&device.toolchain),
            driver: shown(&device.driver),
        }
    }

    /// Whether another tool gave it, so that nothing was verified.
    pub fn is_imported(&self) -> bool {
        self.command == "import"
    }

    /// Whether this is the result that `unrun`, a case that its run never reached, would have given.
    pub(super) fn makes_up_for(&self, unrun: &Self) -> bool {
        let agrees = |planned: &Option<String>, ran: &Option<String>| planned.is_none() || planned == ran;
        self.status != Status::NotRun
            && !self.lost
            && (&self.command, &self.device) == (&unrun.command, &unrun.device)
            && agrees(&unrun.variant, &self.variant)
            && agrees(&unrun.compiler, &self.compiler)
            && agrees(&unrun.profile, &self.profile)
    }
}

impl Sample {
    pub(super) fn of(result: &CaseResult, outcome: Arc<Outcome>) -> Self {
        let timing = result.timing.as_ref().filter(|timing| {
            result.status == Status::Pass && timing.doubts.is_empty() && is_time(timing.median_us)
        });
        let time = timing.map(|timing| {
            let end = |end: f64| if is_time(end) { end } else { timing.median_us };
            let median = timing.median_us;
            Time { median, low: end(timing.low_us).min(median), high: end(timing.high_us).max(median) }
        });
        let narrow = |figure: f64| (figure as f32).clamp(0.0, f32::MAX);
        let error = result
            .accuracy
            .as_ref()
            .map(|accuracy| (narrow(accuracy.max_error), narrow(accuracy.bound_used)));
        Self { night: 0, outcome, time, error }
    }
}

/// Whether a number of microseconds lies between a femtosecond and some thirty years.
pub fn is_time(microseconds: f64) -> bool {
    (1e-9..1e15).contains(&microseconds)
}

fn clipped(text: &str) -> &str {
    &text[..text.floor_char_boundary(TEXT_LIMIT)]
}

/// One line of `text` without what a terminal would obey or XML would refuse.
pub(super) fn printable(text: &str) -> String {
    printable_line(clipped(text))
}
