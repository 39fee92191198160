//! The three instructions around a division's Newton steps.
//!
//! The manuals' pseudocode gives wrong quotients near the ends of the range, where it scales the wrong way.
//! These functions scale so that the compilers' sequence rounds correctly, as it does on a card.

use super::rounding::{Real, Rounding, fma_error};

/// 2 to the power of 64 for f32, and of 128 for f64.
fn step<T: Real>() -> T {
    T::of(2.0).powi(16 * size_of::<T>() as i32)
}

/// Scales `value`, which is one of the other two. The flag asks `last_step` to scale the quotient back.
pub fn scale<T: Real>(value: T, denominator: T, numerator: T) -> (T, bool) {
    let only = |chosen: T, factor: T| (if value == chosen { value * factor } else { value }, true);
    let tiny_reciprocal = denominator.abs() > T::min_positive_value().recip();
    // A card also sets the flag for quotients that are still normal. Where it stops is not known, and no
    // quotient depends on that.
    let (gap, far) = (numerator.exponent() - denominator.exponent(), (T::BIAS + 1) / 4 * 3);
    let tiny_quotient = gap <= -far;
    if numerator.is_zero() || denominator.is_zero() {
        (T::nan(), gap.abs() >= far)
    } else if gap >= far {
        only(denominator, step())
    } else if denominator.exponent() == 0 {
        (value * step(), false)
    } else if tiny_reciprocal && tiny_quotient {
        only(denominator, step::<T>().recip())
    } else if tiny_reciprocal {
        (value / step(), false)
    } else if tiny_quotient {
        only(numerator, step())
    } else if numerator.exponent() <= T::PRECISION as i32 {
        (value * step(), false)
    } else {
        (value, false)
    }
}

/// `a * b + c`, scaled back if `scaled`, and rounded once.
#[inline(always)]
pub fn last_step<T: Real>(a: T, b: T, c: T, scaled: bool) -> T {
    let sum = a.fused(b, c);
    if !scaled {
        return sum;
    }
    if c.exponent() > T::BIAS {
        return sum * step();
    }
    // A sum that lies halfway between two subnormal results goes to the side that the exact value is on.
    let is_tie = (sum - sum / step() * step()).abs() == T::of_bits(1) * step() / T::of(2.0);
    let error = if is_tie { fma_error(a.wide(), b.wide(), c.wide(), sum.wide()) } else { 0.0 };
    (if error > 0.0 { Rounding::Up } else { Rounding::Down }).adjust(sum, error) / step()
}

/// Gives the quotient its sign, and answers for zeros, infinities and NaN.
pub fn fix_up<T: Real>(quotient: T, denominator: T, numerator: T) -> T {
    let size = if numerator.is_nan() {
        return numerator.quiet();
    } else if denominator.is_nan() {
        return denominator.quiet();
    } else if (numerator.is_zero() && denominator.is_zero())
        || (numerator.is_infinite() && denominator.is_infinite())
    {
        return -T::nan();
    } else if denominator.is_zero() || numerator.is_infinite() {
        T::infinity()
    } else if denominator.is_infinite()
        || numerator.is_zero()
        || numerator.exponent() - denominator.exponent() < 1 - T::BIAS - T::PRECISION as i32
    {
        T::zero()
    } else if quotient.is_nan() {
        T::infinity()
    } else {
        quotient.abs()
    };
    if numerator.is_sign_negative() == denominator.is_sign_negative() { size } else { -size }
}
