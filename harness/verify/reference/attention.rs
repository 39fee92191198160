//! Scaled dot-product attention.

use super::softmax::{self, Total};
use super::tile::{Matrix, Right, multiply_add};
use crate::model::number::Format;
use crate::support::simd;
use crate::verify::bound::{DEVIATIONS, Norms, Powers, Precision, Terms};
use crate::verify::judge::Judge;
use crate::verify::memory::Array;
use crate::verify::parallel::{self, Workspace};
use rayon::prelude::*;
use std::ops::Range;

/// Queries whose scores are held at once.
const QUERIES: usize = 32;
/// A score this far under the top one has a weight that counts for nothing, and that f64 still holds.
const FAR_UNDER: f64 = 600.0;

pub struct Attention<'a> {
    pub q: Array<'a>,
    pub k: Array<'a>,
    pub v: Array<'a>,
    pub scale: f64,
    /// Query `i` sees the keys up to `i`.
    pub causal: bool,
    pub precision: Precision,
}

/// One head's keys and values.
struct Head {
    first_query: usize,
    keys: Vec<f64>,
    values: Vec<f64>,
    key_norms: Vec<Norms>,
    value_norms: Vec<Norms>,
    /// Only for harsh inputs.
    differences: Option<Differences>,
}

/// Where a head's keys differ. Rounding a coordinate that they all share moves every score alike, which changes no weight.
struct Differences {
    coordinates: Vec<usize>,
    /// Of those coordinates alone.
    key_norms: Vec<Norms>,
}

impl Differences {
    fn of(keys: &[f64], depth: usize) -> Self {
        let differs = |at: &usize| keys.chunks(depth).any(|key| key[*at] != keys[*at]);
        let coordinates: Vec<usize> = (0..depth).filter(differs).collect();
        Self { key_norms: keys.chunks(depth).map(|key| norms_at(key, &coordinates)).collect(), coordinates }
    }
}

/// One query's weights, which sum to `total`, and their errors.
struct Weights {
    count: usize,
    total: Total,
    norms: Norms,
    /// The norms of their absolute errors.
    errors: Norms,
    /// What rounding to a narrow type, or flushing, takes from the smallest.
    underflow: f64,
}

impl Attention<'_> {
    pub fn answer(&self, judge: &Judge) {
        let (queries, keys) = (self.q.axis(1), self.k.axis(1));
        let heads = judge.got.buffer.elements() / (queries * self.v.axis(0));
        parallel::ranges(heads, 1, queries * keys).for_each(|one| {
            let head = self.head(one.start);
            parallel::ranges(queries, QUERIES, keys)
                .for_each_init(<[Workspace; 3]>::default, |workspaces, block| {
                    self.block(&head, block, workspaces, judge)
                });
        });
    }

    fn head(&self, index: usize) -> Head {
        let (rows, shared) = (self.k.axis(1), index / (self.q.axis(2) / self.k.axis(2)));
        let [(keys, k), (values, v)] = [&self.k, &self.v].map(|array| {
            let matrix = Matrix { source: array, first_row: shared * rows, rows, columns: array.axis(0) };
            let mut whole = vec![0.0; rows * matrix.columns];
            matrix.read(0..rows, 0..matrix.columns, &mut whole);
            (whole, matrix)
        });
        Head {
            first_query: index * self.q.axis(1),
            differences: self.precision.worst_case.then(|| Differences::of(&keys, k.columns)),
            keys,
            values,
            key_norms: k.row_norms(self.precision.flushed_below(self.k.buffer.dtype)),
            value_norms: v.column_norms(self.precision.flushed_below(self.v.buffer.dtype)),
        }
    }

    fn block(&self, head: &Head, block: Range<usize>, [a, b, c]: &mut [Workspace; 3], judge: &Judge) {
        let (depth, width, first) = (self.q.axis(0), self.v.axis(0), head.first_query + block.start);
        let visible = |query: usize| if self.causal { self.k.axis(1).min(query + 1) } else { self.k.axis(1) };
        let keys = visible(block.end - 1);
        let ([queries], [scores, errors]) = (a.arrays(block.len() * depth), b.arrays(block.len() * keys));
        self.q.read(first * depth, queries);
        scores.fill(0.0);
        multiply_add(scores, queries, &head.keys, [block.len(), keys, depth], Right::Transposed);
        let weigh = |(row, scores): (usize, &mut [f64])| {
            let (seen, hidden) = scores.split_at_mut(visible(block.start + row));
            hidden.fill(0.0);
            let errors = &mut errors[..seen.len()];
            self.weigh(&queries[row * depth..][..depth], head, seen, errors)
        };
        let weights: Vec<Weights> = scores.chunks_mut(keys).enumerate().map(weigh).collect();
        let [outputs, errors] = c.arrays(block.len() * width);
        outputs.fill(0.0);
        multiply_add(outputs, scores, &head.values, [block.len(), width, keys], Right::RowMajor);
        for (at, (output, error)) in outputs.iter_mut().zip(errors.iter_mut()).enumerate() {
            let weights = &weights[at / width];
            *error = self.error(weights, &head.value_norms[at % width], *output) / weights.total.sum;
            *output /= weights.total.sum;
        }
        judge.take(first * width, outputs, errors);
    }

    /// The type to which a kernel may round the weights, so that both factors of its second product have one type.
    fn narrow(&self) -> Option<Format> {
        self.v.buffer.dtype.format().filter(|_| self.v.buffer.dtype.size() < 4)
    }

    fn weigh(&self, query: &[f64], head: &Head, scores: &mut [f64], errors: &mut [f64]) -> Weights {
        let precision = self.precision;
        let mut powers = Powers::default();
        powers.add_all(query, precision.flushed_below(self.q.buffer.dtype));
        let norms = powers.norms().scaled(self.scale.abs());
        let keys = scores.iter_mut().zip(errors.iter_mut()).zip(&head.key_norms);
        let (scale, depth) = (self.scale, query.len());
        simd::vectorised(
            #[inline(always)]
            move || {
                for ((score, error), key) in keys {
                    *score *= scale;
                    *error = precision.sum(norms.dot(key, depth, *score)) + norms.flushed(key);
                }
            },
        );
        if let Some(differences) = &head.differences {
            self.allow_for_prescaling(query, differences, errors);
            measure_from_the_top(scores, errors);
        }
        let total = softmax::weigh(scores, errors, 0.0, precision);
        let smallest = self.narrow().map_or(precision.min_normal, Format::min_normal);
        let step = self
            .narrow()
            .filter(|_| !precision.flushes_subnormals)
            .map_or(smallest, |format| format.ulp(0.0));
        let resolution = precision.resolution(total.sum, scores.len() as f64);
        let (mut powers, mut error_powers) = (Powers::default(), Powers::default());
        errors.iter_mut().zip(&*scores).for_each(|(error, weight)| *error *= weight);
        powers.add_all(scores, 0.0);
        error_powers.add_all(errors, 0.0);
        let (lost_below, most_lost) = (smallest.max(resolution), step.max(resolution));
        let underflow =
            simd::sum(scores, |weight| if weight < lost_below { weight.min(most_lost) } else { 0.0 });
        Weights { count: scores.len(), total, norms: powers.norms(), errors: error_powers.norms(), underflow }
    }

    /// Many kernels round the scaled queries, or the scaled keys, to their own type. That shows where scores are large.
    fn allow_for_prescaling(&self, query: &[f64], differences: &Differences, errors: &mut [f64]) {
        let formats = [&self.q, &self.k].map(|array| array.buffer.dtype.format());
        let rounding = formats.into_iter().flatten().map(Format::unit_roundoff).fold(0.0, f64::max);
        let norms = norms_at(query, &differences.coordinates).scaled(self.scale.abs());
        for (error, key) in errors.iter_mut().zip(&differences.key_norms) {
            *error += rounding * DEVIATIONS * norms.dot(key, query.len(), 0.0).norm;
        }
    }

    /// The error of `sum`, the weighted sum of one column of values, once it is divided by the weights' total and multiplied back.
    fn error(&self, weights: &Weights, column: &Norms, sum: f64) -> f64 {
        // Errors of different weights are independent, so they add as a random sum does.
        let scattered = |terms: Terms| terms.magnitude.min(DEVIATIONS * terms.norm);
        let terms = weights.norms.dot(column, weights.count, sum);
        let narrowing = self.narrow().map_or(0.0, Format::unit_roundoff);
        self.precision.sum(terms)
            + scattered(weights.errors.dot(column, weights.count, 0.0))
            + narrowing * (scattered(terms) + sum.abs())
            + weights.total.error * sum.abs()
            + weights.underflow * column.largest()
            + weights.norms.flushed(column)
    }
}

fn norms_at(values: &[f64], coordinates: &[usize]) -> Norms {
    let mut powers = Powers::default();
    coordinates.iter().for_each(|at| powers.add(values[*at], 0.0));
    powers.norms()
}

/// Turns the errors of scores into the relative errors of their weights. The two are the same only while they are small.
///
/// Only a score's distance from the top one counts. So a key that is far ahead must give its own values, however
/// uncertain its score is.
fn measure_from_the_top(scores: &mut [f64], errors: &mut [f64]) {
    let Some(top) = (0..scores.len()).max_by(|a, b| scores[*a].total_cmp(&scores[*b])) else { return };
    let (top_score, top_error) = (scores[top], std::mem::take(&mut errors[top]));
    let outweighs_all = (scores.len() as f64).ln();
    for (_, (score, error)) in scores.iter_mut().zip(errors).enumerate().filter(|(index, _)| *index != top) {
        let mut movement = *error + top_error;
        // A weight that underflowed to zero would lose its error, though that may reach the top.
        let excess = top_score - *score - FAR_UNDER;
        if excess > 0.0 && movement > excess {
            (*score, movement) = (*score + excess, movement - excess);
        }
        *error = movement.min(top_score - *score + outweighs_all).exp_m1();
    }
}
