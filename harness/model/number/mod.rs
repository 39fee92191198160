//! Element types and their encodings.

mod codec;
mod dtype;
mod format;

pub use dtype::DType;
pub use format::{Format, power_of_two};
