//! Verifies, times, judges, and measures again before calling anything slower.

use super::against::OlderJobs;
use super::coverage::lost;
use super::peaks::Peaks;
use super::retake::until_trusted;
use super::stored::{Stored, fading};
use super::vendor::add_vendor_times;
use crate::measure::{self, Measurement, Request, Sampling};
use crate::model::record::{CaseResult, Timing, Verdict};
use crate::plan::Choice;
use crate::results::baseline::{INTERLEAVED_THRESHOLD, STORED_THRESHOLD, confirm, judge};
use crate::run::{Action, Executor, Finished, PlannedCase, Run, unmet_requirement};
use crate::support::exit::ExitError;
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

/// The chance that any confidence interval in a run misses the true median. It is split evenly among the cases.
const RISK: f64 = 0.05;

pub struct BenchOptions {
    /// The folder of baselines.
    pub baselines: PathBuf,
    pub save: bool,
    pub require_baseline: bool,
    /// The smallest change in time that counts, in percent, for tests that set none.
    pub threshold: Option<f64>,
    /// Leave the inputs in the caches.
    pub hot: bool,
    /// Time each case under a load that lasts.
    pub sustained: bool,
    pub allow_power_limit: bool,
    /// How long a case may be sampled while its interval is still wide.
    pub budget: Duration,
}

impl Default for BenchOptions {
    /// For timing against an older version.
    fn default() -> Self {
        Self {
            baselines: PathBuf::new(),
            save: false,
            require_baseline: false,
            threshold: None,
            hot: false,
            sustained: false,
            allow_power_limit: false,
            budget: Duration::from_secs(1),
        }
    }
}

/// What the times are compared with.
enum ComparedWith {
    Stored(Stored),
    OlderJobs(OlderJobs),
}

pub struct Bench {
    options: BenchOptions,
    compared_with: ComparedWith,
    peaks: Peaks,
    threshold: f64,
    /// Each case's part of [`RISK`].
    risk: f64,
}

impl Bench {
    pub fn new(options: BenchOptions, run: &mut Run) -> Result<Self, ExitError> {
        let (compared_with, usual_threshold) = match &run.against {
            Some(revision) => {
                (ComparedWith::OlderJobs(OlderJobs::plan(run, revision)?), INTERLEAVED_THRESHOLD)
            }
            None => (
                ComparedWith::Stored(Stored::read(&options.baselines, &run.header.devices, options.save)?),
                STORED_THRESHOLD,
            ),
        };
        run.depends_on("--threshold", &options.threshold.unwrap_or(usual_threshold));
        run.depends_on("--hot", &options.hot);
        run.depends_on("--sustained", &options.sustained);
        run.depends_on("--save", &options.save);
        run.depends_on("--allow-power-limit", &options.allow_power_limit);
        run.depends_on("--budget", &options.budget);
        // Times that are saved replace the baseline, and other shards may have saved theirs meanwhile.
        if let (ComparedWith::Stored(stored), false) = (&compared_with, options.save) {
            run.depends_on("the baseline", &stored.baselines());
        }
        let risk = RISK / run.planned.iter().filter(|case| case.work().is_some()).count().max(1) as f64;
        let wanted = Vec::from_iter(run.planned.iter().filter(|case| wants_peak(case)));
        let peaks = if wanted.is_empty() { Peaks::default() } else { Peaks::plan(run, &wanted)? };
        Ok(Self {
            threshold: options.threshold.unwrap_or(usual_threshold),
            options,
            compared_with,
            peaks,
            risk,
        })
    }

    /// Adds the vendor's times and the lost coverage to a finished run, and saves its times if that was asked for.
    pub fn finish(&self, finished: &mut Finished, run: &Run, note: &dyn Fn(String)) {
        let record = &mut finished.record;
        add_vendor_times(record, &run.planned);
        record.baseline_required = self.options.require_baseline;
        finished.run_error = self.options.require_baseline.then(|| unmet_requirement(record)).flatten();
        match &self.compared_with {
            ComparedWith::OlderJobs(rivals) => {
                record.lost = lost(run, record, |device| rivals.covered(device))
            }
            ComparedWith::Stored(stored) => {
                record.lost = lost(run, record, |device| stored.covered(device, run));
                if self.options.save {
                    finished.run_error = stored.save(record, run, note).err();
                }
            }
        }
    }

    /// Verifies and times one case. A time that is in doubt, or slower than before, is taken again.
    pub fn perform(&self, executor: &mut Executor<'_>, planned: &PlannedCase) -> Vec<CaseResult> {
        if wants_peak(planned) {
            self.peaks.measure_ahead(executor, planned.device);
        }
        let rival = match &self.compared_with {
            ComparedWith::OlderJobs(rivals) => Some(rivals.verified(executor, planned)),
            ComparedWith::Stored(_) => None,
        };
        let method = match &self.compared_with {
            ComparedWith::Stored(stored) if !self.options.save => {
                stored.method(planned.device, &planned.result, self.options.hot, self.options.sustained)
            }
            _ => None,
        };
        let sampling = Sampling {
            method,
            hot: self.options.hot,
            sustained: self.options.sustained,
            allow_power_limit: self.options.allow_power_limit,
            budget: self.options.budget,
            risk: self.risk,
            rival: rival.as_ref().and_then(|rival| rival.as_ref().ok()).cloned(),
        };
        let request = Request::Sample(Box::new(sampling));
        let has_doubts =
            |result: &CaseResult| result.timing.as_ref().is_some_and(|timing| !timing.doubts.is_empty());
        let mut results = until_trusted(
            || self.measure(executor, planned, &request),
            |results| results.iter().any(has_doubts),
        );
        let slower = |result: &CaseResult| {
            Some((
                result.case.clone(),
                result.timing.clone().filter(|timing| timing.verdict == Verdict::Slower)?,
            ))
        };
        let suspects: HashMap<_, Timing> = results.iter().filter_map(slower).collect();
        if !suspects.is_empty() && !self.options.save {
            // A new process has new allocations and a new context, which rules those out as the cause.
            executor.restart_worker();
            results = self.measure(executor, planned, &request);
            for result in &mut results {
                result.timing.iter_mut().for_each(|second| confirm(suspects.get(&result.case), second));
            }
        }
        if let Some(Err(why_not)) = rival {
            results
                .iter_mut()
                .filter_map(|result| result.timing.as_mut())
                .for_each(|timing| timing.notes.push(why_not.to_string()));
        }
        results
    }

    fn timing(
        &self,
        executor: &mut Executor<'_>,
        device: usize,
        measured: &Measurement,
        choice: &Choice,
    ) -> Timing {
        let mut timing = measure::timing(measured, choice);
        timing.notes.extend(measured.burst.and_then(|burst| fading(measured.time.median / burst)));
        // What puts this time in doubt would spoil the ceiling too, and that is measured only once.
        let wanted = needs_peak(choice) && measured.doubts.is_empty();
        match wanted.then(|| self.peaks.rate(executor, device, &choice.job)).flatten() {
            Some(Ok(rate)) => timing.ceiling = measure::ceiling(measured, choice, Some(rate)),
            Some(Err(why)) => timing.notes.push(why.to_string()),
            None => {}
        }
        timing
    }

    fn measure(
        &self,
        executor: &mut Executor<'_>,
        planned: &PlannedCase,
        request: &Request,
    ) -> Vec<CaseResult> {
        let (mut results, mut paired) = (Vec::new(), None);
        if let Action::Command(invocation) = &planned.action {
            results = executor.run_command(planned, invocation, true);
        } else {
            let (mut result, measured) = executor.run_kernel(planned, Some(request.clone()));
            result.timing = measured
                .as_ref()
                .zip(planned.work())
                .map(|(measured, work)| self.timing(executor, planned.device, measured, &work.choice));
            paired = measured.and_then(|measured| measured.rival);
            results.push(result);
        }
        for result in &mut results {
            let Some(timing) = &mut result.timing else { continue };
            timing.threshold = planned.threshold;
            match (&self.compared_with, paired) {
                (ComparedWith::Stored(stored), _) => stored.judge(planned.device, result, self.threshold),
                (ComparedWith::OlderJobs(_), Some(paired)) => {
                    judge(timing, paired.time.median, paired.ratio, self.threshold)
                }
                (ComparedWith::OlderJobs(_), None) => {}
            }
        }
        results
    }
}

fn wants_peak(case: &PlannedCase) -> bool {
    case.work().is_some_and(|work| needs_peak(&work.choice))
}

fn needs_peak(choice: &Choice) -> bool {
    measure::workload(choice).may_be_limited_by_arithmetic()
}
