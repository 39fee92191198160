//! The GPU runtimes and their compiler libraries, loaded at run time. Only workers load them.
//!
//! HIP's module, event and graph calls mirror CUDA's driver API, so one driver serves both.

mod api;
mod context;
mod disassembler;
mod error;
mod host_library;
mod library;
#[cfg(feature = "hip-link")]
mod linked;
mod locate;
mod memory;
mod module;
mod pin;
mod probe;
mod rtc;
mod stream;
mod table;
#[cfg(test)]
pub mod tests;

pub use context::{Context, Properties};
pub use disassembler::Disassembler;
pub use error::Error;
pub use host_library::HostFunction;
pub use locate::{Installation, restore_library_path, worker_environment};
pub use memory::Memory;
pub use module::{Dimensions, Function, Module};
pub use probe::{Runtime, exercise, probe, toolchain_version};
pub use rtc::{Output, Rtc};
pub use stream::{Event, Graph, Stream};
