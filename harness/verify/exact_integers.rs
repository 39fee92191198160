//! Chooses small integers on which a linear operation has no rounding error to hide a mistake in.

use super::bound::{DEVIATIONS, Precision};
use super::memory::Content;
use crate::model::number::{DType, power_of_two};

/// Every floating-point type holds the integers up to this one.
const TOP: u32 = 8;

/// A sum of random signs passes this many deviations with a chance under 10⁻¹⁷.
const NEVER: f64 = 9.0;

/// `alpha` times a sum of terms, plus `beta` times a starting value. A term is a product of `factors`.
#[derive(Clone, Debug)]
pub struct Linear {
    pub factors: Vec<DType>,
    pub count: usize,
    pub alpha: f64,
    pub beta: f64,
    pub output: DType,
    /// Whether the terms of one sum can be given independent signs.
    pub independent: bool,
    /// How many deviations of a signed sum the output's type should hold exactly.
    pub margin: f64,
}

/// The inputs of the exact pass, and how exact it is.
#[derive(Clone, Debug, PartialEq)]
pub struct ExactPass {
    pub factors: Vec<Content>,
    pub start: Content,
    /// The error allowed before the output is rounded: zero, or a quarter of the smallest term.
    pub slack: f64,
}

impl Linear {
    /// `None` where the first pass is already exact, or the accumulator is too narrow for any integers.
    pub fn plan(&self, precision: &Precision) -> Option<ExactPass> {
        let bits = precision.bits.filter(|_| self.count > 0 && self.alpha != 0.0)?;
        let (count, top, alpha) = (self.count as f64, f64::from(TOP), self.alpha.abs());
        // The largest sums that the accumulator and the output tell from their neighbours.
        let mut room = power_of_two(bits as i32 - 1);
        let mut shown = self.output.format().map_or(f64::MAX, |format| power_of_two(format.precision as i32));
        let offset = (self.beta / alpha).abs();
        let units = (0..=4).map(power_of_two).find(|units| (offset * units).fract() == 0.0);
        let mut slack = 0.0;
        match units.filter(|units| alpha.to_bits() << 12 == 0 && 2.0 * offset * top * units <= room) {
            Some(units) => {
                (room, shown) =
                    (room / units - offset * top, (shown / units - offset * top).max(shown / 16.0))
            }
            None => {
                // Any partial sum may have been scaled, and so rounded.
                let noise = DEVIATIONS * (count + 3.0).sqrt();
                slack = alpha / 4.0 + noise * precision.unit * self.beta.abs() * top;
                (room, shown) = (room / (4.0 * noise), shown / 4.0);
            }
        }
        let (least, most) = self.output.range();
        let in_range = most / alpha - offset * top;
        shown = shown.min(in_range);
        if !self.output.is_float() {
            room = room.min(in_range);
        }
        let arity = self.factors.len() as i32;
        let whole = |top, signed, density| Content::Whole { top, signed, density };
        let start = whole(TOP, false, 1.0);
        if least == 0.0 && (self.alpha < 0.0 || self.beta < 0.0) {
            return None;
        }

        // Positive terms come first: none cancels another, and RDNA 3 adds only those exactly.
        if let Some(top) = (2..=TOP).rev().find(|top| count * f64::from(*top).powi(arity) <= room.min(shown))
        {
            return Some(ExactPass {
                factors: vec![whole(top, false, 1.0); self.factors.len()],
                start,
                slack,
            });
        }

        let is_signed = |dtype: &DType| dtype.range().0 < 0.0;
        if !self.independent || least == 0.0 || !self.factors.iter().any(is_signed) {
            return None;
        }
        let mut deviation = (room / NEVER).min(shown / self.margin);
        if arity == 2 && self.factors.iter().all(|dtype| dtype.is_float() && dtype.size() <= 2) {
            // RDNA 3 loses a last bit on each term whose sign opposes the running sum's.
            slack = slack.max(alpha / 4.0);
            deviation = deviation.min(power_of_two(bits as i32 - 4) / count).min(shown / (2.0 * self.margin));
        }
        if room < 64.0 || deviation < 1.0 {
            return None;
        }
        let variance = |top: u32| count * (f64::from((top + 1) * (2 * top + 1)) / 6.0).powi(arity);
        let top = (2..=TOP).rev().find(|top| variance(*top) <= deviation * deviation).unwrap_or(1);
        let density = (deviation * deviation / variance(top)).min(1.0).powf(1.0 / f64::from(arity));
        let factors = self.factors.iter().map(|dtype| whole(top, is_signed(dtype), density)).collect();
        Some(ExactPass { factors, start, slack })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::number::DType::{Bf16, F16, F32, I8, I32};
    use crate::model::problem::{Accumulator, Arithmetic, Buffer, Role};

    /// The top, signedness and denseness of the first factor, and the slack.
    fn plan(
        factors: &[DType],
        count: usize,
        output: DType,
        scalars: [f64; 2],
        bits: Option<u32>,
    ) -> Option<(u32, bool, bool, f64)> {
        let arithmetic = Arithmetic { accumulator: bits.map(Accumulator::Bits), ..Arithmetic::default() };
        let precision =
            Precision::of(&[&Buffer::dense("x", Role::In, factors[0], &[count])], output, true, arithmetic);
        let [alpha, beta] = scalars;
        let linear =
            Linear { factors: factors.into(), count, alpha, beta, output, independent: true, margin: 2.5 };
        linear.plan(&precision).map(|plan| match plan.factors[0] {
            Content::Whole { top, signed, density } => {
                (top, signed, density == 1.0, (plan.slack * 100.0).round() / 100.0)
            }
            _ => unreachable!(),
        })
    }

    #[test]
    fn takes_the_largest_integers_that_stay_exact() {
        const PLAIN: [f64; 2] = [1.0, 0.0];
        assert_eq!(plan(&[F16, F16], 4096, F32, PLAIN, None), Some((8, false, true, 0.0)));
        assert_eq!(plan(&[F16, F16], 4096, F32, [2.0, 0.5], None), Some((8, false, true, 0.0)));
        assert_eq!(plan(&[F16, F16], 512, F32, [1.2, 0.3], None), Some((6, false, true, 0.3)));
        assert_eq!(plan(&[F16, F16], 512, F32, PLAIN, Some(14)), Some((4, false, true, 0.0)));
        assert_eq!(plan(&[F16, F16], 4096, F16, PLAIN, None), Some((2, true, true, 0.25)));
        assert_eq!(plan(&[Bf16, Bf16], 4096, Bf16, PLAIN, None), Some((1, true, false, 0.25)));
        assert_eq!(plan(&[F32], 1 << 26, F32, PLAIN, None), Some((8, true, true, 0.0)));
        assert_eq!(plan(&[Bf16], 4096, Bf16, PLAIN, None), Some((2, true, true, 0.0)));
        assert_eq!(plan(&[I8, I8], 64, I32, PLAIN, None), None);
        assert_eq!(plan(&[F16, F16], 4096, F32, PLAIN, Some(4)), None);
    }
}
