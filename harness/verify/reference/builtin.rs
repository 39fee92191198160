//! Sends each built-in operation to the code that computes it.

use super::convolution::Convolution;
use super::product::Product;
use super::select::{self, Freedom};
use super::{
    activation, attention, dequantise, elementwise, layer_norm, projection, reduce, rms_norm, rotary, softmax,
};
use crate::model::problem::{Buffer, Builtin, Operation, Problem};
use crate::model::status::Fault;
use crate::verify::bound::Precision;
use crate::verify::element_rule::ElementRule;
use crate::verify::judge::Judge;
use crate::verify::memory::{Array, Memory};

/// The arithmetic that the problem's variant may use.
pub fn precision(builtin: &Builtin, problem: &Problem) -> Precision {
    let buffers: Vec<&Buffer> = problem.buffers().collect();
    let inputs: Vec<&Buffer> = builtin.inputs.iter().map(|index| buffers[*index]).collect();
    // Only `a` decides how a matrix unit takes quantised weights.
    let inputs = if let Operation::DequantMatmul { .. } = builtin.operation { &inputs[..1] } else { &inputs };
    let keeps_integers = match builtin.operation {
        Operation::Axpy { alpha, .. } => alpha.fract() == 0.0,
        Operation::Gemm { alpha, beta } => alpha.fract() == 0.0 && beta.fract() == 0.0,
        _ => true,
    };
    Precision::of(inputs, buffers[builtin.output].dtype, keeps_integers, problem.arithmetic)
}

pub fn answer(
    builtin: &Builtin,
    problem: &Problem,
    memory: &Memory,
    slack: Option<f64>,
    judges: &[Judge],
) -> Result<(), Fault> {
    let is_result = |judge: &&Judge| judge.got.buffer.name == memory.buffer(builtin.output).name;
    let (judge, second) =
        (judges.iter().find(is_result).unwrap_or(&judges[0]), judges.iter().find(|judge| !is_result(judge)));
    let inputs: Vec<Array> = builtin.inputs.iter().map(|index| memory.input(*index)).collect();
    let (x, mut precision) = (inputs[0], precision(builtin, problem));
    precision.worst_case = judge.rule.allowance.worst_case;
    match builtin.operation {
        Operation::Convert => elementwise::convert(x, judge),
        Operation::Transpose => elementwise::transpose(x, judge),
        Operation::Axpy { alpha, alpha_type } => {
            elementwise::axpy(alpha, alpha_type, x, inputs.get(1).copied(), precision, judge);
        }
        Operation::Gemm { .. } | Operation::Conv2d(_) => {
            with_product(builtin, memory, |product| product.answer(precision, slack, judge));
        }
        Operation::Sum => reduce::sum(x, precision, slack, judge),
        Operation::Scan => reduce::scan(x, precision, slack, judge),
        Operation::Max => reduce::max(x, judge),
        Operation::Histogram => reduce::histogram(x, memory.input(builtin.output), judge)?,
        Operation::Softmax => softmax::answer(x, precision, judge),
        Operation::LayerNorm { eps } => layer_norm::answer(x, inputs[1], inputs[2], eps, precision, judge),
        Operation::Attention { scale, causal } => {
            attention::Attention { q: x, k: inputs[1], v: inputs[2], scale, causal, precision }.answer(judge);
        }
        Operation::RmsNorm { eps } => rms_norm::answer(x, inputs.get(1).copied(), eps, precision, judge),
        Operation::Activation(function) => {
            activation::answer(function, x, inputs.get(1).copied(), precision, judge)
        }
        Operation::Rotary(rotary) => rotary::answer(rotary, &inputs, precision, judge),
        Operation::ArgMax { first } => {
            select::answer(x, if first { Freedom::None } else { Freedom::Ties }, judge, None)
        }
        Operation::TopK { sorted } => {
            select::answer(x, if sorted { Freedom::Ties } else { Freedom::TiesAndOrder }, judge, second)
        }
        Operation::DequantMatmul { zero, group } => {
            dequantise::answer(&inputs, zero, group, precision, slack, judge)
        }
    }
    Ok(())
}

/// Whether a large product of integers is right, by projection.
pub fn confirms(builtin: &Builtin, problem: &Problem, memory: &Memory, slack: f64) -> bool {
    let got = memory.output(builtin.output);
    let rule = ElementRule::new(got.buffer.dtype, problem.tolerance);
    let confirm = |product: &Product| {
        got.buffer.elements().saturating_mul(product.k) > projection::LARGE_PRODUCT
            && projection::confirms(product, got, rule, slack)
    };
    with_product(builtin, memory, confirm).unwrap_or(false)
}

fn with_product<T>(builtin: &Builtin, memory: &Memory, act: impl FnOnce(&Product) -> T) -> Option<T> {
    let [a, b] = builtin.inputs[..] else { return None };
    let (a, b, c) = (memory.input(a), memory.input(b), memory.input(builtin.output));
    match builtin.operation {
        Operation::Gemm { alpha, beta } => Some(act(&Product::of_arrays(&a, &b, c, alpha, beta))),
        Operation::Conv2d(window) => Some(act(&Convolution::new(a, b, c, window).product())),
        _ => None,
    }
}
