//! Runs a kernel's grid: starts its waves, interleaves them, and words what they find.

mod arguments;
mod block;
mod explain;
mod grid;
mod host;
mod request;
mod schedule;

pub use explain::{explain, unwritten_output};
pub use request::{Dispatch, Options};
pub use schedule::launch;
