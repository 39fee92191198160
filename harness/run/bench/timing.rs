//! Verifies, times, judges, and measures again before calling anything slower.

use super::against::OlderJobs;
use super::coverage::lost;
use super::stored::Stored;
use crate::measure::{self, Request, Sampling};
use crate::model::record::{CaseResult, Timing, Verdict};
use crate::results::baseline::{INTERLEAVED_THRESHOLD, STORED_THRESHOLD, confirm, judge};
use crate::run::{Action, Executor, Finished, PlannedCase, Run, unmet_requirement};
use crate::support::exit::ExitError;
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

/// The chance that any confidence interval in a run misses the true median. It is split evenly among the cases.
const RISK: f64 = 0.05;

/// The waits before a doubtful time is measured again. A card still reports throttling for a moment after a case ends.
const COOLING: [Duration; 2] = [Duration::from_millis(300), Duration::from_millis(1500)];

pub struct BenchOptions {
    /// The folder of baselines.
    pub baselines: PathBuf,
    pub save: bool,
    pub require_baseline: bool,
    /// The smallest change in time that counts, in percent, for tests that set none.
    pub threshold: Option<f64>,
    /// Leave the inputs in the caches.
    pub hot: bool,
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
        run.depends_on("--save", &options.save);
        run.depends_on("--allow-power-limit", &options.allow_power_limit);
        run.depends_on("--budget", &options.budget);
        // Times that are saved replace the baseline, and other shards may have saved theirs meanwhile.
        if let (ComparedWith::Stored(stored), false) = (&compared_with, options.save) {
            run.depends_on("the baseline", &stored.baselines());
        }
        let risk = RISK / run.planned.iter().filter(|case| case.work().is_some()).count().max(1) as f64;
        Ok(Self { threshold: options.threshold.unwrap_or(usual_threshold), options, compared_with, risk })
    }

    /// Adds the lost coverage to a finished run, and saves its times if that was asked for.
    pub fn finish(&self, finished: &mut Finished, run: &Run, note: &dyn Fn(String)) {
        let record = &mut finished.record;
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
        let rival = match &self.compared_with {
            ComparedWith::OlderJobs(rivals) => Some(rivals.verified(executor, planned)),
            ComparedWith::Stored(_) => None,
        };
        let method = match &self.compared_with {
            ComparedWith::Stored(stored) if !self.options.save => {
                stored.method(planned.device, &planned.result, self.options.hot)
            }
            _ => None,
        };
        let sampling = Sampling {
            method,
            hot: self.options.hot,
            allow_power_limit: self.options.allow_power_limit,
            budget: self.options.budget,
            risk: self.risk,
            rival: rival.as_ref().and_then(|rival| rival.as_ref().ok()).cloned(),
        };
        let request = Request::Sample(Box::new(sampling));
        let mut results = self.measure(executor, planned, &request);
        for pause in COOLING {
            if results
                .iter()
                .filter_map(|result| result.timing.as_ref())
                .any(|timing| !timing.doubts.is_empty())
            {
                std::thread::sleep(pause);
                results = self.measure(executor, planned, &request);
            }
        }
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
                .map(|(measured, work)| measure::timing(measured, &work.choice));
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
