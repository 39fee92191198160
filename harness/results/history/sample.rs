//! A result, cut down so that millions fit in memory.

use crate::model::record::{CaseResult, Ceiling, DeviceRecord, Limit, Record, Timing, VendorTime, Verdict};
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
    /// It ran beside the variant that a plain run takes.
    pub alternative: bool,
    pub compiler: Option<String>,
    pub profile: Option<String>,
    pub method: Option<String>,
    /// The digest of what it was timed on.
    pub inputs: Option<String>,
    pub message: Option<String>,
    /// A line for each diagnosis that was turned off.
    pub unchecked: Vec<String>,
    pub notes: Vec<String>,
    /// What the emulator and the driver said of a failure on a card.
    pub evidence: Vec<String>,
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

/// What a timing says beside its time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figures {
    /// The work of one iteration.
    pub flops: Option<f32>,
    pub bytes: Option<f32>,
    /// The time of the vendor's library, and the least that the card's ceiling allows, in microseconds.
    pub vendor: Option<f32>,
    pub ceiling: Option<(f32, Limit)>,
    /// Its time over its baseline's.
    pub over_baseline: Option<f32>,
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
    /// Its `Figures` in their order, with 0 for none. A box for each sample would pin the freed records' memory.
    figures: [f32; 5],
    limit: Option<Limit>,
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
            alternative: result.alternative,
            compiler: shown(&result.compiler),
            profile: shown(&result.profile),
            method: timing.map(|timing| printable(&timing.method)),
            inputs: timing.and_then(|timing| shown(&timing.inputs)),
            message: result.message.as_deref().map(lines),
            unchecked: result.unchecked_lines().map(|line| printable(&line)).collect(),
            notes: result.note_lines().map(|line| printable(&line)).collect(),
            evidence: result.evidence_lines().iter().map(|line| printable(line)).collect(),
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
        let Figures { flops, bytes, vendor, ceiling, over_baseline } =
            timing.map(Figures::of).unwrap_or_default();
        let (ceiling, limit) = ceiling.unzip();
        let figures = [flops, bytes, vendor, ceiling, over_baseline].map(Option::unwrap_or_default);
        Self { night: 0, outcome, time, error, figures, limit }
    }

    pub fn figures(&self) -> Figures {
        let [flops, bytes, vendor, ceiling, over_baseline] =
            self.figures.map(|figure| (figure > 0.0).then_some(figure));
        Figures { flops, bytes, vendor, ceiling: ceiling.zip(self.limit), over_baseline }
    }
}

impl Figures {
    fn of(timing: &Timing) -> Self {
        let kept = |figure: Option<f64>| {
            figure.map(|figure| figure as f32).filter(|figure| figure.is_normal() && *figure > 0.0)
        };
        let time = |time: f64| kept(is_time(time).then_some(time));
        let work = |billions_a_second: Option<f64>| {
            kept(billions_a_second.map(|rate| rate * timing.median_us * 1e3))
        };
        Self {
            flops: work(timing.gflop_per_s),
            bytes: work(timing.gb_per_s),
            vendor: timing.vendor.as_ref().and_then(|VendorTime { median_us, .. }| time(*median_us)),
            ceiling: timing
                .ceiling
                .and_then(|Ceiling { share, limit, .. }| Some((time(share * timing.median_us)?, limit))),
            over_baseline: kept(timing.baseline.map(|baseline| baseline.ratio)),
        }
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
