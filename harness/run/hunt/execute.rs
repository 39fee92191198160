//! Takes a prepared run through a hunt, to its record.

use super::paste::{Paste, paste};
use super::quarry::{Find, Quarry, problem};
use super::search::{on_every_lane, search};
use super::shrink::{Shrunk, shrink};
use super::tally::Tally;
use super::{Effort, HuntEvent, HuntOptions};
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

pub struct Hunted {
    pub finished: Finished,
    pub efforts: Vec<Effort>,
}

/// A failure, as small as it could be made.
struct Catch<'a> {
    /// An index into the quarries.
    quarry: usize,
    first: &'a Find,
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
    ) -> Result<Hunted, ExitError> {
        let works = self.planned.iter().filter_map(|planned| planned.work());
        options.check(works.map(|work| &work.choice.job.problem)).map_err(ExitError::usage)?;
        watch_for_interrupts();
        self.make_a_hunt();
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
        let quarries = Quarry::all(self);
        let tallies = search(self, &quarries, options, tell);
        let (mut failures, mut unsaved) = (vec![Vec::new(); quarries.len()], None);
        for catch in self.catch_all(&quarries, &tallies, options.budget, tell) {
            let result = failures[catch.quarry].push_mut(self.result_of(&catch, observer));
            // An interrupted hunt leaves only its journal.
            if let Some(Err(error)) = journal.as_mut().map(|journal| journal.append(result)) {
                unsaved = Some(self.unwritable(&error));
            }
        }
        let pairs = || tallies.iter().zip(&quarries);
        let hunted =
            pairs().zip(failures).flat_map(|((tally, quarry), failures)| tally.results(quarry, failures));
        let record = self.record_of(hunted.collect());
        let efforts = pairs().map(|(tally, quarry)| tally.effort(quarry)).collect();
        Ok(Hunted { finished: Finished { record, run_error: None, journal, unsaved }, efforts })
    }

    fn make_a_hunt(&mut self) {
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
    fn catch_all<'a>(
        &self,
        quarries: &[Quarry<'_>],
        tallies: &'a [Tally],
        budget: Duration,
        tell: &(dyn Fn(HuntEvent<'_>) + Sync),
    ) -> Vec<Catch<'a>> {
        let finds = tallies
            .iter()
            .enumerate()
            .flat_map(|(quarry, tally)| tally.finds().map(move |find| (quarry, find)));
        let finds: Vec<_> = finds.enumerate().collect();
        if finds.is_empty() {
            return Vec::new();
        }
        tell(HuntEvent::Shrinking(finds.len()));
        let end = Instant::now() + budget.clamp(LEAST_FOR_SHRINKING, MOST_FOR_SHRINKING);
        let (waiting, caught) = (Mutex::new(finds), Mutex::new(Vec::new()));
        on_every_lane(self, |executor, serves| {
            let next = || {
                let mut waiting = waiting.lock().expect("taking a failure does not panic");
                let is_own = |(_, (_, find)): &(usize, (usize, &Find))| serves(find.draw.planned.device);
                let (at, left) =
                    (waiting.iter().position(is_own)?, waiting.iter().filter(|find| is_own(find)).count());
                Some((waiting.remove(at), left))
            };
            while let Some(((order, (quarry, first)), left)) = next() {
                let share = end.saturating_duration_since(Instant::now()).div_f64(left as f64);
                let shrunk = shrink(&quarries[quarry], executor, first, Instant::now() + share);
                let paste = paste(
                    &quarries[quarry],
                    executor,
                    [&shrunk.find, first],
                    Instant::now() + LEAST_FOR_SHRINKING,
                );
                if self.request.settings.dump.is_some() && !interrupted() {
                    shrunk.find.draw.run(&mut Executor::new(&self.devices, &self.request.settings));
                }
                caught
                    .lock()
                    .expect("adding does not panic")
                    .push((order, Catch { quarry, first, shrunk, paste }));
            }
        });
        let mut caught = caught.into_inner().expect("adding does not panic");
        caught.sort_by_key(|(order, _)| *order);
        caught.into_iter().map(|(_, catch)| catch).collect()
    }

    fn result_of(
        &self,
        Catch { first, shrunk, paste, .. }: &Catch<'_>,
        observer: &dyn Observer,
    ) -> CaseResult {
        let Find { draw, result } = &shrunk.find;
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
