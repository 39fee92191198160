//! Builds code objects for targets that need not be here, and records what each kernel uses.

mod files;
mod judge;
mod plan;
mod programs;

pub use judge::exit_for_build;
pub use plan::BuildRequest;
