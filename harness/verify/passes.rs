//! The sets of inputs, called passes, that a variant must get right.
//!
//! The first pass holds the fills that the test declares. [`InputPass::further`] lists the others, which are chosen
//! to show bugs that random values hide. The passes of harsh values come after these, from `harsh/`.

use super::element_rule::Allowance;
use super::exact_integers::LinearOperation;
use super::memory::{Content, Interval};
use super::reference::{self, LARGE_PRODUCT};
use crate::model::number::power_of_two;
use crate::model::problem::{Buffer, Builtin, Domain, Fill, Operation, Problem, Reference, Tolerance};
use crate::model::status::Fault;

/// The error bound of `rope` grows with the position, so small ones show the most.
const SMALL_POSITIONS: f64 = 100.0;
/// A context of today's models, and more than 16 bits.
const LARGE_POSITIONS: f64 = 131_071.0;
const EXACT_NOTE: &str =
    "the inputs were the small integers of the exact pass, on which rounding explains no error";

/// One set of inputs, and how the outputs for it are judged.
#[derive(Clone, Debug)]
pub struct InputPass {
    /// One for each of `Problem::buffers`; `None` unless it is an input.
    pub contents: Vec<Option<Content>>,
    /// In the exact-integer pass, the error that is allowed in place of the derived bound.
    pub slack: Option<f64>,
    /// What a failure's message says about these inputs. `None` in the first pass, and in harsh ones.
    pub note: Option<&'static str>,
    pub allowance: Allowance,
}

impl InputPass {
    /// The fills that the test asks for.
    pub fn first(problem: &Problem) -> Result<Self, Fault> {
        let mut buffers: Vec<Buffer> = problem.buffers().cloned().collect();
        if let Some(Builtin { operation: Operation::Histogram, inputs, output }) = builtin_of(problem)
            && buffers[inputs[0]].fill == Fill::Seeded
        {
            let last_bin = buffers[*output].shape.last().map_or(0, |bins| bins.saturating_sub(1));
            let x = &mut buffers[inputs[0]];
            x.fill = Fill::Uniform { low: 0.0, high: x.dtype.range().1.min(last_bin as f64) };
        }
        if let Some(index) = default_positions(problem) {
            buffers[index].fill = positions_up_to(&buffers[index], SMALL_POSITIONS);
        }
        buffers.iter_mut().for_each(keep_to_domain);
        let content = |buffer: &Buffer| {
            let content = buffer.role.is_input().then(|| Content::of(&buffer.fill, buffer.dtype));
            content.transpose().map_err(|error| error.for_buffer(buffer))
        };
        Ok(Self {
            contents: buffers.iter().map(content).collect::<Result<_, _>>()?,
            slack: None,
            note: None,
            allowance: Allowance::default(),
        })
    }

    /// The passes that follow this first one. A pass's place in the list decides its random values, so a new one
    /// goes at the end.
    pub fn further(&self, problem: &Problem) -> Vec<Self> {
        // A stated tolerance says that the kernel approximates, which it may do on integers too.
        let approximates = problem.tolerance.is_some_and(|tolerance| tolerance != Tolerance::Exact);
        let Some(builtin) = builtin_of(problem).filter(|_| !approximates) else { return Vec::new() };
        [
            self.row_maxima(builtin, problem),
            self.exact_integers(builtin, problem),
            self.exact_weights(builtin, problem),
            self.far_positions(problem),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// For `max`: gives each row a maximum of its own.
    fn row_maxima(&self, builtin: &Builtin, problem: &Problem) -> Option<Self> {
        let x = problem.buffers().nth(builtin.inputs[0]).filter(|_| {
            matches!(builtin.operation, Operation::Max | Operation::ArgMax { .. } | Operation::TopK { .. })
        })?;
        let mut contents = self.contents.clone();
        let mut x = x.clone();
        keep_to_domain(&mut x);
        contents[builtin.inputs[0]] = Some(peaks(&x)?);
        let note = "the inputs were those of the second pass, which gives each row a maximum of its own, most of them at or near an end";
        Some(Self { contents, slack: None, note: Some(note), allowance: Allowance::default() })
    }

    /// For sums and products: small integers, on which a right kernel makes no rounding error.
    fn exact_integers(&self, builtin: &Builtin, problem: &Problem) -> Option<Self> {
        let buffers: Vec<&Buffer> = problem.buffers().collect();
        let linear = linear(builtin, &buffers)?;
        let mut contents = self.contents.clone();
        let plan = linear.plan(&reference::precision(builtin, problem))?;
        for (index, content) in builtin.inputs.iter().zip(plan.factors) {
            contents[*index] = Some(integers_in_domain(content, buffers[*index])?);
        }
        if linear.beta != 0.0 {
            contents[builtin.output] = Some(integers_in_domain(plan.start, buffers[builtin.output])?);
        }
        Some(Self {
            contents,
            slack: Some(plan.slack),
            note: Some(EXACT_NOTE),
            allowance: Allowance::default(),
        })
    }

    /// For `dequant_matmul`: every weight stands for -1, 0 or 1, so the product is a signed sum of `a`.
    fn exact_weights(&self, builtin: &Builtin, problem: &Problem) -> Option<Self> {
        let Operation::DequantMatmul { zero, .. } = builtin.operation else { return None };
        let buffers: Vec<&Buffer> = problem.buffers().collect();
        let (a, precision) = (buffers[builtin.inputs[0]], reference::precision(builtin, problem));
        let (count, output) = (*a.shape.last()?, buffers[builtin.output].dtype);
        // A kernel may sum the stored weights, and take their zero off afterwards.
        let largest_sum = 8.0 * count as f64 * (zero.abs() + 1.0);
        if zero.fract() != 0.0 || largest_sum > power_of_two(precision.bits? as i32 - 1) {
            return None;
        }
        let sum = LinearOperation {
            factors: vec![a.dtype],
            count,
            alpha: 1.0,
            beta: 0.0,
            output,
            independent: true,
            margin: 2.5,
        };
        let mut plan = sum.plan(&precision)?;
        let mut contents = self.contents.clone();
        contents[builtin.inputs[0]] = Some(integers_in_domain(plan.factors.remove(0), a)?);
        for (index, mut values) in
            builtin.inputs[1..].iter().zip([vec![zero - 1.0, zero + 1.0], vec![1.0], vec![0.0]])
        {
            let Buffer { dtype, domain, .. } = buffers[*index];
            let is_allowed = |value: &f64| !matches!(domain, Some(Domain::Range { low, high }) if value < low || value > high);
            values.retain(|value| is_allowed(value) && (dtype.range().0..=dtype.range().1).contains(value));
            contents[*index] = Some(
                Content::of(&Fill::Choice(Some(values).filter(|values| !values.is_empty())?), *dtype).ok()?,
            );
        }
        // RDNA 3 adds signed 16-bit products inexactly.
        let slack = if a.dtype.size() <= 2 { 0.25 } else { plan.slack };
        Some(Self { contents, slack: Some(slack), note: Some(EXACT_NOTE), allowance: Allowance::default() })
    }

    /// For `rope`: positions that a table of a few hundred, or 16 bits, would not hold.
    fn far_positions(&self, problem: &Problem) -> Option<Self> {
        let index = default_positions(problem)?;
        let mut positions = problem.buffers().nth(index)?.clone();
        positions.fill = positions_up_to(&positions, LARGE_POSITIONS);
        keep_to_domain(&mut positions);
        let mut contents = self.contents.clone();
        contents[index] = Some(Content::of(&positions.fill, positions.dtype).ok()?);
        let note = "the positions were large; if the kernel is never given such ones, declare their `domain`";
        Some(Self { contents, slack: None, note: Some(note), allowance: Allowance::default() })
    }
}

/// The index of the positions of `rope`, if the test gives them no fill.
fn default_positions(problem: &Problem) -> Option<usize> {
    let builtin = builtin_of(problem).filter(|builtin| matches!(builtin.operation, Operation::Rotary(_)))?;
    let [_, index] = builtin.inputs[..] else { return None };
    (problem.buffers().nth(index)?.fill == Fill::Seeded).then_some(index)
}

fn positions_up_to(buffer: &Buffer, last: f64) -> Fill {
    Fill::Uniform { low: 0.0, high: last.min(buffer.dtype.range().1) }
}

pub fn builtin_of(problem: &Problem) -> Option<&Builtin> {
    match &problem.reference {
        Reference::Builtin(builtin) => Some(builtin),
        Reference::Source { .. } | Reference::Closure(_) | Reference::Python(_) | Reference::Files(_) => None,
    }
}

fn linear(builtin: &Builtin, buffers: &[&Buffer]) -> Option<LinearOperation> {
    let (first, output) = (buffers[builtin.inputs[0]], buffers[builtin.output]);
    let last_axis = first.shape.last().copied().unwrap_or(1);
    let (count, alpha, beta) = match builtin.operation {
        Operation::Sum | Operation::Scan => (last_axis, 1.0, 0.0),
        Operation::Gemm { alpha, beta } => (last_axis, alpha, beta),
        Operation::Conv2d(_) => (buffers[builtin.inputs[1]].shape[1..].iter().product(), 1.0, 0.0),
        _ => return None,
    };
    let factors = || builtin.inputs.iter().map(|index| buffers[*index]);
    let broadcast = |buffer: &Buffer| buffer.strides.iter().rev().take(2).any(|stride| *stride == 0);
    let squared = matches!(builtin.inputs[..], [a, b] if a == b);
    // Projection cannot confirm a result that was rounded to the output's type. A wider margin keeps such results
    // rare.
    let projected = builtin.inputs.len() == 2 && output.elements().saturating_mul(count) > LARGE_PRODUCT;
    Some(LinearOperation {
        factors: factors().map(|buffer| buffer.dtype).collect(),
        count,
        alpha,
        beta,
        output: output.dtype,
        independent: !squared && !factors().all(broadcast),
        margin: if projected { 6.5 } else { 2.5 },
    })
}

/// Lowers the exact pass's integers into the buffer's `domain`, which keeps their sums exact.
/// `None` if the domain has no room for them.
fn integers_in_domain(content: Content, buffer: &Buffer) -> Option<Content> {
    let (&Content::SmallIntegers { largest, signed, density }, Some(Domain::Range { low, high })) =
        (&content, buffer.domain)
    else {
        return Some(content);
    };
    let largest = largest.min(if signed { high.min(-low) } else { high } as u32);
    let least = if density < 1.0 { 0.0 } else { 1.0 };
    (largest > 0 && low <= least).then_some(Content::SmallIntegers { largest, signed, density })
}

/// Inputs for `max`. Negative values catch a kernel that starts from zero. A peak at the end of a row catches one
/// that skips that end. Each row has its own peak, which catches one that reads the wrong row.
fn peaks(x: &Buffer) -> Option<Content> {
    let (low, high) = match x.fill {
        Fill::Seeded => match Content::of(&x.fill, x.dtype).ok()? {
            Content::Floats { low, .. } => (low, low / 4.0),
            Content::Integers { low: low @ ..0, .. } => (low as f64, low as f64 / 4.0),
            Content::Integers { low, high } => (low as f64, high as f64),
            _ => return None,
        },
        Fill::Uniform { low, high } => (low, high),
        Fill::Constant(_)
        | Fill::Normal { .. }
        | Fill::Choice(_)
        | Fill::Iota
        | Fill::Permutation
        | Fill::File(_)
        | Fill::Python(_) => return None,
    };
    let between = |low, high| Content::of(&Fill::Uniform { low, high }, x.dtype).ok().map(Box::new);
    let middle = low / 2.0 + high / 2.0;
    Some(Content::Peaks { below: between(low, middle)?, peaks: between(middle / 2.0 + high / 2.0, high)? })
}

/// Narrows a default fill that would leave the buffer's `domain`, or moves it there.
fn keep_to_domain(buffer: &mut Buffer) {
    let Some(Domain::Range { low, high }) = buffer.domain else { return };
    let usual = match buffer.fill {
        Fill::Seeded | Fill::Uniform { .. } => {
            Content::of(&buffer.fill, buffer.dtype).ok().and_then(|content| content.interval())
        }
        Fill::Constant(_)
        | Fill::Normal { .. }
        | Fill::Choice(_)
        | Fill::Iota
        | Fill::Permutation
        | Fill::File(_)
        | Fill::Python(_) => None,
    };
    let (least, most) = buffer.dtype.range();
    let domain = Interval::new(low.max(least), high.min(most));
    if let Some(usual) = usual.filter(|usual| usual.within(domain) != Some(*usual)) {
        let Interval { low, high } =
            usual.within(domain).filter(|both| both.low < both.high).unwrap_or(domain);
        buffer.fill = Fill::Uniform { low, high };
    }
}
