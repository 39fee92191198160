//! Splits work into pieces that do not depend on the number of threads.

use rayon::prelude::*;
use std::ops::Range;

/// Elements in a piece: a few arrays of this many f64 stay in a core's cache.
pub const PIECE: usize = 4096;

/// Less work than this, in elements, is not worth waking another thread for.
pub const TASK: usize = 8 * PIECE;

/// `0..count` in ranges of `size`, where each item costs about as much as `cost` elements.
pub fn ranges(count: usize, size: usize, cost: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    (0..count.div_ceil(size))
        .into_par_iter()
        .with_min_len(TASK / size.saturating_mul(cost).max(1))
        .map(move |index| index * size..count.min((index + 1) * size))
}

/// `0..count` in pieces.
pub fn pieces(count: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    ranges(count, PIECE, 1)
}

/// `0..count` in groups of rows of `length`, each about a piece or else one row.
pub fn rows(count: usize, length: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    ranges(count, (PIECE / length.max(1)).max(1), length)
}

/// The pieces of `items`, in which an element takes `width` items, each with its first element's index.
pub fn pieces_mut<T: Send>(
    items: &mut [T],
    width: usize,
) -> impl IndexedParallelIterator<Item = (usize, &mut [T])> {
    let pieces = items.par_chunks_mut(PIECE * width).with_min_len(TASK / PIECE);
    pieces.enumerate().map(|(index, piece)| (index * PIECE, piece))
}

/// Scratch arrays that a task reuses from one piece to the next.
#[derive(Default)]
pub struct Workspace(Vec<f64>);

impl Workspace {
    /// `N` arrays of `length`, holding whatever they held before.
    pub fn arrays<const N: usize>(&mut self, length: usize) -> [&mut [f64]; N] {
        if self.0.len() < N * length {
            self.0 = vec![0.0; N * length];
        }
        let mut rest = &mut self.0[..];
        std::array::from_fn(|_| rest.split_off_mut(..length).unwrap_or_default())
    }
}
