//! Root-mean-square normalisation along the last axis.

use super::softmax::FAST_FUNCTION;
use crate::verify::bound::{self, Narrowing, Powers, Precision, Terms};
use crate::verify::judge::Judge;
use crate::verify::memory::Array;
use crate::verify::parallel::{self, Workspace};
use rayon::prelude::*;

pub fn answer(x: Array, weight: Option<Array>, eps: f64, precision: Precision, judge: &Judge) {
    let (length, recurrence, precision) =
        (x.axis(0), bound::recurrence(x.buffer.dtype), precision.rounding());
    // Many kernels round the normalised value to the input's type before they weigh it.
    let narrowing = weight.map_or(Narrowing::default(), |_| Narrowing::to(x.buffer.dtype));
    let weight = weight.map_or(vec![1.0; length], |weight| weight.values());
    parallel::rows(x.buffer.elements() / length, length).for_each_init(
        Workspace::default,
        |workspace, rows| {
            let [values, errors] = workspace.arrays(rows.len() * length);
            x.read(rows.start * length, values);
            for (values, errors) in values.chunks_mut(length).zip(errors.chunks_mut(length)) {
                let mut squares = Powers::default();
                values.iter().for_each(|x| squares.add(x * x, 0.0));
                let total = squares.first + eps * length as f64;
                // The root halves the relative error of its argument.
                let of_sum =
                    precision.sum(Terms { recurrence, ..squares.terms(length, squares.first) }) / total / 2.0;
                let (scale, relative) =
                    ((length as f64 / total).sqrt(), of_sum + 2.0 * FAST_FUNCTION * precision.unit);
                for ((value, error), weight) in values.iter_mut().zip(errors).zip(&weight) {
                    let normal = *value * scale;
                    *value = normal * weight;
                    *error =
                        value.abs() * relative + narrowing.error(normal) * weight.abs() + precision.underflow;
                }
            }
            judge.take(rows.start * length, values, errors);
        },
    );
}
