//! Turns a program into code that a device can load, and checks its kernels against their declaration.

mod assembler;
pub mod batch;
mod builder;
mod cache;
mod diagnostics;
mod eviction;
mod flags;
mod host;
mod instructions;
mod key;
mod link;
mod offline;
mod options;
mod prebuilt;
mod signature;
mod sources;
mod surroundings;
mod toolchain;
#[cfg(test)]
mod types_tests;
mod unit;

pub use assembler::find as find_assembler;
pub use builder::{Builder, Built, missing_compiler};
pub use cache::{Artifact, Cache};
pub use diagnostics::{explain_death, run_compiler};
pub use host::HostCompiler;
pub use key::Key;
pub use link::{library_files, why_unavailable};
pub use offline::OfflineCompiler;
pub use options::{Compiler, Options, Profile, with_install_command};
pub use prebuilt::demangled;
pub use signature::{Layout, Signature, check_job, number_named};
pub use sources::{Reach, source_files};
pub use surroundings::{Surroundings, steering, unwrapped};
pub use unit::{prelude_folder, translation_unit, with_either_bf16};
