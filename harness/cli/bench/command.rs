//! Verifies, times, judges, and measures again before calling anything slower.

use super::against::Rivals;
use super::stored::Stored;
use crate::cli::output;
use crate::cli::project::Project;
use crate::cli::run::{self, Run, seconds};
use crate::measure::{Request, Sampling};
use crate::model::record::{CaseResult, Timing, Verdict};
use crate::report::timings;
use crate::results::baseline::{INTERLEAVED_THRESHOLD, STORED_THRESHOLD, confirm, judge};
use crate::run::{Action, Executor, PlannedCase, unmet_requirement};
use crate::suite::Purpose;
use crate::support::exit::{Exit, ExitError};
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

/// The chance that any interval of a whole run misses its median. Each case gets an equal part.
const RISK: f64 = 0.05;

/// The waits before a time in doubt is taken again. A card reports the last case's throttling for a moment after it.
const COOLING: [Duration; 2] = [Duration::from_millis(300), Duration::from_millis(1500)];

#[derive(clap::Args)]
#[group(id = "bench")]
pub struct Args {
    #[command(flatten)]
    run: run::Args,
    /// Make these times the baseline
    #[arg(long, help_heading = "Timing")]
    save: bool,
    /// Time that ref's version of each case in turns with this one, and print a Markdown table
    #[arg(long, value_name = "GIT_REF", conflicts_with = "save", help_heading = "Timing")]
    against: Option<String>,
    /// The folder of baselines [default: baselines]
    #[arg(long, value_name = "DIR", help_heading = "Timing")]
    baselines: Option<PathBuf>,
    /// Exit 3 if a case has no baseline, or if no verdict is conclusive
    #[arg(long, conflicts_with = "save", help_heading = "Timing")]
    require_baseline: bool,
    /// The change that counts, for tests that set none [default: 3, or 0.5 with --against]
    #[arg(long, value_name = "PERCENT", value_parser = percent, help_heading = "Timing")]
    threshold: Option<f64>,
    /// Leave the inputs in the caches between iterations
    #[arg(long, help_heading = "Timing")]
    hot: bool,
    /// Trust times taken at the card's power limit, for kernels that always reach it
    #[arg(long, help_heading = "Timing")]
    allow_power_limit: bool,
    /// The longest that a case is sampled while its interval is still wide
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds, help_heading = "Timing")]
    budget: Duration,
    /// Write the table of times as Markdown
    #[arg(long, value_name = "FILE", help_heading = "Recording")]
    markdown: Option<PathBuf>,
}

pub fn percent(text: &str) -> Result<f64, String> {
    let value =
        text.trim_end_matches('%').parse().ok().filter(|value: &f64| *value > 0.0 && value.is_finite());
    value.ok_or_else(|| "expected a percentage above 0".to_owned())
}

/// What the times are held against.
enum Standard {
    Stored(Stored),
    Rivals(Rivals),
}

struct Bench<'a> {
    args: &'a Args,
    standard: Standard,
    threshold: f64,
    risk: f64,
}

pub fn run(args: &Args, project: &Project) -> Result<Exit, ExitError> {
    let mut run = Run::prepare(&args.run, project, Purpose::Bench, args.against.as_deref())?;
    let (standard, threshold) = match &run.against {
        Some(revision) => (Standard::Rivals(Rivals::plan(&run, revision)?), INTERLEAVED_THRESHOLD),
        None => {
            let stored =
                Stored::read(args.baselines.as_ref().unwrap_or(&project.baselines), &run.header.devices)?;
            (Standard::Stored(stored), project.threshold.unwrap_or(STORED_THRESHOLD))
        }
    };
    let risk = RISK / run.entries.iter().filter(|entry| entry.work().is_some()).count().max(1) as f64;
    let bench = Bench { args, standard, threshold: args.threshold.unwrap_or(threshold), risk };
    let mut finished = run.conduct(&|executor, entry| bench.perform(executor, entry))?;
    let record = &mut finished.record;
    record.baseline_required = args.require_baseline;
    let mut objection = args.require_baseline.then(|| unmet_requirement(record)).flatten();
    match &bench.standard {
        Standard::Rivals(rivals) => record.lost = run.lost(record, |device| rivals.covered(device)),
        Standard::Stored(stored) => {
            record.lost = run.lost(record, |device| stored.covered(device, &run));
            if args.save {
                objection = stored.save(record, &run).err();
            }
        }
    }
    let older = args.against.as_deref().unwrap_or("baseline");
    let markdown = timings::markdown(record, older);
    let table =
        if args.against.is_some() { Some(markdown.clone()) } else { timings::for_terminal(record, older) };
    let exit = run.conclude(finished, table, objection)?;
    args.markdown.iter().try_for_each(|path| output::write(path, &format!("{markdown}\n")))?;
    Ok(exit)
}

impl Bench<'_> {
    fn perform(&self, executor: &mut Executor<'_>, entry: &PlannedCase) -> Vec<CaseResult> {
        let rival = match &self.standard {
            Standard::Rivals(rivals) => Some(rivals.verified(executor, entry)),
            Standard::Stored(_) => None,
        };
        let sampling = Sampling {
            hot: self.args.hot,
            allow_power_limit: self.args.allow_power_limit,
            budget: self.args.budget,
            risk: self.risk,
            rival: rival.clone().and_then(Result::ok),
        };
        let request = Request::Sample(Box::new(sampling));
        let mut results = self.measure(executor, entry, &request);
        for pause in COOLING {
            if results
                .iter()
                .filter_map(|result| result.timing.as_ref())
                .any(|timing| !timing.doubts.is_empty())
            {
                std::thread::sleep(pause);
                results = self.measure(executor, entry, &request);
            }
        }
        let slower = |result: &CaseResult| {
            Some((
                result.case.clone(),
                result.timing.clone().filter(|timing| timing.verdict == Verdict::Slower)?,
            ))
        };
        let suspects: HashMap<_, Timing> = results.iter().filter_map(slower).collect();
        if !suspects.is_empty() && !self.args.save {
            // A new process has new allocations and a new context, so whatever was peculiar to the old is gone.
            executor.renew();
            results = self.measure(executor, entry, &request);
            for result in &mut results {
                result.timing.iter_mut().for_each(|second| confirm(suspects.get(&result.case), second));
            }
        }
        if let Some(Err(why_not)) = rival {
            results
                .iter_mut()
                .filter_map(|result| result.timing.as_mut())
                .for_each(|timing| timing.notes.push(why_not.clone()));
        }
        results
    }

    fn measure(
        &self,
        executor: &mut Executor<'_>,
        entry: &PlannedCase,
        request: &Request,
    ) -> Vec<CaseResult> {
        let (mut results, mut paired) = (Vec::new(), None);
        if let Action::Command(invocation) = &entry.action {
            results = executor.run_command(entry, invocation, true);
        } else {
            let (mut result, measured) = executor.run_kernel(entry, Some(request.clone()));
            result.timing = measured
                .as_ref()
                .zip(entry.work())
                .map(|(measured, work)| crate::measure::timing(measured, &work.choice));
            paired = measured.and_then(|measured| measured.rival);
            results.push(result);
        }
        for result in &mut results {
            let Some(timing) = &mut result.timing else { continue };
            timing.threshold = entry.threshold;
            match (&self.standard, paired) {
                (Standard::Stored(stored), _) => stored.judge(entry.device, result, self.threshold),
                (Standard::Rivals(_), Some(paired)) => {
                    judge(timing, paired.time.median, paired.ratio, self.threshold)
                }
                (Standard::Rivals(_), None) => {}
            }
        }
        results
    }
}
