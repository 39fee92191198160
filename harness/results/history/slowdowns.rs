//! The slowdowns in a series that no later change has made up for.
//!
//! A lasting step needs three runs on each side. A slowdown must not go unseen until then, so the ends of a series
//! are searched for plain jumps too. The levels between all these cuts are then settled like debts: a rise stays on
//! the books until a fall pays it off.

use super::changes::{LASTING, Step, noise};
use super::sample::Time;
use crate::measure::median;
use std::ops::Range;

// Sizes are logarithms of ratios.
const LEAST_SLOWDOWN: f64 = 0.01;
/// A jump must be this large, and this many standard deviations.
const LEAST_JUMP: f64 = 0.02;
const DEVIATIONS: f64 = 4.0;
/// The same in a series that is too short to show its noise.
const LEAST_EARLY_JUMP: f64 = 0.05;
/// The most that wide intervals raise that to. Some tools give the whole range of their samples.
const SURE_EARLY_JUMP: f64 = 0.2;
/// A jump of one and a half times counts on its first night.
const GLARING: f64 = 0.405;
/// A slow drift counts once it has grown to this.
const LEAST_DRIFT: f64 = 0.095;
/// How many runs give the level before a jump, and how many that at either end of a stretch.
const USUAL_RUNS: usize = 5;
const LEVEL_RUNS: usize = 15;

struct Runs<'a> {
    times: &'a [Time],
    logs: Vec<f64>,
    sigma: f64,
}

/// Each slowdown that stands, with what is left of its ratio, earliest first.
/// `has_cause` says whether something is known to have changed at a run, which makes one slow run enough.
pub fn slowdowns(times: &[Time], steps: &[Step], has_cause: impl Fn(usize) -> bool) -> Vec<Step> {
    let medians: Vec<f64> = times.iter().map(|time| time.median).collect();
    // In a shorter series, the change itself would be taken for noise.
    let sigma = if times.len() >= 2 * LASTING { noise(&medians) } else { 0.0 };
    let runs = Runs { times, logs: medians.iter().map(|time| time.ln()).collect(), sigma };

    let mut cuts: Vec<usize> = [0].into_iter().chain(steps.iter().map(|step| step.index)).collect();
    cuts.push(times.len());
    let pieces: Vec<Range<usize>> = cuts.windows(2).map(|pair| pair[0]..pair[1]).collect();
    cuts.extend(pieces.into_iter().flat_map(|piece| runs.jumps(piece, &has_cause)));
    cuts.sort();

    let tolerance = (3.0 * sigma).clamp(LEAST_SLOWDOWN, GLARING / 2.0);
    let (mut debts, mut before, mut drift) = (Vec::new(), None, None);
    for stretch in cuts.windows(2).map(|pair| pair[0]..pair[1]).filter(|stretch| !stretch.is_empty()) {
        let logs = &runs.logs[stretch.clone()];
        let count = if logs.len() < 2 * LASTING { logs.len() } else { (logs.len() / 2).min(LEVEL_RUNS) };
        let (first, last) = (median(&logs[..count]), median(&logs[logs.len() - count..]));
        let usual = before.unwrap_or(first);
        // A slowdown that began far worse than it stayed has its first runs set aside as spikes.
        let early = runs.logs[..stretch.start].iter().rev().take_while(|log| *log - usual >= GLARING).count();
        settle(&mut debts, stretch.start - early, first - usual, tolerance);
        if last - first >= LEAST_DRIFT.max(tolerance) || first - last >= tolerance {
            let level_runs = logs.iter().rposition(|log| *log <= first + LEAST_SLOWDOWN).unwrap_or(0);
            let index = stretch.start + (level_runs + 1).min(logs.len() - 1);
            settle(&mut debts, index, last - first, tolerance);
            drift = drift.or((last > first).then_some(index));
        }
        before = Some(last);
    }
    if let Some((start, rise, least)) = runs.rise_since_best() {
        // The ends of stretches show only a part of a ramp, and none of a dip and its return.
        let rest = rise - debts.iter().map(|(_, size)| size).sum::<f64>();
        match debts.iter_mut().find(|(index, _)| Some(*index) == drift || (*index == start && rest >= least))
        {
            Some((_, size)) => *size += rest.max(0.0),
            None if rest >= least => {
                debts.insert(debts.partition_point(|(index, _)| *index < start), (start, rest))
            }
            None => {}
        }
    }
    debts.retain(|(_, size)| *size >= LEAST_SLOWDOWN);
    debts.into_iter().map(|(index, size)| Step { index, ratio: size.exp() }).collect()
}

/// Books a change of level. A fall pays off the rise of its own size if there is one, and else the latest ones.
fn settle(debts: &mut Vec<(usize, f64)>, index: usize, mut change: f64, tolerance: f64) {
    if change >= 0.0 {
        debts.extend((change > 0.0).then_some((index, change)));
    } else if let Some(twin) = debts.iter().rposition(|(_, size)| (size + change).abs() < tolerance) {
        debts.remove(twin);
    } else {
        while change < 0.0
            && let Some((index, size)) = debts.pop()
        {
            change += size;
            debts.extend((change >= tolerance).then_some((index, change)));
        }
    }
}

impl Runs<'_> {
    /// The run at which the series last left its best level, how far it is above that now, and the least that is a drift.
    fn rise_since_best(&self) -> Option<(usize, f64, f64)> {
        let logs = Some(&self.logs).filter(|logs| logs.len() >= 2 * LASTING)?;
        let best = logs.windows(USUAL_RUNS.min(logs.len() / 2)).map(median).reduce(f64::min)?;
        let now = logs[logs.len() - LASTING..].iter().copied().reduce(f64::min)?;
        let start = logs[..logs.len() - 1].iter().rposition(|log| *log <= best + LEAST_SLOWDOWN)? + 1;
        let slope = median(&Vec::from_iter(logs.windows(2).map(|pair| pair[1] - pair[0])));
        let level =
            Vec::from_iter(logs.iter().zip(0..).map(|(log, run)| (log - slope * f64::from(run)).exp()));
        Some((start, now - best, LEAST_DRIFT.max(DEVIATIONS * noise(&level))))
    }

    /// The runs near either end of the series from which the rest of `piece` lies clearly above or below its past.
    fn jumps(&self, piece: Range<usize>, has_cause: impl Fn(usize) -> bool) -> Vec<usize> {
        let (mut jumps, mut start) = (Vec::new(), piece.start);
        let is_near_an_end = |index: &usize| *index <= LASTING || index + USUAL_RUNS >= self.logs.len();
        for index in (piece.start + 1..piece.end).filter(is_near_an_end) {
            let (past, rest) = (&self.logs[start..index], &self.logs[index..piece.end]);
            let (usual, limit) = (median(&past[past.len().saturating_sub(USUAL_RUNS)..]), self.limit(index));
            let level = median(rest);
            let is_no_spike = match self.logs.len() - index {
                _ if level - usual >= GLARING || has_cause(index) => true,
                1 => false,
                // Where the series has spiked to this very height before, two in a row may be chance.
                2 => past.iter().all(|log| (log - level).abs() > limit / 2.0),
                _ => true,
            };
            let rises = is_no_spike && rest.iter().all(|log| log - usual >= limit);
            let is_no_luck = self.logs.len() - index > 1 || usual - level >= GLARING || has_cause(index);
            if rises || (is_no_luck && rest.iter().all(|log| usual - log >= limit)) {
                jumps.push(index);
                start = index;
            }
        }
        jumps
    }

    /// How large a jump at `index` must be.
    fn limit(&self, index: usize) -> f64 {
        let limit = if self.logs.len() >= 2 * LASTING {
            LEAST_JUMP
        } else {
            let (before, after) = (self.times[index - 1], self.times[index]);
            (before.high / before.median * after.median / after.low)
                .ln()
                .clamp(LEAST_EARLY_JUMP, SURE_EARLY_JUMP)
        };
        limit.max(DEVIATIONS * self.sigma).min(GLARING)
    }
}

#[cfg(test)]
mod tests {
    use super::super::changes::steps;
    use super::*;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    fn standing(medians: &[f64]) -> Vec<(usize, f64)> {
        let times: Vec<Time> =
            medians.iter().map(|&median| Time { median, low: median, high: median }).collect();
        let found = slowdowns(&times, &steps(medians), |_| false);
        found.iter().map(|step| (step.index, (step.ratio * 100.0).round() / 100.0)).collect()
    }

    #[test]
    fn a_slowdown_stands_until_it_is_made_up_for() {
        type Levels = &'static [(f64, usize)];
        let table: [(Levels, &[(usize, f64)]); 22] = [
            (&[(100.0, 20), (300.0, 1)], &[(20, 3.0)]),
            (&[(100.0, 20), (110.0, 1)], &[]),
            (&[(100.0, 20), (110.0, 2)], &[(20, 1.1)]),
            (&[(100.0, 20), (110.0, 40)], &[(20, 1.1)]),
            (&[(100.0, 1), (110.0, 2)], &[(1, 1.1)]),
            (&[(100.0, 1), (300.0, 40)], &[(1, 3.0)]),
            (&[(100.0, 2), (300.0, 9), (330.0, 9)], &[(2, 3.0), (11, 1.1)]),
            (&[(100.0, 20), (300.0, 9), (100.0, 1)], &[]),
            (&[(100.0, 20), (300.0, 2), (100.0, 9)], &[]),
            (&[(100.0, 20), (300.0, 9), (150.0, 9)], &[(20, 1.5)]),
            (&[(100.0, 20), (300.0, 2), (150.0, 4)], &[(20, 1.5)]),
            (&[(100.0, 20), (300.0, 3), (150.0, 9)], &[(20, 1.5)]),
            (&[(100.0, 9), (150.0, 9), (165.0, 9), (110.0, 9)], &[(18, 1.1)]),
            (&[(100.0, 9), (150.0, 9), (165.0, 9), (90.0, 9)], &[]),
            (&[(100.0, 9), (50.0, 9), (100.0, 9)], &[(18, 2.0)]),
            (&[(100.0, 9), (130.0, 1), (100.0, 9), (130.0, 2)], &[]),
            (&[(100.0, 9), (130.0, 1), (100.0, 9), (130.0, 3)], &[(19, 1.3)]),
            (&[(100.0, 9), (50.0, 9)], &[]),
            (&[(100.0, 1), (80.0, 1), (110.0, 2)], &[(2, 1.23)]),
            (&[(100.0, 2), (140.0, 3)], &[(2, 1.4)]),
            (&[(100.0, 10), (120.0, 10), (100.0, 1)], &[(10, 1.2)]),
            (&[(100.0, 10), (120.0, 10), (100.0, 2)], &[]),
        ];
        for (levels, expected) in table {
            let medians: Vec<f64> = levels.iter().flat_map(|(time, runs)| vec![*time; *runs]).collect();
            assert_eq!(standing(&medians), expected, "{levels:?}");
        }
        assert_eq!(standing(&[]), []);
    }

    #[test]
    fn a_drift_counts_once_it_is_large() {
        let drift =
            |total: f64| Vec::from_iter((0..120).map(|run| 100.0 * (1.0 + total * f64::from(run) / 120.0)));
        assert_eq!(standing(&drift(0.05)), []);
        assert!(matches!(standing(&drift(0.3))[..], [(_, ratio)] if ratio > 1.27));
        let ramp = |from: f64, to: f64, runs: i32| {
            (0..runs).map(move |run| from * (to / from).powf(f64::from(run) / f64::from(runs - 1)))
        };
        let total = |medians: Vec<f64>| standing(&medians).iter().map(|(_, ratio)| ratio).product::<f64>();
        assert!(total(ramp(100.0, 146.0, 5).collect()) > 1.3);
        assert!(total(ramp(100.0, 121.0, 20).collect()) > 1.15);
        assert!(total(ramp(100.0, 113.0, 60).collect()) > 1.11);
        assert!(total(ramp(100.0, 80.0, 30).chain(ramp(80.0, 100.0, 30)).collect()) > 1.2);
    }

    #[test]
    fn noise_neither_makes_a_slowdown_nor_mends_one() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(4);
        let mut standing_of_500 = |level: fn(usize) -> f64| {
            let mut series = || {
                let mut time = |run| {
                    level(run)
                        * random.random_range(0.988..1.012)
                        * if random.random_bool(0.02) { 1.3 } else { 1.0 }
                };
                Vec::from_iter((0..60).map(&mut time))
            };
            (0..500).filter(|_| !standing(&series()).is_empty()).count()
        };
        assert!(standing_of_500(|_| 1.0) <= 2);
        assert!(standing_of_500(|run| if (20..40).contains(&run) { 1.1 } else { 1.0 }) <= 2);
        assert!(standing_of_500(|run| if run >= 30 { 1.03 } else { 1.0 }) >= 498);
    }
}
