//! Calls a Python function on a case's arrays. They lie in memory that both processes share.

use super::{Array, Dense};
use crate::model::number::DType;
use crate::model::problem::{Buffer, PythonFunction, Value};
use crate::support::wording;
use crate::toolchain::python::{self, Call, PythonError, Slot};
use crate::verify::parallel;
use nix::sys::memfd::{MFdFlags, memfd_create};
use rayon::prelude::*;
use serde_json::json;
use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;

/// What only a fill may name.
pub const FILL_NAMES: [&str; 2] = ["shape", "rng"];
const SLOT_ALIGNMENT: u64 = 64;

/// Those of the function's values and of `others` that it takes. It must need nothing else.
pub fn keywords<'a>(
    function: &'a PythonFunction,
    others: impl Iterator<Item = &'a str>,
) -> Result<BTreeSet<&'a str>, PythonError> {
    let mut offered: BTreeSet<&str> = function.values.keys().map(String::as_str).chain(others).collect();
    let parameters = python::parameters(function)?;
    let mut required =
        parameters.iter().filter(|parameter| parameter.is_required).flat_map(|parameter| &parameter.name);
    if let Some(name) = required.find(|name| !offered.contains(name.as_str())) {
        return Err(PythonError::Failed(format!("has an {}", wording::unknown("parameter", name, offered))));
    }
    offered.retain(|name| {
        parameters.iter().any(|parameter| parameter.name.as_deref().is_none_or(|own| own == *name))
    });
    Ok(offered)
}

/// Gives an array for each of `outputs`: of its own type if that is an integer which holds it, and else of f64.
/// A fill has a `seed`.
pub fn call(
    function: &PythonFunction,
    inputs: &[Array],
    outputs: &[&Buffer],
    seed: Option<u64>,
) -> Result<Vec<Dense>, PythonError> {
    let own_names = FILL_NAMES.into_iter().filter(|_| seed.is_some());
    let taken = keywords(function, inputs.iter().map(|input| input.buffer.name.as_str()).chain(own_names))?;
    let inputs: Vec<&Array> =
        inputs.iter().filter(|input| taken.contains(input.buffer.name.as_str())).collect();
    let mut end = 0;
    let mut slot = |buffer, dtype: DType| {
        let offset = end;
        end += (8 * Buffer::elements(buffer) as u64).next_multiple_of(SLOT_ALIGNMENT);
        Slot { name: &buffer.name, dtype: dtype.name(), shape: &buffer.shape, offset }
    };
    let memory =
        File::from(memfd_create("wavecheck-arrays", MFdFlags::MFD_CLOEXEC).map_err(io::Error::from)?);
    let values = function.values.iter().map(|(name, value)| (name.as_str(), to_json(value)));
    let shape = seed.map(|_| ("shape", json!(outputs[0].shape)));
    let call = Call {
        memory: format!("/proc/{}/fd/{}", std::process::id(), memory.as_raw_fd()).into(),
        values: values.chain(shape).filter(|(name, _)| taken.contains(name)).collect(),
        inputs: inputs
            .iter()
            .map(|input| {
                slot(
                    input.buffer,
                    if input.buffer.dtype == DType::Bool { DType::Bool } else { widened(input.buffer.dtype) },
                )
            })
            .collect(),
        outputs: outputs.iter().map(|output| slot(output, widened(output.dtype))).collect(),
        seed: seed.filter(|_| taken.contains("rng")),
    };
    // An empty file cannot be mapped.
    memory.set_len(end + SLOT_ALIGNMENT)?;
    inputs.iter().zip(&call.inputs).try_for_each(|(input, slot)| write(input, &memory, slot.offset))?;
    let fits = python::call(function, &call)?;
    let read = |((output, slot), fits): ((&&Buffer, &Slot), bool)| {
        let dtype = if fits { widened(output.dtype) } else { DType::F64 };
        let mut bytes = vec![0; output.elements() * dtype.size()];
        memory.read_exact_at(&mut bytes, slot.offset)?;
        Ok(Dense::new(dtype, &output.shape, bytes))
    };
    outputs.iter().zip(&call.outputs).zip(fits).map(read).collect()
}

fn widened(dtype: DType) -> DType {
    if dtype.is_float() { DType::F64 } else { dtype.widened() }
}

fn write(input: &Array, memory: &File, offset: u64) -> io::Result<()> {
    if !input.buffer.dtype.is_float() {
        return memory.write_all_at(&input.packed(), offset);
    }
    parallel::pieces(input.buffer.elements()).try_for_each(|piece| {
        let mut values = vec![0.0; piece.len()];
        input.read(piece.start, &mut values);
        memory.write_all_at(bytemuck::cast_slice(&values), offset + 8 * piece.start as u64)
    })
}

fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Int(value) => json!(value),
        // JSON has no infinity.
        Value::Float(value) => json!({ "float": format!("{value:?}") }),
        Value::Text(value) => json!(value),
    }
}
