//! The `emu` back end: AMD's machine code, in the emulator.

mod backend;
mod buffers;
mod called;
mod card;
mod lines;
mod loaded;
mod module;
mod session;

pub use backend::EmuBackend;
pub use called::serve;
pub use card::VirtualCard;
