//! Two-dimensional convolution, as the product of the image's patches and the filters.

use super::product::{Factor, Product};
use super::tile::Rows;
use crate::model::problem::Window;
use crate::verify::memory::Array;

pub struct Convolution<'a> {
    patches: Patches<'a>,
    filters: Filters,
    w: Array<'a>,
    y: Array<'a>,
}

/// A row for each output position, holding the inputs under the filter there.
struct Patches<'a> {
    x: Array<'a>,
    window: Window,
    positions: [usize; 2],
    filter_width: usize,
}

/// A column for each filter, in row-major order.
struct Filters(Vec<f64>);

impl<'a> Convolution<'a> {
    pub fn new(x: Array<'a>, w: Array<'a>, y: Array<'a>, window: Window) -> Self {
        let (weights, count) = (w.values(), y.axis(0));
        let depth = weights.len() / count;
        let filters =
            Filters((0..weights.len()).map(|at| weights[at % count * depth + at / count]).collect());
        Self {
            patches: Patches { x, window, positions: [y.axis(2), y.axis(1)], filter_width: w.axis(1) },
            filters,
            w,
            y,
        }
    }

    pub fn product(&self) -> Product<'_> {
        let n = self.y.axis(0);
        Product {
            a: Factor { source: &self.patches, dtype: self.patches.x.buffer.dtype, batched: false },
            b: Factor { source: &self.filters, dtype: self.w.buffer.dtype, batched: false },
            c: self.y,
            m: self.y.buffer.elements() / n,
            n,
            k: self.filters.0.len() / n,
            alpha: 1.0,
            beta: 0.0,
        }
    }
}

impl Rows for Filters {
    fn read(&self, row: usize, length: usize, column: usize, into: &mut [f64]) {
        into.copy_from_slice(&self.0[row * length + column..][..into.len()]);
    }
}

impl Rows for Patches<'_> {
    fn read(&self, row: usize, _: usize, mut column: usize, mut into: &mut [f64]) {
        let [height, width, channels] = [2, 1, 0].map(|nth| self.x.axis(nth));
        let [down, across] = self.positions;
        let (image, p, q) = (row / (down * across), row / across % down, row % across);
        let Window { stride, pad, dilation } = self.window;
        let inside = |position: usize, tap: usize, size: usize| {
            (position * stride + tap * dilation).checked_sub(pad).filter(|at| *at < size)
        };
        while !into.is_empty() {
            let (tap, channel) = (column / channels, column % channels);
            let (run, rest) = into.split_at_mut(into.len().min(channels - channel));
            match inside(p, tap / self.filter_width, height).zip(inside(q, tap % self.filter_width, width)) {
                Some((h, w)) => self.x.read(((image * height + h) * width + w) * channels + channel, run),
                None => run.fill(0.0),
            }
            (column, into) = (column + run.len(), rest);
        }
    }
}
