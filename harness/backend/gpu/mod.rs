//! Runs jobs on a real GPU.

mod backend;
mod inputs;
mod loaded;
mod session;

pub use backend::GpuBackend;
pub use inputs::Inputs;
pub use loaded::Loaded;
pub use session::Gpu;
