//! One row for each built-in name.

use super::bind::Scalars;
use super::{Operation, Window};

/// Takes the scalars, and the length of the first buffer's last axis.
type Make = fn(&Scalars, usize) -> Result<Operation, String>;

/// A built-in's operands, and how its scalars make an operation.
pub struct BuiltinSpec {
    pub name: &'static str,
    /// The buffers' keys. The last is the result.
    pub buffers: &'static [&'static str],
    pub scalars: &'static [&'static str],
    /// Whether one `inout` buffer may be both an input and the result.
    pub in_place: bool,
    pub operation: Make,
}

/// From `x` to `y`, which may be one buffer.
const fn in_place(name: &'static str, operation: Make) -> BuiltinSpec {
    BuiltinSpec { name, buffers: &["x", "y"], scalars: &[], in_place: true, operation }
}

/// From `x` to another buffer `y`.
const fn apart(name: &'static str, operation: Make) -> BuiltinSpec {
    BuiltinSpec { in_place: false, ..in_place(name, operation) }
}

fn scaled(scalars: &Scalars, _: usize) -> Result<Operation, String> {
    let (alpha, alpha_type) = scalars.required("alpha")?;
    Ok(Operation::Axpy { alpha, alpha_type })
}

pub const CATALOG: &[BuiltinSpec] = &[
    // In place, a copy would pass a kernel that does nothing.
    apart("copy", |_, _| Ok(Operation::Convert)),
    apart("convert", |_, _| Ok(Operation::Convert)),
    in_place("transpose", |_, _| Ok(Operation::Transpose)),
    BuiltinSpec { scalars: &["alpha"], ..in_place("scale", scaled) },
    BuiltinSpec {
        buffers: &["x", "y", "out"],
        ..in_place("add", |_, _| Ok(Operation::Axpy { alpha: 1.0, alpha_type: None }))
    },
    BuiltinSpec { buffers: &["x", "y", "out"], scalars: &["alpha"], ..in_place("axpy", scaled) },
    BuiltinSpec {
        buffers: &["a", "b", "c"],
        ..apart("matmul", |_, _| Ok(Operation::Gemm { alpha: 1.0, beta: 0.0 }))
    },
    BuiltinSpec {
        buffers: &["a", "b", "c"],
        scalars: &["alpha", "beta"],
        ..apart("gemm", |scalars, _| {
            Ok(Operation::Gemm { alpha: scalars.or("alpha", 1.0)?, beta: scalars.or("beta", 0.0)? })
        })
    },
    apart("sum", |_, _| Ok(Operation::Sum)),
    apart("max", |_, _| Ok(Operation::Max)),
    in_place("scan", |_, _| Ok(Operation::Scan)),
    BuiltinSpec { buffers: &["x", "counts"], ..apart("histogram", |_, _| Ok(Operation::Histogram)) },
    in_place("softmax", |_, _| Ok(Operation::Softmax)),
    BuiltinSpec {
        buffers: &["x", "gamma", "beta", "y"],
        scalars: &["eps"],
        ..in_place("layer_norm", |scalars, _| match scalars.or("eps", 1e-5)? {
            eps if eps < 0.0 => Err(format!("`eps` is {eps}; it cannot be negative")),
            eps => Ok(Operation::LayerNorm { eps }),
        })
    },
    BuiltinSpec {
        buffers: &["q", "k", "v", "o"],
        scalars: &["scale", "causal"],
        ..apart("attention", |scalars, depth| {
            Ok(Operation::Attention {
                scale: scalars.or("scale", (depth.max(1) as f64).sqrt().recip())?,
                causal: scalars.whole("causal", 0..=1)? == 1,
            })
        })
    },
    BuiltinSpec {
        buffers: &["x", "w", "y"],
        scalars: &["stride", "pad", "dilation"],
        ..apart("conv2d", |scalars, _| {
            Ok(Operation::Conv2d(Window {
                stride: scalars.whole("stride", 1..=1 << 20)?,
                pad: scalars.whole("pad", 0..=1 << 20)?,
                dilation: scalars.whole("dilation", 1..=1 << 20)?,
            }))
        })
    },
];
