//! The search among one variant's combinations.
//!
//! On a card, each combination is verified on the small cases and gets a short look at its speed. Only those near the
//! best are then verified on everything and timed in full, in turns with the present choice.

use super::candidate::{self, Candidate};
use super::glance::Glancer;
use crate::backend;
use crate::measure::{Estimate, Request, Sampling};
use crate::model::record::{CaseResult, Combination, Cost, Outcome, TuneStep};
use crate::results::baseline::INTERLEAVED_THRESHOLD;
use crate::run::schedule::schedule;
use crate::run::{Executor, PlannedCase, Run, Settings};
use crate::support::process::interrupted;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// A combination whose short time is this many times the best is a clear loser.
const CLEARLY_SLOWER: f64 = 1.04;
/// The share of the time that is kept for the best few.
const FOR_FINALISTS: f64 = 0.25;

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

/// The index of the combination to use, and how it did in a measurement of its own against the first.
pub type Choice = (usize, Option<Estimate>);

impl Search<'_> {
    fn has_used(&self, share: f64) -> bool {
        interrupted() || self.budget.is_some_and(|budget| self.start.elapsed() > budget.mul_f64(share))
    }

    /// Does `work`, and adds its time to that of `step`.
    fn during<T>(&self, step: TuneStep, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        *self.seconds.borrow_mut().entry(step).or_default() += start.elapsed().as_secs_f64();
        result
    }

    /// Builds `candidates` a batch at a time, and hands each batch to `examine`. Nothing compiles while that runs.
    fn in_batches(
        &self,
        candidates: &mut [Candidate],
        share: f64,
        mut examine: impl FnMut(&mut [Candidate], usize),
    ) {
        let size = if self.budget.is_some() { self.run.request.settings.jobs } else { usize::MAX };
        let mut done = 0;
        for batch in candidates.chunks_mut(size) {
            if done > 0 && self.has_used(share) {
                break;
            }
            if !backend::of(self.run.devices[0].backend).builds_with_host_compiler() {
                self.during(TuneStep::Compiling, || candidate::build(self.run, batch));
            }
            examine(batch, done);
            done += batch.len();
        }
    }

    /// On a device that cannot be timed.
    pub fn verify_all(&self, candidates: &mut [Candidate]) {
        self.in_batches(candidates, 1.0, |batch, done| {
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
                if results.iter().all(|result| candidate.survives(result, false))
                    && results.len() == candidate.small.len()
                {
                    candidate.result.outcome = Outcome::Verified;
                    results
                        .iter()
                        .filter_map(|result| result.cost)
                        .for_each(|cost| *candidate.result.cost.get_or_insert(Cost::default()) += cost);
                }
            }
        });
    }

    /// On a card. The first of `candidates` is the present choice.
    pub fn find_best(&self, candidates: &mut [Candidate]) -> Option<Choice> {
        let (devices, harsh) = (&self.run.devices, &self.run.request.settings);
        let ordinary = Settings { harshness: None, ..harsh.clone() };
        let mut workers = Workers {
            harsh: Executor::new(devices, harsh),
            ordinary: Executor::new(devices, &ordinary),
            glancer: Glancer::default(),
        };
        self.in_batches(candidates, 1.0 - FOR_FINALISTS, |batch, done| {
            for (candidate, nth) in batch.iter_mut().zip(done..) {
                if candidate.is_open() && (nth == 0 || !self.has_used(1.0 - FOR_FINALISTS)) {
                    self.screen(candidate, &mut workers);
                }
                (self.tell)(TuneEvent::Tried(nth, &candidate.result));
            }
        });
        // Its memory on the card is needed now.
        workers.glancer = Glancer::default();
        let (present, others) = candidates.split_first_mut()?;
        if present.result.outcome == Outcome::Dropped {
            self.during(TuneStep::Finalists, || finish(present, None, &mut workers));
        }
        let rival = Some(&*present).filter(|present| present.result.outcome == Outcome::Timed);
        let mut order: Vec<&mut Candidate> =
            others.iter_mut().filter(|candidate| candidate.result.outcome == Outcome::Dropped).collect();
        order
            .sort_by(|a, b| a.result.median_us.partial_cmp(&b.result.median_us).expect("a time is a number"));
        let mut fastest_right: Option<f64> = None;
        for candidate in order {
            let short = candidate.result.median_us.unwrap_or_default();
            let is_loser = fastest_right.is_some_and(|best| short > CLEARLY_SLOWER * best && !self.is_full);
            if is_loser || interrupted() {
                continue;
            }
            if fastest_right.is_some() && self.has_used(1.0) {
                candidate.result.outcome = Outcome::NotReached;
            } else if self.during(TuneStep::Finalists, || finish(candidate, rival, &mut workers)) {
                fastest_right.get_or_insert(short);
            }
        }

        let score = |candidate: &Candidate| {
            if rival.is_some() { candidate.result.ratio } else { candidate.result.median_us }
        };
        let timed =
            others.iter().enumerate().filter(|(_, candidate)| candidate.result.outcome == Outcome::Timed);
        let winner =
            timed.min_by(|(_, a), (_, b)| score(a).partial_cmp(&score(b)).expect("a time is a number"));
        let (Some((index, winner)), Some(rival)) = (winner, rival) else {
            return winner.map(|(index, _)| (index + 1, None)).or(rival.map(|_| (0, None)));
        };
        // The best of many measurements flatters its combination, so a new process measures that pair once more.
        let ratio = self.during(TuneStep::Confirming, || {
            workers.ordinary.restart_worker();
            measure(winner, Some(rival), &mut workers.ordinary).ok().and_then(|(_, ratio)| ratio)
        });
        let is_faster = ratio.is_some_and(|ratio| ratio.high < 1.0 - INTERLEAVED_THRESHOLD / 100.0);
        Some(if is_faster { (index + 1, ratio) } else { (0, None) })
    }

    /// Leaves a right combination as dropped, with its short time.
    fn screen(&self, candidate: &mut Candidate, workers: &mut Workers) {
        let settings = &self.run.request.settings;
        let (small, large) = (candidate.small.clone(), candidate.large.clone());
        // A combination that has not been run at all must not be called right.
        let first = if small.is_empty() { &large } else { &small };
        let survives =
            |case| candidate.survives(&workers.ordinary.run_kernel(case, None).0, small.is_empty());
        if !self.during(TuneStep::Verifying, || first.iter().all(survives)) {
            return;
        }
        let mut times = Vec::new();
        for (case, work) in large.iter().filter_map(|case| Some((case, case.work()?))) {
            let (device, limit) = (&self.run.devices[0], case.timeout.unwrap_or(settings.timeout));
            match self.during(TuneStep::BriefTiming, || workers.glancer.time(device, work, settings, limit)) {
                Ok(time) => times.push(time),
                Err(fault) => return candidate.reject(&case.result.case, fault),
            }
        }
        (candidate.result.outcome, candidate.result.median_us) =
            (Outcome::Dropped, Some(geometric_mean(times)));
    }
}

struct Workers<'a> {
    harsh: Executor<'a>,
    ordinary: Executor<'a>,
    glancer: Glancer,
}

/// Verifies `candidate` on everything and times it in full. Returns whether it is right.
fn finish(candidate: &mut Candidate, rival: Option<&Candidate>, workers: &mut Workers) -> bool {
    if !candidate
        .small
        .clone()
        .iter()
        .all(|case| candidate.survives(&workers.harsh.run_kernel(case, None).0, false))
    {
        return false;
    }
    match measure(candidate, rival, &mut workers.ordinary) {
        Ok((time, ratio)) => {
            let result = &mut candidate.result;
            (result.outcome, result.median_us, result.ratio) =
                (Outcome::Timed, Some(time), ratio.map(|ratio| ratio.median));
            true
        }
        Err(result) => candidate.survives(&result, true),
    }
}

/// Verifies and times each large case. Gives the mean time and the mean ratio to `rival`, or the result that is no pass.
fn measure(
    candidate: &Candidate,
    rival: Option<&Candidate>,
    executor: &mut Executor,
) -> Result<(f64, Option<Estimate>), Box<CaseResult>> {
    let job = |case: &PlannedCase| Some(case.work()?.choice.job.clone());
    let (mut times, mut ratios) = (Vec::new(), Vec::new());
    for (index, case) in candidate.large.iter().enumerate() {
        let sampling = Sampling::in_turns(rival.and_then(|rival| job(&rival.large[index])));
        let (result, measured) = executor.run_kernel(case, Some(Request::Sample(Box::new(sampling))));
        let measured = measured.ok_or(result)?;
        times.push(measured.time.median);
        ratios.extend(measured.rival.map(|paired| paired.ratio));
    }
    let mean = |part: fn(&Estimate) -> f64| geometric_mean(ratios.iter().map(part).collect());
    let ratio = rival.map(|_| Estimate {
        median: mean(|one| one.median),
        low: mean(|one| one.low),
        high: mean(|one| one.high),
    });
    Ok((geometric_mean(times), ratio))
}

fn geometric_mean(values: Vec<f64>) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
