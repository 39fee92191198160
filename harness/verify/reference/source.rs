//! References that are C++ functions: checks their parameters, calls them, and judges with their results.

use super::closure::{self, UNWRITTEN};
use super::trampoline::Trampoline;
use crate::model::number::DType;
use crate::model::problem::{Arg, Buffer, Problem, Role, Scalar, Value};
use crate::model::status::Fault;
use crate::verify::judge::Judge;
use crate::verify::memory::{Array, Memory, Poison, Zone};
use crate::verify::parallel;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// Words on each side of an array, which show a reference that writes outside it.
const GUARD: usize = 512;

pub struct Compiled {
    function: String,
    trampoline: Trampoline,
}

/// One array as the function takes it: dense, and with floats widened to f64.
struct Operand {
    layout: Buffer,
    words: Vec<u64>,
    /// Differs between arrays, so that a copy from one's guard to another's shows.
    guard: u64,
}

impl Operand {
    fn new(array: Array, index: usize, poison: Poison) -> Self {
        let Buffer { name, role, dtype, shape, .. } = array.buffer;
        let layout = Buffer::dense(
            name,
            *role,
            if dtype.is_float() {
                DType::F64
            } else if dtype.is_packed() {
                dtype.widened()
            } else {
                *dtype
            },
            shape,
        );
        let guard = UNWRITTEN.to_bits() + 1 + index as u64;
        let mut words = vec![guard; 2 * GUARD + layout.span_bytes().div_ceil(8)];
        let inner = &mut words[GUARD..];
        let bytes = &mut bytemuck::cast_slice_mut::<u64, u8>(inner)[..layout.span_bytes()];
        match (dtype.is_float(), role.is_input()) {
            (true, true) => parallel::pieces_mut(bytemuck::cast_slice_mut(bytes), 1)
                .for_each(|(start, piece)| array.read(start, piece)),
            (true, false) => bytemuck::cast_slice_mut(bytes).fill(UNWRITTEN),
            (false, true) => bytes.copy_from_slice(&array.packed()),
            (false, false) => {
                let element = poison.element(*dtype, index, Zone::Elements);
                bytes.chunks_mut(element.len()).for_each(|slot| slot.copy_from_slice(&element));
            }
        }
        Self { layout, words, guard }
    }

    fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words[GUARD..])[..self.layout.span_bytes()]
    }

    fn array(&self) -> Array<'_> {
        Array::new(&self.layout, self.bytes())
    }

    fn is_overrun(&self) -> bool {
        let (all, guard) = (bytemuck::cast_slice::<u64, u8>(&self.words), self.guard.to_le_bytes());
        (0..8 * GUARD)
            .chain(8 * GUARD + self.layout.span_bytes()..all.len())
            .any(|at| all[at] != guard[at % 8])
    }
}

impl Compiled {
    pub fn build(
        source: &Path,
        function: &str,
        include: &[PathBuf],
        cache: &crate::toolchain::compile::Cache,
    ) -> Result<Self, Fault> {
        let trampoline = Trampoline::build(source, function, include, cache).map_err(|fault| {
            Fault::error(format!("the reference `{function}` in {} {}", source.display(), fault.message))
        })?;
        Ok(Self { function: function.to_owned(), trampoline })
    }

    /// Checks the function's parameters against `args`.
    pub fn check(&self, args: &[Arg]) -> Result<(), Fault> {
        let (function, parameters) = (&self.function, &self.trampoline.parameters);
        let cause = match args.iter().zip(parameters).position(|(arg, parameter)| !takes(parameter, arg)) {
            _ if parameters.len() != args.len() => {
                format!("takes {} parameters, but `args` has {}", parameters.len(), args.len())
            }
            Some(at) => format!(
                "takes {} as parameter {}, but `{}` needs {}",
                in_cpp(&parameters[at]),
                at + 1,
                args[at].name(),
                in_cpp(&wanted(&args[at]))
            ),
            None => return Ok(()),
        };
        let declare = |arg: &Arg| {
            let constant = arg.as_buffer().is_some_and(|buffer| buffer.role == Role::In);
            format!("{}{} {}", if constant { "const " } else { "" }, in_cpp(&wanted(arg)), arg.name())
        };
        let declaration: Vec<String> = args.iter().map(declare).collect();
        Err(Fault::error(format!(
            "the reference `{function}` {cause}\ndeclare it as: extern \"C\" void {function}({})",
            declaration.join(", ")
        )))
    }

    pub fn answer(&self, problem: &Problem, memory: &Memory, judges: &[Judge]) -> Result<(), Fault> {
        let outputs = self.call(problem, memory, Poison::Nan)?;
        // No integer can mark an element as unwritten. So call twice with different poisons, and look for elements
        // that differ.
        let has_integers =
            outputs.iter().any(|output| output.layout.role == Role::Out && !output.layout.dtype.is_float());
        let again = if has_integers { Some(self.call(problem, memory, Poison::Large)?) } else { None };
        for (nth, (output, judge)) in outputs.iter().zip(judges).enumerate() {
            if output.layout.dtype.is_float() {
                closure::deliver(&self.function, bytemuck::cast_slice(output.bytes()), judge)?;
                continue;
            }
            let (array, other) = (output.array(), again.as_ref().map_or(output, |again| &again[nth]).array());
            closure::unwritten(&self.function, judge, |index| array.element(index) != other.element(index))?;
            parallel::pieces(output.layout.elements()).for_each(|piece| judge.take_integers(piece, array));
        }
        Ok(())
    }

    /// Returns the outputs.
    #[allow(unsafe_code)]
    fn call(&self, problem: &Problem, memory: &Memory, poison: Poison) -> Result<Vec<Operand>, Fault> {
        self.check(&problem.args)?;
        let count = problem.args.iter().filter_map(Arg::as_buffer).count();
        let mut operands: Vec<Operand> =
            (0..count).map(|index| Operand::new(memory.input(index), index, poison)).collect();
        let mut arrays = operands
            .iter_mut()
            .map(|operand| operand.words.as_mut_ptr().wrapping_add(GUARD).expose_provenance() as u64);
        let word = |(arg, parameter): (&Arg, &String)| match arg {
            Arg::Buffer(_) => arrays.next(),
            Arg::Scalar(scalar) => scalar_word(scalar, parameter),
        };
        let words: Vec<u64> = problem.args.iter().zip(&self.trampoline.parameters).filter_map(word).collect();
        let failed = |cause: String| Fault::error(format!("the reference `{}` {cause}", self.function));
        // SAFETY: `check` has matched each word with its parameter, and `operands` outlives the call.
        if let Some(thrown) = unsafe { self.trampoline.call(&words) } {
            return Err(failed(format!("threw: {thrown}")));
        }
        if let Some(operand) = operands.iter().find(|operand| operand.is_overrun()) {
            let Buffer { name, shape, .. } = &operand.layout;
            return Err(failed(format!(
                "wrote outside `{name}`, which it gets as a dense array of {shape:?}"
            )));
        }
        operands.retain(|operand| operand.layout.role.is_output());
        Ok(operands)
    }
}

/// The parameter that the documentation asks for, in the trampoline's spelling.
fn wanted(arg: &Arg) -> String {
    match arg {
        Arg::Buffer(buffer) if buffer.dtype.is_float() => "f64*".to_owned(),
        Arg::Buffer(buffer) if buffer.dtype.is_packed() => format!("{}*", buffer.dtype.widened()),
        Arg::Buffer(buffer) => format!("{}*", buffer.dtype),
        Arg::Scalar(scalar) if scalar.dtype.is_float() && scalar.dtype.size() < 4 => "f32".to_owned(),
        Arg::Scalar(scalar) => scalar.dtype.to_string(),
    }
}

fn takes(parameter: &str, arg: &Arg) -> bool {
    match arg {
        Arg::Buffer(_) => parameter == wanted(arg),
        Arg::Scalar(scalar) => scalar_word(scalar, parameter).is_some(),
    }
}

/// The scalar as a parameter of its own kind that holds it unchanged.
fn scalar_word(scalar: &Scalar, parameter: &str) -> Option<u64> {
    match (DType::from_name(parameter)?, &scalar.value) {
        (DType::F64, _) if scalar.dtype.is_float() => Some(scalar.received().to_bits()),
        (DType::F32, _) if scalar.dtype.is_float() && scalar.dtype != DType::F64 => {
            Some((scalar.received() as f32).to_bits().into())
        }
        (dtype, Value::Int(value)) if !scalar.dtype.is_float() => {
            dtype.integer_range()?.contains(&i128::from(*value)).then_some(*value as u64)
        }
        _ => None,
    }
}

fn in_cpp(spelling: &str) -> String {
    let base = spelling.trim_end_matches('*');
    let name = match base.split_at(1) {
        ("f", "32") => "float".to_owned(),
        ("f", "64") => "double".to_owned(),
        ("i", bits) => format!("int{bits}_t"),
        ("u", bits) => format!("uint{bits}_t"),
        ("b", _) => base.to_owned(),
        _ => return "a type that `args` cannot name".to_owned(),
    };
    name + &spelling[base.len()..]
}
