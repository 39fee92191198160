//! The output of llama.cpp's llama-bench.

mod cases;
mod formats;
mod settings;
mod trial;

pub use cases::read;
