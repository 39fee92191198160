//! What `bench` adds to a run: timing, verdicts against older times, and lost coverage.

mod against;
mod coverage;
mod peaks;
mod rehearsal;
mod retake;
mod stored;
mod timing;
mod vendor;

pub use rehearsal::rehearse;
pub use timing::{Bench, BenchOptions};
