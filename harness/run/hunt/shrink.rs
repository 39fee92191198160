//! Makes a failure smaller: first its shape, and then its values.

use super::hunted_test::{Draw, Failure, HuntedTest, can_be_weakened, inputs, problem, same_build};
use super::sizes;
use crate::model::id::CaseId;
use crate::model::problem::{Buffer, Probe, Value};
use crate::run::{Executor, PlannedCase};
use crate::suite::{Params, Variation};
use crate::support::process::interrupted;
use std::collections::HashSet;
use std::time::Instant;

/// How many smaller listed cases are tried.
const LISTED_CASES: usize = 64;

pub struct Shrunk {
    pub failure: Failure,
    /// The time ran out, so a smaller one may fail too.
    pub is_partial: bool,
}

struct Shrinker<'a, 'b> {
    hunted: &'a HuntedTest<'a>,
    executor: &'a mut Executor<'b>,
    smallest: Failure,
    tried: HashSet<CaseId>,
    until: Instant,
    is_partial: bool,
}

/// The smallest draw found by `until` that ends as `failure` does, with the same variant.
pub fn shrink(
    hunted: &HuntedTest<'_>,
    executor: &mut Executor<'_>,
    failure: &Failure,
    until: Instant,
) -> Shrunk {
    let (now, tried) = (Instant::now(), HashSet::new());
    // The values need few draws, and a third of the time is kept for them.
    let for_shape = now + until.saturating_duration_since(now) * 2 / 3;
    let mut shrinker =
        Shrinker { hunted, executor, smallest: failure.clone(), tried, until: for_shape, is_partial: false };
    shrinker.among_listed();
    shrinker.within_vary();
    shrinker.until = until;
    shrinker.values();
    Shrunk { failure: shrinker.smallest, is_partial: shrinker.is_partial }
}

impl Shrinker<'_, '_> {
    fn has_time(&mut self) -> bool {
        let has_time = Instant::now() < self.until && !interrupted();
        self.is_partial |= !has_time;
        has_time
    }

    /// Keeps `draw` if it fails in the same way.
    fn fails(&mut self, draw: Draw) -> bool {
        let result = self.has_time().then(|| draw.run(self.executor));
        let same = result.filter(|result| result.status == self.smallest.result.status);
        same.map(|result| self.smallest = Failure { draw, result }).is_some()
    }

    fn shape_fails(&mut self, planned: PlannedCase) -> bool {
        let Draw { seed, probe, .. } = self.smallest.draw;
        self.tried.insert(planned.case.id.clone()) && self.fails(Draw { planned, seed, probe })
    }

    fn among_listed(&mut self) {
        let size = |planned: &PlannedCase| problem(planned).buffers().map(Buffer::elements).sum::<usize>();
        let (mut smaller, own) = (self.hunted.listed.clone(), &self.smallest.draw.planned);
        smaller.retain(|listed| same_build(&listed.result, &own.result) && size(listed) < size(own));
        smaller.sort_by_key(|listed| size(listed));
        smaller.into_iter().take(LISTED_CASES).any(|listed| self.shape_fails(listed.clone()));
    }

    /// One parameter after another, and again while any of them falls. The costly search waits for the cheap one.
    fn within_vary(&mut self) {
        let mut is_thorough = false;
        loop {
            let before = self.smallest.result.case.clone();
            for sizes in self.hunted.vary {
                let Some(&Value::Int(size)) = self.smallest.draw.planned.case.params().get(&sizes.name)
                else {
                    continue;
                };
                let (failing, fails) = (sizes.count_below(size), |index| self.size_fails(sizes, index));
                match is_thorough {
                    true => sizes::shrink_thoroughly(failing, fails),
                    false => sizes::shrink_quickly(failing, &sizes::edges(sizes), fails),
                }
            }
            let is_stuck = self.smallest.result.case == before;
            if is_stuck && is_thorough {
                return;
            }
            is_thorough = is_stuck;
        }
    }

    fn size_fails(&mut self, sizes: &Variation, index: u64) -> bool {
        if !self.has_time() {
            return false;
        }
        let own = &self.smallest.draw.planned;
        let case = own.case.with(Params::from([(sizes.name.clone(), Value::Int(sizes.at(index)))]));
        self.hunted.plan_like(self.hunted.test, &case, own).is_some_and(|planned| self.shape_fails(planned))
    }

    /// To ordinary values if they will do. Otherwise to one input, and then to the least strength.
    fn values(&mut self) {
        let Some(probe) = self.smallest.draw.probe else { return };
        let inputs = inputs(problem(&self.smallest.draw.planned));
        let mut fails = |probe| self.fails(Draw { probe, ..self.smallest.draw.clone() });
        if fails(None) || !can_be_weakened(probe.family) {
            return;
        }
        let alone = inputs.iter().filter(|_| probe.only.is_none() && inputs.len() > 1);
        let mut alone = alone.map(|input| Probe { only: Some(*input), ..probe });
        let probe = alone.find(|probe| fails(Some(*probe))).unwrap_or(probe);
        (0..probe.strength).any(|strength| fails(Some(Probe { strength, ..probe })));
    }
}
