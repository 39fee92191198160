//! Executes a built variant, on a GPU, in the emulator or in the simulator, behind one trait.

mod arguments;
mod emu;
pub mod gpu;
mod image;
mod interface;
mod limits;
mod lines;
mod observed;
pub mod packing;
mod registry;
mod sim;

pub use arguments::Arguments;
pub use emu::{VirtualCard, serve};
pub use image::{Digest, Image};
pub use interface::{Backend, Session, Subject};
pub use observed::{Observed, WaveChoice};
pub use registry::{is_simulated, of};
