//! Executes AMD's machine code with no card, and checks what a card cannot. It knows nothing of suites.
//!
//! Load a code object into a [`Memory`] as a [`Program`], add buffers, and [`launch`] one of its kernels.

mod isa;

mod simd;

mod value;

mod matrix;

mod ops;

mod decode;

mod checks;

mod memory;

mod program;

mod wave;

mod launch;

pub mod card;

#[cfg(test)]
mod tests;

pub use checks::{Cause, Finding};
pub use isa::Family;
pub use launch::{Arguments, Dispatch, Options, explain, launch, unwritten_output};
pub use memory::{Allocation, Memory, Use};
pub use program::{Kernel, LoadError, Program, listing};
