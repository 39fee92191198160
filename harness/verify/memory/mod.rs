//! The host's copies of a case's buffers: what goes into them, and what must not change.

mod array;
mod content;
mod images;
pub mod npy;
mod pattern;
mod poison;

mod sparse;

pub use crate::support::random::Random;
pub use array::{Array, coordinates};
pub use content::Content;
pub use images::{Memory, check_room};
pub use pattern::{Interval, Overlay, Pattern, Units};
pub use poison::{Poison, Zone};
