//! What built code says of its kernels: their names, parameters and resources.

mod amd;
mod cubin;
mod kernel;
mod read;

pub use amd::{addressed_symbols, spans_two_units, symbol_bytes};
pub use kernel::Kernel;
pub use read::{kernels, kernels_in_notes};
