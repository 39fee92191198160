//! `tune`: verifies and times the combinations of a variant's `params`, and finds the fastest.

mod candidate;
pub mod glance;
mod race;
mod search;
mod standings;
mod start;
mod track;

pub use search::{TuneEvent, TuneOptions};
