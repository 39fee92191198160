//! What a run is compared with: stored times, the cases that used to be covered, and an older record.

mod coverage;
mod difference;
mod file;
mod folder;
mod stored;
mod uncompared;
mod verdict;

pub use coverage::{Covered, lost};
pub use difference::{Change, Difference};
pub use folder::{former_file, own_file};
pub use stored::{Baseline, SavedTime};
pub use uncompared::Uncompared;
pub use verdict::{INTERLEAVED_THRESHOLD, STORED_THRESHOLD, confirm, judge};
