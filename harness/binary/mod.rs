//! Reads GPU code out of files: bundles, code objects, cubins, and the libraries that hold them.

mod bundle;
mod code_object;
mod compressed;
mod contents;
mod damage;
mod elf;
mod extract;
mod inert;
mod metadata;
mod offloading;
mod section;

#[cfg(test)]
mod samples;

pub use bundle::Bundle;
pub use contents::Contents;
pub use damage::Damage;
pub use extract::code_objects;
pub use metadata::{Kernel, addressed_symbols, kernels};
