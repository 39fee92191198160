//! Times a verified variant on a GPU.

mod head_start;
mod meter;
mod method;
mod request;
mod sample_layout;
mod sampling;
mod sensors;
mod statistics;
mod timed_jobs;
mod timing;
mod workload;

pub use meter::GpuTimer;
pub use method::{Method, SUSTAINED};
pub use request::{Glance, Measurement, Paired, Request, Sampling};
pub use sensors::Sensors;
pub use statistics::{Estimate, median};
pub use timing::{ceiling, inputs_digest, timing, vendor_time, workload};
pub use workload::Workload;
