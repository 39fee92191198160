//! Which families of values are worth trying on each operation.

use crate::model::problem::Family::{self, *};
use crate::model::problem::Operation;

/// Every family of finite values. One that means nothing for an input leaves it as it is.
pub const FINITE: [Family; 11] =
    [Ties, Sorted, Zeros, Tiny, Outliers, Large, Edges, Wide, RoundingTies, FarAbove, FarBelow];

/// Those that `run` tries. The last is the one that is kept for a case of a single value.
pub fn for_run(operation: Operation) -> &'static [Family] {
    match operation {
        Operation::Convert | Operation::Transpose => &[RoundingTies, Tiny, Edges, Wide],
        Operation::Axpy { .. } => &[Tiny, Zeros, Wide],
        Operation::Gemm { .. } | Operation::Conv2d(_) => &[Zeros, Tiny, FarAbove, FarBelow, Wide],
        Operation::Sum | Operation::Scan => &[Zeros, Tiny, FarAbove, FarBelow, Wide],
        Operation::Max | Operation::ArgMax { .. } | Operation::TopK { .. } => {
            &[Ties, Tiny, Outliers, Wide, FarAbove, FarBelow]
        }
        Operation::Histogram => &[Sorted, FarAbove, Ties],
        Operation::Softmax => &[Ties, Sorted, Outliers, Large, FarBelow, FarAbove],
        Operation::Activation(_) => &[Zeros, Tiny, Large, FarBelow, Wide],
        Operation::Rotary(_) => &[Tiny, Wide],
        Operation::DequantMatmul { .. } => &[Zeros, FarAbove, FarBelow, Wide],
        Operation::LayerNorm { .. } | Operation::RmsNorm { .. } => {
            &[Ties, Zeros, Tiny, Outliers, FarAbove, Large]
        }
        Operation::Attention { .. } => &[Zeros, Large, Wide, FarBelow, FarAbove],
    }
}

/// The operation for which the harsh values of `operation` are made.
pub fn model_for(operation: Operation) -> Operation {
    match operation {
        Operation::RmsNorm { eps } => Operation::LayerNorm { eps },
        Operation::ArgMax { .. } | Operation::TopK { .. } => Operation::Max,
        other => other,
    }
}

/// Whether the operation gives -inf a meaning of its own.
pub fn has_masks(operation: Operation) -> bool {
    matches!(operation, Operation::Softmax | Operation::Attention { .. })
}
