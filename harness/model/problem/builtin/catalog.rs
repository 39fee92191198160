//! One row for each built-in name.

use super::error::OperandError;
use super::operation::{Operation, Window};
use super::scalars::Scalars;

/// Takes the scalars, and the length of the first buffer's last axis.
type MakeOperation = fn(&Scalars, usize) -> Result<Operation, OperandError>;

/// A built-in's operands, and how its scalars make an operation.
pub struct BuiltinSpec {
    pub name: &'static str,
    /// The buffers' keys. The last is the result.
    pub buffers: &'static [&'static str],
    pub scalars: &'static [&'static str],
    /// Whether one `inout` buffer may be both an input and the result.
    pub in_place: bool,
    pub operation: MakeOperation,
}

/// From `x` to `y`, which may be one buffer.
const fn in_place(name: &'static str, operation: MakeOperation) -> BuiltinSpec {
    BuiltinSpec { name, buffers: &["x", "y"], scalars: &[], in_place: true, operation }
}

/// From `x` to another buffer `y`.
const fn out_of_place(name: &'static str, operation: MakeOperation) -> BuiltinSpec {
    BuiltinSpec { in_place: false, ..in_place(name, operation) }
}

fn scaled(scalars: &Scalars, _: usize) -> Result<Operation, OperandError> {
    let (alpha, alpha_type) = scalars.required("alpha")?;
    Ok(Operation::Axpy { alpha, alpha_type })
}

pub const CATALOG: &[BuiltinSpec] = &[
    // If a copy could be in place, a kernel that does nothing would pass.
    out_of_place("copy", |_, _| Ok(Operation::Convert)),
    out_of_place("convert", |_, _| Ok(Operation::Convert)),
    in_place("transpose", |_, _| Ok(Operation::Transpose)),
    BuiltinSpec { scalars: &["alpha"], ..in_place("scale", scaled) },
    BuiltinSpec {
        buffers: &["x", "y", "out"],
        ..in_place("add", |_, _| Ok(Operation::Axpy { alpha: 1.0, alpha_type: None }))
    },
    BuiltinSpec { buffers: &["x", "y", "out"], scalars: &["alpha"], ..in_place("axpy", scaled) },
    BuiltinSpec {
        buffers: &["a", "b", "c"],
        ..out_of_place("matmul", |_, _| Ok(Operation::Gemm { alpha: 1.0, beta: 0.0 }))
    },
    BuiltinSpec {
        buffers: &["a", "b", "c"],
        scalars: &["alpha", "beta"],
        ..out_of_place("gemm", |scalars, _| {
            Ok(Operation::Gemm { alpha: scalars.or("alpha", 1.0)?, beta: scalars.or("beta", 0.0)? })
        })
    },
    out_of_place("sum", |_, _| Ok(Operation::Sum)),
    out_of_place("max", |_, _| Ok(Operation::Max)),
    in_place("scan", |_, _| Ok(Operation::Scan)),
    BuiltinSpec { buffers: &["x", "counts"], ..out_of_place("histogram", |_, _| Ok(Operation::Histogram)) },
    in_place("softmax", |_, _| Ok(Operation::Softmax)),
    BuiltinSpec {
        buffers: &["x", "gamma", "beta", "y"],
        scalars: &["eps"],
        ..in_place("layer_norm", |scalars, _| match scalars.or("eps", 1e-5)? {
            eps if eps < 0.0 => Err(OperandError::NegativeEps(eps)),
            eps => Ok(Operation::LayerNorm { eps }),
        })
    },
    BuiltinSpec {
        buffers: &["q", "k", "v", "o"],
        scalars: &["scale", "causal"],
        ..out_of_place("attention", |scalars, depth| {
            Ok(Operation::Attention {
                scale: scalars.or("scale", (depth.max(1) as f64).sqrt().recip())?,
                causal: scalars.integer("causal", 0..=1)? == 1,
            })
        })
    },
    BuiltinSpec {
        buffers: &["x", "w", "y"],
        scalars: &["stride", "pad", "dilation"],
        ..out_of_place("conv2d", |scalars, _| {
            Ok(Operation::Conv2d(Window {
                stride: scalars.integer("stride", 1..=1 << 20)?,
                pad: scalars.integer("pad", 0..=1 << 20)?,
                dilation: scalars.integer("dilation", 1..=1 << 20)?,
            }))
        })
    },
];
