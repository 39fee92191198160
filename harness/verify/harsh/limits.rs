//! How large and how small an input's values may be, so that a right kernel neither overflows nor underflows.

use crate::model::number::{DType, Format, power_of_two};
use crate::model::problem::{Arg, Buffer, Builtin, Operation, Problem};
use crate::verify::memory::Interval;
use crate::verify::reference;

/// References are computed in f64, which holds every integer up to this.
const LARGEST_EXACT: f64 = power_of_two(52);
/// The bounds square f64 values, which must not overflow.
const LARGEST_F64: f64 = power_of_two(400);
/// Beyond any `exp`, and beyond sentinels such as -1e4, while an f32 score still has eight bits of fraction.
const LARGEST_SCORE: f64 = power_of_two(15);
/// For a reference of the user's own: beyond the range of f16, while a product of seven values still fits in f32.
const LARGEST_UNKNOWN: f64 = power_of_two(17);

/// The values that one input may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub range: Interval,
    /// The least magnitude other than zero.
    pub least: f64,
}

impl Limits {
    /// For a reference of which nothing is known. A declared domain is tried to its ends.
    pub fn unknown(dtype: DType, has_domain: bool) -> Self {
        let largest = if has_domain || !dtype.is_float() { f64::MAX } else { LARGEST_UNKNOWN };
        Self::of_type(dtype, largest, power_of_two(-20))
    }

    /// For the buffer at `index`. `None` for one that keeps its ordinary values.
    pub fn of(builtin: &Builtin, problem: &Problem, index: usize) -> Option<Self> {
        let buffers: Vec<&Buffer> = problem.buffers().collect();
        let (dtype, output) = (buffers[index].dtype, buffers[builtin.output].dtype);
        let last_axis = buffers[builtin.inputs[0]].shape.last().map_or(1.0, |length| (*length).max(1) as f64);
        let Capacity { sum, result, least } = Capacity::of(builtin, problem);
        let operand = builtin.inputs.iter().position(|input| *input == index);
        let product = |count: f64, alpha: f64, beta: f64| {
            let room =
                (sum / alpha.abs().max(1.0)).min(result / alpha.abs()) / if beta == 0.0 { 1.0 } else { 2.0 };
            // A factor of a narrow type leaves more room for the other.
            let other = builtin
                .inputs
                .iter()
                .find(|input| **input != index)
                .map_or(f64::MAX, |other| 1.0 + buffers[*other].dtype.range().1);
            ((room / count).sqrt().max(room / count / other), least.sqrt())
        };
        let (largest, least) = match (builtin.operation, operand) {
            (Operation::Gemm { beta, .. }, None) if index == builtin.output && beta != 0.0 => {
                (sum.min(result) / 2.0 / beta.abs().max(1.0), least)
            }
            (_, None)
            | (Operation::LayerNorm { .. } | Operation::RmsNorm { .. } | Operation::Rotary(_), Some(1..))
            | (Operation::DequantMatmul { .. }, Some(2..)) => return None,
            (Operation::ArgMax { .. } | Operation::TopK { .. }, _) => {
                return Some(Self::of_type(dtype, largest_of(dtype), least));
            }
            (Operation::DequantMatmul { .. }, Some(1)) => {
                return Some(Self::of_type(dtype, LARGEST_SCORE, 0.0));
            }
            // The root leaves as much room again for the scales.
            (Operation::DequantMatmul { zero, .. }, _) => {
                let weight = buffers[builtin.inputs[1]].dtype.range().1.min(LARGEST_SCORE) + zero.abs();
                ((sum.min(result) / last_axis / weight).sqrt(), least.sqrt())
            }
            (Operation::Activation(_), _) => (sum.min(result).sqrt().min(LARGEST_SCORE), least.sqrt()),
            (Operation::Rotary(_), _) => (sum.min(result) / 2.0, least),
            (Operation::Convert | Operation::Transpose, _) => return Some(Self::conversion(dtype, output)),
            (Operation::Axpy { alpha, .. }, _) => {
                (sum.min(result) / builtin.inputs.len() as f64 / alpha.abs().max(1.0), least)
            }
            (Operation::Gemm { alpha, beta }, _) => product(last_axis, alpha, beta),
            (Operation::Conv2d(_), _) => product(
                buffers[builtin.inputs[1]].shape[1..].iter().product::<usize>().max(1) as f64,
                1.0,
                0.0,
            ),
            (Operation::Sum | Operation::Scan, _) => (sum.min(result) / last_axis, least),
            (Operation::Max, _) => (largest_of(output).min(largest_of(dtype)), least),
            (Operation::Histogram, _) => {
                let bins = buffers[builtin.output].shape.last().copied().unwrap_or(1) as f64;
                return Some(Self {
                    range: Interval::new(0.0, (bins - 1.0).min(dtype.range().1)),
                    least: 1.0,
                });
            }
            (Operation::Softmax, _) => (LARGEST_SCORE, least),
            // A deviation from the mean can be twice the largest value.
            (Operation::LayerNorm { .. } | Operation::RmsNorm { .. }, _) => {
                ((sum / last_axis).sqrt() / 2.0, least.sqrt())
            }
            (Operation::Attention { .. }, Some(2)) => {
                let keys = buffers[index].shape.iter().rev().nth(1).map_or(1.0, |keys| *keys as f64);
                ((sum / keys).min(result), least.sqrt())
            }
            (Operation::Attention { .. }, _) => ((sum / last_axis).sqrt().min(LARGEST_SCORE), least.sqrt()),
        };
        let mut limits = Self::of_type(dtype, largest, least);
        if output.range().0 == 0.0 {
            limits.range.low = 0.0;
        }
        Some(limits)
    }

    /// No value is subnormal, since some arithmetic units flush those. `special` asks for them.
    fn of_type(dtype: DType, largest: f64, least: f64) -> Self {
        let (low, high) = dtype.range();
        let least = dtype.format().map_or(1.0, |format| format.min_normal().max(least));
        let largest = if dtype.is_float() { largest } else { largest.floor() };
        Self { range: Interval::new(low.max(-largest), high.min(largest)), least }
    }

    fn conversion(from: DType, to: DType) -> Self {
        let largest = match (from.is_float(), to.is_float()) {
            _ if from == to => f64::MAX,
            // C++ leaves a conversion to `int` or wider undefined out of range. A narrower type is saturated by hand.
            (true, false) if to.size() >= 4 => largest_of(to),
            (true, false) => power_of_two(30),
            // The way to a narrow float leads through f32, where a longer integer would be rounded twice.
            (false, true) if to.size() < 4 => power_of_two(24),
            (false, _) => LARGEST_EXACT,
            (true, true) => f64::MAX,
        };
        let mut limits = Self::of_type(from, largest, 0.0);
        if let Some(format) = from.format() {
            // The subnormals of f16 and FP8 are normal in f32, so no flag or mode flushes them on the way.
            let flushed = if from == to && from == DType::F64 { Format::F64 } else { Format::F32 };
            let smallest_result = to.format().map_or(0.25, |to| to.ulp(0.0) / 4.0);
            limits.least = format.ulp(0.0).max(flushed.min_normal()).max(smallest_result);
            if to.range().0 == 0.0 && to.size() >= 4 {
                limits.range.low = 0.0;
            }
        }
        limits
    }
}

/// What a right kernel's arithmetic can hold.
struct Capacity {
    /// The largest partial sum.
    sum: f64,
    result: f64,
    /// The least term, which stays well clear of the subnormals that a fast mode flushes.
    least: f64,
}

impl Capacity {
    fn of(builtin: &Builtin, problem: &Problem) -> Self {
        let buffers: Vec<&Buffer> = problem.buffers().collect();
        let (precision, output) = (reference::precision(builtin, problem), buffers[builtin.output].dtype);
        let mut sum = match precision.min_normal {
            _ if precision.bits.is_none() => largest_of(output),
            least if least == Format::F64.min_normal() => LARGEST_F64,
            least if least == Format::F16.min_normal() => Format::F16.max_finite() / 4.0,
            _ => Format::F32.max_finite() / 4.0,
        };
        let mut inputs = builtin.inputs.iter().map(|index| buffers[*index].dtype);
        if inputs.all(|dtype| !dtype.is_float() && dtype.size() <= 2) && output.size() < 8 {
            sum = sum.min(DType::I32.range().1);
        }
        // A kernel that is given its factors as floats scales its integers as floats.
        let factors =
            problem.args.iter().filter_map(Arg::as_scalar).filter_map(|scalar| scalar.dtype.format());
        if let Some(bits) = factors.map(|format| format.precision).min().filter(|_| precision.bits.is_none())
        {
            sum = sum.min(power_of_two(bits as i32));
        }
        let result = largest_of(output) / if precision.bits.is_some() { 4.0 } else { 1.0 };
        Self {
            sum,
            result,
            least: if output == DType::F64 { LARGEST_F64.recip() } else { power_of_two(-96) },
        }
    }
}

fn largest_of(dtype: DType) -> f64 {
    dtype.range().1.min(if dtype.is_float() { LARGEST_F64 } else { LARGEST_EXACT })
}
