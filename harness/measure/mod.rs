//! Times a verified variant on a GPU.

mod layout;
mod meter;
mod request;
mod rig;
mod sampling;
mod sensors;
mod statistics;
mod timing;

pub use meter::Meter;
pub use request::{Measurement, Paired, Request, Sampling};
pub use statistics::{Estimate, median};
pub use timing::{inputs_digest, timing};
