//! Matrices that are read a stretch of a row at a time, and products of their tiles.

use crate::verify::bound::{Norms, Powers};
use crate::verify::memory::Array;
use crate::verify::parallel::{self, PIECE, Workspace};
use rayon::prelude::*;
use std::ops::Range;

/// A matrix that need not exist in memory.
pub trait Rows: Sync {
    /// Reads part of one of the rows of `length`, which are numbered on through the batch.
    fn read(&self, row: usize, length: usize, column: usize, into: &mut [f64]);
}

impl Rows for Array<'_> {
    fn read(&self, row: usize, length: usize, column: usize, into: &mut [f64]) {
        Array::read(self, row * length + column, into);
    }
}

/// One matrix of a batch.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub source: &'a dyn Rows,
    pub first_row: usize,
    pub rows: usize,
    pub columns: usize,
}

impl Matrix<'_> {
    /// Reads a block in row-major order.
    pub fn read(&self, rows: Range<usize>, columns: Range<usize>, into: &mut [f64]) {
        for (row, into) in rows.zip(into.chunks_mut(columns.len().max(1))) {
            self.source.read(self.first_row + row, self.columns, columns.start, into);
        }
    }

    /// For each row, what `step` makes of its pieces, each of which comes with its first column.
    pub fn fold_rows<T: Default + Send>(&self, step: impl Fn(&mut T, usize, &[f64]) + Sync) -> Vec<T> {
        let fold = |workspace: &mut Workspace, row: usize| {
            let mut folded = T::default();
            for start in (0..self.columns).step_by(PIECE) {
                let [values] = workspace.arrays(PIECE.min(self.columns - start));
                self.read(row..row + 1, start..start + values.len(), values);
                step(&mut folded, start, values);
            }
            folded
        };
        parallel::ranges(self.rows, 1, self.columns)
            .map_init(Workspace::default, |workspace, row| fold(workspace, row.start))
            .collect()
    }

    pub fn row_norms(&self, flushed_below: f64) -> Vec<Norms> {
        let powers = self.fold_rows(|powers: &mut Powers, _, values| powers.add_all(values, flushed_below));
        powers.into_iter().map(Powers::norms).collect()
    }

    pub fn column_norms(&self, flushed_below: f64) -> Vec<Norms> {
        const BAND: usize = 256;
        let band = |columns: Range<usize>| {
            let (mut powers, mut values) = (vec![Powers::default(); columns.len()], vec![0.0; columns.len()]);
            for row in 0..self.rows {
                self.read(row..row + 1, columns.clone(), &mut values);
                powers.iter_mut().zip(&values).for_each(|(powers, value)| powers.add(*value, flushed_below));
            }
            powers
        };
        let bands: Vec<Vec<Powers>> = parallel::ranges(self.columns, BAND, self.rows).map(band).collect();
        bands.into_iter().flatten().map(Powers::norms).collect()
    }
}

/// How the right operand of `multiply_add` is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Right {
    RowMajor,
    Transposed,
}

/// Adds `a[m, k] b[k, n]` to `c[m, n]`, on the calling thread.
#[allow(unsafe_code)]
pub fn multiply_add(c: &mut [f64], a: &[f64], b: &[f64], [m, n, k]: [usize; 3], right: Right) {
    assert!(c.len() >= m * n && a.len() >= m * k && b.len() >= k * n);
    let (n_step, k_step) = (n as isize, k as isize);
    let (b_column, b_row) = if right == Right::Transposed { (k_step, 1) } else { (1, n_step) };
    // The library is fastest when it writes columns, so it computes the transpose of `c` from those of `b` and `a`.
    // SAFETY: the strides are those of dense matrices, which the assertion shows to lie within the
    // slices, and `c` is borrowed exclusively.
    #[rustfmt::skip]
    unsafe {
        gemm_f64::gemm::f64::get_gemm_fn()(
            n, m, k,
            c.as_mut_ptr(), n_step, 1, true,
            b.as_ptr(), b_row, b_column,
            a.as_ptr(), k_step, 1,
            1.0, 1.0, false, false, false,
            gemm_common::Parallelism::None,
        );
    };
}
