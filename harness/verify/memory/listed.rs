//! The fills that give each element its own value, whatever its address.

use super::fill_error::FillError;
use super::{Array, Random, npy, python};
use crate::model::number::DType;
use crate::model::problem::{Buffer, Fill, Problem, PythonFunction, Reference};
use crate::model::status::Fault;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub enum Listed {
    Iota,
    Permutation,
    File(PathBuf),
    Python(PythonFunction),
}

impl Listed {
    pub fn is_random(&self) -> bool {
        match self {
            Self::Iota | Self::File(_) => false,
            Self::Permutation | Self::Python(_) => true,
        }
    }

    /// `earlier` are the inputs that are declared before this one.
    pub fn write(
        &self,
        buffer: &Buffer,
        random: Random,
        earlier: &[Array],
        span: &mut [u8],
    ) -> Result<(), FillError> {
        let (packed, size) = (self.packed(buffer, random, earlier)?, buffer.dtype.size());
        for (index, element) in packed.chunks(size).enumerate() {
            span[buffer.offset(index) * size..][..size].copy_from_slice(element);
        }
        if Array::new(buffer, span).packed() == packed { Ok(()) } else { Err(FillError::AliasesDiffer) }
    }

    /// The elements' bytes, in row-major order.
    fn packed(&self, buffer: &Buffer, random: Random, earlier: &[Array]) -> Result<Vec<u8>, FillError> {
        let iota = || (0..buffer.elements()).map(|index| index as f64).collect::<Vec<_>>();
        match self {
            Self::Iota => encoded(&iota(), buffer.dtype),
            Self::Permutation => {
                let mut values = iota();
                (1..values.len())
                    .for_each(|index| values.swap(index, (random.at(index) % (index as u64 + 1)) as usize));
                encoded(&values, buffer.dtype)
            }
            Self::File(path) => npy::read(path, buffer.dtype, &buffer.shape)
                .map_err(|cause| FillError::Unreadable { path: path.clone(), cause }),
            Self::Python(function) => {
                let results = python::call(function, earlier, &[buffer], Some(random.0));
                let results =
                    results.map_err(|cause| FillError::Python { function: function.to_string(), cause })?;
                match results[0].array() {
                    array if array.buffer.dtype == buffer.dtype => Ok(array.packed()),
                    array => encoded(&array.values(), buffer.dtype),
                }
            }
        }
    }
}

/// Imports their scripts, and checks each function's parameters.
pub fn check_python_fills(problem: &Problem) -> Result<(), Fault> {
    // Golden files answer for one set of inputs.
    let may_be_random = !matches!(problem.reference, Reference::Files(_));
    let mut names: Vec<&str> =
        python::FILL_NAMES.into_iter().filter(|name| may_be_random || *name != "rng").collect();
    for buffer in problem.buffers().filter(|buffer| buffer.role.is_input()) {
        if let Fill::Python(function) = &buffer.fill {
            python::keywords(function, names.iter().copied()).map_err(|cause| {
                FillError::Python { function: function.to_string(), cause }.for_buffer(buffer)
            })?;
        }
        names.push(&buffer.name);
    }
    Ok(())
}

fn encoded(values: &[f64], dtype: DType) -> Result<Vec<u8>, FillError> {
    values.iter().try_for_each(|value| FillError::check(*value, dtype))?;
    let mut packed = vec![0; values.len() * dtype.size()];
    dtype.encode_all(values, &mut packed);
    Ok(packed)
}
