//! The vendors' software on this machine: runtimes, the GPUs that they offer, libraries and compilers.

pub mod compile;
pub mod device;
pub mod driver;
pub mod host;
pub mod inspect;
pub mod python;
