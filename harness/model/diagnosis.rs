//! The bugs that a back end can name even when the numbers come out right.

use serde::{Deserialize, Serialize};

/// One check that `unchecked` can turn off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Diagnosis {
    MissingWait,
    Hazard,
    OutOfBounds,
    SharedRace,
    GlobalRace,
    Unwritten,
}

impl Diagnosis {
    pub const ALL: [Self; 6] = [
        Self::MissingWait,
        Self::Hazard,
        Self::OutOfBounds,
        Self::SharedRace,
        Self::GlobalRace,
        Self::Unwritten,
    ];

    /// The words in `unchecked`, with which its message starts.
    pub fn name(self) -> &'static str {
        match self {
            Self::MissingWait => "missing wait",
            Self::Hazard => "hazard",
            Self::OutOfBounds => "out of bounds",
            Self::SharedRace => "race on shared memory",
            Self::GlobalRace => "race on global memory",
            Self::Unwritten => "unwritten",
        }
    }
}
