//! A code object in memory, its kernels, and their decoded code.

mod descriptor;
mod error;
mod kernel;
mod listing;
mod loader;
mod plain;
mod resident;
mod routine;
mod stretch;
mod survey;

pub use descriptor::Setup;
pub use error::LoadError;
pub use kernel::Kernel;
pub use listing::listing;
pub use loader::Program;
pub use plain::{Plain, Spares};
pub use routine::{Routine, Step};
pub use stretch::Stretch;
