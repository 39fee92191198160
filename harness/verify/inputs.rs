//! What the inputs hold in each pass.

use super::exact_integers::Linear;
use super::memory::Content;
use super::reference;
use crate::model::problem::{Buffer, Builtin, Fill, Operation, Problem, Reference, Tolerance};
use crate::model::status::Fault;

/// A product of more multiplications than this is worth checking by projection instead.
pub const LARGE_PRODUCT: usize = 1 << 18;

/// One set of inputs, and how the outputs for it are judged.
#[derive(Clone, Debug)]
pub struct Pass {
    /// One for each of `Problem::buffers`; `None` unless it is an input.
    pub contents: Vec<Option<Content>>,
    /// In the exact pass, the error allowed in place of the derived bound.
    pub slack: Option<f64>,
    /// What a failure says about these inputs.
    pub note: Option<&'static str>,
}

impl Pass {
    /// The fills that the test asks for.
    pub fn first(problem: &Problem) -> Result<Self, Fault> {
        let mut buffers: Vec<Buffer> = problem.buffers().cloned().collect();
        if let Reference::Builtin(Builtin { operation: Operation::Histogram, inputs, output }) =
            &problem.reference
            && buffers[inputs[0]].fill == Fill::Seeded
        {
            let last_bin = buffers[*output].shape.last().map_or(0, |bins| bins.saturating_sub(1));
            let x = &mut buffers[inputs[0]];
            x.fill = Fill::Uniform { low: 0.0, high: x.dtype.range().1.min(last_bin as f64) };
        }
        let content = |buffer: &Buffer| {
            let content = buffer.role.is_input().then(|| Content::of(&buffer.fill, buffer.dtype));
            content
                .transpose()
                .map_err(|cause| Fault::error(format!("the fill of `{}`: {cause}", buffer.name)))
        };
        Ok(Self { contents: buffers.iter().map(content).collect::<Result<_, _>>()?, slack: None, note: None })
    }

    /// Inputs that show what random ones hide, for the operations that have such.
    pub fn second(&self, problem: &Problem) -> Option<Self> {
        let Reference::Builtin(builtin) = &problem.reference else { return None };
        // A stated tolerance says that the kernel approximates, which it may do on integers too.
        if problem.tolerance.is_some_and(|tolerance| tolerance != Tolerance::Exact) {
            return None;
        }
        let buffers: Vec<&Buffer> = problem.buffers().collect();
        let mut contents = self.contents.clone();
        if builtin.operation == Operation::Max {
            contents[builtin.inputs[0]] = Some(peaks(buffers[builtin.inputs[0]])?);
            let note = "the inputs were those of the second pass, which gives each row a maximum of its own, most of them at or near an end";
            return Some(Self { contents, slack: None, note: Some(note) });
        }
        let linear = linear(builtin, &buffers)?;
        let plan = linear.plan(&reference::precision(builtin, problem))?;
        for (index, content) in builtin.inputs.iter().zip(plan.factors) {
            contents[*index] = Some(content);
        }
        if linear.beta != 0.0 {
            contents[builtin.output] = Some(plan.start);
        }
        let note =
            "the inputs were the small integers of the exact pass, on which rounding explains no error";
        Some(Self { contents, slack: Some(plan.slack), note: Some(note) })
    }
}

fn linear(builtin: &Builtin, buffers: &[&Buffer]) -> Option<Linear> {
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
    // A result that the output's type had to round takes the full product to check.
    let projected = builtin.inputs.len() == 2 && output.elements().saturating_mul(count) > LARGE_PRODUCT;
    Some(Linear {
        factors: factors().map(|buffer| buffer.dtype).collect(),
        count,
        alpha,
        beta,
        output: output.dtype,
        independent: !squared && !factors().all(broadcast),
        margin: if projected { 6.5 } else { 2.5 },
    })
}

/// Negative values show a maximum that starts from zero, and a peak at an end one that skips it. Peaks
/// differ, since long rows of a narrow type otherwise all have one maximum, and any row would do.
fn peaks(x: &Buffer) -> Option<Content> {
    let (low, high) = match (&x.fill, Content::of(&x.fill, x.dtype).ok()?) {
        (Fill::Seeded, Content::Floats { low, .. }) => (low, low / 4.0),
        (Fill::Seeded, Content::Integers { low: low @ ..0, .. }) => (low as f64, low as f64 / 4.0),
        (Fill::Seeded, Content::Integers { low, high }) => (low as f64, high as f64),
        (Fill::Uniform { low, high }, _) => (*low, *high),
        _ => return None,
    };
    let between = |low, high| Content::of(&Fill::Uniform { low, high }, x.dtype).ok().map(Box::new);
    let middle = low / 2.0 + high / 2.0;
    Some(Content::Peaks { below: between(low, middle)?, peaks: between(middle / 2.0 + high / 2.0, high)? })
}
