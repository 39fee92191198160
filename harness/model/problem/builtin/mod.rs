//! The built-in references: their names, operands and shape rules.

mod bind;
mod catalog;
mod operation;
mod shapes;

pub use bind::Binding;
pub use operation::{Builtin, Operation, Window};
