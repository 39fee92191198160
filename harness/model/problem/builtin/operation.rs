//! What a built-in reference computes, once its operands are known.

use crate::model::number::DType;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// A built-in reference, bound to one case's arguments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Builtin {
    pub operation: Operation,
    /// Indexes into `Problem::buffers`, in the order of the operation's operands.
    pub inputs: Vec<usize>,
    /// The index of the result. It is also among `inputs` for an operation in place.
    pub output: usize,
}

/// An operation with the values of its scalars.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Operation {
    Convert,
    Transpose,
    /// `alpha * x`, plus `y` where there is a second input.
    Axpy {
        alpha: f64,
        /// The type in which the kernel receives `alpha`, if it is one of `args`.
        alpha_type: Option<DType>,
    },
    /// `alpha * a b + beta * c`.
    Gemm {
        alpha: f64,
        beta: f64,
    },
    Conv2d(Window),
    Sum,
    Max,
    Scan,
    Histogram,
    Softmax,
    LayerNorm {
        eps: f64,
    },
    Attention {
        scale: f64,
        causal: bool,
    },
    /// With a weight where there is a second input.
    RmsNorm {
        eps: f64,
    },
    /// Times a second input, or the second half of each row, where there is one.
    Activation(Activation),
    /// By tables of cosines and sines where there are three inputs, and else by positions.
    Rotary(Rotary),
    /// With `first`, only the lowest index of the maximum is right.
    ArgMax {
        first: bool,
    },
    /// A second output, where there is one, holds the values.
    TopK {
        sorted: bool,
    },
    /// `a` times the transpose of `(w - zero) * scales`. A fourth input adds to `zero`, group by group.
    DequantMatmul {
        zero: f64,
        /// The weights that share a scale. With 0, the groups divide a row evenly.
        group: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Activation {
    Silu,
    Gelu,
    GeluTanh,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rotary {
    pub base: f64,
    /// How many of a row's first elements are rotated. With 0, all are, or as many as the tables cover.
    pub dims: usize,
    /// Neighbours make a pair. Otherwise the two halves do.
    pub interleaved: bool,
}

/// How a convolution's filter moves, the same along both image axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    pub stride: usize,
    pub pad: usize,
    pub dilation: usize,
}

impl Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stride {}, pad {} and dilation {}", self.stride, self.pad, self.dilation)
    }
}

impl Window {
    /// The positions of a filter of `taps` along an axis of `size`; `None` if it does not fit.
    pub fn positions(self, size: usize, taps: usize) -> Option<usize> {
        let reach = taps.checked_sub(1)?.checked_mul(self.dilation)?.checked_add(1)?;
        Some(size.checked_add(2 * self.pad)?.checked_sub(reach)? / self.stride + 1)
    }
}
