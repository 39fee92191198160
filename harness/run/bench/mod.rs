//! What `bench` adds to a run: timing, verdicts against older times, and lost coverage.

mod against;
mod coverage;
mod stored;
mod timing;

pub use timing::{Bench, BenchOptions};
