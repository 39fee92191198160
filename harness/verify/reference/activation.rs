//! SiLU and GELU, alone or as a gate.

use super::softmax::FAST_FUNCTION;
use crate::model::problem::Activation;
use crate::verify::bound::{Narrowing, Precision};
use crate::verify::judge::Judge;
use crate::verify::memory::Array;
use crate::verify::parallel::{self, Workspace};
use rayon::prelude::*;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

pub fn answer(function: Activation, x: Array, up: Option<Array>, precision: Precision, judge: &Judge) {
    let (length, row) = (judge.got.axis(0), x.axis(0));
    // Many kernels round the activation to the input's type before they multiply it.
    let narrowing =
        if up.is_some() || row > length { Narrowing::to(x.buffer.dtype) } else { Narrowing::default() };
    parallel::rows(judge.got.buffer.elements() / length, length).for_each_init(
        Workspace::default,
        |workspace, rows| {
            let [values, errors] = workspace.arrays(length);
            for nth in rows {
                x.read(nth * row, values);
                match up {
                    Some(up) => up.read(nth * row, errors),
                    None if row > length => x.read(nth * row + length, errors),
                    None => errors.fill(1.0),
                }
                for (value, error) in values.iter_mut().zip(errors.iter_mut()) {
                    let ((own, lost), factor) = (activate(function, *value, precision), *error);
                    *value = own * factor;
                    *error = (lost + narrowing.error(own)) * factor.abs()
                        + precision.unit * value.abs()
                        + precision.min_normal;
                }
                judge.take(nth * length, values, errors);
            }
        },
    );
}

/// The value, and what a right kernel may lose of it.
fn activate(function: Activation, x: f64, precision: Precision) -> (f64, f64) {
    let unit = precision.unit;
    // GELU adds 1 to a function that is near -1 on the left, so its error does not shrink with its value.
    let with_cancellation = |share: f64| (x * share, 2.0 * FAST_FUNCTION * unit * x.abs());
    match function {
        Activation::Silu => {
            let share = (1.0 + (-x).exp()).recip();
            // The exponential makes the rounding of its argument a relative error. Fast division flushes a tiny share.
            let relative = unit * (3.0 * x.abs() * (1.0 - share) + 2.0 * FAST_FUNCTION);
            (x * share, x.abs() * (share * relative + precision.min_normal))
        }
        Activation::Gelu => with_cancellation(libm::erfc(-x * FRAC_1_SQRT_2) / 2.0),
        Activation::GeluTanh => {
            with_cancellation((1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x * x * x)).tanh()) / 2.0)
        }
    }
}
