//! Global, shared and scratch memory. No address of a kernel's is ever an address of the host's.

mod allocation;
mod page;
mod scratch;
mod view;

pub use allocation::{Allocation, Memory, Use};
pub use scratch::Scratch;
pub use view::{Changes, Request, View};
