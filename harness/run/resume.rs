//! Opens a run's journal: a new one, or that of an interrupted run along with the results that it has.

use super::Run;
use crate::model::record::CaseResult;
use crate::results::history::Journal;
use std::collections::HashMap;
use std::io;
use std::path::Path;

impl Run {
    /// `results` has a list for each planned case. Resuming fills in the finished ones, and takes over the seed.
    pub(super) fn open_journal(
        &mut self,
        history: &Path,
        results: &mut [Vec<CaseResult>],
        note: &dyn Fn(String),
    ) -> io::Result<Journal> {
        let planned = results.concat();
        if self.request.resume {
            if let Some(resumed) = Journal::resume(history, &self.header, &planned)? {
                note(format!("resuming after {} finished results", resumed.finished.len()));
                restore(&planned, resumed.finished, results);
                self.request.settings.seed = resumed.header.seed.unwrap_or(self.request.settings.seed);
                self.header = resumed.header;
                return Ok(resumed.journal);
            }
            note("no interrupted run matches this one, so it starts from the beginning".to_owned());
        }
        Journal::start(history, &self.header, &planned)
    }
}

/// Puts each finished result in the place of the planned one.
/// In a journal, the tests that a command reported come just before its own result. They are restored with it.
fn restore(planned: &[CaseResult], finished: Vec<CaseResult>, results: &mut [Vec<CaseResult>]) {
    let places: HashMap<_, usize> = planned.iter().map(CaseResult::key).zip(0..).collect();
    let mut together = Vec::new();
    for result in finished {
        together.retain(|part: &CaseResult| part.case.test() == result.case.test());
        let place = places.get(&result.key()).copied();
        together.push(result);
        if let Some(place) = place {
            results[place] = std::mem::take(&mut together);
        }
    }
}
