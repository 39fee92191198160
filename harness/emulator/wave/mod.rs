//! One wave, and how it carries out each kind of instruction.

mod access;
mod addresses;
mod control;
mod inputs;
mod lanes;
mod matrix;
mod operands;
mod plain;
mod registers;
mod run;
mod scalar;
mod services;
mod state;
mod surroundings;
mod trace;
mod vector;

pub use addresses::SCRATCH_BASE;
pub use services::{DEVICE_MALLOC, MAILBOXES, withheld_pointer};
pub use state::{Pause, Wave};
pub use surroundings::{Device, Interrupt, Shared, Surroundings, describe};
