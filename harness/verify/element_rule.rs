//! Decides whether one element is right.

use crate::model::number::{DType, Format};
use crate::model::problem::Tolerance;

/// How the elements of one output are compared with their reference.
#[derive(Clone, Copy, Debug)]
pub struct ElementRule {
    dtype: DType,
    format: Option<Format>,
    /// Replaces the derived bound.
    tolerance: Option<Tolerance>,
    pub allowance: Allowance,
}

/// How the judging of harsh inputs differs from that of ordinary ones. The default changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Allowance {
    /// The terms of a sum are not independent draws, so their rounding errors may all point one way.
    pub worst_case: bool,
    /// The derived bound applies even though the test says `"exact"`.
    pub derived_bound: bool,
    /// An element whose reference is NaN, or has overflowed under a stated tolerance, has no right answer.
    pub undefined: bool,
    /// A finite value outside a stated `rtol`, `atol` or `ulps` is only noted.
    pub finite_misses: bool,
    /// NaN may stand for an infinity, since a matrix unit that flushes a subnormal then multiplies it by zero.
    pub nan_for_infinity: bool,
}

impl ElementRule {
    pub fn new(dtype: DType, tolerance: Option<Tolerance>) -> Self {
        Self { dtype, format: dtype.format(), tolerance, allowance: Allowance::default() }
    }

    pub fn allowing(self, allowance: Allowance) -> Self {
        Self { allowance, tolerance: self.tolerance.filter(|_| !allowance.derived_bound), ..self }
    }

    /// Calls `work` with this rule. The compiler builds it apart for the usual rule, whose `bound` then has no branch.
    #[inline(always)]
    pub fn specialised<T>(self, work: impl Fn(Self) -> T) -> T {
        match (self.tolerance, self.format) {
            (None, Some(format)) => work(Self { tolerance: None, format: Some(format), ..self }),
            _ => work(self),
        }
    }

    /// Whether an element that `admits` refuses has no right answer on these inputs.
    pub fn is_undefined(&self, got: f64, expected: f64, error: f64) -> bool {
        let near_overflow =
            self.tolerance.is_some() && expected.abs() > self.dtype.range().1 / 2.0 && !got.is_finite();
        (self.allowance.undefined
            && (expected.is_nan() || near_overflow || (self.tolerance.is_some() && expected.is_infinite())))
            || (self.allowance.worst_case && expected.is_finite() && !error.is_finite())
            || (self.allowance.nan_for_infinity && expected.is_infinite() && got.is_nan())
    }

    /// Whether an element that `admits` refuses is worth a note and no failure.
    pub fn only_notes(&self, got: f64) -> bool {
        let approximates = self.tolerance.is_some_and(|tolerance| tolerance != Tolerance::Exact);
        self.allowance.finite_misses && approximates && got.is_finite()
    }

    #[inline(always)]
    fn ulp(&self, value: f64) -> f64 {
        match self.format {
            Some(format) => format.ulp(value),
            None => 1.0,
        }
    }

    /// The distance from `expected` within which every value is right. `error` is what the arithmetic
    /// may lose before the result is rounded, once and to nearest.
    #[inline(always)]
    pub fn bound(&self, expected: f64, error: f64) -> f64 {
        match self.tolerance {
            None if error < f64::INFINITY => error + self.ulp(expected.abs() + error) / 2.0,
            None | Some(Tolerance::Exact) => self.ulp(expected) / 2.0,
            // Whole steps are counted from the rounded reference.
            Some(Tolerance::Ulps(ulps)) => {
                self.ulp(expected) * if ulps as u64 as f64 == ulps { ulps + 0.5 } else { ulps }
            }
            Some(Tolerance::Relative { rtol, atol }) => atol + rtol * expected.abs(),
        }
    }

    /// Whether only the correctly rounded value is right, so that a tie must go to even.
    pub fn is_exact(&self, error: f64) -> bool {
        match self.tolerance {
            None => !(error > 0.0 && error < f64::INFINITY),
            Some(tolerance) => matches!(tolerance, Tolerance::Exact | Tolerance::Ulps(0.0)),
        }
    }

    pub fn admits(&self, got: f64, expected: f64, error: f64) -> bool {
        if got.is_nan() || expected.is_nan() {
            return got.is_nan() && expected.is_nan();
        }
        if got == self.dtype.round(expected) {
            return true;
        }
        if self.is_exact(error) || expected.is_infinite() {
            return false;
        }
        match got.is_infinite() {
            // At the edge of the range, the allowed error decides whether the result overflows.
            true => self.tolerance.is_none() && got == self.dtype.round(expected + error.copysign(got)),
            false => (got - expected).abs() <= self.bound(expected, error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn admits_what_rounding_allows_and_no_more() {
        const ULP: f64 = 1.0 / 1024.0;
        const INF: f64 = f64::INFINITY;
        let relative = Some(Tolerance::Relative { rtol: 0.01, atol: 0.5 });
        for (tolerance, got, expected, error, right) in [
            (None, 1.0 + ULP, 1.0 + 0.6 * ULP, 1e-7, true),
            (None, 1.0, 1.0 + 0.6 * ULP, 1e-7, false),
            (None, 1.0, 1.0 + 0.6 * ULP, 0.2 * ULP, true),
            (None, 1.0, 1.0 + 0.5 * ULP, 0.0, true),
            (None, 1.0 + ULP, 1.0 + 0.5 * ULP, 0.0, false),
            (None, 2.0, 1.0, INF, false),
            (None, 2.0, 1.0, f64::NAN, false),
            (None, f64::NAN, 1.0, 1e9, false),
            (None, 1.0, f64::NAN, 1e9, false),
            (None, f64::NAN, f64::NAN, 0.0, true),
            (None, INF, 1e6, 1.0, true),
            (None, INF, 65519.0, 2.0, true),
            (None, INF, 65000.0, 2.0, false),
            (None, -INF, INF, 2.0, false),
            (relative, 65504.0, INF, 0.0, false),
            (relative, INF, 65504.0, 0.0, false),
            (relative, 101.5, 100.0, 0.0, true),
            (relative, 101.5625, 100.0, 0.0, false),
            (Some(Tolerance::Exact), 1.0 + ULP, 1.0, 1.0, false),
            (Some(Tolerance::Ulps(2.0)), 1.0 + 3.0 * ULP, 1.0 + 0.6 * ULP, 0.0, true),
            (Some(Tolerance::Ulps(2.0)), 1.0 + 3.0 * ULP, 1.0 + 0.4 * ULP, 0.0, false),
        ] {
            let rule = ElementRule::new(DType::F16, tolerance);
            assert_eq!(rule.admits(got, expected, error), right, "{tolerance:?} {got} {expected} {error}");
        }
    }
}
