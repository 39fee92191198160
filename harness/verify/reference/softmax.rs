//! Softmax along the last axis.

use super::exponential::exp_of_negative;
use crate::support::simd;
use crate::verify::bound::{self, Powers, Precision, Terms};
use crate::verify::judge::Judge;
use crate::verify::memory::Array;
use crate::verify::parallel::{self, Workspace};
use rayon::prelude::*;

/// What a fast exponential, division or root may be off by, with the operation that feeds it, in units of `u`.
pub const FAST_FUNCTION: f64 = 6.0;

/// New maxima are rare, so this many scores are searched for one at once.
const STRETCH: usize = 32;

/// The denominator of one softmax.
pub struct Total {
    pub sum: f64,
    /// Its relative error, and that of dividing by it.
    pub error: f64,
}

/// Turns `scores` into weights, of which the largest is 1, and `errors` from the scores' absolute
/// errors into the weights' relative ones.
pub fn weigh(scores: &mut [f64], errors: &mut [f64], recurrence: f64, precision: Precision) -> Total {
    let (unit, count) = (precision.unit, scores.len());
    // An online softmax rescales its sum at each new maximum, and again at each merge of two sums.
    let (mut largest, mut rescalings) = (f64::NEG_INFINITY, f64::from(count.max(1).ilog2()));
    for stretch in scores.chunks(STRETCH) {
        if stretch.iter().fold(false, |any, score| any | (*score > largest)) {
            for score in stretch {
                if *score > largest {
                    (largest, rescalings) = (*score, rescalings + 1.0);
                }
            }
        }
    }
    let pairs = scores.iter_mut().zip(errors.iter_mut());
    simd::vectorised(
        #[inline(always)]
        move || {
            for (score, error) in pairs {
                let weight = exp_of_negative(*score - largest);
                // The exponential makes the rounding of its argument a relative error.
                let own = unit * (3.0 * (largest - *score) + score.abs() + FAST_FUNCTION);
                (*score, *error) = (weight, if weight == 0.0 { 0.0 } else { *error + own });
            }
        },
    );
    let (mut powers, weighted_error) = (Powers::default(), simd::dot(scores, errors));
    powers.add_all(scores, 0.0);
    let sum = powers.first;
    let resolution = precision.resolution(sum, count as f64);
    let absorbed = simd::sum(scores, |weight| if weight < resolution { weight } else { 0.0 });
    let adding = precision.sum(Terms { recurrence, ..powers.terms(count, sum) });
    Total {
        sum,
        error: (weighted_error + adding + absorbed) / sum + unit * FAST_FUNCTION * (rescalings + 1.0),
    }
}

pub fn answer(x: Array, precision: Precision, judge: &Judge) {
    let (length, recurrence) = (x.axis(0), bound::recurrence(x.buffer.dtype));
    parallel::rows(x.buffer.elements() / length, length).for_each_init(
        Workspace::default,
        |workspace, rows| {
            let [values, errors] = workspace.arrays(rows.len() * length);
            x.read(rows.start * length, values);
            errors.fill(0.0);
            for (values, errors) in values.chunks_mut(length).zip(errors.chunks_mut(length)) {
                let total = weigh(values, errors, recurrence, precision.rounding());
                simd::vectorised(
                    #[inline(always)]
                    move || {
                        for (value, error) in values.iter_mut().zip(errors) {
                            *value /= total.sum;
                            // Fast exponentials and divisions flush subnormal results.
                            *error = *value * (*error + total.error) + precision.min_normal;
                        }
                    },
                );
            }
            judge.take(rows.start * length, values, errors);
        },
    );
}
