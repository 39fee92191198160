//! A problem: its arguments, its reference and its tolerance.

use super::{Arg, Buffer, Builtin, Fill, PythonFunction, Value};
use crate::model::number::DType;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// One case, as one variant on one target must solve it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// The test's `args`, in declared order.
    pub args: Vec<Arg>,
    /// The variant's workspace.
    pub scratch: Vec<Buffer>,
    /// The case's parameters.
    pub params: BTreeMap<String, Value>,
    pub reference: Reference,
    /// Replaces the derived bound.
    pub tolerance: Option<Tolerance>,
    pub arithmetic: Arithmetic,
}

impl Problem {
    /// The same problem, as if its test had no `domain`.
    pub fn without_domains(&self) -> Self {
        let plain = |arg: &Arg| match arg {
            Arg::Buffer(buffer) => Arg::Buffer(Buffer { domain: None, ..buffer.clone() }),
            Arg::Scalar(_) => arg.clone(),
        };
        Self { args: self.args.iter().map(plain).collect(), ..self.clone() }
    }

    /// A case may be empty, to check that its launch succeeds.
    pub fn has_output_elements(&self) -> bool {
        self.buffers().any(|buffer| buffer.role.is_output() && buffer.elements() > 0)
    }

    pub fn uses_python(&self) -> bool {
        matches!(self.reference, Reference::Python(_))
            || self.buffers().any(|buffer| matches!(buffer.fill, Fill::Python(_)))
    }

    /// The buffers of `args` and then the scratch buffers. Launches and memory images index this order.
    pub fn buffers(&self) -> impl Iterator<Item = &Buffer> {
        self.args.iter().filter_map(Arg::as_buffer).chain(&self.scratch)
    }
}

/// Where the right answer comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reference {
    Builtin(Builtin),
    /// An `extern "C"` function that takes `args`, with every floating-point buffer as `double*`.
    Source {
        source: PathBuf,
        function: String,
        include: Vec<PathBuf>,
    },
    /// A closure that a Rust front end registered under this name.
    Closure(String),
    Python(PythonFunction),
    /// A `.npy` file for each output, by its name.
    Files(BTreeMap<String, PathBuf>),
}

/// A bound that the suite states itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tolerance {
    Exact,
    Ulps(f64),
    Relative { rtol: f64, atol: f64 },
}

/// How this variant computes on this target. Each field that is set widens the derived error bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arithmetic {
    pub accumulator: Option<Accumulator>,
    /// The matrix unit that the variant requires.
    pub matrix_unit: Option<MatrixUnit>,
    /// The matrix unit reads subnormal 16-bit inputs as zero.
    pub flushes_subnormals: bool,
}

/// An accumulator narrower than the usual one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Accumulator {
    Type(DType),
    /// Bits of significand that a matrix unit keeps.
    Bits(u32),
}

/// A family of matrix instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MatrixUnit {
    Mfma,
    Wmma,
    Mma,
}
