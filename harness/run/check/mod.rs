//! `check`: all that a patch needs, for the tests that it touches.

mod builds;
mod coverage;
mod files;
mod runs;
mod steps;
mod touched;
mod unreached;

pub use steps::Check;
