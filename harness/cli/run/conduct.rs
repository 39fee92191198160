//! Carries a prepared run through to its record, its reports and its exit code.

use super::{Args, Run, rerun};
use crate::cli::output::{self, note};
use crate::cli::progress::Progress;
use crate::cli::project::Project;
use crate::model::record::{CaseResult, Record, Verdict};
use crate::model::status::Status;
use crate::report::{junit, terminal};
use crate::results::history::Journal;
use crate::run::{Executor, GpuLock, PlannedCase, exit_for, schedule, warm_cache};
use crate::suite::Purpose;
use crate::support::exit::{Exit, ExitError};
use crate::support::privacy::anonymise;
use crate::support::process::{interrupted, watch_for_interrupts};
use std::collections::HashMap;
use std::path::Path;
use std::time::Instant;

pub fn run(args: &Args, project: &Project) -> Result<Exit, ExitError> {
    let mut run = Run::prepare(args, project, Purpose::Run, None)?;
    let finished = run.conduct(&|executor, entry| executor.run(entry))?;
    run.conclude(finished, None, None)
}

/// Writes a JUnit report that stands until the run's own does, so that a run which stops leaves no older, green one.
pub fn mark_unfinished(path: &Path) -> Result<(), ExitError> {
    if !output::is_replaceable(path) {
        return Ok(());
    }
    write_junit(path, &Record::default(), Some("the run did not reach its end; its log says why"))
}

fn write_junit(path: &Path, record: &Record, objection: Option<&str>) -> Result<(), ExitError> {
    output::write(path, &junit(record, objection).map_err(ExitError::machine)?)
}

/// A run whose cases are over.
pub struct Finished {
    pub record: Record,
    journal: Option<Journal>,
    /// Why the history lacks some of the results.
    unsaved: Option<ExitError>,
    start: Instant,
}

impl Run<'_> {
    /// Has `perform` turn each entry into its results.
    pub fn conduct(
        &mut self,
        perform: &(dyn Fn(&mut Executor<'_>, &PlannedCase) -> Vec<CaseResult> + Sync),
    ) -> Result<Finished, ExitError> {
        let start = Instant::now();
        watch_for_interrupts();
        let mut results: Vec<Vec<CaseResult>> =
            self.entries.iter().map(|entry| vec![entry.planned.clone()]).collect();
        let mut journal = self.open_journal(&mut results)?;
        self.args.output.say(format_args!("{}\n", terminal::heading(&self.header)));
        let mut gpus: Vec<_> = self.devices.iter().filter(|device| !device.is_simulated()).collect();
        // One order for all processes, so that two never wait for each other.
        gpus.sort_by_key(|device| (&device.pci_address, &device.id));
        gpus.dedup_by(|a, b| a.pci_address.is_some() && a.pci_address == b.pci_address);
        let _locks: Vec<GpuLock> =
            gpus.iter().map(|gpu| GpuLock::take(gpu, self.header.command == "bench", note)).collect();
        let waiting: Vec<(usize, &PlannedCase)> = self
            .entries
            .iter()
            .enumerate()
            .filter(|(index, _)| results[*index].iter().all(|result| result.status == Status::NotRun))
            .collect();
        warm_cache(&waiting, &self.devices, self.settings.jobs, note);
        let mut progress = Progress::new(waiting.len());
        let mut unsaved = None;
        schedule(&waiting, &self.devices, &self.settings, perform, &mut |index, mut done| {
            for result in &mut done {
                result.message = result.message.as_deref().map(anonymise);
                let is_slower =
                    result.timing.as_ref().is_some_and(|timing| timing.verdict == Verdict::Slower);
                if !result.status.is_ok() || (is_slower && self.against.is_none()) {
                    result.rerun = Some(rerun::command(
                        &self.header.command,
                        self.args,
                        self.settings.seed,
                        &self.entries[index].planned,
                    ));
                }
                if let Some(Err(error)) = journal.as_mut().map(|journal| journal.append(result)) {
                    unsaved = Some(self.unwritable(&error));
                }
            }
            progress.finished(&done);
            results[index] = done;
        });
        Ok(Finished {
            record: Record { results: results.concat(), ..self.header.clone() },
            journal,
            unsaved,
            start,
        })
    }

    /// Starts a journal, or takes up the interrupted one along with its seed and its results.
    fn open_journal(&mut self, results: &mut [Vec<CaseResult>]) -> Result<Option<Journal>, ExitError> {
        let Some(folder) = &self.history else { return Ok(None) };
        let planned = results.concat();
        if self.args.resume {
            if let Some(resumed) =
                Journal::resume(folder, &self.header, &planned).map_err(|error| self.unwritable(&error))?
            {
                note(format_args!("resuming after {} finished results", resumed.finished.len()));
                let slots: HashMap<_, usize> = planned.iter().map(CaseResult::key).zip(0..).collect();
                // A command's results are written together, its own last.
                let mut together = Vec::new();
                for result in resumed.finished {
                    together.retain(|part: &CaseResult| part.case.test() == result.case.test());
                    let slot = slots.get(&result.key()).copied();
                    together.push(result);
                    slot.into_iter().for_each(|slot| results[slot] = std::mem::take(&mut together));
                }
                self.settings.seed = resumed.header.seed.unwrap_or(self.settings.seed);
                self.header = resumed.header;
                return Ok(Some(resumed.journal));
            }
            note("no interrupted run matches this one, so it starts from the beginning");
        }
        Journal::start(folder, &self.header, &planned).map(Some).map_err(|error| self.unwritable(&error))
    }

    fn unwritable(&self, error: &std::io::Error) -> ExitError {
        ExitError::machine(format!(
            "cannot write to the history {}: {error}",
            self.history.clone().unwrap_or_default().display()
        ))
    }

    /// Prints and writes every report. `objection` keeps a run that is otherwise green from being so.
    pub fn conclude(
        &self,
        finished: Finished,
        timings: Option<String>,
        objection: Option<ExitError>,
    ) -> Result<Exit, ExitError> {
        let Finished { record, journal, mut unsaved, start } = finished;
        // An interrupted run keeps its journal, for `--resume`.
        if let Some(journal) = journal.filter(|_| !interrupted()) {
            unsaved = journal.finish(&record).err().map(|error| self.unwritable(&error));
        }
        let (exit, reason) = match (exit_for(&record), objection.or(unsaved)) {
            _ if interrupted() => (Exit::Interrupted, Some("interrupted".to_owned())),
            ((Exit::Success, _), Some(error)) => (error.exit, Some(error.message)),
            ((exit, Some(reason)), Some(error)) => (exit, Some(format!("{reason}; {error}"))),
            ((exit, reason), error) => (exit, reason.or(error.map(|error| error.message))),
        };
        let say = |text: String| self.args.output.say(text);
        say(format!("{}{}\n", terminal::failures(&record), terminal::matrix(&record)));
        timings.into_iter().for_each(|table| say(table + "\n"));
        say(format!("{} ({:.1} s)", terminal::tally(&record), start.elapsed().as_secs_f64()));
        reason.iter().for_each(|reason| note(format_args!("error: {reason}")));
        let json = self.args.output.json(&record);
        if let Some(path) = &self.args.junit {
            write_junit(
                path,
                &record,
                reason.as_ref().or(json.as_ref().err().map(|error| &error.message)).map(String::as_str),
            )?;
        }
        json.map(|()| exit)
    }
}
