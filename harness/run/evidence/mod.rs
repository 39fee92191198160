//! The kernel or the machine? Sets an AMD card's results beside the emulator's, and beside what its driver shows.

mod aftermath;
mod bits;
mod twin;

pub use aftermath::Aftermath;
pub use bits::{describe, differences};
pub use twin::{emulator_for, on_emulator};
