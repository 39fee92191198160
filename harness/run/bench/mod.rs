//! What `bench` adds to a run: timing, verdicts against older times, and lost coverage.

mod against;
mod coverage;
mod rehearsal;
mod stored;
mod timing;

pub use rehearsal::rehearse;
pub use timing::{Bench, BenchOptions};
