//! Finds the GPUs of this machine and resolves `--device`.

mod amd;
pub mod capture;
mod chosen;
mod found;
mod health;
pub mod masks;
mod nvidia;
mod obstacle;
mod overrides;
mod pin;
mod probe;
mod select;
mod selector;
mod serial_numbers;
mod snapshot;
mod survey;
mod sysroot;
mod topology;

pub use chosen::Device;
pub use found::Gpu;
pub use health::Health;
pub use obstacle::Obstacle;
pub use overrides::VARIABLE as OVERRIDE;
pub use pin::pin;
pub use probe::{ProbeError, Reply, ask, ask_worker, exercise, listed, responds, serve};
pub use select::{native, select};
pub use selector::{Selector, SelectorError, backend_named};
pub use snapshot::Snapshot;
pub use survey::{Origin, Search, Survey};
pub use sysroot::root;
pub use topology::Node;
