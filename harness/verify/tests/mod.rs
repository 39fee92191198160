//! The verifier as a whole, against kernels that run on the host.

mod harsh;
mod host;
mod memory;
mod offload;
mod operations;
mod precision;
mod references;
