//! Finds the fastest right combination on a card.
//!
//! Each is verified on the small cases while the later ones compile. The first that is right on everything becomes the
//! *yardstick*: usually that is the present choice. Every other is timed in turns with it, since a card under load soon
//! loses a tenth of its speed, and two times that were taken apart would then mislead.

use super::candidate::{self, Candidate};
use super::glance::Glancer;
use super::search::{Search, TuneEvent};
use crate::measure::{Estimate, Measurement, Paired, Request, Sampling};
use crate::model::record::{Outcome, TuneStep};
use crate::plan::Job;
use crate::results::baseline::INTERLEAVED_THRESHOLD;
use crate::run::{Executor, PlannedCase, Settings};
use crate::support::process::interrupted;
use std::collections::{BTreeMap, BTreeSet};

/// The rounds of samples that every combination gets, and those of a closer look.
const BRIEF: usize = 3;
const CLOSER: usize = 15;
/// A combination whose brief time is this many times the best is a clear loser, and gets no closer look.
const CLEARLY_SLOWER: f64 = 1.04;
/// The share of a budget that is kept for the best few.
const FOR_FINALISTS: f64 = 0.25;

/// The index of the combination to use, and how it did in a measurement of its own against the first.
pub type Choice = (usize, Option<Estimate>);

/// The first of `candidates` is the present choice.
pub fn find_best(search: &Search, candidates: &mut [Candidate]) -> Option<Choice> {
    let (devices, harsh) = (&search.run.devices, &search.run.request.settings);
    let ordinary = Settings { harshness: None, ..harsh.clone() };
    let mut race = Race {
        search,
        harsh: Executor::new(devices, harsh),
        ordinary: Executor::new(devices, &ordinary),
        glancer: Glancer::new(&devices[0], harsh),
        yardstick: None,
        standings: BTreeMap::new(),
    };
    race.screen(candidates);
    let yardstick = race.yardstick.as_ref()?.index;
    let mut finalists =
        if search.is_full { race.finish_all(candidates) } else { race.finish_best(candidates) };
    finalists.sort_by(|(_, a), (_, b)| a.ratio.median.total_cmp(&b.ratio.median));

    let Some(&(winner, timed)) = finalists.first() else {
        let alone =
            search.during(TuneStep::Finalists, || race.time_in_full(&mut candidates[yardstick], false))?;
        race.note(&mut candidates[yardstick], Outcome::Timed, alone.us, None);
        return Some((yardstick, None));
    };
    race.note(&mut candidates[yardstick], Outcome::Timed, timed.yardstick_us, None);
    if yardstick > 0 {
        return Some((if timed.ratio.median < 1.0 { winner } else { yardstick }, None));
    }
    // The best of many measurements flatters its combination, so a new process measures that pair once more. A lone
    // finalist was picked by another process's times, and needs no more.
    let confirmed = match finalists.len() {
        1 => Some(timed),
        _ => search.during(TuneStep::Confirming, || {
            race.ordinary.restart_worker();
            race.time_in_full(&mut candidates[winner], true)
        }),
    };
    let is_faster = |timed: &Timed| timed.ratio.high < 1.0 - INTERLEAVED_THRESHOLD / 100.0;
    Some(confirmed.filter(is_faster).map_or((0, None), |timed| (winner, Some(timed.ratio))))
}

struct Race<'a> {
    search: &'a Search<'a>,
    harsh: Executor<'a>,
    ordinary: Executor<'a>,
    glancer: Glancer<'a>,
    yardstick: Option<Yardstick>,
    /// The other candidates that are still in the race, each with its time over the yardstick's, once that is known.
    standings: BTreeMap<usize, Option<f64>>,
}

struct Yardstick {
    index: usize,
    /// One for each case to time.
    jobs: Vec<Job>,
}

/// Geometric means over the cases to time.
#[derive(Clone, Copy)]
struct Timed {
    us: f64,
    yardstick_us: f64,
    ratio: Estimate,
}

impl Race<'_> {
    /// Builds and verifies a batch at a time, and times each briefly once nothing compiles any more.
    fn screen(&mut self, candidates: &mut [Candidate]) {
        let (search, share) = (self.search, 1.0 - FOR_FINALISTS);
        for range in search.batches(candidates.len(), share) {
            let (first, batch) = (range.start, &mut candidates[range]);
            search.during(TuneStep::Compiling, || {
                candidate::build(search.run, batch, |nth, candidate| {
                    let index = first + nth;
                    if candidate.is_open() && (index == 0 || !search.has_used(share)) {
                        search.during(TuneStep::Verifying, || self.admit(index, candidate));
                    }
                    (search.tell)(TuneEvent::Tried(index, &candidate.result));
                })
            });
            if !search.is_full {
                let admitted = Vec::from_iter(self.standings.range(first..).map(|(index, _)| *index));
                self.look_at(candidates, &admitted, BRIEF);
            }
        }
    }

    fn admit(&mut self, index: usize, candidate: &mut Candidate) {
        let (small, large) = (candidate.small.clone(), candidate.large.clone());
        // A combination that has not been run at all must not be called right.
        let needs_large = self.yardstick.is_none() || small.is_empty();
        if !passes(candidate, &small, &mut self.ordinary, false)
            || (needs_large && !passes(candidate, &large, &mut self.ordinary, true))
        {
            return;
        }
        if self.yardstick.is_some() {
            self.standings.insert(index, None);
        } else if passes(candidate, &small, &mut self.harsh, false) && self.bears_timing(candidate) {
            self.yardstick = Some(Yardstick { index, jobs: candidate.timed_jobs() });
        }
    }

    /// A yardstick that fails when it is launched many times would have the others blamed. These times are not used.
    fn bears_timing(&mut self, candidate: &mut Candidate) -> bool {
        let fault =
            |case: &PlannedCase| Some((case.result.case.clone(), self.glancer.time(case, None, 1).err()?));
        candidate.large.iter().find_map(fault).map(|(case, fault)| candidate.reject(&case, fault)).is_none()
    }

    /// Gives `rounds` samples on every case to each of `chosen`, or to as many as the budget allows.
    fn look_at(&mut self, candidates: &mut [Candidate], chosen: &[usize], rounds: usize) {
        let Some(Yardstick { jobs, .. }) = &self.yardstick else { return };
        let mut glances = vec![Vec::new(); chosen.len()];
        // A case at a time, so that its inputs are filled once.
        for (nth, rival) in jobs.iter().enumerate() {
            for (index, seen) in chosen.iter().zip(&mut glances).filter(|(_, seen)| seen.len() == nth) {
                if interrupted() || (nth == 0 && self.search.has_used(1.0)) {
                    break;
                }
                let case = &candidates[*index].large[nth];
                match self
                    .search
                    .during(TuneStep::BriefTiming, || self.glancer.time(case, Some(rival), rounds))
                {
                    Ok(glance) => seen.push(glance),
                    Err(fault) => {
                        let case = case.result.case.clone();
                        candidates[*index].reject(&case, fault);
                        self.standings.remove(index);
                    }
                }
            }
        }
        let cases = jobs.len();
        for (index, seen) in chosen.iter().zip(glances).filter(|(_, seen)| seen.len() == cases) {
            let ratio = geometric_mean(&seen, |glance| glance.ratio);
            self.standings.insert(*index, Some(ratio));
            self.note(
                &mut candidates[*index],
                Outcome::Dropped,
                geometric_mean(&seen, |one| one.us),
                Some(ratio),
            );
        }
    }

    /// The one that is fastest at a closer look among those that are right on everything, unless that is the yardstick.
    fn finish_best(&mut self, candidates: &mut [Candidate]) -> Vec<(usize, Timed)> {
        let (mut looked_closer, mut has_tried) = (BTreeSet::new(), false);
        while !interrupted() {
            let near = near_the_best(&self.standings);
            let unseen = Vec::from_iter(near.iter().copied().filter(|index| looked_closer.insert(*index)));
            if !unseen.is_empty() {
                self.look_at(candidates, &unseen, CLOSER);
                continue;
            }
            let Some(&best) = near.first().filter(|best| self.standings[best] < Some(1.0)) else { break };
            self.standings.remove(&best);
            if std::mem::replace(&mut has_tried, true) && self.search.has_used(1.0) {
                candidates[best].result.outcome = Outcome::NotReached;
            } else if let Some(timed) = self.finish(&mut candidates[best]) {
                return vec![(best, timed)];
            }
        }
        Vec::new()
    }

    fn finish_all(&mut self, candidates: &mut [Candidate]) -> Vec<(usize, Timed)> {
        let search = self.search;
        let in_time = std::mem::take(&mut self.standings).into_keys().take_while(|_| !search.has_used(1.0));
        in_time.filter_map(|index| Some((index, self.finish(&mut candidates[index])?))).collect()
    }

    /// Verifies `candidate` on everything and times it in full. `None` unless it is right.
    fn finish(&mut self, candidate: &mut Candidate) -> Option<Timed> {
        self.search.during(TuneStep::Finalists, || {
            self.glancer.rest();
            let is_right = passes(candidate, &candidate.small.clone(), &mut self.harsh, false);
            let timed = is_right.then(|| self.time_in_full(candidate, true))??;
            self.note(candidate, Outcome::Timed, timed.us, Some(timed.ratio.median));
            Some(timed)
        })
    }

    /// Verifies and times each large case, if `in_turns` with the yardstick.
    fn time_in_full(&mut self, candidate: &mut Candidate, in_turns: bool) -> Option<Timed> {
        let mut all = Vec::new();
        for (case, rival) in candidate.large.clone().iter().zip(&self.yardstick.as_ref()?.jobs) {
            let sampling = Sampling::in_turns(in_turns.then(|| rival.clone()));
            let (result, measured) =
                self.ordinary.run_kernel(case, Some(Request::Sample(Box::new(sampling))));
            let Measurement { time, rival, .. } = candidate.survives(&result, true).then_some(measured)??;
            all.push((time.median, rival.unwrap_or(Paired { time, ratio: time.over(&time) })));
        }
        let ratio = |part: fn(&Estimate) -> f64| geometric_mean(&all, |(_, paired)| part(&paired.ratio));
        Some(Timed {
            us: geometric_mean(&all, |(us, _)| *us),
            yardstick_us: geometric_mean(&all, |(_, paired)| paired.time.median),
            ratio: Estimate {
                median: ratio(|one| one.median),
                low: ratio(|one| one.low),
                high: ratio(|one| one.high),
            },
        })
    }

    fn note(&self, candidate: &mut Candidate, outcome: Outcome, us: f64, ratio: Option<f64>) {
        let is_present = self.yardstick.as_ref().is_some_and(|yardstick| yardstick.index == 0);
        let result = &mut candidate.result;
        (result.outcome, result.median_us, result.ratio) = (outcome, Some(us), ratio.filter(|_| is_present));
    }
}

/// Whether `candidate` is right on all of `cases`. The first on which it is not ends it.
fn passes(
    candidate: &mut Candidate,
    cases: &[PlannedCase],
    executor: &mut Executor,
    are_timed: bool,
) -> bool {
    cases.iter().all(|case| candidate.survives(&executor.run_kernel(case, None).0, are_timed))
}

/// Those of `standings` that are no clear losers to another or to the yardstick, the fastest first.
fn near_the_best(standings: &BTreeMap<usize, Option<f64>>) -> Vec<usize> {
    let mut near = Vec::from_iter(standings.iter().filter_map(|(index, ratio)| Some((*index, (*ratio)?))));
    near.sort_by(|(_, a), (_, b)| a.total_cmp(b));
    let best = near.first().map_or(1.0, |(_, ratio)| ratio.min(1.0));
    near.into_iter()
        .take_while(|(_, ratio)| *ratio <= CLEARLY_SLOWER * best)
        .map(|(index, _)| index)
        .collect()
}

fn geometric_mean<T>(items: &[T], value: impl Fn(&T) -> f64) -> f64 {
    (items.iter().map(|item| value(item).ln()).sum::<f64>() / items.len() as f64).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_those_near_the_best_get_a_closer_look() {
        for (ratios, expected) in [
            (&[Some(0.83), Some(0.8), None, Some(0.84), Some(1.0)][..], &[1, 0][..]),
            (&[Some(1.05), Some(1.03)], &[1]),
            (&[Some(1.2), None], &[]),
        ] {
            assert_eq!(near_the_best(&ratios.iter().copied().enumerate().collect()), expected, "{ratios:?}");
        }
    }
}
