//! `check`: all that a patch needs, for the tests that it touches.

mod builds;
mod coverage;
mod files;
mod runs;
mod scope;
mod stale;
mod steps;
mod touched;
mod unreached;
mod weakened;

pub use scope::Scope;
pub use steps::Check;
