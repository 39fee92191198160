//! Medians and their intervals. Nothing here assumes how the samples are distributed.

use serde::{Deserialize, Serialize};

/// A median, and the ends of its confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub median: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// The interval is a pair of the samples, and misses the true median with a chance of at most `risk`,
    /// given [`fewest_samples`].
    pub fn of(samples: &[f64], risk: f64) -> Self {
        let sorted = sorted(samples);
        let outside = samples_outside(sorted.len(), risk);
        Self { median: middle(&sorted), low: sorted[outside], high: sorted[sorted.len() - 1 - outside] }
    }

    /// The interval's width as a share of the median.
    pub fn spread(&self) -> f64 {
        (self.high - self.low) / self.median
    }

    /// The ratio of this estimate to an independent one.
    pub fn over(&self, other: &Self) -> Self {
        Self { median: self.median / other.median, low: self.low / other.high, high: self.high / other.low }
    }
}

/// The fewest samples whose range holds the true median with a chance of at least `1 - risk`.
pub fn fewest_samples(risk: f64) -> usize {
    (2.0 / risk).log2().ceil() as usize
}

pub fn median(samples: &[f64]) -> f64 {
    middle(&sorted(samples))
}

fn sorted(samples: &[f64]) -> Vec<f64> {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

fn middle(sorted: &[f64]) -> f64 {
    f64::midpoint(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2])
}

/// How many samples may lie beyond each end. The count below the true median is binomial.
fn samples_outside(count: usize, risk: f64) -> usize {
    let mut log_chance = -(count as f64) * std::f64::consts::LN_2;
    let mut tail = 0.0;
    for below in 0..count / 2 {
        tail += log_chance.exp();
        if 2.0 * tail > risk {
            return below.saturating_sub(1);
        }
        log_chance += ((count - below) as f64 / (below + 1) as f64).ln();
    }
    (count / 2).saturating_sub(1)
}

/// How far the last third of the samples lies from the first, as a share, if more than their noise explains.
pub fn drift(samples: &[f64]) -> f64 {
    let third = samples.len() / 3;
    if third < 3 {
        return 0.0;
    }
    let [early, late] =
        [&samples[..third], &samples[samples.len() - third..]].map(|part| Estimate::of(part, 0.01));
    if early.high < late.low || late.high < early.low { late.median / early.median - 1.0 } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{STEADY_CASES, recorded};
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    #[test]
    fn takes_the_ranks_that_sign_test_tables_give() {
        for (count, risk, low, high) in
            [(6, 0.05, 1, 6), (10, 0.05, 2, 9), (20, 0.05, 6, 15), (100, 0.05, 40, 61), (20, 0.01, 4, 17)]
        {
            let ranks: Vec<f64> = (1..=count).map(f64::from).collect();
            let found = Estimate::of(&ranks, risk);
            assert_eq!((found.low, found.high), (low.into(), high.into()), "{count} at {risk}");
        }
        assert_eq!((fewest_samples(0.05), fewest_samples(0.0001)), (6, 15));
    }

    #[test]
    fn intervals_cover_the_median_of_a_skewed_distribution() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let misses = (0..2000).filter(|_| {
            let samples: Vec<f64> = (0..17).map(|_| -random.random::<f64>().ln()).collect();
            let found = Estimate::of(&samples, 0.05);
            !(found.low..=found.high).contains(&std::f64::consts::LN_2)
        });
        assert!((60..=130).contains(&misses.count()), "17 samples should miss 4.9% of the time");
    }

    #[test]
    fn a_real_card_that_slows_under_load_drifts_and_a_steady_one_does_not() {
        for times in recorded("gemm/f16/k=4096,m=4096,n=4096") {
            assert!(drift(&times[..54]) > 0.05);
        }
        for times in STEADY_CASES.into_iter().flat_map(recorded) {
            assert!(drift(&times[..54]).abs() < 0.001);
        }
    }

    #[test]
    fn a_slope_is_drift_and_a_spike_is_not() {
        let slope: Vec<f64> = (0..30).map(|step| 100.0 + f64::from(step) * 0.25).collect();
        assert!((drift(&slope) - 0.05).abs() < 0.002);
        let mut spiked = vec![100.0; 30];
        spiked[28] = 300.0;
        assert_eq!(drift(&spiked), 0.0);
    }
}
