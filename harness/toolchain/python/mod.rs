//! The user's Python, which runs references and fills.

mod imports;
mod interpreter;

pub use imports::local_files;
pub use interpreter::{Call, PythonError, Slot, VARIABLE, allow, call, parameters};
