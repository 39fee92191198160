//! What is known of each input of a case: its ordinary values, its domain, and the limits of the operation.

use super::limits::Limits;
use crate::model::problem::{Buffer, Domain, Fill, Operation, Problem};
use crate::verify::memory::{Content, Interval, Units};
use crate::verify::passes::{InputPass, builtin_of};

pub struct Input<'a> {
    /// Its index in `Problem::buffers`.
    pub index: usize,
    pub buffer: &'a Buffer,
    /// Its place among a built-in's operands.
    pub operand: Option<usize>,
    /// Where its first pass draws from.
    pub ordinary: Interval,
    /// The values that are both valid and safe. `None` if it must keep its ordinary ones.
    pub limits: Option<Limits>,
    pub units: Units,
}

/// The inputs of `problem`, whose first pass is `first`.
pub fn inputs<'a>(problem: &'a Problem, first: &InputPass) -> Vec<Input<'a>> {
    let builtin = builtin_of(problem);
    let input = |(index, (buffer, content)): (usize, (&'a Buffer, &Option<Content>))| {
        let domain = domain(buffer);
        let limits = match builtin {
            Some(builtin) => Limits::of(builtin, problem, index),
            None => {
                Some(Limits::unknown(buffer.dtype, domain.is_some_and(|domain| domain.size() < f64::MAX)))
            }
        };
        let limits = limits
            .zip(domain)
            .and_then(|(limits, domain)| Some(Limits { range: limits.range.within(domain)?, ..limits }));
        let operand = builtin.and_then(|builtin| builtin.inputs.iter().position(|input| *input == index));
        let units = match (builtin.map(|builtin| builtin.operation), operand) {
            (Some(Operation::Gemm { .. }), Some(1)) if buffer.shape.len() > 1 => Units::Columns,
            (Some(Operation::Attention { .. }), Some(2)) => Units::Columns,
            (
                Some(
                    Operation::Convert
                    | Operation::Transpose
                    | Operation::Axpy { .. }
                    | Operation::Conv2d(_)
                    | Operation::Activation(_),
                ),
                _,
            ) => Units::Stretches,
            _ => Units::Rows,
        };
        let ordinary = content
            .as_ref()?
            .interval()
            .filter(|values| values.size().is_finite())
            .unwrap_or(Interval::around_zero(1.0));
        (buffer.elements() > 0).then_some(Input { index, buffer, operand, ordinary, limits, units })
    };
    problem.buffers().zip(&first.contents).enumerate().filter_map(input).collect()
}

/// The values that the test allows in `buffer`. `None` where it allows only those of the fill itself.
fn domain(buffer: &Buffer) -> Option<Interval> {
    match (buffer.domain, &buffer.fill) {
        (Some(Domain::Range { low, high }), _) | (None, &Fill::Uniform { low, high }) => {
            Some(Interval::new(low, high))
        }
        (Some(Domain::Any), _) | (None, Fill::Seeded) => Some(Interval::around_zero(f64::MAX)),
        (
            None,
            Fill::Constant(_)
            | Fill::Normal { .. }
            | Fill::Choice(_)
            | Fill::Iota
            | Fill::Permutation
            | Fill::File(_)
            | Fill::Python(_),
        ) => None,
    }
}

impl Input<'_> {
    /// The length of its `nth` axis from the end, or 1 if it has none.
    pub fn axis(&self, nth: usize) -> usize {
        self.buffer.shape.iter().rev().nth(nth).copied().unwrap_or(1)
    }

    /// Whether the test allows any value in it.
    pub fn is_unbounded(&self) -> bool {
        domain(self.buffer).is_some_and(|domain| domain.size() == f64::MAX)
    }

    /// How many families it can hold in one pass, each with something of its own to show.
    pub fn room_for_families(&self) -> usize {
        const LEAST_STRETCH: usize = 64;
        match self.units {
            Units::Rows => self.buffer.elements() / self.axis(0),
            Units::Columns => self.axis(0),
            Units::Stretches => (self.buffer.elements() / LEAST_STRETCH).max(1),
        }
    }
}
