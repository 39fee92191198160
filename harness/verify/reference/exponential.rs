//! An exponential that a compiler can vectorise. The C library's takes one value at a time.

use crate::model::number::{ROUNDER, power_of_two};

/// ln 2 in two parts. The first is short enough for its multiples to be exact.
const LN_2_HIGH: f64 = f64::from_bits(std::f64::consts::LN_2.to_bits() & !0xffff_ffff);
const LN_2_LOW: f64 = 4.7493250390316726e-7;
/// The exponential of this, and of all below it, rounds to zero.
const LEAST: f64 = -746.0;
/// The Taylor series ends with this power. The next term is under 2⁻⁵⁷.
const DEGREE: usize = 13;
const RECIPROCAL_FACTORIALS: [f64; DEGREE + 1] = {
    let (mut all, mut factorial, mut n) = ([1.0; DEGREE + 1], 1.0, 1);
    while n <= DEGREE {
        factorial *= n as f64;
        all[n] = 1.0 / factorial;
        n += 1;
    }
    all
};

/// `e` to the power `x`, within one unit in the last place. `x` must not be positive, but may be NaN.
#[inline(always)]
pub fn exp_of_negative(x: f64) -> f64 {
    let x = if x < LEAST { LEAST } else { x };
    let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
    let doublings = rounded - ROUNDER;
    let (high, low) = (x - doublings * LN_2_HIGH, doublings * LN_2_LOW);
    let rest = high - low;
    let mut tail = 0.0;
    for power in (2..DEGREE + 1).rev() {
        tail = tail * rest + RECIPROCAL_FACTORIALS[power];
    }
    let of_rest = 1.0 + (high + (rest * rest * tail - low));
    // The power of two is applied in two steps, so that a subnormal result is rounded only once.
    let raised = f64::from_bits(rounded.to_bits().wrapping_add(1023 + 100) << 52);
    of_rest * raised * power_of_two(-100)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::random::Random;

    #[test]
    fn agrees_with_the_c_library_to_the_last_place_but_one() {
        let scales = [1e-300, 1e-9, 1.0, 30.0, 750.0];
        let drawn = (0..200_000).map(|nth| -Random(1).share(nth) * scales[nth % scales.len()]);
        for x in drawn.chain([-745.13, -745.14, -708.4, f64::MIN]) {
            assert!(exp_of_negative(x).to_bits().abs_diff(x.exp().to_bits()) <= 1, "{x}");
        }
        assert_eq!([0.0, -0.0, f64::NEG_INFINITY].map(exp_of_negative), [1.0, 1.0, 0.0]);
        assert!(exp_of_negative(f64::NAN).is_nan());
    }
}
