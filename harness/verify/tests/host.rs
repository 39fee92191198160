//! Problems written as briefly as in a suite, and closures that stand in for kernels.

use crate::backend::{Image, Subject};
use crate::model::number::DType;
use crate::model::problem::{
    Arg, Arithmetic, Buffer, Builtin, Fill, Problem, Reference, Role, Scalar, Value,
};
use crate::model::record::Accuracy;
use crate::model::status::{Fault, Status};
use crate::toolchain::compile::Cache;
use crate::verify::memory::Array;
use crate::verify::{Closures, Harshness, Options, Verifier};
use std::collections::BTreeMap;

/// Reads `in f16 a 2 3 / 1 2` (shape, then strides) and `f32 alpha 1.5`, separated by commas.
pub fn args(text: &str) -> Vec<Arg> {
    let arg = |text: &str| {
        let words: Vec<&str> = text.split_whitespace().collect();
        let role = match words[0] {
            "in" => Role::In,
            "out" => Role::Out,
            "inout" => Role::InOut,
            dtype => {
                let value =
                    words[2].parse().map_or_else(|_| Value::Float(words[2].parse().unwrap()), Value::Int);
                return Arg::Scalar(Scalar {
                    name: words[1].into(),
                    dtype: DType::from_name(dtype).unwrap(),
                    value,
                });
            }
        };
        let numbers = |words: &[&str]| words.iter().map(|word| word.parse().unwrap()).collect::<Vec<usize>>();
        let mut lists = words[3..].split(|word| *word == "/").map(numbers);
        let dense =
            Buffer::dense(words[2], role, DType::from_name(words[1]).unwrap(), &lists.next().unwrap());
        Arg::Buffer(Buffer { strides: lists.next().unwrap_or(dense.strides.clone()), ..dense })
    };
    text.split(',').map(arg).collect()
}

pub fn problem(builtin: &str, text: &str) -> Problem {
    let bound = Builtin::bind(builtin, &BTreeMap::new(), &args(text), &BTreeMap::new()).unwrap();
    against(Reference::Builtin(bound), text)
}

pub fn against(reference: Reference, text: &str) -> Problem {
    let (scratch, params) = Default::default();
    Problem {
        args: args(text),
        scratch,
        params,
        reference,
        tolerance: None,
        arithmetic: Arithmetic::default(),
    }
}

/// The problem with the fill of its first `count` buffers replaced.
pub fn filled(mut problem: Problem, count: usize, fill: &Fill) -> Problem {
    for arg in problem.args.iter_mut().take(count) {
        if let Arg::Buffer(buffer) = arg {
            buffer.fill = fill.clone();
        }
    }
    problem
}

/// What a kernel sees.
pub struct Device<'a> {
    buffers: Vec<&'a Buffer>,
    images: &'a mut [Image],
    /// Counted from 1.
    pub run: usize,
    pub seed: u64,
}

impl Device<'_> {
    pub fn read(&self, buffer: usize) -> Vec<f64> {
        let image = &self.images[buffer];
        Array::new(self.buffers[buffer], &image.bytes[image.buffer.clone()]).values()
    }

    pub fn floats(&self, buffer: usize) -> Vec<f32> {
        self.read(buffer).into_iter().map(|value| value as f32).collect()
    }

    /// The bytes from an offset in elements, which may lie outside the buffer.
    pub fn at(&mut self, buffer: usize, offset: isize) -> &mut [u8] {
        let (image, size) = (&mut self.images[buffer], self.buffers[buffer].dtype.size());
        &mut image.bytes[image.buffer.start.strict_add_signed(offset * size as isize)..][..size]
    }

    pub fn store(&mut self, buffer: usize, offset: isize, value: f64) {
        let dtype = self.buffers[buffer].dtype;
        dtype.encode(value, self.at(buffer, offset));
    }

    /// Writes from the buffer's start, ignoring its strides.
    pub fn write<T: Into<f64>>(&mut self, buffer: usize, values: impl IntoIterator<Item = T>) {
        let values: Vec<f64> = values.into_iter().map(Into::into).collect();
        let (image, dtype) = (&mut self.images[buffer], self.buffers[buffer].dtype);
        dtype.encode_all(&values, &mut image.bytes[image.buffer.start..][..values.len() * dtype.size()]);
    }
}

struct Kernel<'a, F>(&'a Problem, F, usize);

impl<F: FnMut(&mut Device)> Subject for Kernel<'_, F> {
    fn execute(&mut self, images: &mut [Image], seed: u64) -> Result<(), Fault> {
        self.2 += 1;
        (self.1)(&mut Device { buffers: self.0.buffers().collect(), images, run: self.2, seed });
        Ok(())
    }
}

pub type Judged = Result<Accuracy, Fault>;

pub fn options(seed: u64) -> Options {
    Options { seed, repeat: 1, dump: None }
}

/// For references that build nothing.
pub fn verifier(closures: Closures) -> Verifier {
    Verifier::new(&Cache::at("/nonexistent".into()), closures)
}

pub fn verify_with(
    verifier: &mut Verifier,
    problem: &Problem,
    options: &Options,
    kernel: impl FnMut(&mut Device),
) -> Judged {
    verifier.verify(problem, &mut Kernel(problem, kernel, 0), options)
}

/// Runs only the harsh passes, and returns their notes.
pub fn verify_harsh(
    closures: Closures,
    problem: &Problem,
    seed: u64,
    harshness: Harshness,
    kernel: impl FnMut(&mut Device),
) -> Result<Vec<String>, Fault> {
    verifier(closures).verify_harsh(problem, &mut Kernel(problem, kernel, 0), &options(seed), harshness)
}

pub fn verify(problem: &Problem, seed: u64, kernel: impl FnMut(&mut Device)) -> Judged {
    verify_with(&mut verifier(Closures::default()), problem, &options(seed), kernel)
}

#[track_caller]
pub fn passes(problem: &Problem, seeds: u64, mut kernel: impl FnMut(&mut Device)) {
    for seed in 0..seeds {
        if let Err(fault) = verify(problem, seed, &mut kernel) {
            panic!("seed {seed}: {fault}\n{:?}", problem.args);
        }
    }
    if let Err(fault) = verify_harsh(Closures::default(), problem, seeds, Harshness::Usual, kernel) {
        panic!("{fault}\n{:?}", problem.args);
    }
}

#[track_caller]
pub fn ends(verdict: Judged, status: Status, saying: &[&str]) {
    let fault = verdict.expect_err("it passed");
    assert!(
        fault.status == status && saying.iter().all(|text| fault.message.contains(text)),
        "{saying:?} in\n{fault}"
    );
}

#[track_caller]
pub fn fails(problem: &Problem, saying: &[&str], kernel: impl FnMut(&mut Device)) {
    ends(verify(problem, 1, kernel), Status::Fail, saying);
}

/// `dot` of each row of buffer 0 with each column of buffer 1.
pub fn products<T: Copy>(a: &[T], b: &[T], k: usize, dot: impl Fn(&[T], &[T]) -> T) -> Vec<T> {
    let n = b.len() / k;
    let columns: Vec<Vec<T>> =
        (0..n).map(|column| b[column..].iter().step_by(n).copied().collect()).collect();
    a.chunks(k).flat_map(|row| columns.iter().map(|column| dot(row, column))).collect()
}

pub fn sequential(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
