//! Chooses the inputs of the exact-integer pass. They are so small that a sum or a product of them has no rounding
//! error, in which a bug could hide.

use super::bound::{DEVIATIONS, Precision};
use super::memory::Content;
use crate::model::number::{DType, power_of_two};

/// Every floating-point type holds the integers up to this one.
const LARGEST_INPUT: u32 = 8;

/// A sum of random signs passes this many deviations with a chance under 10⁻¹⁷.
const WORST_DEVIATIONS: f64 = 9.0;

/// `alpha` times a sum of terms, plus `beta` times a starting value. A term is a product of `factors`.
#[derive(Clone, Debug)]
pub struct LinearOperation {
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

/// The inputs of the exact-integer pass, and the error that it allows.
#[derive(Clone, Debug, PartialEq)]
pub struct ExactPass {
    pub factors: Vec<Content>,
    pub start: Content,
    /// The error allowed before the output is rounded: zero, or a quarter of the smallest term.
    pub slack: f64,
}

impl LinearOperation {
    /// `None` where the first pass is already exact, or the accumulator is too narrow for any integers.
    pub fn plan(&self, precision: &Precision) -> Option<ExactPass> {
        let bits = precision.bits.filter(|_| self.count > 0 && self.alpha != 0.0)?;
        let (count, largest, alpha) = (self.count as f64, f64::from(LARGEST_INPUT), self.alpha.abs());
        // The largest sums that the accumulator and the output hold exactly.
        let mut accumulator_limit = power_of_two(bits as i32 - 1);
        let mut output_limit =
            self.output.format().map_or(f64::MAX, |format| power_of_two(format.precision as i32));
        let offset = (self.beta / alpha).abs();
        let units = (0..=4).map(power_of_two).find(|units| (offset * units).fract() == 0.0);
        let mut slack = 0.0;
        match units
            .filter(|units| alpha.to_bits() << 12 == 0 && 2.0 * offset * largest * units <= accumulator_limit)
        {
            Some(units) => {
                (accumulator_limit, output_limit) = (
                    accumulator_limit / units - offset * largest,
                    (output_limit / units - offset * largest).max(output_limit / 16.0),
                )
            }
            None => {
                // Any partial sum may have been scaled, and so rounded.
                let noise = DEVIATIONS * (count + 3.0).sqrt();
                slack = alpha / 4.0 + noise * precision.unit * self.beta.abs() * largest;
                (accumulator_limit, output_limit) = (accumulator_limit / (4.0 * noise), output_limit / 4.0);
            }
        }
        let (least, most) = self.output.range();
        let in_range = most / alpha - offset * largest;
        output_limit = output_limit.min(in_range);
        if !self.output.is_float() {
            accumulator_limit = accumulator_limit.min(in_range);
        }
        let arity = self.factors.len() as i32;
        let integers = |largest, signed, density| Content::SmallIntegers { largest, signed, density };
        let start = integers(LARGEST_INPUT, false, 1.0);
        if least == 0.0 && (self.alpha < 0.0 || self.beta < 0.0) {
            return None;
        }

        // Prefer positive terms. They cannot cancel each other, and RDNA 3 adds only those exactly.
        if let Some(largest) = (2..=LARGEST_INPUT)
            .rev()
            .find(|largest| count * f64::from(*largest).powi(arity) <= accumulator_limit.min(output_limit))
        {
            return Some(ExactPass {
                factors: vec![integers(largest, false, 1.0); self.factors.len()],
                start,
                slack,
            });
        }

        let is_signed = |dtype: &DType| dtype.range().0 < 0.0;
        if !self.independent || least == 0.0 || !self.factors.iter().any(is_signed) {
            return None;
        }
        let mut deviation = (accumulator_limit / WORST_DEVIATIONS).min(output_limit / self.margin);
        if arity == 2 && self.factors.iter().all(|dtype| dtype.is_float() && dtype.size() <= 2) {
            // RDNA 3 loses a last bit on each term whose sign opposes the running sum's.
            slack = slack.max(alpha / 4.0);
            deviation =
                deviation.min(power_of_two(bits as i32 - 4) / count).min(output_limit / (2.0 * self.margin));
        }
        if accumulator_limit < 64.0 || deviation < 1.0 {
            return None;
        }
        let variance =
            |largest: u32| count * (f64::from((largest + 1) * (2 * largest + 1)) / 6.0).powi(arity);
        let largest = (2..=LARGEST_INPUT)
            .rev()
            .find(|largest| variance(*largest) <= deviation * deviation)
            .unwrap_or(1);
        let density = (deviation * deviation / variance(largest)).min(1.0).powf(1.0 / f64::from(arity));
        let factors = self.factors.iter().map(|dtype| integers(largest, is_signed(dtype), density)).collect();
        Some(ExactPass { factors, start, slack })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::number::DType::{Bf16, F16, F32, I8, I32};
    use crate::model::problem::{Accumulator, Arithmetic, Buffer, Role};

    /// For the first factor: its largest value, whether it is signed and whether it is dense. Then the slack.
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
        let linear = LinearOperation {
            factors: factors.into(),
            count,
            alpha,
            beta,
            output,
            independent: true,
            margin: 2.5,
        };
        linear.plan(&precision).map(|plan| match plan.factors[0] {
            Content::SmallIntegers { largest, signed, density } => {
                (largest, signed, density == 1.0, (plan.slack * 100.0).round() / 100.0)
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
