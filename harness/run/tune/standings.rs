//! What is known of each combination's speed, and what to find out next.

use crate::measure::Estimate;
use std::collections::BTreeMap;

/// A combination whose time is this many times the best is a clear loser, and gets no closer look.
const CLEARLY_SLOWER: f64 = 1.04;

/// A ratio is the combination's time over the yardstick's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Unseen,
    Seen(Look, f64),
    /// It is right on everything, and was timed in full.
    Finalist(Timed),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Brief,
    Closer,
}

/// Geometric means over the cases to time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timed {
    pub us: f64,
    pub yardstick_us: f64,
    pub ratio: Estimate,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Take(Look, Vec<usize>),
    /// Verify this one on everything, and time it in full.
    Finish(usize),
    Choose,
}

/// The combinations that are still in the race, by index. The yardstick is not among them.
#[derive(Default)]
pub struct Standings(pub BTreeMap<usize, Standing>);

impl Standings {
    /// For a search that finishes only the fastest. Without `has_time`, it makes do with the times that it has.
    pub fn next_step(&self, has_time: bool) -> Step {
        if !self.finalists().is_empty() {
            return Step::Choose;
        }
        let unseen = self.unseen();
        if has_time && !unseen.is_empty() {
            return Step::Take(Look::Brief, unseen);
        }
        let mut seen = Vec::from_iter(self.0.iter().filter_map(|(index, standing)| match standing {
            Standing::Seen(look, ratio) => Some((*index, *look, *ratio)),
            Standing::Unseen | Standing::Finalist(_) => None,
        }));
        seen.sort_by(|(.., a), (.., b)| a.total_cmp(b));
        let Some(&(fastest, _, least)) = seen.first() else { return Step::Choose };
        seen.retain(|(_, look, ratio)| *look == Look::Brief && *ratio <= CLEARLY_SLOWER * least.min(1.0));
        if has_time && !seen.is_empty() {
            Step::Take(Look::Closer, seen.iter().map(|(index, ..)| *index).collect())
        } else if least < 1.0 {
            Step::Finish(fastest)
        } else {
            Step::Choose
        }
    }

    /// For a search that finishes all. Without `has_time`, one that is right is enough.
    pub fn next_full_step(&self, has_time: bool) -> Step {
        self.unseen()
            .first()
            .filter(|_| has_time || self.finalists().is_empty())
            .map_or(Step::Choose, |index| Step::Finish(*index))
    }

    pub fn unseen(&self) -> Vec<usize> {
        self.0
            .iter()
            .filter(|(_, standing)| **standing == Standing::Unseen)
            .map(|(index, _)| *index)
            .collect()
    }

    /// The fastest first.
    pub fn finalists(&self) -> Vec<(usize, Timed)> {
        let mut finalists = Vec::from_iter(self.0.iter().filter_map(|(index, standing)| match standing {
            Standing::Finalist(timed) => Some((*index, *timed)),
            Standing::Unseen | Standing::Seen(..) => None,
        }));
        finalists.sort_by(|(_, a), (_, b)| a.ratio.median.total_cmp(&b.ratio.median));
        finalists
    }
}

#[cfg(test)]
mod tests {
    use super::Look::{Brief, Closer};
    use super::Standing::{Finalist, Seen, Unseen};
    use super::*;

    #[test]
    fn the_field_narrows_to_one() {
        let ratio = Estimate { median: 0.9, low: 0.9, high: 0.9 };
        let finalist = Finalist(Timed { us: 9.0, yardstick_us: 10.0, ratio });
        for (standings, has_time, expected) in [
            (vec![Seen(Brief, 0.8), Unseen], true, Step::Take(Brief, vec![1])),
            (vec![Seen(Brief, 0.8), Unseen], false, Step::Finish(0)),
            (
                vec![Seen(Brief, 0.83), Seen(Brief, 0.8), Seen(Brief, 0.84)],
                true,
                Step::Take(Closer, vec![1, 0]),
            ),
            (
                vec![Seen(Closer, 0.83), Seen(Closer, 0.85), Seen(Brief, 0.84)],
                true,
                Step::Take(Closer, vec![2]),
            ),
            (vec![Seen(Closer, 0.83), Seen(Closer, 0.8), Seen(Brief, 0.84)], true, Step::Finish(1)),
            (vec![Seen(Brief, 1.05), Seen(Brief, 1.03)], true, Step::Take(Closer, vec![1])),
            (vec![Seen(Brief, 1.05), Seen(Closer, 1.01)], true, Step::Choose),
            (vec![Seen(Closer, 0.85), finalist], true, Step::Choose),
            (vec![], true, Step::Choose),
        ] {
            let found = Standings(standings.iter().copied().enumerate().collect()).next_step(has_time);
            assert_eq!(found, expected, "{standings:?}");
        }
        let full = |first, has_time| Standings([(0, first), (1, Unseen)].into()).next_full_step(has_time);
        assert_eq!(
            [full(finalist, true), full(finalist, false), full(Unseen, false)],
            [Step::Finish(1), Step::Choose, Step::Finish(0)]
        );
    }
}
