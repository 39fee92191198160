//! Runs jobs on a real GPU.

mod loaded;
mod session;

pub use loaded::Loaded;
pub use session::Gpu;
