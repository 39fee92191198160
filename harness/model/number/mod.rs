//! Element types and their encodings.

mod codec;
mod dtype;
mod format;

pub use dtype::DType;
pub use format::{Format, ROUNDER, power_of_two};
