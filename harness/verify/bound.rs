//! How far rounding can take a right kernel's sum from the true one.
//!
//! An addition errs by at most `u` times its result, and errors to nearest behave as independent, so
//! the total has a deviation of `u / √3` times the root of the summed squares of the partial sums. In
//! any order that ignores the data, those lie along a random bridge, as wide as the terms' norm, from
//! zero to the sum. The constants below aim the bound at a tail of about 10⁻¹³.

use crate::model::number::{DType, Format, power_of_two};
use crate::model::problem::{Accumulator, Arithmetic, Buffer, Fill, MatrixUnit};
use crate::support::simd;

/// The random error, in units of `u √n`, for each unit of the terms' norm, of their sum, and of a starting value.
const PER_NORM: f64 = 5.5;
const PER_SUM: f64 = 3.0;
pub const DEVIATIONS: f64 = 4.5;

/// The mean partial sum of a bridge, in norms, at the same tail.
const MEAN_BRIDGE: f64 = 2.2;

/// The mean loss from truncating one term, in units of `u` times the partial sum, on the coarsest known unit.
const TRUNCATION: f64 = 1.25;

/// Errors that do not average out are allowed for at most this many additions in a row. Allowing more would hide a
/// result that is 0.1% off.
const LONGEST_CHAIN: f64 = 16384.0;

/// The arithmetic that a right kernel may use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Precision {
    /// The accumulator's bits of significand; `None` where it holds integers, and so is exact.
    pub bits: Option<u32>,
    /// Its unit roundoff, plus the reference's own.
    pub unit: f64,
    /// The most that one operation loses to underflow.
    pub underflow: f64,
    pub min_normal: f64,
    /// Terms that a truncating matrix unit adds between two truncations of its running sum.
    block: Option<f64>,
    /// Whether the data may be sorted or repetitive, unlike independent random values.
    pub structured: bool,
    /// Whether every rounding may err by the most and in the same direction, as on harsh inputs.
    pub worst_case: bool,
    pub flushes_subnormals: bool,
}

/// What is known of the terms of one sum.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    pub count: f64,
    pub sum: f64,
    /// No less than the root of the sum of their squares.
    pub norm: f64,
    /// No less than the sum of their magnitudes.
    pub magnitude: f64,
    /// The magnitude of a value that the accumulator may start from.
    pub start: f64,
    /// The share of its worst case that the error may reach because values recur.
    pub recurrence: f64,
}

impl Precision {
    /// `keeps_integers` says that the operation makes integers of integers.
    pub fn of(inputs: &[&Buffer], output: DType, keeps_integers: bool, arithmetic: Arithmetic) -> Self {
        let usual = if output == DType::F64 { Format::F64 } else { Format::F32 };
        let (format, declared_bits) = match arithmetic.accumulator {
            Some(Accumulator::Type(dtype)) => {
                (dtype.format().filter(|f| f.precision < usual.precision), None)
            }
            Some(Accumulator::Bits(bits)) => (None, Some(bits.max(1)).filter(|bits| *bits < usual.precision)),
            None => (None, None),
        };
        let format = format.unwrap_or(usual);
        let width = inputs.iter().map(|buffer| buffer.dtype.size()).max().unwrap_or(8);
        let block = match (arithmetic.matrix_unit, width) {
            // Units for f64, and AMD's for f32, are chains of fused multiply-adds.
            (None, _) | (_, 8) | (Some(MatrixUnit::Mfma), 4) if declared_bits.is_none() => None,
            // RDNA 3 errs in the same direction on every term, whatever its sign.
            (Some(MatrixUnit::Wmma), _) => Some(1.0),
            (_, 1) => Some(16.0),
            _ => Some(4.0),
        };
        let exact =
            keeps_integers && !output.is_float() && inputs.iter().all(|buffer| !buffer.dtype.is_float());
        let bits = (!exact).then_some(declared_bits.unwrap_or(format.precision));
        let may_be_ordered = |buffer: &&Buffer| match buffer.fill {
            Fill::Choice(_) | Fill::Iota | Fill::Permutation | Fill::File(_) | Fill::Python(_) => true,
            Fill::Seeded | Fill::Uniform { .. } | Fill::Constant(_) | Fill::Normal { .. } => false,
        };
        let repeats_along_rows = |buffer: &&Buffer| buffer.strides.last() == Some(&0);
        Self {
            bits,
            unit: bits.map_or(0.0, |bits| power_of_two(-(bits as i32)) + Format::F64.unit_roundoff()),
            underflow: bits.map_or(0.0, |_| format.ulp(0.0).max(f64::MIN_POSITIVE)),
            min_normal: format.min_normal(),
            block,
            structured: inputs.iter().any(may_be_ordered) || inputs.iter().all(repeats_along_rows),
            worst_case: false,
            flushes_subnormals: arithmetic.flushes_subnormals,
        }
    }

    /// The magnitude under which a matrix unit reads an element of `dtype` as zero.
    pub fn flushed_below(&self, dtype: DType) -> f64 {
        dtype
            .format()
            .filter(|_| self.flushes_subnormals && dtype.size() == 2)
            .map_or(0.0, Format::min_normal)
    }

    /// The same arithmetic outside the matrix unit, where every addition rounds to nearest.
    pub fn rounding(self) -> Self {
        Self { block: None, ..self }
    }

    /// The error of a sum whose terms may each have been rounded as well.
    #[inline]
    pub fn sum(&self, terms: Terms) -> f64 {
        let Terms { count, magnitude, start, .. } = terms;
        let (sum, steps) = (terms.sum.abs(), count + 3.0);
        // Data that comes sorted by sign takes the partial sums to half its magnitude.
        let norm = if self.structured { terms.norm.max(magnitude / 4.0) } else { terms.norm };
        let mut likely = steps.sqrt() * (PER_NORM * norm + PER_SUM * sum + DEVIATIONS * start);
        let mut worst = steps * (magnitude + start);
        if let Some(block) = self.block {
            // Truncated terms of either sign cancel each other's losses; a truncated running sum does not.
            let one_sided = (2.0 * sum / magnitude).min(1.0);
            let mean_partial = sum / 2.0 + start;
            let drift = (mean_partial * one_sided).max(mean_partial / block) + MEAN_BRIDGE * norm / block;
            (likely, worst) = (2.0 * likely + TRUNCATION * count * drift, 4.0 * worst);
        }
        let error = if self.worst_case { worst } else { (likely + self.coherent(terms)).min(worst) };
        self.unit * error + steps * self.underflow
    }

    /// In units of `u`: the error that builds up when the terms differ by less than the running sum can
    /// tell, so that every addition rounds the same way.
    #[inline]
    fn coherent(&self, terms: Terms) -> f64 {
        let Terms { count, norm, .. } = terms;
        let alike = (terms.sum / norm).powi(2) / count;
        let spread = norm * ((1.0 - 1e-10 - alike).max(0.0) / count).sqrt();
        let share = (self.resolution(terms.sum, count) / (2.0 * spread)).max(terms.recurrence).min(1.0);
        count.min(LONGEST_CHAIN) * terms.sum.abs() / 2.0 * if self.structured { 1.0 } else { share }
    }

    /// Terms smaller than this may vanish when they are added.
    #[inline]
    pub fn resolution(&self, sum: f64, count: f64) -> f64 {
        self.unit * sum.abs() * (LONGEST_CHAIN / count).min(1.0)
    }
}

/// A value on its way through a type that is narrower than f32. The default loses nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Narrowing {
    pub unit: f64,
    /// What it loses among the type's subnormals.
    pub step: f64,
}

impl Narrowing {
    pub fn to(dtype: DType) -> Self {
        let narrow = dtype.format().filter(|_| dtype.size() == 2);
        narrow.map_or(Self::default(), |format| Self {
            unit: format.unit_roundoff(),
            step: format.ulp(0.0) / 2.0,
        })
    }

    #[inline]
    pub fn error(self, value: f64) -> f64 {
        self.unit * value.abs() + self.step
    }
}

/// `Terms::recurrence` for a function of inputs of this type, which has only so many values.
pub fn recurrence(dtype: DType) -> f64 {
    dtype.format().map_or(1.0, |format| 2.0 * format.unit_roundoff().sqrt())
}

/// Sums of powers of a vector's elements, which bound the terms of its dot product with any other.
#[derive(Clone, Copy, Debug, Default)]
pub struct Powers {
    pub first: f64,
    second: f64,
    fourth: f64,
    largest: f64,
    /// The sum of the magnitudes that a matrix unit reads as zero.
    pub flushed: f64,
}

/// The roots of `Powers`.
#[derive(Clone, Copy, Debug)]
pub struct Norms(Powers);

impl Powers {
    /// Magnitudes under `flushed_below` count as lost.
    #[inline]
    pub fn add(&mut self, value: f64, flushed_below: f64) {
        let (size, square) = (value.abs(), value * value);
        self.first += size;
        self.second += square;
        self.fourth += square * square;
        self.largest = if size > self.largest { size } else { self.largest };
        self.flushed += if size < flushed_below { size } else { 0.0 };
    }

    pub fn add_all(&mut self, values: &[f64], flushed_below: f64) {
        let flushed = |value: f64| if value.abs() < flushed_below { value.abs() } else { 0.0 };
        *self = self.and(Self {
            first: simd::sum(values, f64::abs),
            second: simd::sum(values, |value| value * value),
            fourth: simd::sum(values, |value| (value * value) * (value * value)),
            largest: simd::reduce(values, f64::abs, 0.0, |most, size| if size > most { size } else { most }),
            flushed: if flushed_below > 0.0 { simd::sum(values, flushed) } else { 0.0 },
        });
    }

    /// Those of this vector followed by `other`.
    pub fn and(self, other: Self) -> Self {
        Self {
            first: self.first + other.first,
            second: self.second + other.second,
            fourth: self.fourth + other.fourth,
            largest: self.largest.max(other.largest),
            flushed: self.flushed + other.flushed,
        }
    }

    /// Whether the sums of powers are usable. For very large or very small elements they overflow or underflow in
    /// f64.
    #[inline]
    fn in_range(&self) -> bool {
        (1e-60..1e60).contains(&self.largest)
    }

    #[inline]
    fn norm(&self) -> f64 {
        if self.in_range() { self.second.sqrt() } else { self.first.sqrt() * self.largest.sqrt() }
    }

    /// The vector's own elements as terms.
    #[inline]
    pub fn terms(&self, count: usize, sum: f64) -> Terms {
        Terms { count: count as f64, sum, norm: self.norm(), magnitude: self.first, ..Terms::default() }
    }

    pub fn norms(self) -> Norms {
        let fourth = if self.in_range() {
            self.fourth.sqrt().sqrt()
        } else {
            self.norm().sqrt() * self.largest.sqrt()
        };
        Norms(Self { second: self.norm(), fourth, ..self })
    }
}

impl Norms {
    /// Those of the vector times `factor`.
    pub fn scaled(&self, factor: f64) -> Self {
        let Powers { first, second, fourth, largest, flushed } = self.0;
        let [first, second, fourth, largest, flushed] =
            [first, second, fourth, largest, flushed].map(|norm| norm * factor);
        Self(Powers { first, second, fourth, largest, flushed })
    }

    /// The terms of the dot product with `other`, by Hölder's inequality: no second product is needed.
    #[inline]
    pub fn dot(&self, other: &Self, count: usize, sum: f64) -> Terms {
        let (a, b) = (&self.0, &other.0);
        let norm = (a.fourth * b.fourth).min(a.second * b.largest);
        let magnitude = (a.second * b.second).min(a.first * b.largest);
        Terms { count: count as f64, sum, norm, magnitude, ..Terms::default() }
    }

    /// The most that the dot product loses when flushed elements are read as zero.
    #[inline]
    pub fn flushed(&self, other: &Self) -> f64 {
        self.0.flushed * other.0.largest + other.0.flushed * self.0.largest
    }

    /// The sum of the magnitudes.
    pub fn total(&self) -> f64 {
        self.0.first
    }

    pub fn largest(&self) -> f64 {
        self.0.largest
    }
}
