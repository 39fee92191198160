//! The built-in references: their names, operands and shape rules.

mod bind;
mod catalog;
mod error;
mod operation;
mod scalars;
mod shapes;

pub use operation::{Activation, Builtin, Operation, Rotary, Window};
pub use scalars::Binding;
