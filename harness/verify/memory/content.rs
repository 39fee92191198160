//! Writes an input's values.

use super::Random;
use super::fill_error::FillError;
use super::listed::Listed;
use super::pattern::{Interval, Overlay, inner_ends};
use super::{Array, poison, sparse};
use crate::model::number::{DType, power_of_two};
use crate::model::problem::{Buffer, Fill};
use crate::support::simd::vectorised;
use crate::verify::parallel::{self, Workspace};
use rayon::prelude::*;

/// An input's values, checked against its type.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Constant(f64),
    Floats {
        low: f64,
        high: f64,
    },
    Integers {
        low: i128,
        high: i128,
    },
    /// Integers from 1 to `largest`, of either sign if `signed`. A share `density` of the elements has one, and the
    /// rest are zero.
    SmallIntegers {
        largest: u32,
        signed: bool,
        density: f64,
    },
    /// `below`, except that each row holds one of `peaks`: the first row at its end, the next at its
    /// start, the third anywhere, and so on inwards.
    Peaks {
        below: Box<Content>,
        peaks: Box<Content>,
    },
    /// Values beyond `least` and `most` become those.
    Normal {
        mean: f64,
        deviation: f64,
        least: f64,
        most: f64,
    },
    Choice(Vec<f64>),
    Listed(Listed),
    /// `base`, with harsh values in place of some or all of it.
    Harsh {
        base: Box<Content>,
        overlay: Overlay,
    },
    /// These floats, each with its last bit flipped.
    Nudged(Box<Content>),
}

impl Content {
    /// What `fill` means for a buffer of `dtype`.
    pub fn of(fill: &Fill, dtype: DType) -> Result<Self, FillError> {
        let (low, high) = match fill {
            Fill::File(path) => return Ok(Self::Listed(Listed::File(path.clone()))),
            Fill::Python(function) => return Ok(Self::Listed(Listed::Python(function.clone()))),
            Fill::Iota => return Ok(Self::Listed(Listed::Iota)),
            Fill::Permutation => return Ok(Self::Listed(Listed::Permutation)),
            Fill::Choice(values) => {
                values.iter().try_for_each(|value| FillError::check(*value, dtype))?;
                return Ok(Self::Choice(values.clone()));
            }
            &Fill::Normal { mean, deviation, low, high } => {
                FillError::check(mean.trunc(), dtype)?;
                let (low, high) = (low.max(dtype.range().0), high.min(dtype.range().1));
                let (least, most) =
                    if dtype.is_float() { inner_ends(dtype, low, high) } else { (low.ceil(), high.floor()) };
                return Ok(Self::Normal { mean, deviation, least, most });
            }
            Fill::Constant(value) if dtype.is_float() && !value.is_finite() => {
                return Ok(Self::Constant(*value));
            }
            Fill::Constant(value) => (*value, *value),
            Fill::Uniform { low, high } => (*low, *high),
            Fill::Seeded => match dtype.integer_range() {
                _ if dtype.is_tiny() => dtype.range(),
                None if dtype == DType::E8M0 => (0.0625, 4.0),
                None => (-1.0, 1.0),
                Some(range) if range.contains(&-1) => (-100.0, 100.0),
                Some(_) => (0.0, 200.0),
            },
        };
        let (least, most) = dtype.range();
        if !(least <= low && low <= high && high <= most) {
            let asked = if low == high { format!("{low:?}") } else { format!("{low:?} to {high:?}") };
            return Err(FillError::OutOfRange { asked, dtype, least, most });
        }
        match dtype.integer_range() {
            Some(_) if low.ceil() > high => Err(FillError::NoInteger { dtype, low, high }),
            _ if low == high => Ok(Self::Constant(low)),
            None => Ok(Self::Floats { low, high }),
            Some(range) => {
                Ok(Self::Integers { low: low.ceil() as i128, high: (high.floor() as i128).min(*range.end()) })
            }
        }
    }

    /// The interval that a uniform or constant content is drawn from.
    pub fn interval(&self) -> Option<Interval> {
        match *self {
            Self::Floats { low, high } => Some(Interval::new(low, high)),
            Self::Integers { low, high } => Some(Interval::new(low as f64, high as f64)),
            Self::Constant(value) => Some(Interval::new(value, value)),
            _ => None,
        }
    }

    /// Whether another seed gives other values.
    pub fn is_random(&self) -> bool {
        match self {
            Self::Harsh { .. } | Self::Nudged(_) | Self::Normal { .. } | Self::Choice(_) => true,
            Self::Listed(listed) => listed.is_random(),
            Self::Constant(_) => false,
            Self::Floats { .. } | Self::Integers { .. } | Self::SmallIntegers { .. } | Self::Peaks { .. } => {
                true
            }
        }
    }

    /// Fills the buffer's span. A random value depends on its address, so elements that share an address agree.
    /// `earlier` are the inputs that are declared before this one.
    pub fn write(
        &self,
        buffer: &Buffer,
        random: Random,
        earlier: &[Array],
        span: &mut [u8],
    ) -> Result<(), FillError> {
        let (dtype, size) = (buffer.dtype, buffer.dtype.size());
        match *self {
            Self::Constant(value) => {
                let mut element = vec![0; size];
                dtype.encode(value, &mut element);
                each_piece(buffer, span, |_, _, piece| poison::spread(&element, piece));
            }
            Self::Floats { low, high } => {
                let (least, most) = inner_ends(dtype, low, high);
                let (middle, half) = (low / 2.0 + high / 2.0, high / 2.0 - low / 2.0);
                generate(buffer, random, span, move |bits| {
                    (middle + bits as i64 as f64 * power_of_two(-63) * half).clamp(least, most)
                });
            }
            Self::Integers { low, high } => {
                let count = (high - low + 1) as u128;
                let draw = move |index| (low + ((u128::from(random.at(index)) * count) >> 64) as i128) as u64;
                each_piece(buffer, span, |_, start, piece| match size {
                    1 => truncated::<1>(piece, start, draw),
                    2 => truncated::<2>(piece, start, draw),
                    4 => truncated::<4>(piece, start, draw),
                    _ => truncated::<8>(piece, start, draw),
                });
            }
            Self::SmallIntegers { largest, signed, density } => {
                let threshold = (density * power_of_two(32)) as u64;
                generate(buffer, random, span, move |bits| {
                    let size = 1 + (((bits & 0xffff) * u64::from(largest)) >> 16) as i64;
                    let sign = 1 - 2 * (i64::from(signed) & (bits >> 17) as i64);
                    (size * sign * i64::from(bits >> 32 < threshold)) as f64
                });
            }
            Self::Peaks { ref below, ref peaks } => {
                below.write(buffer, random, earlier, span)?;
                let length = buffer.shape.last().map_or(1, |length| (*length).max(1));
                let rows = Buffer::dense("", buffer.role, dtype, &[buffer.elements() / length]);
                let mut values = vec![0; rows.span_bytes()];
                peaks.write(&rows, random.branch(0), earlier, &mut values)?;
                for (row, peak) in values.chunks(size).enumerate() {
                    let (inwards, anywhere) = (row / 3 % length, random.branch(1).at(row) as usize % length);
                    let index = row * length + [length - 1 - inwards, inwards, anywhere][row % 3];
                    span[buffer.offset(index) * size..][..size].copy_from_slice(peak);
                }
            }
            Self::Harsh { ref base, ref overlay } => {
                base.write(buffer, random, earlier, span)?;
                overlay.write(buffer, random.branch(2), span);
            }
            Self::Nudged(ref base) => {
                base.write(buffer, random, earlier, span)?;
                each_piece(buffer, span, |_, _, piece| {
                    piece
                        .chunks_mut(size)
                        .filter(|element| dtype.decode(element).is_normal())
                        .for_each(|element| element[0] ^= 1);
                });
            }
            Self::Normal { mean, deviation, least, most } => generate(buffer, random, span, |bits| {
                let value = mean + deviation * standard_normal(bits);
                if dtype.is_float() { value } else { value.round() }.clamp(least, most)
            }),
            Self::Choice(ref values) => {
                generate(buffer, random, span, |bits| values[(bits % values.len() as u64) as usize])
            }
            Self::Listed(ref listed) => listed.write(buffer, random, earlier, span)?,
        }
        Ok(())
    }
}

/// Visits the parts of the span that are kept, in pieces, each with its offset in elements.
fn each_piece(buffer: &Buffer, span: &mut [u8], visit: impl Fn(&mut Workspace, usize, &mut [u8]) + Sync) {
    let size = buffer.dtype.size();
    for part in sparse::kept(buffer) {
        let first = part.start / size;
        parallel::pieces_mut(&mut span[part], size)
            .for_each_init(Workspace::default, |workspace, (start, piece)| {
                visit(workspace, first + start, piece)
            });
    }
}

fn generate(buffer: &Buffer, random: Random, span: &mut [u8], value: impl Fn(u64) -> f64 + Copy + Sync) {
    each_piece(buffer, span, |workspace, start, piece| {
        let [values] = workspace.arrays(piece.len() / buffer.dtype.size());
        let slots = &mut *values;
        vectorised(
            #[inline(always)]
            move || {
                for (index, slot) in slots.iter_mut().enumerate() {
                    *slot = value(random.at(start + index));
                }
            },
        );
        buffer.dtype.encode_all(values, piece);
    });
}

/// By the method of Box and Muller, from the two halves of `bits`.
fn standard_normal(bits: u64) -> f64 {
    let [radius, turn] = [bits >> 32, bits & 0xffff_ffff].map(|half| (half as f64 + 0.5) * power_of_two(-32));
    (-2.0 * radius.ln()).sqrt() * (std::f64::consts::TAU * turn).cos()
}

fn truncated<const N: usize>(piece: &mut [u8], start: usize, draw: impl Fn(usize) -> u64) {
    for (element, index) in piece.as_chunks_mut::<N>().0.iter_mut().zip(start..) {
        element.copy_from_slice(&draw(index).to_le_bytes()[..N]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::problem::Role;

    fn filled(fill: Fill, dtype: DType, count: usize, seed: u64) -> Vec<f64> {
        let buffer = Buffer::dense("x", Role::In, dtype, &[count]);
        let mut span = vec![0; buffer.span_bytes()];
        Content::of(&fill, dtype).unwrap().write(&buffer, Random(seed), &[], &mut span).unwrap();
        Array::new(&buffer, &span).values()
    }

    #[test]
    fn each_distribution_is_the_one_that_is_named() {
        let normal = |low, high| Fill::Normal { mean: 3.0, deviation: 2.0, low, high };
        let values = filled(normal(f64::MIN, f64::MAX), DType::F32, 40_000, 1);
        let share_below = |limit| values.iter().filter(|value| **value < limit).count() as f64 / 40_000.0;
        for (limit, share) in [(-1.0, 0.0228), (1.0, 0.1587), (3.0, 0.5), (7.0, 0.9772)] {
            assert!((share_below(limit) - share).abs() < 0.008, "{limit}");
        }
        let distinct = |mut values: Vec<f64>| {
            values.sort_by(f64::total_cmp);
            values.dedup();
            values
        };
        assert_eq!(distinct(filled(normal(1.5, 4.0), DType::U8, 500, 1)), [2.0, 3.0, 4.0]);
        assert_eq!(distinct(filled(Fill::Choice(vec![7.0, -1.0, 0.0]), DType::I8, 500, 1)), [-1.0, 0.0, 7.0]);
        let iota = filled(Fill::Iota, DType::U8, 256, 1);
        assert_eq!(iota, Vec::from_iter((0..256).map(f64::from)));
        let [one, other] = [1, 2].map(|seed| filled(Fill::Permutation, DType::U8, 256, seed));
        assert!(one != other && one != iota && distinct(one) == iota);
    }

    #[test]
    fn fills_reach_their_ends_and_stay_within_them() {
        for (fill, dtype, low, high) in [
            (Fill::Seeded, DType::I8, -100.0, 100.0),
            (Fill::Seeded, DType::U64, 0.0, 200.0),
            (Fill::Seeded, DType::F8E4M3, -1.0, 1.0),
            (Fill::Uniform { low: 0.5, high: 3.5 }, DType::I32, 1.0, 3.0),
            (Fill::Uniform { low: 1e-9, high: 0.99 }, DType::F8E4M3Fnuz, 1.0 / 1024.0, 0.9375),
            (Fill::Constant(3.0), DType::Bf16, 3.0, 3.0),
        ] {
            let values = filled(fill, dtype, 5000, 1);
            let end = |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick).unwrap();
            assert_eq!((end(f64::min), end(f64::max)), (low, high), "{dtype}");
        }
    }

    #[test]
    fn values_depend_on_the_seed_and_not_on_the_threads() {
        let with = |threads, seed| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| filled(Fill::Seeded, DType::F32, 150_000, seed))
        };
        assert!(with(1, 7) == with(3, 7));
        assert!(with(1, 7) != with(1, 8));
    }

    #[test]
    fn refuses_what_the_type_cannot_hold() {
        for (fill, dtype, message) in [
            (Fill::Uniform { low: -1.0, high: 5.0 }, DType::U8, "not within the range of u8"),
            (Fill::Constant(1e5), DType::F16, "not within the range of f16"),
            (Fill::Uniform { low: 0.0, high: f64::NAN }, DType::F32, "not within"),
            (Fill::Constant(0.5), DType::I32, "no i32 lies"),
        ] {
            assert!(Content::of(&fill, dtype).unwrap_err().to_string().contains(message), "{fill:?}");
        }
    }
}
