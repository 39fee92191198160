//! Global, shared and scratch memory. A kernel reaches nothing but the allocations that it is given.

mod allocation;
mod bytes;
mod page;
mod scratch;
mod space;
mod view;

pub use allocation::{Allocation, Review, Use};
pub use bytes::Lent;
pub use scratch::Scratch;
pub use space::{FAULTING_DISTANCE, Memory};
pub use view::{Changes, Request, View};
