//! References that are Rust closures.

use crate::model::problem::{Arg, Problem, Role};
use crate::model::status::Fault;
use crate::support::wording;
use crate::verify::judge::Judge;
use crate::verify::memory::{Memory, coordinates};
use crate::verify::parallel;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

/// What a reference's `out` arrays start with: a NaN that no arithmetic on numbers makes.
pub const UNWRITTEN: f64 = f64::from_bits(0x7ff8_0000_5eed_0bad);

pub type Closure = Arc<dyn Fn(&Inputs, &mut Outputs) + Send + Sync>;

/// References written in Rust, each under the name that a suite gives it.
#[derive(Clone, Default)]
pub struct Closures(BTreeMap<String, Closure>);

impl Closures {
    /// Registers `reference`, which must write every element of every output. A test that uses it needs a
    /// `tolerance`. If it panics, the case is an `error` with the panic's message.
    pub fn insert(
        &mut self,
        name: impl Into<String>,
        reference: impl Fn(&Inputs, &mut Outputs) + Send + Sync + 'static,
    ) {
        self.0.insert(name.into(), Arc::new(reference));
    }

    pub(super) fn get(&self, name: &str) -> Result<&Closure, Fault> {
        self.0.get(name).ok_or_else(|| match self.0.is_empty() {
            true => Fault::error(format!(
                "the reference `{name}` is a Rust closure, and this program has none; run the suite from the crate that registers it"
            )),
            false => Fault::error(wording::unknown("closure", name, self.0.keys())),
        })
    }
}

impl fmt::Debug for Closures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// What a reference may read: one case's inputs as the kernel sees them, widened to f64.
///
/// A name that the case lacks makes it an `error` that gives the nearest name.
#[derive(Debug)]
pub struct Inputs {
    buffers: BTreeMap<String, Vec<f64>>,
    shapes: BTreeMap<String, Vec<usize>>,
    scalars: BTreeMap<String, f64>,
}

/// What a reference must write. Its values are rounded to each buffer's type when they are compared.
#[derive(Debug)]
pub struct Outputs {
    buffers: BTreeMap<String, Vec<f64>>,
}

impl Inputs {
    /// The elements of an `in` or `inout` buffer in row-major order, whatever its strides.
    pub fn buffer(&self, name: &str) -> &[f64] {
        find(&self.buffers, "input", name).as_slice()
    }

    /// The length of each axis of any buffer, outputs included.
    pub fn shape(&self, name: &str) -> &[usize] {
        find(&self.shapes, "buffer", name).as_slice()
    }

    /// A scalar of `args`, or else a numeric parameter of the case.
    pub fn scalar(&self, name: &str) -> f64 {
        *find(&self.scalars, "scalar", name)
    }
}

impl Outputs {
    /// The elements of an output in row-major order. An `out` buffer starts as NaN, an `inout` one as its input.
    pub fn buffer(&mut self, name: &str) -> &mut [f64] {
        find(&self.buffers, "output", name);
        self.buffers.get_mut(name).map_or(&mut [], Vec::as_mut_slice)
    }
}

fn find<'a, T>(named: &'a BTreeMap<String, T>, what: &str, name: &str) -> &'a T {
    // Unwinding without the panic hook keeps a backtrace off the terminal: the case reports the cause.
    named
        .get(name)
        .unwrap_or_else(|| panic::resume_unwind(Box::new(wording::unknown(what, name, named.keys()))))
}

pub fn answer(
    name: &str,
    closure: &Closure,
    problem: &Problem,
    memory: &Memory,
    judges: &[Judge],
) -> Result<(), Fault> {
    let declared = || memory.buffers().filter(|(_, buffer)| buffer.role != Role::Scratch);
    let arrays = |wanted: fn(Role) -> bool| {
        let array = |index: usize| match memory.buffer(index) {
            buffer if buffer.role == Role::Out => (buffer.name.clone(), vec![UNWRITTEN; buffer.elements()]),
            buffer => (buffer.name.clone(), memory.input(index).values()),
        };
        declared().filter(|(_, buffer)| wanted(buffer.role)).map(|(index, _)| array(index)).collect()
    };
    let params = problem.params.iter().filter_map(|(name, value)| Some((name.clone(), value.as_f64()?)));
    let scalars =
        problem.args.iter().filter_map(Arg::as_scalar).map(|scalar| (scalar.name.clone(), scalar.received()));
    let inputs = Inputs {
        buffers: arrays(Role::is_input),
        shapes: declared().map(|(_, buffer)| (buffer.name.clone(), buffer.shape.clone())).collect(),
        scalars: params.chain(scalars).collect(),
    };
    let mut outputs = Outputs { buffers: arrays(Role::is_output) };
    panic::catch_unwind(AssertUnwindSafe(|| closure(&inputs, &mut outputs))).map_err(|payload| {
        let cause =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Fault::error(format!("the reference `{name}` failed: {}", cause.unwrap_or("it panicked")))
    })?;
    judges.iter().try_for_each(|judge| deliver(name, &outputs.buffers[&judge.got.buffer.name], judge))
}

/// Hands a whole output of the reference `name` to its judge.
pub fn deliver(name: &str, values: &[f64], judge: &Judge) -> Result<(), Fault> {
    unwritten(name, judge, |index| values[index].abs().to_bits() == UNWRITTEN.to_bits())?;
    parallel::pieces(values.len()).for_each(|piece| judge.take_exact(piece.start, &values[piece]));
    Ok(())
}

/// Refuses a reference that left an element of `judge`'s output as it found it, or added to it.
pub fn unwritten(name: &str, judge: &Judge, is_unwritten: impl Fn(usize) -> bool) -> Result<(), Fault> {
    let (buffer, total) = (judge.got.buffer, judge.got.buffer.elements());
    let mut missed = (0..total).filter(|index| is_unwritten(*index));
    let Some(first) = missed.next() else { return Ok(()) };
    Err(Fault::error(format!(
        "the reference `{name}` left {} of {total} elements of `{}` unwritten, or read them first; \
         the first is at {:?}, and an `out` array does not start as zeros",
        1 + missed.count(),
        buffer.name,
        coordinates(&buffer.shape, first),
    )))
}
