//! One row for each form of a built-in. The forms of one name differ in their buffers, and the fullest comes first.

use super::error::OperandError;
use super::operation::{Activation, Operation, Rotary, Window};
use super::scalars::Scalars;

/// Takes the scalars, and the length of the first buffer's last axis.
type MakeOperation = fn(&Scalars, usize) -> Result<Operation, OperandError>;

/// A built-in's operands, and how its scalars make an operation.
pub struct BuiltinSpec {
    pub name: &'static str,
    /// The buffers' keys. The last `results` are written.
    pub buffers: &'static [&'static str],
    pub results: usize,
    pub scalars: &'static [&'static str],
    /// Whether one `inout` buffer may be both an input and the result.
    pub in_place: bool,
    pub operation: MakeOperation,
}

/// From `x` to `y`, which may be one buffer.
const fn in_place(name: &'static str, operation: MakeOperation) -> BuiltinSpec {
    BuiltinSpec { name, buffers: &["x", "y"], results: 1, scalars: &[], in_place: true, operation }
}

/// From `x` to another buffer `y`.
const fn out_of_place(name: &'static str, operation: MakeOperation) -> BuiltinSpec {
    BuiltinSpec { in_place: false, ..in_place(name, operation) }
}

fn scaled(scalars: &Scalars, _: usize) -> Result<Operation, OperandError> {
    let (alpha, alpha_type) = scalars.required("alpha")?;
    Ok(Operation::Axpy { alpha, alpha_type })
}

fn eps(scalars: &Scalars, usual: f64) -> Result<f64, OperandError> {
    scalars
        .or("eps", usual)
        .and_then(|eps| if eps < 0.0 { Err(OperandError::NegativeEps(eps)) } else { Ok(eps) })
}

const RMS_NORM: BuiltinSpec = BuiltinSpec {
    scalars: &["eps"],
    ..in_place("rms_norm", |scalars, _| Ok(Operation::RmsNorm { eps: eps(scalars, 1e-6)? }))
};
const SILU: BuiltinSpec = in_place("silu", |_, _| Ok(Operation::Activation(Activation::Silu)));
const GELU: BuiltinSpec = BuiltinSpec {
    scalars: &["tanh"],
    ..in_place("gelu", |scalars, _| {
        Ok(Operation::Activation([Activation::Gelu, Activation::GeluTanh][scalars.integer("tanh", 0..=1)?]))
    })
};
const ROPE: BuiltinSpec = BuiltinSpec {
    scalars: &["base", "dims", "interleaved"],
    ..in_place("rope", |scalars, depth| {
        let base = scalars.or("base", 1e4)?;
        let (dims, interleaved) =
            (scalars.integer("dims", 0..=depth)?, scalars.integer("interleaved", 0..=1)? == 1);
        (base > 0.0)
            .then_some(Operation::Rotary(Rotary { base, dims, interleaved }))
            .ok_or(OperandError::BaseNotPositive(base))
    })
};
const TOP_K: BuiltinSpec = BuiltinSpec {
    scalars: &["unsorted"],
    ..out_of_place("top_k", |scalars, _| {
        Ok(Operation::TopK { sorted: scalars.integer("unsorted", 0..=1)? == 0 })
    })
};
const DEQUANT_MATMUL: BuiltinSpec = BuiltinSpec {
    scalars: &["zero", "group"],
    ..out_of_place("dequant_matmul", |scalars, _| {
        Ok(Operation::DequantMatmul {
            zero: scalars.or("zero", 0.0)?,
            group: scalars.integer("group", 0..=1 << 30)?,
        })
    })
};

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
        ..in_place("layer_norm", |scalars, _| Ok(Operation::LayerNorm { eps: eps(scalars, 1e-5)? }))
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
    BuiltinSpec { buffers: &["x", "weight", "y"], ..RMS_NORM },
    RMS_NORM,
    BuiltinSpec { buffers: &["x", "up", "y"], ..SILU },
    SILU,
    BuiltinSpec { buffers: &["x", "up", "y"], ..GELU },
    GELU,
    BuiltinSpec { buffers: &["x", "cos", "sin", "y"], ..ROPE },
    BuiltinSpec { buffers: &["x", "positions", "y"], ..ROPE },
    BuiltinSpec {
        buffers: &["x", "index"],
        scalars: &["first"],
        ..out_of_place("argmax", |scalars, _| {
            Ok(Operation::ArgMax { first: scalars.integer("first", 0..=1)? == 1 })
        })
    },
    BuiltinSpec { buffers: &["x", "values", "indices"], results: 2, ..TOP_K },
    BuiltinSpec { buffers: &["x", "indices"], ..TOP_K },
    BuiltinSpec { buffers: &["a", "w", "scales", "zeros", "c"], ..DEQUANT_MATMUL },
    BuiltinSpec { buffers: &["a", "w", "scales", "c"], ..DEQUANT_MATMUL },
];
