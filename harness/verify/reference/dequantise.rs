//! A product with quantised weights, of which each group along a row has a scale.

use super::tile::{Matrix, Right, multiply_add};
use crate::verify::bound::{DEVIATIONS, Narrowing, Powers, Precision};
use crate::verify::judge::Judge;
use crate::verify::memory::Array;
use crate::verify::parallel::{self, Workspace};
use rayon::prelude::*;

/// The rows of weights that are held in f64 at once.
const BAND: usize = 32;

/// `inputs` holds `a`, `w`, `scales`, and perhaps `zeros`.
pub fn answer(
    inputs: &[Array],
    zero: f64,
    group: usize,
    precision: Precision,
    slack: Option<f64>,
    judge: &Judge,
) {
    let (a, w, scales, zeros) = (inputs[0], inputs[1], inputs[2], inputs.get(3));
    let (n, k, groups) = (w.axis(1), w.axis(0), scales.axis(0));
    let (m, group) = (judge.got.buffer.elements() / n, if group == 0 { k / groups } else { group }.max(1));
    let flushed_below = precision.flushed_below(a.buffer.dtype);
    let (left, a_norms) =
        (a.values(), Matrix { source: &a, first_row: 0, rows: m, columns: k }.row_norms(flushed_below));
    // A kernel may round each weight to the type of `a`, so that a matrix unit can take it.
    let narrowing = Narrowing::to(a.buffer.dtype);
    parallel::ranges(n, BAND, k + m).for_each_init(
        <[Workspace; 2]>::default,
        |[for_weights, for_sums], band| {
            let ([weights], [sums, errors]) =
                (for_weights.arrays(band.len() * k), for_sums.arrays(m * band.len()));
            w.read(band.start * k, weights);
            let dequantise = |(nth, row): (usize, usize)| {
                // It may also multiply by the weight and by its zero apart, and then both count as terms.
                let (mut whole, mut apart) = (Powers::default(), Powers::default());
                for (weights, at) in weights[nth * k..][..k].chunks_mut(group).zip(row * groups..) {
                    let (scale, zero) = (scales.value(at), zero + zeros.map_or(0.0, |zeros| zeros.value(at)));
                    for weight in weights {
                        apart.add((weight.abs() + zero.abs()) * scale, 0.0);
                        *weight = (*weight - zero) * scale;
                        whole.add(*weight, flushed_below);
                    }
                }
                (whole.norms(), apart.norms())
            };
            let norms: Vec<_> = band.clone().enumerate().map(dequantise).collect();
            sums.fill(0.0);
            multiply_add(sums, &left, weights, [m, band.len(), k], Right::Transposed);
            for (row, (sums, errors)) in
                sums.chunks(band.len()).zip(errors.chunks_mut(band.len())).enumerate()
            {
                for ((error, sum), (whole, apart)) in errors.iter_mut().zip(sums).zip(&norms) {
                    let (terms, a) = (a_norms[row].dot(whole, k, *sum), &a_norms[row]);
                    // Equal weights round alike, so their errors need not average out.
                    let rounded = if precision.worst_case {
                        terms.magnitude
                    } else {
                        terms.magnitude.min(DEVIATIONS * terms.norm + sum.abs())
                    };
                    *error = precision.sum(a.dot(apart, k, *sum))
                        + narrowing.unit * rounded
                        + narrowing.step * a.total()
                        + a.flushed(whole);
                }
                slack.inspect(|slack| errors.fill(*slack));
                judge.take(row * n + band.start, sums, errors);
            }
        },
    );
}
