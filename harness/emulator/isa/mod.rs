//! The families of chips, and the one table of their instructions.

mod family;
mod table;

pub use family::Family;
pub use table::{Format, Row};
