//! What the search has learnt about one test on one device.

use super::hunted_test::{Failure, HuntedTest, same_build};
use crate::model::id::CaseId;
use crate::model::record::CaseResult;
use crate::model::status::Status;
use crate::support::process::interrupted;
use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

/// A record lists this many drawn shapes that passed, so that a long hunt does not make a huge one.
const RECORDED_SHAPES: usize = 100;
/// The same miss of a stated tolerance comes back on draw after draw.
const RECORDED_NOTES: usize = 3;
const OUT_OF_TIME: &str = "the time ran out before every family was tried";

/// Whether the budget ended before this listed case had had every family.
pub fn is_cut_short(result: &CaseResult) -> bool {
    result.message.iter().chain(&result.notes).any(|text| text == OUT_OF_TIME)
}

/// How much was tried on one test and device.
#[derive(Clone, Default)]
pub struct DrawCounts {
    pub test: String,
    pub device: String,
    pub draws: usize,
    /// The different shapes that ran.
    pub shapes: usize,
    /// The drawn shapes that were skipped, or that the suite could not plan.
    pub passed_over: usize,
    /// The test has a `vary`, and yet no shape that it does not list has run.
    pub drew_no_shape: bool,
}

/// A case, and its variant, compiler and profile.
type Key = (CaseId, [Option<String>; 3]);

fn key(result: &CaseResult) -> Key {
    (result.case.clone(), result.key().build().map(|part| part.map(str::to_owned)))
}

#[derive(Default)]
pub struct Tally {
    /// How many rounds have begun.
    pub rounds: usize,
    /// The time of its drawn rounds. The listed cases do not count, since they include most builds.
    pub spent: Duration,
    /// How many rounds in a row had nothing to run.
    pub idle_rounds: usize,
    pub passed_over: usize,
    /// The device can run nothing more.
    pub is_device_lost: bool,
    draws: usize,
    notes: usize,
    shapes: HashSet<CaseId>,
    /// The worst that each case has shown.
    results: BTreeMap<Key, CaseResult>,
    /// The listed cases that have had every family.
    complete: HashSet<Key>,
    /// For each variant and build, its earliest round that failed. That is the same on any number of cores.
    failures: Vec<(usize, Failure)>,
}

impl Tally {
    /// Whether the variant and build of `result` failed in a round before `round`.
    pub fn failed_before(&self, round: usize, result: &CaseResult) -> bool {
        self.failures
            .iter()
            .any(|(found_in, failure)| *found_in < round && same_build(&failure.result, result))
    }

    /// Returns whether this is the first failure of its variant and build.
    pub fn add_failure(&mut self, round: usize, failure: Failure) -> bool {
        let is_first = !self.failed_before(usize::MAX, &failure.result);
        if !self.failed_before(round, &failure.result) {
            self.failures.retain(|(_, later)| !same_build(&later.result, &failure.result));
            self.failures.push((round, failure));
        }
        is_first
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        let mut failures: Vec<_> = self.failures.iter().collect();
        failures.sort_by_key(|(round, failure)| (*round, key(&failure.result)));
        failures.into_iter().map(|(_, failure)| failure)
    }

    pub fn mark_complete(&mut self, result: &CaseResult) {
        self.complete.insert(key(result));
    }

    /// Counts one draw on `hunted`, which was in round `round`.
    pub fn add(&mut self, hunted: &HuntedTest<'_>, round: usize, mut result: CaseResult) {
        self.draws += 1;
        self.is_device_lost |= result.status == Status::NotRun;
        self.shapes.insert(result.case.clone());
        result.notes.truncate(RECORDED_NOTES - self.notes);
        self.notes += result.notes.len();
        let has_room =
            round < hunted.listed.len() || self.results.len() < hunted.listed.len() + RECORDED_SHAPES;
        match self.results.get_mut(&key(&result)) {
            Some(known) => {
                known.seconds += result.seconds;
                known.notes.append(&mut result.notes);
                if known.status.is_ok() && result.status != Status::Pass {
                    (known.status, known.message) = (result.status, result.message);
                }
            }
            None if has_room || !result.status.is_ok() || !result.notes.is_empty() => {
                self.results.insert(key(&result), result);
            }
            None => {}
        }
    }

    /// The listed cases and then the drawn ones. Each of `shrunk` stands for all the failures of its variant.
    pub fn results(&self, hunted: &HuntedTest<'_>, shrunk: Vec<CaseResult>) -> Vec<CaseResult> {
        let mut drawn = self.results.clone();
        drawn.retain(|_, result| !result.status.is_failure());
        let replaced: HashSet<Key> =
            shrunk.iter().chain(self.failures().map(|failure| &failure.result)).map(key).collect();
        drawn.retain(|key, _| !replaced.contains(key));
        let mut results = Vec::new();
        for listed in hunted
            .listed
            .iter()
            .map(|planned| &planned.result)
            .filter(|listed| !replaced.contains(&key(listed)))
        {
            let (status, reason) = match self.failed_before(usize::MAX, listed) {
                true => (Status::Skip, "the hunt of a variant ends at its first failure"),
                false if interrupted() => (Status::NotRun, "interrupted"),
                false if self.is_device_lost => (Status::NotRun, "the device could not go on"),
                false => (Status::Skip, OUT_OF_TIME),
            };
            results.push(match drawn.remove(&key(listed)) {
                Some(result) if self.complete.contains(&key(listed)) => result,
                Some(mut result) => {
                    result.notes.push(reason.to_owned());
                    result
                }
                None => CaseResult { status, message: Some(reason.to_owned()), ..listed.clone() },
            });
        }
        results.into_iter().chain(drawn.into_values()).chain(shrunk).collect()
    }

    pub fn counts(&self, hunted: &HuntedTest<'_>) -> DrawCounts {
        let listed: HashSet<&CaseId> = hunted.cases.iter().map(|case| &case.id).collect();
        let kept_to_listed = self.shapes.iter().all(|shape| listed.contains(shape));
        DrawCounts {
            test: hunted.test.id.clone(),
            device: hunted.run.devices[hunted.device].id.clone(),
            draws: self.draws,
            shapes: self.shapes.len(),
            passed_over: self.passed_over,
            drew_no_shape: !hunted.vary.is_empty()
                && kept_to_listed
                && self.draws > 0
                && self.failures.is_empty(),
        }
    }
}
