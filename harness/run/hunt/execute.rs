//! Takes a prepared run through a hunt, to its record.

use super::hunted_test::{Failure, HuntedTest, problem};
use super::paste::{Paste, paste};
use super::search::{on_every_executor, search};
use super::shrink::{Shrunk, shrink};
use super::tally::Tally;
use super::{DrawCounts, HuntEvent, HuntOptions};
use crate::model::record::{CaseResult, Record};
use crate::model::status::Status;
use crate::results::history::{Conditions, Journal};
use crate::run::warm::warm_cache;
use crate::run::{Action, Executor, Finished, Observer, Run};
use crate::suite::Body;
use crate::support::exit::ExitError;
use crate::support::privacy::anonymise;
use crate::support::process::{interrupted, watch_for_interrupts};
use crate::support::shell;
use crate::verify::Harshness;
use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Shrinking takes at most as long as the search could, within these limits.
const LEAST_FOR_SHRINKING: Duration = Duration::from_secs(30);
const MOST_FOR_SHRINKING: Duration = Duration::from_mins(5);

pub struct HuntOutcome {
    pub finished: Finished,
    pub counts: Vec<DrawCounts>,
}

/// A failure, as small as it could be made.
struct Finding<'a> {
    /// An index into the hunted tests.
    test: usize,
    first: &'a Failure,
    shrunk: Shrunk,
    paste: Option<Paste>,
}

impl Run {
    /// Searches the planned cases and their `vary` for failures. `observer` hears only of the start.
    pub fn hunt(
        &mut self,
        options: &HuntOptions,
        observer: &dyn Observer,
        tell: &(dyn Fn(HuntEvent<'_>) + Sync),
    ) -> Result<HuntOutcome, ExitError> {
        let works = self.planned.iter().filter_map(|planned| planned.work());
        options.check(works.map(|work| &work.choice.job.problem)).map_err(ExitError::usage)?;
        watch_for_interrupts();
        self.mark_as_hunt();
        let note = |text| observer.note(text);
        let planned: Vec<_> = self.planned.iter().map(|case| case.result.clone()).collect();
        // A hunt is never resumed, so its journal needs no conditions.
        let start = |history| Journal::start(history, &self.header, &planned, Conditions::default());
        let opened = self.request.history.as_deref().map(start);
        let mut journal = opened.transpose().map_err(|error| self.unwritable(&error))?;
        observer.announce(&self.header);

        let _locks = self.lock_cards(&note);
        warm_cache(
            &Vec::from_iter(self.planned.iter().enumerate()),
            &self.devices,
            self.request.settings.jobs,
            &note,
        );
        let tests = HuntedTest::all(self);
        let tallies = search(self, &tests, options, tell);
        let (mut failures, mut unsaved) = (vec![Vec::new(); tests.len()], None);
        for finding in self.shrink_all(&tests, &tallies, options.budget, tell) {
            let result = failures[finding.test].push_mut(self.result_of(&finding, observer));
            // An interrupted hunt leaves only its journal.
            if let Some(Err(error)) = journal.as_mut().map(|journal| journal.append(result)) {
                unsaved = Some(self.unwritable(&error));
            }
        }
        let pairs = || tallies.iter().zip(&tests);
        let results =
            pairs().zip(failures).flat_map(|((tally, hunted), failures)| tally.results(hunted, failures));
        let record = self.record_of(results.collect());
        let counts = pairs().map(|(tally, hunted)| tally.counts(hunted)).collect();
        Ok(HuntOutcome { finished: Finished { record, run_error: None, journal, unsaved }, counts })
    }

    fn mark_as_hunt(&mut self) {
        self.header.command = "hunt".to_owned();
        let commands = self.suites.tests().filter(|test| matches!(test.body, Body::Command(_)));
        let commands: HashSet<&str> = commands.map(|test| test.id.as_str()).collect();
        for planned in &mut self.planned {
            if commands.contains(planned.case.id.test()) {
                let CaseResult { ref case, ref device, simulated, .. } = planned.result;
                let message = Some("a command makes its own inputs, so there is nothing to hunt".to_owned());
                planned.result =
                    CaseResult { simulated, message, ..CaseResult::new(case, device, Status::Skip) };
                planned.action = Action::Skip;
            }
            planned.result.ad_hoc = true;
        }
    }

    /// Shrinks each failure, and finds the lines to paste for it.
    fn shrink_all<'a>(
        &self,
        tests: &[HuntedTest<'_>],
        tallies: &'a [Tally],
        budget: Duration,
        tell: &(dyn Fn(HuntEvent<'_>) + Sync),
    ) -> Vec<Finding<'a>> {
        let failures = tallies
            .iter()
            .enumerate()
            .flat_map(|(test, tally)| tally.failures().map(move |failure| (test, failure)));
        let failures: Vec<_> = failures.enumerate().collect();
        if failures.is_empty() {
            return Vec::new();
        }
        tell(HuntEvent::Shrinking(failures.len()));
        let end = Instant::now() + budget.clamp(LEAST_FOR_SHRINKING, MOST_FOR_SHRINKING);
        let (waiting, findings) = (Mutex::new(failures), Mutex::new(Vec::new()));
        on_every_executor(self, |executor, serves| {
            let next = || {
                let mut waiting = waiting.lock().expect("taking a failure does not panic");
                let is_own =
                    |(_, (_, failure)): &(usize, (usize, &Failure))| serves(failure.draw.planned.device);
                let (at, left) = (
                    waiting.iter().position(is_own)?,
                    waiting.iter().filter(|failure| is_own(failure)).count(),
                );
                Some((waiting.remove(at), left))
            };
            while let Some(((order, (test, first)), left)) = next() {
                let share = end.saturating_duration_since(Instant::now()).div_f64(left as f64);
                let shrunk = shrink(&tests[test], executor, first, Instant::now() + share);
                let paste = paste(
                    &tests[test],
                    executor,
                    [&shrunk.failure, first],
                    Instant::now() + LEAST_FOR_SHRINKING,
                );
                if self.request.settings.dump.is_some() && !interrupted() {
                    shrunk.failure.draw.run(&mut Executor::new(&self.devices, &self.request.settings));
                }
                findings
                    .lock()
                    .expect("adding does not panic")
                    .push((order, Finding { test, first, shrunk, paste }));
            }
        });
        let mut findings = findings.into_inner().expect("adding does not panic");
        findings.sort_by_key(|(order, _)| *order);
        findings.into_iter().map(|(_, finding)| finding).collect()
    }

    fn result_of(
        &self,
        Finding { first, shrunk, paste, .. }: &Finding<'_>,
        observer: &dyn Observer,
    ) -> CaseResult {
        let Failure { draw, result } = &shrunk.failure;
        let mut result = CaseResult { ad_hoc: true, ..result.clone() };
        let mut lines = Vec::from_iter(result.message.as_deref().map(anonymise));
        lines
            .extend((first.result.case != result.case).then(|| format!("shrunk from {}", first.result.case)));
        lines.extend(
            shrunk.is_partial.then(|| "shrinking was cut short, so a smaller case may fail too".to_owned()),
        );
        let is_harsh = self.request.settings.harshness == Some(Harshness::Usual);
        match paste {
            Some(Paste { lines: pasted, failed, tried }) => {
                let run = if result.alternative { "run --all-variants" } else { "run" };
                let proviso = if is_harsh { "" } else { ", and without `harsh = false`" };
                lines.push(format!(
                    "with this in its test{proviso}, `{run}` failed under {failed} of {tried} seeds:"
                ));
                lines.extend(pasted.iter().map(|line| format!("  {line}")));
                result.paste = pasted.clone();
            }
            None if interrupted() => {
                lines.push("the hunt was interrupted before it had lines to paste".to_owned())
            }
            None => lines
                .push("no lines were found with which `run` fails too; only `hunt` repeats this".to_owned()),
        }
        result.message = Some(lines.join("\n"));
        let is_run = draw.probe.is_none() && is_harsh;
        let header = Record {
            command: if is_run { "run" } else { "hunt" }.to_owned(),
            seed: Some(draw.seed),
            ..Record::default()
        };
        let mut words = vec![observer.rerun_command(&header, &result)];
        words.extend((!is_run).then(|| "--seconds 1".to_owned()));
        words.extend(
            draw.probe.map(|probe| shell::words(&HuntOptions::flags_for(probe, problem(&draw.planned)))),
        );
        CaseResult { rerun: Some(words.join(" ")), ..result }
    }

    /// `hunted` and the skipped cases, in the order of their tests.
    fn record_of(&self, hunted: Vec<CaseResult>) -> Record {
        let skipped = self
            .planned
            .iter()
            .filter(|planned| planned.work().is_none())
            .map(|planned| planned.result.clone());
        let mut results: Vec<CaseResult> = skipped.chain(hunted).collect();
        let places: HashMap<&str, usize> =
            self.suites.tests().map(|test| test.id.as_str()).zip(0..).collect();
        results.sort_by_cached_key(|result| places.get(result.case.test()).copied());
        for result in &mut results {
            (result.ad_hoc, result.message) = (true, result.message.as_deref().map(anonymise));
        }
        Record { results, ..self.header.clone() }
    }
}
