//! Runs a kernel's grid: starts its waves, interleaves them, and words what they find.

mod arguments;
mod block;
mod explain;
mod grid;
mod host;
mod request;
mod schedule;

pub use arguments::MOST_ARGUMENT_BYTES;
pub use explain::{explain, unwritten_output};
pub use grid::shared_memory;
pub use host::hostcall;
pub use request::{Arguments, Dispatch, Options, Outcome};
pub use schedule::launch;
