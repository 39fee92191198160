//! Why a built-in reference does not fit a test's arguments.

use super::operation::Window;
use crate::model::number::DType;
use crate::support::wording::UnknownWord;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BindError {
    #[error(transparent)]
    UnknownReference(UnknownWord),
    #[error("reference `{0}`: {1}")]
    Operand(&'static str, OperandError),
}

/// What is wrong with a built-in's buffers or scalars. A buffer is named with its shape where that matters.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum OperandError {
    #[error(transparent)]
    Unknown(#[from] UnknownWord),
    #[error("`{key}` must name a buffer, not the number {number}")]
    NumberForBuffer { key: &'static str, number: String },
    #[error("it takes {} buffers ({}), but `args` has {} ({}){}",
        .keys.len(), .keys.join(", "), .declared.len(), .declared.join(", "),
        if *.surplus { "; to leave an input out, bind the others by key" } else { "" })]
    BufferCount { keys: &'static [&'static str], declared: Vec<String>, surplus: bool },
    #[error("its input {key} is `{buffer}`, an `out` buffer; {order}")]
    InputIsOut { key: &'static str, buffer: String, order: OperandOrder },
    #[error("its result is `{buffer}`, an `in` buffer; {order}")]
    ResultIsIn { buffer: String, order: OperandOrder },
    #[error("`{0}` cannot be both an input and the result")]
    InPlace(String),
    #[error(
        "it computes only `{result}`, so the output `{other}` would go unchecked; declare that as `in` or \
         as the variant's `scratch`, or use a C++ reference"
    )]
    UncheckedOutput { result: String, other: String },
    #[error("it needs `{0}`: add `f32 {0}` to `args`, or bind `{0}` to a name or a number")]
    MissingScalar(String),
    #[error("`{key}` is `{value}`; it must be a finite number")]
    NotFinite { key: String, value: String },
    #[error("`{key}` is {value}; it must be an integer from {low} to {high}")]
    OutOfRange { key: String, value: f64, low: usize, high: usize },
    #[error("`eps` is {0}; it cannot be negative")]
    NegativeEps(f64),
    #[error("`base` is {0}; it must be above 0")]
    BaseNotPositive(f64),
    #[error("`{0}` is {1}, but must hold integers")]
    NotIndexes(String, DType),
    #[error("{0} must start with the axes of {1}")]
    NotLeading(String, String),
    #[error(
        "{dims} elements of each row of {x} are to be rotated, and that must be an even number that fits"
    )]
    RotatedLength { dims: usize, x: String },
    #[error("{0} must have from 1 to {1} elements in each row")]
    TooManyWanted(String, usize),
    #[error(
        "{scales} must have a scale for each group of {w}; `group` sets their length where they do not divide a row evenly"
    )]
    Groups { scales: String, w: String },
    #[error("`beta` is {beta}, so `{output}` is read and must be `inout`")]
    BetaNeedsInOut { beta: f64, output: String },
    #[error("`{0}` is {1}, but must have a floating-point type")]
    NotFloat(String, DType),
    #[error("`{0}` is {1}, but must hold integers: the bins' numbers")]
    NotInteger(String, DType),
    #[error("{0} must have at least {1} {noun}", noun = if *.1 == 1 { "axis" } else { "axes" })]
    TooFewAxes(String, usize),
    #[error("{buffer} must have the shape {shape:?} to go with {}", .others.join(" and "))]
    WrongShape { buffer: String, shape: Vec<usize>, others: Vec<String> },
    #[error("{0} has no maximum")]
    EmptyMax(String),
    #[error("{0} must hold at least one key")]
    NoKeys(String),
    #[error("{0} must have the 4 axes [filters, rows, columns, channels]")]
    FilterAxes(String),
    #[error("the filter {filter} does not fit in {image} with {window}")]
    FilterTooLarge { filter: String, image: String, window: Window },
    #[error("{0}, with {1}")]
    ConvolutionOutput(Box<Self>, Window),
}

impl OperandError {
    /// Whether another form of the built-in, with other buffers, may still fit.
    pub(super) fn is_about_which_buffers(&self) -> bool {
        matches!(
            self,
            Self::Unknown(_) | Self::BufferCount { .. } | Self::InputIsOut { .. } | Self::ResultIsIn { .. }
        )
    }
}

/// A built-in's name and the keys of its buffers. It prints as advice on binding them.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("buffers are taken in the order {}, unless bound as in {{ builtin = \"{name}\", {} = \"..\" }}",
    .keys.join(", "), .keys.join(" = \"..\", "))]
pub struct OperandOrder {
    pub name: &'static str,
    pub keys: &'static [&'static str],
}
