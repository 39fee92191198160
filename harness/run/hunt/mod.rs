//! Carries out `hunt`: searches for a failure, shrinks it, and says how a suite can keep it.

mod draws;
mod execute;
mod options;
mod paste;
mod quarry;
mod search;
mod shrink;
mod sizes;
mod tally;

pub use execute::Hunted;
pub use options::{HuntEvent, HuntOptions};
pub use tally::{Effort, is_cut_short};
