//! The `emu` back end: AMD's machine code, in the emulator.

mod backend;
mod buffers;
mod loaded;
mod session;

pub use backend::EmuBackend;
