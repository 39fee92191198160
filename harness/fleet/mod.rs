//! A night across machines: its shards, on Slurm or on this box, and the verdict on what they left.

mod before;
mod config;
mod gather;
pub mod local;
mod merge;
mod night;
mod placement;
pub mod script;
pub mod slurm;
mod summary;
mod verdict;

pub use config::{Fleet, Machine};
pub use night::{Night, Plan, Stage};
pub use verdict::NightResult;
