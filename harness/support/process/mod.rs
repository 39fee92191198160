//! Worker processes. Whatever can crash or hang runs in one, under a deadline.

mod channel;
pub mod family;
mod frame;
mod interrupt;
pub mod keeper;
mod worker;

pub use channel::{Channel, role};
pub use interrupt::{interrupted, watch_for_interrupts};
pub use worker::{Worker, WorkerError, ending};
