//! Runs a built variant on a GPU or in the simulator.

mod arguments;
pub mod gpu;
mod image;
pub mod sim;

pub use arguments::Arguments;
pub use image::{Image, Subject};
