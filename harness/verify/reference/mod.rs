//! Computes the right answer in f64, with the error that a right kernel may make in each element.

mod activation;
mod arrays;
mod attention;
mod builtin;
mod closure;
mod convolution;
mod dequantise;
mod elementwise;
mod exponential;
mod layer_norm;
pub mod offload;
mod oracle;
mod product;
mod projection;
mod reduce;
mod rms_norm;
mod rotary;
mod select;
mod softmax;
mod source;
mod tile;
mod trampoline;

pub use builtin::precision;
pub use closure::{Closures, Inputs, Outputs};
pub use oracle::{Oracle, Oracles};
pub use projection::LARGE_PRODUCT;
