//! The workers that verify and time combinations on a card.

use super::candidate::{Candidate, Mishap, geometric_mean, goes_on};
use super::glance::Glancer;
use super::standings::{Look, Timed};
use crate::measure::{Estimate, Glance, Paired, Request, Sampling};
use crate::model::status::{Fault, Status};
use crate::plan::Job;
use crate::run::{Executor, PlannedCase, Settings};
use crate::toolchain::device::Device;

/// The rounds of samples in each look.
const BRIEF: usize = 3;
const CLOSER: usize = 15;

pub struct Track<'a> {
    harsh: Executor<'a>,
    ordinary: Executor<'a>,
    glancer: Glancer<'a>,
}

impl<'a> Track<'a> {
    pub fn new(devices: &'a [Device], harsh: &'a Settings, ordinary: &'a Settings) -> Self {
        Self {
            harsh: Executor::new(devices, harsh),
            ordinary: Executor::new(devices, ordinary),
            glancer: Glancer::new(&devices[0], ordinary),
        }
    }

    /// Whether the card can run nothing more, as after a hang that it has not come back from.
    pub fn has_lost_card(&self) -> bool {
        self.harsh.is_closed(0) || self.ordinary.is_closed(0) || self.glancer.has_lost_card
    }

    /// Makes the next full timing start in a new process.
    pub fn restart(&mut self) {
        self.ordinary.restart_worker();
    }

    /// On the small cases. Without any, on the large ones: what has not run at all must not be called right.
    pub fn verify_briefly(&mut self, candidate: &Candidate) -> Result<(), Mishap> {
        match &candidate.small[..] {
            [] => self.verify_large(candidate),
            small => verify(small, &mut self.ordinary, goes_on),
        }
    }

    /// On the same cases as `verify_briefly`.
    pub fn verify_harshly(&mut self, candidate: &Candidate) -> Result<(), Mishap> {
        let cases = if candidate.small.is_empty() { &candidate.large } else { &candidate.small };
        verify(cases, &mut self.harsh, goes_on)
    }

    fn verify_large(&mut self, candidate: &Candidate) -> Result<(), Mishap> {
        verify(&candidate.large, &mut self.ordinary, |status| status == Status::Pass)
    }

    /// The rest of the checks, for one that `verify_briefly` has passed.
    pub fn verify_as_yardstick(&mut self, candidate: &Candidate) -> Result<(), Mishap> {
        if !candidate.small.is_empty() {
            self.glancer.rest();
            self.verify_large(candidate)?;
        }
        self.verify_harshly(candidate)?;
        candidate.large.iter().try_for_each(|case| self.sample(case, None, 1).map(drop))
    }

    /// Samples it with no rival, for twice as long as any look, to see whether it fails.
    pub fn try_alone(&mut self, candidate: &Candidate) -> Result<(), Mishap> {
        candidate.large.iter().try_for_each(|case| self.sample(case, None, 2 * CLOSER).map(drop))
    }

    pub fn glance(&mut self, look: Look, [case, rival]: [&PlannedCase; 2]) -> Result<Glance, Mishap> {
        self.sample(case, job(rival), if look == Look::Brief { BRIEF } else { CLOSER })
    }

    fn sample(&mut self, case: &PlannedCase, rival: Option<&Job>, rounds: usize) -> Result<Glance, Mishap> {
        self.glancer.time(case, rival, rounds).map_err(|fault| {
            // A launch that is refused never got as far as the rival.
            let was_in_turns = rival.is_some() && !matches!(fault.status, Status::Error | Status::NotRun);
            Mishap { case: case.result.case.clone(), fault, was_in_turns }
        })
    }

    /// Verifies and times each large case. Without a `yardstick`, the candidate is its own.
    pub fn time_in_full(
        &mut self,
        candidate: &Candidate,
        yardstick: Option<&Candidate>,
    ) -> Result<Timed, Mishap> {
        self.glancer.rest();
        let mut all = Vec::new();
        for (nth, case) in candidate.large.iter().enumerate() {
            let rival = yardstick.and_then(|yardstick| job(&yardstick.large[nth]));
            let request = Request::Sample(Box::new(Sampling::in_turns(rival.cloned())));
            let (result, measured) = self.ordinary.run_kernel(case, Some(request));
            let Some(measured) = measured else {
                let was_verified = result.accuracy.is_some();
                return Err(Mishap { was_in_turns: was_verified && rival.is_some(), ..Mishap::of(result) });
            };
            if rival.is_some() && measured.rival.is_none() {
                return Err(Mishap {
                    case: result.case,
                    fault: Fault::fail(measured.notes.join("; ")),
                    was_in_turns: true,
                });
            }
            let time = measured.time;
            all.push((time.median, measured.rival.unwrap_or(Paired { time, ratio: time.over(&time) })));
        }
        let ratio = |part: fn(&Estimate) -> f64| geometric_mean(&all, |(_, paired)| part(&paired.ratio));
        Ok(Timed {
            us: geometric_mean(&all, |(us, _)| *us),
            yardstick_us: geometric_mean(&all, |(_, paired)| paired.time.median),
            ratio: Estimate {
                median: ratio(|one| one.median),
                low: ratio(|one| one.low),
                high: ratio(|one| one.high),
            },
        })
    }
}

fn job(case: &PlannedCase) -> Option<&Job> {
    Some(&case.work()?.choice.job)
}

fn verify(
    cases: &[PlannedCase],
    executor: &mut Executor,
    is_right: fn(Status) -> bool,
) -> Result<(), Mishap> {
    let mut results = cases.iter().map(|case| executor.run_kernel(case, None).0);
    results.find(|result| !is_right(result.status)).map_or(Ok(()), |result| Err(Mishap::of(result)))
}
