//! The buffers and scalars of a case.

use super::{Domain, Special};
use crate::model::number::DType;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::PathBuf;

/// The value of a parameter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Int(i64),
    Float(f64),
    Text(String),
}

impl Value {
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(*value as f64),
            Self::Float(value) => Some(*value),
            Self::Text(_) => None,
        }
    }

    /// The spelling in C++, where a whole float keeps its point.
    pub fn to_code(&self) -> String {
        match self {
            Self::Float(value) => format!("{value:?}"),
            other => other.to_string(),
        }
    }
}

/// The spelling in a case id: floats take their shortest form.
impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => format!("{value:?}").trim_end_matches(".0").fmt(f),
            Self::Text(value) => value.fmt(f),
        }
    }
}

/// What a kernel may do with a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    In,
    Out,
    InOut,
    /// A variant's own workspace. It starts poisoned and its contents are not checked.
    Scratch,
}

impl Role {
    pub fn is_input(self) -> bool {
        matches!(self, Self::In | Self::InOut)
    }

    pub fn is_output(self) -> bool {
        matches!(self, Self::Out | Self::InOut)
    }
}

/// What an input holds before the kernel runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Fill {
    /// Floats uniform in -1 to 1, integers in -100 to 100 or 0 to 200.
    #[default]
    Seeded,
    /// Both ends are included for integers.
    Uniform {
        low: f64,
        high: f64,
    },
    Constant(f64),
    /// Values beyond `low` and `high`, the ends of the domain, become those.
    Normal {
        mean: f64,
        deviation: f64,
        low: f64,
        high: f64,
    },
    /// Each element is one of these.
    Choice(Vec<f64>),
    /// Each element is its own index in row-major order.
    Iota,
    /// The same numbers in a random order.
    Permutation,
    /// A `.npy` file.
    File(PathBuf),
    Python(PythonFunction),
}

/// A reference or a fill that is written in Python.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PythonFunction {
    pub source: PathBuf,
    pub function: String,
    /// Where its imports are looked for, after its own folder.
    pub include: Vec<PathBuf>,
    /// The case's parameters and scalars, of which it gets those that it names.
    pub values: BTreeMap<String, Value>,
}

impl Display for PythonFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` in {}", self.function, self.source.display())
    }
}

/// An array in device memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Buffer {
    pub name: String,
    pub role: Role,
    pub dtype: DType,
    pub shape: Vec<usize>,
    /// In elements, one for each axis.
    pub strides: Vec<usize>,
    pub fill: Fill,
    /// The length along each axis of the part that holds values. The rest may be read, and is poisoned.
    pub valid: Option<Vec<usize>>,
    /// Without one, a fill other than the default is the domain.
    pub domain: Option<Domain>,
    /// The test's `special`, for a floating-point input.
    pub special: Vec<Special>,
}

impl Buffer {
    /// A row-major buffer with no gaps.
    pub fn dense(name: &str, role: Role, dtype: DType, shape: &[usize]) -> Self {
        let mut strides = vec![1_usize; shape.len()];
        for axis in (1..shape.len()).rev() {
            // Each packed row starts on a byte.
            let padding = usize::from(dtype.is_packed() && axis == shape.len() - 1) * (shape[axis] % 2);
            strides[axis - 1] = strides[axis].saturating_mul(shape[axis] + padding);
        }
        Self {
            name: name.to_owned(),
            role,
            dtype,
            shape: shape.to_vec(),
            strides,
            fill: Fill::Seeded,
            valid: None,
            domain: None,
            special: Vec::new(),
        }
    }

    /// The number of logical elements.
    pub fn elements(&self) -> usize {
        self.shape.iter().product()
    }

    /// Where element `index` lies in memory, in elements.
    pub fn offset(&self, mut index: usize) -> usize {
        let mut offset = 0;
        for (size, stride) in self.shape.iter().zip(&self.strides).rev() {
            offset += index % size * stride;
            index /= size;
        }
        offset
    }

    /// Bytes on the host from the first element to the end of the last, gaps included.
    pub fn span_bytes(&self) -> usize {
        if self.elements() == 0 {
            return 0;
        }
        let last: usize =
            self.shape.iter().zip(&self.strides).map(|(size, stride)| (size - 1) * stride).sum();
        (last + 1) * self.dtype.size()
    }

    /// Bytes that one pass over the elements touches: gaps do not count, and a broadcast element counts once.
    pub fn touched_bytes(&self) -> usize {
        self.on_device(self.span_bytes().min(self.elements() * self.dtype.size()))
    }

    /// What this many of its bytes on the host come to on a device.
    pub fn on_device(&self, bytes: usize) -> usize {
        if self.dtype.is_packed() { bytes.div_ceil(2) } else { bytes }
    }
}

/// A number passed by value. An integer type always holds a `Value::Int` within its range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scalar {
    pub name: String,
    pub dtype: DType,
    pub value: Value,
}

impl Scalar {
    /// The little-endian bytes that the kernel receives.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.dtype.size()];
        match self.value {
            // An f64 would lose the low bits of a 64-bit integer.
            Value::Int(value) if !self.dtype.is_float() => {
                bytes.copy_from_slice(&value.to_le_bytes()[..self.dtype.size()]);
            }
            _ => self.dtype.encode(self.value.as_f64().unwrap_or(f64::NAN), &mut bytes),
        }
        bytes
    }

    /// The value that the kernel receives, which is rounded to the scalar's type.
    pub fn received(&self) -> f64 {
        self.dtype.decode(&self.bytes())
    }
}

/// One entry of a test's `args`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Arg {
    Buffer(Buffer),
    Scalar(Scalar),
}

impl Arg {
    pub fn name(&self) -> &str {
        match self {
            Self::Buffer(buffer) => &buffer.name,
            Self::Scalar(scalar) => &scalar.name,
        }
    }

    pub fn as_buffer(&self) -> Option<&Buffer> {
        match self {
            Self::Buffer(buffer) => Some(buffer),
            Self::Scalar(_) => None,
        }
    }

    pub fn as_scalar(&self) -> Option<&Scalar> {
        match self {
            Self::Scalar(scalar) => Some(scalar),
            Self::Buffer(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_and_broadcasts_are_not_touched() {
        let dense = Buffer::dense("x", Role::In, DType::F32, &[3, 5]);
        for (strides, span, touched) in [([5, 1], 60, 60), ([8, 1], 84, 60), ([0, 1], 20, 20)] {
            let buffer = Buffer { strides: strides.into(), ..dense.clone() };
            assert_eq!((buffer.span_bytes(), buffer.touched_bytes()), (span, touched), "{strides:?}");
        }
    }

    #[test]
    fn scalars_keep_every_bit() {
        let bytes = |dtype, value| Scalar { name: "s".to_owned(), dtype, value }.bytes();
        assert_eq!(bytes(DType::I64, Value::Int(i64::MAX - 1)), (i64::MAX - 1).to_le_bytes());
        assert_eq!(bytes(DType::I16, Value::Int(-2)), [0xfe, 0xff]);
        assert_eq!(bytes(DType::F32, Value::Int(3)), 3_f32.to_le_bytes());
        assert_eq!(bytes(DType::F16, Value::Float(-2.0)), [0x00, 0xc0]);
    }
}
