//! Builds code objects for targets that need not be here, and records what each kernel uses.

mod ability;
mod files;
mod judge;
mod plan;
mod programs;

pub use ability::build_where_able;
pub use judge::{exit_for_build, kernel_records};
pub use plan::BuildRequest;
