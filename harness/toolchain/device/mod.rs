//! Finds the GPUs of this machine and resolves `--device`.

mod amd;
pub mod capture;
mod chosen;
mod found;
pub mod masks;
mod nvidia;
mod overrides;
mod pin;
mod probe;
mod select;
mod selector;
mod snapshot;
mod survey;
mod sysroot;
mod topology;

pub use chosen::{Backend, Device};
pub use found::{Gpu, Problem};
pub use overrides::VARIABLE as OVERRIDE;
pub use pin::pin;
pub use probe::{Reply, ask, ask_worker, exercise, listed, responds, serve};
pub use select::{native, select};
pub use snapshot::Snapshot;
pub use survey::{Origin, Search, Survey};
pub use sysroot::root;
pub use topology::Node;
