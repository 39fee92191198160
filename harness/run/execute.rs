//! Takes a prepared run through its cases, to its record and its exit code.

use super::evidence::Aftermath;
use super::schedule::schedule;
use super::warm::warm_cache;
use super::{Executor, GpuLock, PlannedCase, Run, exit_for};
use crate::backend;
use crate::model::record::{CaseResult, Record, Verdict};
use crate::model::status::Status;
use crate::results::history::Journal;
use crate::suite::Purpose;
use crate::support::exit::{Exit, ExitError};
use crate::support::privacy::anonymise;
use crate::support::process::{interrupted, watch_for_interrupts};
use std::io;

/// Shows a run's progress to the user.
pub trait Observer {
    fn note(&self, text: String);
    /// Called once the header is final. A resumed run takes the header of the interrupted run.
    fn announce(&self, header: &Record);
    /// The cards are locked and the code is built, and this many planned cases are left to run.
    fn start(&mut self, cases: usize);
    /// One planned case has ended, with these results.
    fn advance(&mut self, results: &[CaseResult]);
    /// The command line that runs one planned case again.
    fn rerun_command(&self, header: &Record, planned: &CaseResult) -> String;
}

/// A run whose cases are over.
pub struct Finished {
    pub record: Record,
    /// An error that fails the run even if every result passes.
    pub run_error: Option<ExitError>,
    pub(super) journal: Option<Journal>,
    /// Why the history lacks some of the results.
    pub(super) unsaved: Option<ExitError>,
}

/// How a run ended.
pub struct Conclusion {
    pub record: Record,
    pub exit: Exit,
    /// The cause of a bad exit code, where no result shows it.
    pub reason: Option<String>,
}

impl Run {
    /// Runs the planned cases, calling `perform` on each to get its results.
    pub fn execute(
        &mut self,
        observer: &mut dyn Observer,
        perform: &(dyn Fn(&mut Executor<'_>, &PlannedCase) -> Vec<CaseResult> + Sync),
    ) -> Result<Finished, ExitError> {
        watch_for_interrupts();
        let note = |text| observer.note(text);
        let mut results: Vec<Vec<CaseResult>> =
            self.planned.iter().map(|case| vec![case.result.clone()]).collect();
        let opened =
            self.request.history.clone().map(|history| self.open_journal(&history, &mut results, &note));
        let (mut journal, watch) = opened.transpose().map_err(|error| self.unwritable(&error))?.unzip();
        let watch = watch.zip(journal.as_ref().and_then(|journal| journal.written_files().ok()));
        let perform = &|executor: &mut Executor<'_>, case: &PlannedCase| match &watch {
            Some((watch, written)) => watch.during(case, written, || perform(executor, case)),
            None => perform(executor, case),
        };
        let aftermath = Aftermath::open(&self.devices, &self.request.settings)?;
        let perform = &|executor: &mut Executor<'_>, case: &PlannedCase| {
            aftermath.follow(case, perform(executor, case))
        };
        observer.announce(&self.header);

        let _locks = self.lock_cards(&note);
        let is_waiting = |index: usize| results[index].iter().all(|result| result.status == Status::NotRun);
        let waiting: Vec<_> =
            self.planned.iter().enumerate().filter(|(index, _)| is_waiting(*index)).collect();
        warm_cache(&waiting, &self.devices, self.request.settings.jobs, &note);
        observer.start(waiting.len());
        let mut unsaved = None;
        schedule(&waiting, &self.devices, &self.request.settings, perform, &mut |index, mut done| {
            for result in &mut done {
                for text in [&mut result.message, &mut result.printed, &mut result.trace] {
                    *text = text.as_deref().map(anonymise);
                }
                let is_slower =
                    result.timing.as_ref().is_some_and(|timing| timing.verdict == Verdict::Slower);
                if !result.status.is_ok() || (is_slower && self.against.is_none()) {
                    result.rerun = Some(observer.rerun_command(&self.header, &self.planned[index].result));
                }
                if let Some(Err(error)) = journal.as_mut().map(|journal| journal.append(result)) {
                    unsaved = Some(self.unwritable(&error));
                }
            }
            observer.advance(&done);
            results[index] = done;
        });
        let record = Record { results: results.concat(), ..self.header.clone() };
        Ok(Finished { record, run_error: None, journal, unsaved })
    }

    /// Files the record in the history, and decides the exit code.
    pub fn conclude(&self, finished: Finished) -> Conclusion {
        let Finished { record, run_error, journal, mut unsaved } = finished;
        // An interrupted run keeps its journal, for `--resume`.
        if let Some(journal) = journal.filter(|_| !interrupted()) {
            unsaved = journal.finish(&record).err().map(|error| self.unwritable(&error));
        }
        let (exit, reason) = match (exit_for(&record), run_error.or(unsaved)) {
            _ if interrupted() => (Exit::Interrupted, Some("interrupted".to_owned())),
            ((Exit::Success, _), Some(error)) => (error.exit, Some(error.message)),
            ((exit, Some(reason)), Some(error)) => (exit, Some(format!("{reason}; {error}"))),
            ((exit, reason), error) => (exit, reason.or(error.map(|error| error.message))),
        };
        Conclusion { record, exit, reason }
    }

    pub(super) fn lock_cards(&self, note: &dyn Fn(String)) -> Vec<GpuLock> {
        let mut cards: Vec<_> =
            self.devices.iter().filter(|device| backend::of(device.backend).occupies_a_card()).collect();
        // Every process locks the cards in the same order, to avoid deadlock.
        cards.sort_by_key(|device| (&device.pci_address, &device.id));
        cards.dedup_by(|a, b| a.pci_address.is_some() && a.pci_address == b.pci_address);
        cards.iter().map(|card| GpuLock::take(card, self.request.purpose == Purpose::Bench, note)).collect()
    }

    pub(super) fn unwritable(&self, error: &io::Error) -> ExitError {
        let history = self.request.history.clone().unwrap_or_default();
        ExitError::machine(format!("cannot write to the history {}: {error}", history.display()))
    }
}
