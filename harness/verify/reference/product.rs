//! Matrix products, a tile at a time, so that no operand is ever held whole in f64.

use super::tile::{Matrix, Right, Rows, multiply_add};
use crate::model::number::DType;
use crate::support::simd::vectorised;
use crate::verify::bound::{Norms, Precision, Terms};
use crate::verify::judge::Judge;
use crate::verify::memory::Array;
use crate::verify::parallel::{self, Workspace};
use rayon::prelude::*;
use std::ops::Range;

/// Tiles shrink from the largest side to the smallest until there are enough to share out.
const LARGEST_TILE: usize = 512;
const SMALLEST_TILE: usize = 128;
const ENOUGH_TILES: usize = 32;
const SLICE: usize = 256;

/// Multiplications that cost about as much as handling one element.
const MULTIPLICATIONS_PER_ELEMENT: usize = 64;

/// A factor of a product.
pub struct Factor<'a> {
    pub source: &'a dyn Rows,
    pub dtype: DType,
    /// Whether it has a matrix for each product of the batch, or one for all.
    pub batched: bool,
}

/// `alpha * a[m, k] b[k, n] + beta * c[m, n]`, for each of a batch.
pub struct Product<'a> {
    pub a: Factor<'a>,
    pub b: Factor<'a>,
    pub c: Array<'a>,
    pub n: usize,
    pub m: usize,
    pub k: usize,
    pub alpha: f64,
    pub beta: f64,
}

impl<'a> Product<'a> {
    pub fn of_arrays(a: &'a Array, b: &'a Array, c: Array<'a>, alpha: f64, beta: f64) -> Self {
        let factor = |array: &'a Array| Factor {
            source: array,
            dtype: array.buffer.dtype,
            batched: array.buffer.shape.len() > 2,
        };
        let (a_factor, b_factor) = (factor(a), factor(b));
        let n = if b.buffer.shape.len() == 1 { 1 } else { b.axis(0) };
        // With one `b` for all, the batch is just more rows.
        let m = if b_factor.batched { a.axis(1) } else { c.buffer.elements() / n };
        Self { a: a_factor, b: b_factor, c, m, n, k: a.axis(0), alpha, beta }
    }

    /// Each product of the batch: the index of its first output, and its two matrices.
    pub fn batch(&self) -> impl ParallelIterator<Item = (usize, Matrix<'a>, Matrix<'a>)> {
        let Self { m, n, k, .. } = *self;
        let matrix = |factor: &Factor<'a>, index: usize, rows: usize, columns: usize| Matrix {
            source: factor.source,
            first_row: if factor.batched { index * rows } else { 0 },
            rows,
            columns,
        };
        parallel::ranges(self.c.buffer.elements() / (m * n), 1, m * n + k * (m + n)).map(move |one| {
            (one.start * m * n, matrix(&self.a, one.start, m, k), matrix(&self.b, one.start, k, n))
        })
    }

    pub fn answer(&self, precision: Precision, slack: Option<f64>, judge: &Judge) {
        self.answer_from(None, precision, slack, judge);
    }

    /// `known` is `a b`, if the batch is one product and that has been computed already.
    pub fn answer_from(
        &self,
        known: Option<Matrix>,
        precision: Precision,
        slack: Option<f64>,
        judge: &Judge,
    ) {
        let Self { m, n, k, .. } = *self;
        let mut side = LARGEST_TILE;
        while side > SMALLEST_TILE && m.div_ceil(side) * n.div_ceil(side) < ENOUGH_TILES {
            side /= 2;
        }
        self.batch().for_each(|(first, a, b)| {
            let norms = slack.is_none().then(|| {
                (
                    a.row_norms(precision.flushed_below(self.a.dtype)),
                    b.column_norms(precision.flushed_below(self.b.dtype)),
                )
            });
            let across = n.div_ceil(side);
            let cost = side.min(m) * side.min(n) * (1 + k / MULTIPLICATIONS_PER_ELEMENT);
            let tiles = parallel::ranges(m.div_ceil(side) * across, 1, cost);
            tiles.for_each_init(<[Workspace; 3]>::default, |[sums, left, right], tile| {
                let (top, edge) = (tile.start / across * side, tile.start % across * side);
                let (rows, columns) = (top..m.min(top + side), edge..n.min(edge + side));
                let [sums] = sums.arrays(rows.len() * columns.len());
                match known {
                    Some(known) => known.read(rows.clone(), columns.clone(), sums),
                    None => multiply(a, b, &rows, &columns, sums, [left, right]),
                }
                let [starts, errors] = left.arrays(columns.len());
                for (row, sums) in rows.zip(sums.chunks_mut(columns.len())) {
                    let index = first + row * n + edge;
                    self.read_starts(index, starts);
                    match &norms {
                        Some((a, b)) => {
                            self.errors(&precision, &a[row], &b[columns.clone()], sums, starts, errors)
                        }
                        None => errors.fill(slack.unwrap_or_default()),
                    }
                    sums.iter_mut().zip(&*starts).for_each(|(sum, start)| *sum = self.alpha * *sum + start);
                    judge.take(index, sums, errors);
                }
            });
        });
    }

    /// `beta * c`. As in BLAS, `c` is not read when `beta` is zero.
    pub fn read_starts(&self, index: usize, starts: &mut [f64]) {
        if self.beta == 0.0 {
            return starts.fill(0.0);
        }
        self.c.read(index, starts);
        starts.iter_mut().for_each(|start| *start *= self.beta);
    }

    fn errors(
        &self,
        precision: &Precision,
        row: &Norms,
        columns: &[Norms],
        sums: &[f64],
        starts: &[f64],
        errors: &mut [f64],
    ) {
        let row = row.scaled(self.alpha.abs());
        let (precision, k, alpha) = (*precision, self.k, self.alpha);
        vectorised(
            #[inline(always)]
            move || {
                for (((error, column), sum), start) in errors.iter_mut().zip(columns).zip(sums).zip(starts) {
                    let terms = Terms { start: start.abs(), ..row.dot(column, k, alpha * sum) };
                    *error = precision.sum(terms) + row.flushed(column);
                }
            },
        );
    }
}

fn multiply(
    a: Matrix,
    b: Matrix,
    rows: &Range<usize>,
    columns: &Range<usize>,
    sums: &mut [f64],
    [left, right]: [&mut Workspace; 2],
) {
    sums.fill(0.0);
    for start in (0..a.columns).step_by(SLICE) {
        let slice = start..a.columns.min(start + SLICE);
        let ([left], [right]) =
            (left.arrays(rows.len() * slice.len()), right.arrays(slice.len() * columns.len()));
        a.read(rows.clone(), slice.clone(), left);
        b.read(slice.clone(), columns.clone(), right);
        multiply_add(sums, left, right, [rows.len(), columns.len(), slice.len()], Right::RowMajor);
    }
}
