//! The host's side of a kernel's `printf` and `assert`, as AMD's runtime provides it.

mod buffered;
mod format;
pub mod hostcall;
mod mailbox;
mod service;

pub use service::{Host, allocations, pointer};
