//! The arithmetic in shapes, grids and conditions.

mod evaluate;
mod parse;

pub use evaluate::Scope;
pub use parse::{Expr, SyntaxError, is_identifier};
