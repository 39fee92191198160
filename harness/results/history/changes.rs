//! Lasting steps in a series of times.
//!
//! The logarithms are cut into pieces, each level or sloping, that give the least squared error plus a
//! price for every cut and every slope. Spikes are set aside first. A cut is a step only if the pieces
//! on either side do not meet, so a drift is not a step, and nor is its start or end.

use super::fit::{Fit, Sums};
use std::ops::Range;

/// The fewest runs at a new level that count as lasting.
pub const LASTING: usize = 3;
/// Smaller steps are not reported, however clear.
const LEAST_STEP: f64 = 0.005;
/// Noise is taken to be at least this, so that a series of equal times does not make every wobble a step.
const LEAST_NOISE: f64 = 0.001;
/// A spike lies this many standard deviations from the median of the five runs around it.
const SPIKE: f64 = 4.0;
/// How much squared error it must cost to make two pieces meet: four standard errors, squared.
const GAP: f64 = 16.0;
/// How many places for the last cut are considered, which makes the search linear in the series' length.
const CANDIDATES: usize = 64;
/// How far a step may be moved from its cut, in runs.
const REACH: usize = 8;

/// A lasting change of level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The first run after it.
    pub index: usize,
    /// New time over old.
    pub ratio: f64,
}

/// The steps in `times`, which must be positive and finite.
pub fn steps(times: &[f64]) -> Vec<Step> {
    if times.len() < 2 * LASTING {
        return Vec::new();
    }
    let logs: Vec<f64> = times.iter().map(|time| (time / times[0]).ln()).collect();
    let sigma = noise_of_logs(&logs);
    let values: Vec<f64> = logs.iter().map(|log| log / sigma).collect();
    let mut kept: Vec<usize> = (0..values.len()).filter(|run| !is_spike(&values, *run)).collect();
    let mut pieces = cut(&values, &kept);
    // Spikes that come in a bunch get past the median, and show up as pieces of their own.
    for _ in 0..3 {
        let brief: Vec<&Piece> =
            (0..pieces.len()).filter(|at| is_brief(&pieces, *at)).map(|at| &pieces[at]).collect();
        if brief.is_empty() {
            break;
        }
        kept.retain(|run| {
            brief
                .get(brief.partition_point(|piece| piece.runs.end <= *run))
                .is_none_or(|piece| !piece.runs.contains(run))
        });
        pieces = cut(&values, &kept);
    }
    let step = |pair: &[Piece]| {
        let (before, after) = (&pair[0], &pair[1]);
        let index = place(&values, before, after);
        let at = index as f64 - 0.5;
        let jump = after.fit.at(at) - before.fit.at(at);
        let is_clear = before.fit.gap(&after.fit, at) >= GAP && !is_bend(&values, &kept, before, after);
        let is_lasting = before.count.min(after.count) >= LASTING;
        (is_clear && is_lasting && (jump * sigma).abs() >= LEAST_STEP)
            .then(|| Step { index, ratio: (jump * sigma).exp() })
    };
    pieces.windows(2).filter_map(step).collect()
}

/// The relative standard deviation from run to run, with steps and spikes left out.
pub fn noise(times: &[f64]) -> f64 {
    noise_of_logs(&times.iter().map(|time| time.ln()).collect::<Vec<_>>())
}

fn noise_of_logs(logs: &[f64]) -> f64 {
    let mut gaps: Vec<f64> = logs.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    gaps.sort_by(f64::total_cmp);
    // Two thirds of normal differences lie within about one deviation.
    let Some(typical) = gaps.get(gaps.len().saturating_sub(1) * 2 / 3) else { return LEAST_NOISE };
    let usual = &gaps[..gaps.partition_point(|gap| *gap <= 4.0 * typical)];
    let variance = usual.iter().map(|gap| gap * gap).sum::<f64>() / (2 * usual.len()) as f64;
    // An estimate from few runs is often too low, and then noise looks like steps.
    (variance * (1.0 + 12.0 / usual.len() as f64)).sqrt().max(LEAST_NOISE)
}

fn is_spike(values: &[f64], run: usize) -> bool {
    let start = run.saturating_sub(2).min(values.len() - 5);
    let mut around: [f64; 5] = std::array::from_fn(|offset| values[start + offset]);
    around.sort_by(f64::total_cmp);
    (values[run] - around[2]).abs() > SPIKE
}

/// A stretch of runs with no step in it.
struct Piece {
    runs: Range<usize>,
    /// How many of them are no spikes.
    count: usize,
    fit: Fit,
}

/// Whether a piece is too short to last. One that goes out and comes back must be a run longer.
fn is_brief(pieces: &[Piece], at: usize) -> bool {
    let piece = &pieces[at];
    let rise = |other: &Piece, run: usize| piece.fit.at(run as f64) - other.fit.at(run as f64);
    let neighbours = at.checked_sub(1).map(|before| &pieces[before]).zip(pieces.get(at + 1));
    let returns = neighbours
        .is_some_and(|(before, after)| rise(before, piece.runs.start) * rise(after, piece.runs.end) > 0.0);
    piece.count < LASTING + usize::from(returns)
}

/// The cheapest way to cut the `kept` runs into pieces, by dynamic programming over the place of the last cut.
fn cut(values: &[f64], kept: &[usize]) -> Vec<Piece> {
    struct Candidate {
        start: usize,
        cost_before: f64,
        sums: Sums,
        cost: f64,
    }
    let price = 5.0 + 3.0 * (values.len() as f64).ln();
    let mut candidates: Vec<Candidate> = Vec::new();
    let mut last_pieces = Vec::with_capacity(kept.len());
    let mut least = 0.0;
    for (end, &run) in kept.iter().enumerate() {
        candidates.push(Candidate {
            start: end,
            cost_before: least + price,
            sums: Sums::default(),
            cost: 0.0,
        });
        let (mut best, mut worst) = (0, 0);
        for index in 0..candidates.len() {
            let candidate = &mut candidates[index];
            candidate.sums.add(run as f64, values[run]);
            candidate.cost = candidate.cost_before + candidate.sums.cost();
            let (cost, had_time) = (candidate.cost, candidate.start + CANDIDATES / 4 < end);
            best = if cost < candidates[best].cost { index } else { best };
            worst = if had_time && cost > candidates[worst].cost { index } else { worst };
        }
        least = candidates[best].cost;
        last_pieces.push((candidates[best].start, candidates[best].sums));
        if candidates.len() > CANDIDATES {
            candidates.remove(worst);
        }
    }
    let mut pieces = Vec::new();
    let mut end = kept.len();
    while end > 0 {
        let (start, sums) = last_pieces[end - 1];
        pieces.push(Piece { runs: kept[start]..kept[end - 1] + 1, count: end - start, fit: sums.fit() });
        end = start;
    }
    pieces.reverse();
    pieces
}

/// Whether lines that meet somewhere fit two pieces nearly as well. The cut at the start of a drift tends
/// to come late, where the drift has already opened a gap.
fn is_bend(values: &[f64], kept: &[usize], before: &Piece, after: &Piece) -> bool {
    if !before.fit.slopes() && !after.fit.slopes() {
        return false;
    }
    let runs = &kept[kept.partition_point(|run| *run < before.runs.start)..][..before.count + after.count];
    let grow = |sums: &mut Sums, run: &usize| {
        sums.add(*run as f64, values[*run]);
        Some(*sums)
    };
    let heads: Vec<Sums> = runs.iter().scan(Sums::default(), grow).collect();
    let tails: Vec<Sums> = runs.iter().rev().scan(Sums::default(), grow).collect();
    let split = |count: usize| (heads[count - 1], tails[runs.len() - count - 1]);
    let (head, tail) = split(before.count);
    let apart = head.cost() + tail.cost();
    (1..runs.len()).any(|count| {
        let (head, tail) = split(count);
        head.cost() + tail.cost() + head.fit().gap(&tail.fit(), runs[count] as f64 - 0.5) < apart + GAP
    })
}

/// Where the step between two pieces lies: the mean over nearby places, each weighted by its likelihood.
/// Errors are capped, so that a spike pulls neither way.
fn place(values: &[f64], before: &Piece, after: &Piece) -> usize {
    let first = before.runs.end.saturating_sub(REACH).max(before.runs.start + before.runs.len().div_ceil(2));
    let last = (after.runs.start + REACH).min(after.runs.start + (after.runs.len() - 1) / 2);
    let error =
        |piece: &Piece, run: usize| (values[run] - piece.fit.at(run as f64)).powi(2).min(SPIKE * SPIKE);
    let mut costs = vec![0.0];
    for run in first..last {
        costs.push(costs[run - first] + error(before, run) - error(after, run));
    }
    let least = costs.iter().copied().fold(f64::INFINITY, f64::min);
    let weights = costs.iter().map(|cost| ((least - cost) / 2.0).exp());
    let moment: f64 = weights.clone().enumerate().map(|(offset, weight)| offset as f64 * weight).sum();
    first + (moment / weights.sum::<f64>()).round() as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    const SERIES: usize = 1000;

    /// Times around `level` with 0.7% noise, of which one in fifty spikes by 30%.
    fn noisy(random: &mut Xoshiro256PlusPlus, runs: usize, level: impl Fn(usize) -> f64) -> Vec<f64> {
        let time = |run| {
            let radius = (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt();
            let normal = radius * (std::f64::consts::TAU * random.random::<f64>()).cos();
            100.0 * level(run) * (1.0 + 0.007 * normal) * if random.random_bool(0.02) { 1.3 } else { 1.0 }
        };
        (0..runs).map(time).collect()
    }

    /// Over many series with a step of `size` somewhere in each of `windows`: the share of steps placed
    /// within two runs, and the changes per 200 series that are no step at all.
    fn score(runs: usize, windows: &[(usize, usize)], size: f64, drift: impl Fn(usize) -> f64) -> (f64, f64) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(6);
        let (mut placed, mut invented) = (0, 0);
        for _ in 0..SERIES {
            let step = |&(start, end): &(usize, usize)| {
                (random.random_range(start..end), if random.random() { 1.0 + size } else { 1.0 - size })
            };
            let truth: Vec<(usize, f64)> = windows.iter().map(step).collect();
            let level = |run| {
                truth.iter().filter(|step| step.0 <= run).map(|step| step.1).product::<f64>() * drift(run)
            };
            let found = steps(&noisy(&mut random, runs, level));
            let near = |within| {
                truth
                    .iter()
                    .filter(|(at, _)| found.iter().any(|step| step.index.abs_diff(*at) <= within))
                    .count()
            };
            placed += near(2);
            invented += found.len().saturating_sub(near(10));
        }
        let scores =
            (placed as f64 / (SERIES * windows.len()) as f64, invented as f64 * 200.0 / SERIES as f64);
        println!("{runs} runs, {} steps of {size}: {scores:?}", windows.len());
        scores
    }

    #[test]
    fn places_98_percent_of_small_steps_within_two_runs() {
        let (placed, invented) = score(120, &[(10, 110)], 0.02, |_| 1.0);
        assert!(placed >= 0.98 && invented <= 1.0);
    }

    #[test]
    fn places_several_steps() {
        let (placed, invented) = score(240, &[(30, 70), (100, 140), (170, 210)], 0.02, |_| 1.0);
        assert!(placed >= 0.98 && invented <= 1.0);
    }

    #[test]
    fn noise_and_spikes_are_no_steps() {
        for runs in [8, 20, 120] {
            assert!(score(runs, &[], 0.0, |_| 1.0).1 <= 1.0, "{runs} runs");
        }
    }

    #[test]
    fn drift_is_no_step() {
        for total in [0.01, 0.05] {
            assert!(score(120, &[], 0.0, |run| 1.0 + total * run as f64 / 120.0).1 <= 1.0, "{total}");
        }
    }

    #[test]
    fn the_start_of_a_drift_is_no_step() {
        assert!(score(120, &[], 0.0, |run| 1.0 + 0.05 * run.saturating_sub(60) as f64 / 60.0).1 <= 1.0);
    }

    #[test]
    fn finds_a_step_in_a_drift() {
        let (placed, invented) = score(120, &[(30, 90)], 0.03, |run| 1.0 + 0.05 * run as f64 / 120.0);
        assert!(placed >= 0.98 && invented <= 1.0);
    }

    #[test]
    fn a_level_must_last() {
        let found = |times: &[f64]| -> Vec<(usize, f64)> {
            steps(times).iter().map(|step| (step.index, (step.ratio * 1e3).round() / 1e3)).collect()
        };
        let level = |time: f64, runs: usize| vec![time; runs];
        assert_eq!(found(&[level(10.0, 3), level(15.0, 3)].concat()), [(3, 1.5)]);
        assert_eq!(found(&[level(10.0, 20), level(15.0, 2)].concat()), []);
        assert_eq!(found(&[level(10.0, 9), level(15.0, 3), level(10.0, 9)].concat()), []);
        assert_eq!(found(&[level(10.0, 9), level(20.0, 4), level(10.0, 9)].concat()), [(9, 2.0), (13, 0.5)]);
        assert_eq!(found(&[level(10.0, 900), level(10.02, 900)].concat()), []);
        assert_eq!(found(&[]), []);
    }

    #[test]
    #[cfg_attr(not(has_data), ignore = "WAVECHECK_TEST_DATA is unset")]
    fn finds_the_steps_and_not_the_dip_in_a_real_history() {
        let path = crate::testing::resource("DATA").join("series/otava-tigerbeetle.json");
        let json: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        let times: Vec<f64> =
            json["values"].as_array().unwrap().iter().map(|rate| 1.0 / rate.as_f64().unwrap()).collect();
        let found: Vec<usize> = steps(&times).iter().map(|step| step.index).collect();
        assert!(found.contains(&15) && found.contains(&71) && found[0] == 15, "{found:?}");
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn steps_are_in_order_and_inside_the_series(levels in proptest::collection::vec((-20.0..20.0f64, 1..9usize), 0..12)) {
            let times: Vec<f64> = levels.iter().flat_map(|(log, runs)| vec![log.exp(); *runs]).collect();
            let found = steps(&times);
            assert!(found.is_sorted_by(|a, b| a.index < b.index));
            assert!(found.iter().all(|step| (1..times.len()).contains(&step.index) && step.ratio.is_finite()));
        }
    }
}
