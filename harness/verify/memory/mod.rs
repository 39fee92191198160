//! The host's copies of a case's buffers: what goes into them, and what must not change.

mod array;
mod content;
mod fill_error;
mod images;
mod listed;
pub mod npy;
mod pattern;
mod poison;
pub mod python;
mod sparse;

pub use crate::support::random::Random;
pub use array::{Array, Dense, coordinates};
pub use content::Content;
pub use images::{Memory, check_room};
pub use listed::check_python_fills;
pub use pattern::{Interval, Overlay, Pattern, Units};
pub use poison::{Poison, Zone};
