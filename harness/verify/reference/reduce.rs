//! Reductions along the last axis: sum, max, scan and histogram.

use crate::model::problem::Role;
use crate::model::status::Fault;
use crate::support::simd;
use crate::verify::bound::{Powers, Precision, Terms};
use crate::verify::judge::Judge;
use crate::verify::memory::{Array, coordinates};
use crate::verify::parallel::{self, PIECE, Workspace};
use rayon::prelude::*;
use std::ops::Range;

/// `summarise` of each piece of one row, in order.
fn over_pieces<T: Send>(
    x: Array,
    row: usize,
    workspace: &mut Workspace,
    summarise: impl Fn(&[f64]) -> T + Sync,
) -> Vec<T> {
    let length = x.axis(0);
    let one = |workspace: &mut Workspace, range: Range<usize>| {
        let [values] = workspace.arrays(range.len());
        x.read(row * length + range.start, values);
        summarise(values)
    };
    match length {
        0..=PIECE => vec![one(workspace, 0..length)],
        _ => parallel::pieces(length).map_init(Workspace::default, one).collect(),
    }
}

/// Judges one value and its error for each row.
fn each_row(x: Array, judge: &Judge, reduce: impl Fn(usize, &mut Workspace) -> (f64, f64) + Sync) {
    parallel::rows(judge.got.buffer.elements(), x.axis(0)).for_each_init(
        Workspace::default,
        |workspace, rows| {
            let (values, errors): (Vec<f64>, Vec<f64>) =
                rows.clone().map(|row| reduce(row, workspace)).unzip();
            judge.take(rows.start, &values, &errors);
        },
    );
}

/// A sum so far.
#[derive(Clone, Copy, Default)]
struct Running {
    count: usize,
    sum: f64,
    powers: Powers,
}

impl Running {
    fn of(values: &[f64], flushed_below: f64) -> Self {
        let mut powers = Powers::default();
        powers.add_all(values, flushed_below);
        Self { count: values.len(), sum: simd::sum(values, |value| value), powers }
    }

    fn then(self, next: Self) -> Self {
        Self {
            count: self.count + next.count,
            sum: self.sum + next.sum,
            powers: self.powers.and(next.powers),
        }
    }

    #[inline]
    fn error(&self, precision: &Precision) -> f64 {
        let terms: Terms = self.powers.terms(self.count, self.sum);
        precision.sum(terms) + self.powers.flushed
    }
}

pub fn sum(x: Array, precision: Precision, slack: Option<f64>, judge: &Judge) {
    let flushed_below = precision.flushed_below(x.buffer.dtype);
    each_row(x, judge, |row, workspace| {
        let pieces = over_pieces(x, row, workspace, |values| Running::of(values, flushed_below));
        let total = pieces.into_iter().fold(Running::default(), Running::then);
        (total.sum, slack.unwrap_or_else(|| total.error(&precision)))
    });
}

/// NaN wins, as in NumPy and PyTorch.
pub fn max(x: Array, judge: &Judge) {
    let largest = |values: &[f64]| {
        simd::reduce(
            values,
            |v| v,
            f64::NEG_INFINITY,
            |most, v| if (v > most) | v.is_nan() { v } else { most },
        )
    };
    each_row(x, judge, |row, workspace| (largest(&over_pieces(x, row, workspace, largest)), 0.0));
}

pub fn scan(x: Array, precision: Precision, slack: Option<f64>, judge: &Judge) {
    let (length, flushed_below) = (x.axis(0), precision.flushed_below(x.buffer.dtype));
    // Scans whole rows, or else part of one row from `before`.
    let run = |workspace: &mut Workspace, range: Range<usize>, before: Running| {
        let [values, errors] = workspace.arrays(range.len());
        x.read(range.start, values);
        for (values, errors) in values.chunks_mut(length).zip(errors.chunks_mut(length)) {
            let mut running = before;
            for (value, error) in values.iter_mut().zip(errors) {
                running.count += 1;
                running.sum += *value;
                running.powers.add(*value, flushed_below);
                (*value, *error) = (running.sum, slack.unwrap_or_else(|| running.error(&precision)));
            }
        }
        judge.take(range.start, values, errors);
    };
    parallel::rows(x.buffer.elements() / length, length).for_each_init(
        Workspace::default,
        |workspace, rows| {
            let start = rows.start * length;
            if length <= PIECE {
                return run(workspace, start..rows.end * length, Running::default());
            }
            let mut befores =
                over_pieces(x, rows.start, workspace, |values| Running::of(values, flushed_below));
            befores
                .iter_mut()
                .fold(Running::default(), |before, piece| before.then(std::mem::replace(piece, before)));
            parallel::pieces(length).zip(befores).for_each_init(
                Workspace::default,
                |workspace, (piece, before)| {
                    run(workspace, start + piece.start..start + piece.end, before);
                },
            );
        },
    );
}

/// One histogram of all of `x`, or one for each of its rows if `counts` has batch axes.
pub fn histogram(x: Array, counts: Array, judge: &Judge) -> Result<(), Fault> {
    const PARTS: usize = 16;
    let bins = counts.axis(0);
    let histograms = counts.buffer.elements() / bins;
    let length = x.buffer.elements() / histograms;
    (0..histograms).try_for_each(|row| {
        let tally = |part: Range<usize>| {
            let (mut tally, mut workspace) = (vec![0.0; bins], Workspace::default());
            for start in part.clone().step_by(PIECE) {
                let [values] = workspace.arrays(PIECE.min(part.end - start));
                x.read(row * length + start, values);
                if let Some(at) = values.iter().position(|value| !(0.0..bins as f64).contains(value)) {
                    let (name, at, value) = (&x.buffer.name, coordinates(&x.buffer.shape, row * length + start + at), values[at]);
                    return Err(Fault::error(format!(
                        "{name}{at:?} is {value}, which is not one of the histogram's {bins} bins; narrow its `fill`"
                    )));
                }
                values.iter().for_each(|value| tally[*value as usize] += 1.0);
            }
            Ok(tally)
        };
        let parts: Vec<_> = parallel::ranges(length, length.div_ceil(PARTS).max(bins), 1).map(tally).collect();
        let mut total = vec![0.0; bins];
        if counts.buffer.role == Role::InOut {
            counts.read(row * bins, &mut total);
        }
        for part in parts {
            total.iter_mut().zip(part?).for_each(|(total, part)| *total += part);
        }
        judge.take_exact(row * bins, &total);
        Ok(())
    })
}
