//! `init --from`: a first suite for the kernels of a source file or a code object.

mod kernels;
mod scan;
mod types;
mod write;

pub use write::scaffold;
