//! Rotary position embedding.

use super::softmax::FAST_FUNCTION;
use crate::model::problem::Rotary;
use crate::verify::bound::{Narrowing, Precision};
use crate::verify::judge::Judge;
use crate::verify::memory::Array;
use crate::verify::parallel::{self, Workspace};
use rayon::prelude::*;

/// `inputs` holds `x`, and then either the positions or the tables of cosines and sines.
pub fn answer(rotary: Rotary, inputs: &[Array], precision: Precision, judge: &Judge) {
    let (x, length, unit) = (inputs[0], inputs[0].axis(0), precision.unit);
    let (pairs, tokens, narrowing) = match inputs {
        // With tables of its own narrow type, a kernel may round each product to that type.
        [_, cos, _] => {
            let narrowing = if cos.buffer.dtype == x.buffer.dtype {
                Narrowing::to(x.buffer.dtype)
            } else {
                Narrowing::default()
            };
            (cos.axis(0), cos.buffer.elements() / cos.axis(0).max(1), narrowing)
        }
        _ => (
            if rotary.dims == 0 { length } else { rotary.dims } / 2,
            inputs[1].buffer.elements(),
            Narrowing::default(),
        ),
    };
    // The cosine, the sine, and the error of each.
    let turn = |token: usize, pair: usize| match inputs {
        [_, cos, sin] => (cos.value(token * pairs + pair), sin.value(token * pairs + pair), 0.0),
        _ => {
            let exponent = -rotary.base.ln() * pair as f64 / pairs as f64;
            let angle = inputs[1].value(token) * exponent.exp();
            // The frequency may come from a power of `base`, or from one rounded ratio that is applied once for each pair.
            let relative = 2.0 * FAST_FUNCTION + 3.0 * exponent.abs() + 2.0 * pair as f64;
            (angle.cos(), angle.sin(), unit * (angle.abs() * relative + 2.0 * FAST_FUNCTION))
        }
    };
    let rows = x.buffer.elements() / length;
    parallel::rows(rows, length).for_each_init(Workspace::default, |workspace, some| {
        let [values, errors] = workspace.arrays(length);
        for row in some {
            x.read(row * length, values);
            errors.fill(0.0);
            for pair in 0..pairs {
                let [i, j] = if rotary.interleaved { [2 * pair, 2 * pair + 1] } else { [pair, pair + pairs] };
                let ((cos, sin, lost), a, b) = (turn(row / (rows / tokens), pair), values[i], values[j]);
                for (at, terms) in [(i, [a * cos, -b * sin]), (j, [a * sin, b * cos])] {
                    let rounding: f64 =
                        terms.iter().map(|term| 2.0 * unit * term.abs() + narrowing.error(*term)).sum();
                    (values[at], errors[at]) =
                        (terms[0] + terms[1], (a.abs() + b.abs()) * lost + rounding + precision.underflow);
                }
            }
            judge.take(row * length, values, errors);
        }
    });
}
