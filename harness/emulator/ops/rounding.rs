//! Rounding in a chosen direction, from the nearest result and the sign of its error.

use super::lanewise::{Outcome, Source};

/// The first four are in the order of the MODE register's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Up,
    Down,
    ToZero,
    /// An inexact result gets an odd last bit, so that rounding it again to f16 counts as rounding once.
    Odd,
}

impl Rounding {
    pub fn of(field: u32) -> Self {
        [Self::Nearest, Self::Up, Self::Down, Self::ToZero][field as usize & 3]
    }

    /// Whether an inexact value of this sign moves away from zero, if the direction alone decides that.
    pub(super) fn grows(self, negative: bool) -> Option<bool> {
        match self {
            Self::Up => Some(!negative),
            Self::Down => Some(negative),
            Self::ToZero => Some(false),
            Self::Nearest | Self::Odd => None,
        }
    }

    /// `error` has the sign of the exact value less `nearest`.
    pub(super) fn adjust<T: Real>(self, nearest: T, error: f64) -> T {
        if error == 0.0 || error.is_nan() {
            return nearest;
        }
        let is_short = (error < 0.0) == nearest.is_sign_negative();
        let moves = match self {
            Self::Odd => nearest.bits() & 1 == 0,
            _ => self.grows(nearest.is_sign_negative()) == Some(is_short),
        };
        match (moves, is_short) {
            (true, true) => T::of_bits(nearest.bits() + 1),
            (true, false) => T::of_bits(nearest.bits().saturating_sub(1)),
            (false, _) => nearest,
        }
    }

    pub(super) fn to_f32(self, value: f64) -> f32 {
        self.adjust(value as f32, value - f64::from(value as f32))
    }

    /// `a * b + c`, rounded once.
    pub(super) fn fma<T: Real>(self, a: T, b: T, c: T) -> T {
        let nearest = a.fused(b, c);
        if nearest.is_infinite() && [a, b, c].iter().all(|value| value.is_finite()) {
            return self.adjust(nearest, -nearest.wide());
        }
        let error = fma_error(a.wide(), b.wide(), c.wide(), nearest.wide());
        if nearest.is_zero() && error == 0.0 && self == Self::Down {
            // Terms that cancel give a negative zero in this mode alone.
            return -(-a).mul_add(b, -c);
        }
        self.adjust(nearest, error)
    }
}

fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let part = sum - a;
    (sum, (a - (sum - part)) + (b - part))
}

/// A number with the sign of `a * b + c - result`. It is exact unless the product lies near the ends of f64's range.
pub(super) fn fma_error(a: f64, b: f64, c: f64, result: f64) -> f64 {
    let product = a * b;
    let (low, lowest) = two_sum(c, a.mul_add(b, -product));
    let (high, middle) = two_sum(product, low);
    ((high - result) + middle) + lowest
}

/// f32 or f64.
pub trait Real: num_traits::Float + Source + Outcome {
    /// Bits of the significand, the hidden one included.
    const PRECISION: u32;
    const BIAS: i32;
    fn bits(self) -> u64;
    fn of_bits(bits: u64) -> Self;
    fn wide(self) -> f64;
    fn of(value: f64) -> Self;

    /// The exponent's field.
    #[inline(always)]
    fn exponent(self) -> i32 {
        (self.abs().bits() >> (Self::PRECISION - 1)) as i32
    }

    #[inline(always)]
    fn quiet(self) -> Self {
        Self::of_bits(self.bits() | 1 << (Self::PRECISION - 2))
    }

    /// This result, or else the first NaN among its `sources`. Of two, the host would take whichever Rust's compiler
    /// put first, and so a run would depend on the build.
    #[inline(always)]
    fn or_first_nan<const N: usize>(mut self, sources: [Self; N]) -> Self {
        for index in (0..N).rev() {
            self = if sources[index].is_nan() { sources[index].quiet() } else { self };
        }
        self
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        (self + other).or_first_nan([self, other])
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        (self * other).or_first_nan([self, other])
    }

    /// `self * b + c`, rounded once.
    #[inline(always)]
    fn fused(self, b: Self, c: Self) -> Self {
        self.mul_add(b, c).or_first_nan([self, b, c])
    }

    #[inline(always)]
    fn flushed(self) -> Self {
        if self.exponent() == 0 { Self::zero().copysign(self) } else { self }
    }
}

macro_rules! reals {
    ($($real:ty),*) => {$(
        impl Real for $real {
            const PRECISION: u32 = Self::MANTISSA_DIGITS;
            const BIAS: i32 = Self::MAX_EXP - 1;

            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn of_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}

reals!(f32, f64);

#[cfg(test)]
mod tests {
    use super::Rounding::*;

    #[test]
    fn an_inexact_sum_lands_on_the_chosen_side() {
        let sum = |a: f64, b: f64| [Nearest, Up, Down, ToZero].map(|mode| mode.fma(a, 1.0, b));
        assert_eq!(sum(1.0, 1e-300), [1.0, 1f64.next_up(), 1.0, 1.0]);
        assert_eq!(sum(-1.0, 1e-300), [-1.0, (-1f64).next_up(), -1.0, (-1f64).next_up()]);
        assert_eq!(sum(f64::MAX, f64::MAX), [f64::INFINITY, f64::INFINITY, f64::MAX, f64::MAX]);
        assert_eq!(sum(1.0, -1.0).map(f64::is_sign_negative), [false, false, true, false]);
        assert_eq!(Up.fma(1e-30f32, 1e-30, 0.0), f32::from_bits(1));
    }
}
