//! What a run prints as it goes, and the reports that it writes at its end.

use super::progress::Progress;
use super::{Args, rerun};
use crate::cli::output::{self, note};
use crate::model::record::{CaseResult, Record};
use crate::report::{junit, observed, terminal};
use crate::run::{Conclusion, Observer};
use crate::support::exit::{Exit, ExitError};
use std::path::Path;
use std::time::Instant;

pub struct Console<'a> {
    args: &'a Args,
    progress: Option<Progress>,
    started: Instant,
    has_heading: bool,
}

impl<'a> Console<'a> {
    pub fn new(args: &'a Args) -> Self {
        Self { args, progress: None, started: Instant::now(), has_heading: true }
    }

    /// For a command that makes several runs, and one report.
    pub fn without_heading(self) -> Self {
        Self { has_heading: false, ..self }
    }

    pub fn clear_progress(&mut self) {
        self.progress = None;
    }

    /// Prints the results and a table of `timings`, and writes the files that the flags ask for.
    pub fn report(&self, conclusion: &Conclusion, timings: Option<String>) -> Result<Exit, ExitError> {
        let Conclusion { record, exit, reason } = conclusion;
        let say = |text: String| self.args.output.say(text);
        say(format!(
            "{}{}{}\n",
            observed::requested(record),
            terminal::failures(record),
            terminal::matrix(record)
        ));
        timings.or_else(|| observed::costs(record)).into_iter().for_each(|table| say(table + "\n"));
        say(format!("{} ({:.1} s)", terminal::tally(record), self.started.elapsed().as_secs_f64()));
        reason.iter().for_each(|reason| note(format_args!("error: {reason}")));
        let json = self.args.output.json(record);
        if let Some(path) = &self.args.junit {
            let objection = reason.as_ref().or(json.as_ref().err().map(|error| &error.message));
            write_junit(path, record, objection.map(String::as_str))?;
        }
        json.map(|()| *exit)
    }
}

impl Observer for Console<'_> {
    fn note(&self, text: String) {
        note(text);
    }

    fn announce(&self, header: &Record) {
        if self.has_heading {
            self.args.output.say(format_args!("{}\n", terminal::heading(header)));
        }
    }

    fn start(&mut self, cases: usize) {
        self.progress = Some(Progress::new(cases));
    }

    fn advance(&mut self, results: &[CaseResult]) {
        self.progress.iter_mut().for_each(|progress| progress.finished(results));
    }

    fn rerun_command(&self, header: &Record, planned: &CaseResult) -> String {
        rerun::command(self.args, header, planned)
    }
}

/// Writes a failing JUnit report, which the real one replaces.
/// A run that stops early then leaves no old passing report.
pub fn mark_unfinished(path: &Path) -> Result<(), ExitError> {
    if !output::is_replaceable(path) {
        return Ok(());
    }
    write_junit(path, &Record::default(), Some("the run did not reach its end; its log says why"))
}

fn write_junit(path: &Path, record: &Record, objection: Option<&str>) -> Result<(), ExitError> {
    output::write(path, &junit(record, objection).map_err(ExitError::machine)?)
}
