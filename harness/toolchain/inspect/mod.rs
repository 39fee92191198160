//! Checks that libraries and install trees have code for the targets that a user requires.

mod audit;
mod require;
mod walk;

pub use audit::{FileReport, Kind, TargetCoverage, audit};
pub use require::Cover;
pub use walk::walk;
