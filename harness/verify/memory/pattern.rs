//! Writes harsh values over an input's ordinary ones.

use super::Random;
use crate::model::number::{DType, power_of_two};
use crate::model::problem::Buffer;
use crate::verify::parallel;
use rayon::prelude::*;

/// The values from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    pub fn around_zero(size: f64) -> Self {
        Self::new(-size, size)
    }

    /// What the two have in common, if anything.
    pub fn within(self, other: Self) -> Option<Self> {
        Some(Self::new(self.low.max(other.low), self.high.min(other.high)))
            .filter(|both| both.low <= both.high)
    }

    /// The least interval that holds both.
    pub fn with(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// The largest magnitude in it.
    pub fn size(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    /// The value that lies `share` of the way through it.
    pub fn at(self, share: f64) -> f64 {
        self.low * (1.0 - share) + self.high * share
    }
}

/// The values of one family in one input. A pattern may vary from row to row, with its harshest form first.
#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    /// The ordinary values stay.
    Ordinary,
    Uniform(Interval),
    /// Magnitudes spread evenly over the powers of two from `least` on, of either sign, and the interval's ends.
    Magnitudes {
        least: f64,
        within: Interval,
    },
    /// Halfway between two neighbours of the type `of`, or one step of the input's own type to either side.
    Midpoints {
        of: DType,
        least: f64,
        within: Interval,
    },
    OneOf(Vec<f64>),
    /// Rows of one value.
    Flat(Interval),
    /// Rows of one value, and then rows of a few.
    Repeated(Interval),
    /// Rising rows and falling rows.
    Sorted(Interval),
    /// Rows of zeros, and rows with few other values.
    Zeros,
    /// One value from `peak` among values from `rest`. Its column is the next of `columns` in each row.
    Peak {
        rest: Interval,
        peak: Interval,
        columns: Vec<usize>,
    },
    FirstColumn(f64),
    /// -inf over part of each row, and never all of it.
    Masked,
    /// -inf in the first column of some of the `rows` of each matrix, and never all of them.
    MaskedRows {
        rows: usize,
        keep_first: bool,
    },
    /// This value here and there, with some rows left clean.
    Sprinkled(f64),
    /// This value in all of every second row, and in half of the others.
    WholeRows(f64),
    /// Subnormal values: whole rows of them, clean rows, and mixed rows.
    Subnormal,
}

/// How an input is cut into units, which take the patterns of a pass in turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Units {
    /// Along the last axis.
    Rows,
    /// Along the second-last axis. Patterns then treat each column as a row.
    Columns,
    /// Equal stretches of the whole input, one for each pattern.
    Stretches,
}

/// Patterns for the units of one input.
#[derive(Clone, Debug, PartialEq)]
pub struct Overlay {
    pub patterns: Vec<Pattern>,
    pub units: Units,
    /// Rounding to the input's type never takes a finite value out of this.
    pub domain: Interval,
}

/// Where an element stands in its row.
struct Place {
    /// Counts the rows that have this element's pattern.
    row: usize,
    column: usize,
    length: usize,
}

impl Overlay {
    pub(super) fn write(&self, buffer: &Buffer, random: Random, span: &mut [u8]) {
        let (dtype, size, elements) = (buffer.dtype, buffer.dtype.size(), buffer.elements());
        let [width, height] = [0, 1].map(|nth| buffer.shape.iter().rev().nth(nth).copied().unwrap_or(1));
        let (count, (least, most)) =
            (self.patterns.len(), inner_ends(dtype, self.domain.low, self.domain.high));
        let (for_rows, for_elements) = (random.branch(0), random.branch(1));
        let store = |index: usize, element: &mut [u8]| {
            let (unit, place) = match self.units {
                Units::Rows => (
                    index / width,
                    Place { row: index / width / count, column: index % width, length: width },
                ),
                Units::Columns => (
                    index % width,
                    Place { row: index % width / count, column: index / width % height, length: height },
                ),
                Units::Stretches => {
                    let stretch = elements.div_ceil(count);
                    (
                        index / stretch,
                        Place { row: index % stretch / width, column: index % width, length: width },
                    )
                }
            };
            let own = Random(for_elements.at(index));
            let row = Random(for_rows.at(place.row * count + unit % count));
            let Some(value) = self.patterns[unit % count].value(dtype, &place, row, own) else { return };
            // `special` values are asked for by name, so a domain does not hold them back.
            let is_special = !value.is_finite() || self.patterns[unit % count] == Pattern::Subnormal;
            let value = if is_special { value } else { value.clamp(least, most) };
            dtype.encode(value, element);
            if size == 8 && !dtype.is_float() && value.abs() > power_of_two(62) && value < most {
                // An f64 has no bits for the low end of such an integer.
                element[0] = own.at(9) as u8;
            }
        };
        if buffer.strides == Buffer::dense("", buffer.role, dtype, &buffer.shape).strides {
            parallel::pieces_mut(span, size).for_each(|(start, piece)| {
                piece.chunks_mut(size).zip(start..).for_each(|(element, index)| store(index, element));
            });
        } else {
            (0..elements).for_each(|index| store(index, &mut span[buffer.offset(index) * size..][..size]));
        }
    }
}

impl Pattern {
    /// `None` keeps the ordinary value. `row` is the same for all of a row, and `own` is the element's.
    fn value(&self, dtype: DType, place: &Place, row: Random, own: Random) -> Option<f64> {
        let Place { column, length, .. } = *place;
        let one_in = |count: u64| own.at(0).is_multiple_of(count);
        let anywhere = || row.at(0) as usize % length;
        match *self {
            Self::Ordinary => None,
            Self::Uniform(within) => Some(within.at(own.share(0))),
            Self::Magnitudes { within, .. } if one_in(16) => Some(within.at((own.at(1) & 1) as f64)),
            Self::Magnitudes { within, .. } if !dtype.is_float() && own.at(1) & 1 == 0 => {
                Some(within.at(own.share(2)))
            }
            Self::Magnitudes { least, within } => Some(magnitude(least, within, own)),
            Self::Midpoints { of, least, within } => {
                let value = magnitude(least, within, own);
                let middle = ((value / step(of, value)).floor() + 0.5) * step(of, value);
                Some(middle + [0.0, 0.0, -1.0, 1.0][own.at(0) as usize % 4] * step(dtype, middle))
            }
            Self::OneOf(ref values) => Some(values[own.at(0) as usize % values.len()]),
            Self::Flat(within) => Some(within.at(row.share(0))),
            Self::Repeated(within) => Some(within.at(row.share(own.at(0) as usize % (1 + place.row % 3)))),
            Self::Sorted(within) => {
                let share = (column as f64 + own.share(0)) / length as f64;
                Some(within.at(if place.row.is_multiple_of(2) { share } else { 1.0 - share }))
            }
            Self::Zeros => match place.row % 3 {
                0 => Some(0.0),
                1 => (!one_in(8)).then_some(0.0),
                _ => (column < length / 2).then_some(0.0),
            },
            Self::Peak { rest, peak, ref columns } => {
                Some(if column == columns[place.row % columns.len()] { peak } else { rest }.at(own.share(0)))
            }
            Self::FirstColumn(value) => (column == 0).then_some(value),
            Self::Masked => {
                is_masked(place.row, column, length, anywhere(), one_in(2)).then_some(f64::NEG_INFINITY)
            }
            Self::MaskedRows { rows, keep_first } => {
                let (matrix, key) = (place.row / rows, place.row % rows);
                let masked = column == 0 && is_masked(matrix, key, rows, rows / 2, one_in(2));
                (masked && !(keep_first && key == 0)).then_some(f64::NEG_INFINITY)
            }
            Self::Sprinkled(value) => match place.row % 4 {
                0 => column == 0 || one_in(16),
                1 => false,
                2 => column == length - 1,
                _ => column == anywhere(),
            }
            .then_some(value),
            Self::WholeRows(value) => (place.row.is_multiple_of(2) || one_in(2)).then_some(value),
            Self::Subnormal => {
                let normal = dtype.format()?.min_normal();
                let value =
                    magnitude(step(dtype, 0.0), Interval::around_zero(normal - step(dtype, 0.0)), own);
                [true, false, one_in(2)][place.row % 3].then_some(value)
            }
        }
    }

    /// The interval that its finite values lie in; `None` if it writes none.
    pub fn extent(&self) -> Option<Interval> {
        match *self {
            Self::Uniform(within) | Self::Flat(within) | Self::Repeated(within) | Self::Sorted(within) => {
                Some(within)
            }
            Self::Magnitudes { within, .. } | Self::Midpoints { within, .. } => Some(within),
            Self::OneOf(ref values) => {
                values.iter().map(|value| Interval::new(*value, *value)).reduce(Interval::with)
            }
            Self::Zeros => Some(Interval::around_zero(0.0)),
            Self::Peak { rest, peak, .. } => Some(rest.with(peak)),
            Self::FirstColumn(value) => Some(Interval::new(value, value)),
            Self::Ordinary
            | Self::Masked
            | Self::MaskedRows { .. }
            | Self::Sprinkled(_)
            | Self::WholeRows(_)
            | Self::Subnormal => None,
        }
    }
}

/// The masks that models use: padding on the left, padding on the right, scattered tokens, and all but one.
fn is_masked(row: usize, column: usize, length: usize, kept: usize, coin: bool) -> bool {
    let shown = length.div_ceil(8);
    match row % 4 {
        0 => column < length - shown,
        1 => column >= shown,
        2 => column != kept && coin,
        _ => column != kept,
    }
}

/// A value of `within`, whose magnitude is as likely to be in one power of two from `least` on as in another.
fn magnitude(least: f64, within: Interval, random: Random) -> f64 {
    let size = Interval::new(least.log2(), within.size().log2()).at(random.share(3)).exp2();
    let value = if random.at(4) & 1 == 0 { size } else { -size };
    [value, -value]
        .into_iter()
        .find(|value| within.contains(*value))
        .unwrap_or_else(|| within.at(random.share(5)))
}

/// The gap between the values of `dtype` near `value`.
fn step(dtype: DType, value: f64) -> f64 {
    dtype.format().map_or(1.0, |format| format.ulp(value))
}

/// The first and last values of `dtype` from `low` to `high`, so that rounding cannot leave the range.
pub(super) fn inner_ends(dtype: DType, low: f64, high: f64) -> (f64, f64) {
    let ulp = |value| step(dtype, value);
    let (least, most) = ((low / ulp(low)).ceil() * ulp(low), (high / ulp(high)).floor() * ulp(high));
    if least <= most { (least, most) } else { (low, high) }
}
