//! Runs jobs on a real GPU.

mod backend;
mod loaded;
mod session;

pub use backend::GpuBackend;
pub use loaded::Loaded;
pub use session::Gpu;
