//! Operations in which each output has a fixed few inputs.

use crate::model::number::{DType, Format};
use crate::model::problem::Buffer;
use crate::verify::bound::Precision;
use crate::verify::judge::Judge;
use crate::verify::memory::Array;
use crate::verify::parallel::{self, Workspace};
use rayon::prelude::*;

/// A transposition reads tiles that are a few cache lines wide, and small enough to stay in the cache.
const TILE_ROWS: usize = 512;
const TILE_COLUMNS: usize = 64;

pub fn convert(x: Array, judge: &Judge) {
    parallel::pieces(x.buffer.elements()).for_each_init(Workspace::default, |workspace, range| {
        if keeps_wide_integers(x, judge) {
            return judge.take_integers(range, x);
        }
        let [values] = workspace.arrays(range.len());
        x.read(range.start, values);
        take_converted(x.buffer.dtype, range.start, values, judge);
    });
}

/// Whether the output has values that f64 cannot hold.
fn keeps_wide_integers(x: Array, judge: &Judge) -> bool {
    judge.got.buffer.dtype == x.buffer.dtype && matches!(x.buffer.dtype, DType::I64 | DType::U64)
}

fn take_converted(from: DType, start: usize, values: &mut [f64], judge: &Judge) {
    let to = judge.got.buffer.dtype;
    if to != from && to.format().is_none_or(Format::saturates) {
        let (least, most) = to.range();
        let nan = if to.is_float() { f64::NAN } else { 0.0 };
        values.iter_mut().for_each(|v| *v = if v.is_nan() { nan } else { v.clamp(least, most) });
    }
    judge.take_exact(start, values);
}

/// Converts `x` as if its last two axes had changed places.
pub fn transpose(x: Array, judge: &Judge) {
    let (rows, columns) = (x.axis(1), x.axis(0));
    if keeps_wide_integers(x, judge) || rows < TILE_ROWS || columns < TILE_COLUMNS {
        let mut view: Buffer = x.buffer.clone();
        let rank = view.shape.len();
        view.shape.swap(rank - 2, rank - 1);
        view.strides.swap(rank - 2, rank - 1);
        return convert(x.viewed_as(&view), judge);
    }
    let (down, across) = (rows.div_ceil(TILE_ROWS), columns.div_ceil(TILE_COLUMNS));
    let tiles = x.buffer.elements() / (rows * columns) * down * across;
    parallel::ranges(tiles, 1, TILE_ROWS * TILE_COLUMNS).for_each_init(
        Workspace::default,
        |workspace, tile| {
            let first = tile.start / (down * across) * rows * columns;
            let (top, left) = (tile.start / across % down * TILE_ROWS, tile.start % across * TILE_COLUMNS);
            let (height, width) = (TILE_ROWS.min(rows - top), TILE_COLUMNS.min(columns - left));
            // The padding keeps the values of one row out of a single set of the cache.
            let (pitch, mut line) = (TILE_ROWS + 8, [0.0; TILE_COLUMNS]);
            let [turned] = workspace.arrays(width * pitch);
            for row in 0..height {
                x.read(first + (top + row) * columns + left, &mut line[..width]);
                turned.chunks_mut(pitch).zip(line).for_each(|(column, value)| column[row] = value);
            }
            for (column, values) in (left..).zip(turned.chunks_mut(pitch)) {
                take_converted(x.buffer.dtype, first + column * rows + top, &mut values[..height], judge);
            }
        },
    );
}

pub fn axpy(
    alpha: f64,
    alpha_type: Option<DType>,
    x: Array,
    y: Option<Array>,
    precision: Precision,
    judge: &Judge,
) {
    let output = judge.got.buffer.dtype;
    let [per_product, per_addend, per_result] =
        roundings(alpha, alpha_type, x.buffer.dtype, y.map(|y| y.buffer.dtype), output, precision);
    let underflow = if per_product > 0.0 { underflow(alpha_type, output, precision) } else { 0.0 };
    parallel::pieces(x.buffer.elements()).for_each_init(Workspace::default, |workspace, range| {
        let [values, errors] = workspace.arrays(range.len());
        x.read(range.start, values);
        match y {
            Some(y) => y.read(range.start, errors),
            None => errors.fill(0.0),
        }
        for (value, error) in values.iter_mut().zip(errors.iter_mut()) {
            let (product, addend) = (alpha * *value, *error);
            *value = product + addend;
            *error = per_product * product.abs()
                + per_addend * addend.abs()
                + per_result * value.abs()
                + underflow;
        }
        judge.take(range.start, values, errors);
    });
}

/// A product taken in the output's own narrow type underflows where that does.
fn underflow(alpha_type: Option<DType>, output: DType, precision: Precision) -> f64 {
    let narrow = output.format().filter(|_| alpha_type == Some(output));
    narrow.map_or(0.0, |format| format.ulp(0.0) / 2.0).max(precision.underflow)
}

/// The relative errors allowed in `alpha * x`, in `y` and in their sum, before the last rounding.
fn roundings(
    alpha: f64,
    alpha_type: Option<DType>,
    x: DType,
    y: Option<DType>,
    output: DType,
    precision: Precision,
) -> [f64; 3] {
    let Some(bits) = precision.bits else { return [0.0; 3] };
    let unit_if = |rounded: bool| if rounded { precision.unit } else { 0.0 };
    let digits = |dtype: DType| dtype.format().map_or(8 * dtype.size() as u32, |format| format.precision);
    let alpha_digits = 53 - (alpha.to_bits() | 1 << 52).trailing_zeros();
    let reference = 2.0 * Format::F64.unit_roundoff();
    // Where every operand has one narrow type, arithmetic in that type is what was asked for.
    let uniform = alpha_type == Some(output) && x == output && y == Some(output);
    let product = match output.format() {
        _ if alpha_digits == 1 || y.is_none() => 0.0,
        Some(format) if uniform => format.unit_roundoff().max(precision.unit),
        _ => precision.unit,
    };
    [
        product + unit_if(alpha_digits > bits) + unit_if(digits(x) > bits) + reference,
        unit_if(y.is_some_and(|y| digits(y) > bits)),
        unit_if(digits(output) != bits || !output.is_float()) + reference,
    ]
}
