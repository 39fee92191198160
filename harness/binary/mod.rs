//! Reads GPU code out of files: bundles, code objects, cubins, and the libraries that hold them.

mod bundle;
mod code_object;
mod compressed;
mod contents;
mod elf;
mod error;
mod extract;
mod fields;
mod file;
mod inert;
mod metadata;
mod offloading;
mod section;

#[cfg(test)]
mod samples;

pub use bundle::Bundle;
pub use contents::Contents;
pub use error::FormatError;
pub use extract::code_objects;
pub use metadata::{Kernel, addressed_symbols, kernels, kernels_in_notes, spans_two_units, symbol_bytes};
