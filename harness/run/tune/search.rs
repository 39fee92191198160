//! The search among one variant's combinations: its time, its batches, and all of it on a device that cannot be timed.

use super::candidate::{self, Candidate, Mishap};
use crate::model::record::{CaseResult, Combination, Cost, Outcome, TuneStep};
use crate::run::Run;
use crate::run::schedule::schedule;
use crate::support::process::interrupted;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

pub struct TuneOptions {
    pub budget: Option<Duration>,
    /// Verify and time every combination in full.
    pub is_full: bool,
    pub save: bool,
}

pub enum TuneEvent<'a> {
    /// The search for this variant begins, among so many combinations.
    Started(String, usize),
    /// This combination has been looked at, and so many before it.
    Tried(usize, &'a Combination),
    Note(String),
}

pub struct Search<'a> {
    pub run: &'a Run,
    pub is_full: bool,
    pub start: Instant,
    pub budget: Option<Duration>,
    pub tell: &'a dyn Fn(TuneEvent),
    pub seconds: RefCell<BTreeMap<TuneStep, f64>>,
}

impl Search<'_> {
    pub fn has_used(&self, share: f64) -> bool {
        interrupted() || self.budget.is_some_and(|budget| self.start.elapsed() > budget.mul_f64(share))
    }

    /// Does `work`, and adds its time to that of `step`, less what other steps inside it have taken.
    pub fn during<T>(&self, step: TuneStep, work: impl FnOnce() -> T) -> T {
        let counted = || self.seconds.borrow().values().sum::<f64>();
        let (before, start, result) = (counted(), Instant::now(), work());
        let own = start.elapsed().as_secs_f64() - (counted() - before);
        *self.seconds.borrow_mut().entry(step).or_default() += own;
        result
    }

    /// Which of `count` candidates to build together. A budget makes the batches small, and ends them after `share` of it.
    pub fn batches(&self, count: usize, share: f64) -> impl Iterator<Item = Range<usize>> {
        let size = if self.budget.is_some() { self.run.request.settings.jobs } else { count };
        let starts = (0..count).step_by(size).take_while(move |start| *start == 0 || !self.has_used(share));
        starts.map(move |start| start..count.min(start + size))
    }

    /// On a device that cannot be timed.
    pub fn verify_all(&self, candidates: &mut [Candidate]) {
        for range in self.batches(candidates.len(), 1.0) {
            let (done, batch) = (range.start, &mut candidates[range]);
            self.during(TuneStep::Compiling, || candidate::build(self.run, batch, |_, _| {}));
            let open = batch.iter().enumerate().filter(|(_, candidate)| candidate.is_open());
            let cases: Vec<_> = open
                .flat_map(|(index, candidate)| candidate.small.iter().map(move |case| (index, case)))
                .collect();
            let mut results: Vec<Vec<CaseResult>> = vec![Vec::new(); batch.len()];
            self.during(TuneStep::Verifying, || {
                schedule(
                    &cases,
                    &self.run.devices,
                    &self.run.request.settings,
                    &|executor, case| executor.run(case),
                    &mut |index, found| {
                        results[index].extend(found);
                        if results[index].len() == batch[index].small.len() {
                            (self.tell)(TuneEvent::Tried(
                                done + results.iter().filter(|found| !found.is_empty()).count() - 1,
                                &batch[index].result,
                            ));
                        }
                    },
                )
            });
            for (candidate, results) in
                batch.iter_mut().zip(results).filter(|(candidate, _)| candidate.is_open())
            {
                if let Some(result) = results.iter().find(|result| !candidate::goes_on(result.status)) {
                    candidate.reject(Mishap::of(result.clone()));
                } else if results.len() == candidate.small.len() {
                    candidate.result.outcome = Outcome::Verified;
                    results
                        .iter()
                        .filter_map(|result| result.cost)
                        .for_each(|cost| *candidate.result.cost.get_or_insert(Cost::default()) += cost);
                }
            }
        }
    }
}
