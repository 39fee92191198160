//! Carries out `hunt`: searches for a failure, shrinks it, and says how a suite can keep it.

mod draws;
mod execute;
mod hunted_test;
mod options;
mod paste;
mod search;
mod shrink;
mod sizes;
mod tally;

pub use execute::HuntOutcome;
pub use options::{HuntEvent, HuntOptions};
pub use tally::{DrawCounts, is_cut_short};
