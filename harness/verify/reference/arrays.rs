//! References that come as whole arrays: from a Python function, or from golden files.

use crate::model::number::DType;
use crate::model::problem::{Buffer, Problem, PythonFunction};
use crate::model::status::Fault;
use crate::toolchain::python::PythonError;
use crate::verify::judge::Judge;
use crate::verify::memory::npy::{self, NpyError};
use crate::verify::memory::{Dense, Memory, python};
use crate::verify::parallel;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Imports the script, and checks the function's parameters.
pub fn check_python(function: &PythonFunction, problem: &Problem) -> Result<(), Fault> {
    let inputs = problem.buffers().filter(|buffer| buffer.role.is_input()).map(|buffer| buffer.name.as_str());
    python::keywords(function, inputs).map(drop).map_err(|error| failed(function, error))
}

pub fn answer_from_python(function: &PythonFunction, memory: &Memory, judges: &[Judge]) -> Result<(), Fault> {
    let inputs = memory.buffers().filter(|(_, buffer)| buffer.role.is_input());
    let inputs: Vec<_> = inputs.map(|(index, _)| memory.input(index)).collect();
    let outputs: Vec<_> = judges.iter().map(|judge| judge.got.buffer).collect();
    let answers = python::call(function, &inputs, &outputs, None).map_err(|error| failed(function, error))?;
    answers.iter().zip(judges).for_each(|(answer, judge)| deliver(answer, judge));
    Ok(())
}

fn failed(function: &PythonFunction, error: PythonError) -> Fault {
    Fault::error(format!("the reference {function} {error}"))
}

pub fn answer_from_files(files: &BTreeMap<String, PathBuf>, judges: &[Judge]) -> Result<(), Fault> {
    judges.iter().try_for_each(|judge| {
        let (output, path) = (judge.got.buffer, &files[&judge.got.buffer.name]);
        read_golden(path, output).map(|answer| deliver(&answer, judge)).map_err(|cause| {
            Fault::error(format!(
                "the reference for `{}`: cannot read {}: {cause}",
                output.name,
                path.display()
            ))
        })
    })
}

/// A golden file may have any type of its output's kind, and is not rounded to the output's.
fn read_golden(path: &Path, output: &Buffer) -> Result<Dense, NpyError> {
    let read =
        |dtype| npy::read(path, dtype, &output.shape).map(|bytes| Dense::new(dtype, &output.shape, bytes));
    let kin = DType::ALL.into_iter().filter(|dtype| {
        dtype.is_float() == output.dtype.is_float() && npy::is_native(*dtype) && !dtype.is_packed()
    });
    let mut tries = kin.map(read).filter(|outcome| !matches!(outcome, Err(NpyError::Type { .. })));
    tries.next().unwrap_or_else(|| read(output.dtype))
}

fn deliver(answer: &Dense, judge: &Judge) {
    let answer = answer.array();
    parallel::pieces(answer.buffer.elements()).for_each(|piece| {
        if answer.buffer.dtype.is_float() {
            let mut values = vec![0.0; piece.len()];
            answer.read(piece.start, &mut values);
            judge.take_exact(piece.start, &values);
        } else {
            judge.take_integers(piece, answer);
        }
    });
}
