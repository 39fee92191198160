//! Layer normalisation along the last axis.

use super::softmax::FAST_FUNCTION;
use crate::support::simd;
use crate::verify::bound::{self, Powers, Precision, Terms};
use crate::verify::judge::Judge;
use crate::verify::memory::Array;
use crate::verify::parallel::{self, Workspace};
use rayon::prelude::*;

/// A one-pass variance (the mean square less the squared mean) suffers cancellation. That error is allowed while
/// the mean is within this many standard deviations of zero.
const ORDINARY_MEAN: f64 = 10.0;

/// Fewer elements than this may lie close together by chance, whatever the fill.
const FEW: usize = 16;

/// A row's statistics and their errors.
struct Moments {
    mean: f64,
    mean_error: f64,
    /// The reciprocal of the deviation.
    scale: f64,
    relative_scale_error: f64,
}

impl Moments {
    /// `scratch` is as long as `row`.
    fn of(row: &[f64], scratch: &mut [f64], eps: f64, recurrence: f64, precision: Precision) -> Self {
        let (count, unit) = (row.len() as f64, precision.unit);
        let mean = simd::sum(row, |x| x) / count;
        let variance = simd::sum(row, |x| (x - mean) * (x - mean)) / count;
        let limit = if row.len() < FEW { f64::INFINITY } else { ORDINARY_MEAN * variance.sqrt() };
        let offset = mean.abs().min(limit).copysign(mean);
        let (mut values, mut squares) = (Powers::default(), Powers::default());
        values.add_all(row, 0.0);
        scratch
            .iter_mut()
            .zip(row)
            .for_each(|(square, x)| *square = (x - mean + offset) * (x - mean + offset));
        squares.add_all(scratch, 0.0);
        let mean_error =
            precision.sum(values.terms(row.len(), mean * count)) / count + FAST_FUNCTION * unit * mean.abs();
        let of_squares = precision.sum(Terms { recurrence, ..squares.terms(row.len(), squares.first) });
        // The one-pass form also squares the mean, and is allowed the error of a mean no larger than `offset`.
        let error_of_offset = mean_error * (offset / mean).min(1.0);
        let variance_error = (of_squares + FAST_FUNCTION * unit * squares.first) / count
            + 2.0 * offset.abs() * error_of_offset
            + mean_error * (2.0 * variance.sqrt() + mean_error);
        let lost = (variance_error / (variance + eps)).min(0.75);
        let relative_scale_error = (1.0 - lost).sqrt().recip() - 1.0 + 2.0 * FAST_FUNCTION * unit;
        Self { mean, mean_error, scale: (variance + eps).sqrt().recip(), relative_scale_error }
    }
}

pub fn answer(x: Array, gamma: Array, beta: Array, eps: f64, precision: Precision, judge: &Judge) {
    let (length, recurrence) = (x.axis(0), bound::recurrence(x.buffer.dtype));
    let (gamma, beta) = (gamma.values(), beta.values());
    parallel::rows(x.buffer.elements() / length, length).for_each_init(
        Workspace::default,
        |workspace, rows| {
            let [values, errors] = workspace.arrays(rows.len() * length);
            x.read(rows.start * length, values);
            for (values, errors) in values.chunks_mut(length).zip(errors.chunks_mut(length)) {
                let row = Moments::of(values, errors, eps, recurrence, precision.rounding());
                let elements = values.iter_mut().zip(errors).zip(gamma.iter().zip(&beta));
                simd::vectorised(
                    #[inline(always)]
                    move || {
                        for ((value, error), (gamma, beta)) in elements {
                            let (centred, gain) = (*value - row.mean, row.scale * gamma);
                            *value = centred * gain + beta;
                            *error = gain.abs() * (row.mean_error + centred.abs() * row.relative_scale_error)
                                + 2.0 * precision.unit * (value.abs() + beta.abs())
                                + precision.underflow;
                        }
                    },
                );
            }
            judge.take(rows.start * length, values, errors);
        },
    );
}
