//! The JSON of `tune`. Later releases only add to it.

use super::{Cost, DeviceRecord, KernelRecord};
use crate::model::id::CaseId;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Serialize)]
pub struct TuneRecord {
    pub format: u32,
    /// Always `tune`.
    pub command: &'static str,
    pub seed: u64,
    pub device: DeviceRecord,
    pub tunings: Vec<Tuning>,
}

/// The search for one variant.
#[derive(Clone, Debug, Serialize)]
pub struct Tuning {
    pub test: String,
    pub variant: String,
    /// Those that were timed. A combination's time is the geometric mean over them.
    pub cases: Vec<CaseId>,
    /// The present choice comes first.
    pub combinations: Vec<Combination>,
    /// The index of the one to use. `None` where nothing was timed, or nothing is right.
    pub best: Option<usize>,
    /// The index of the one with which the others were timed in turns. It is 0 unless the present choice does not pass.
    pub yardstick: Option<usize>,
    /// The time of the best over that of the present choice, with the ends of the interval, from a measurement of their own.
    pub confirmed: Option<[f64; 3]>,
    /// The file that `--save` wrote.
    pub saved: Option<String>,
    /// The wall time of each step that was taken.
    pub seconds: BTreeMap<TuneStep, f64>,
}

/// The steps of a search, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TuneStep {
    /// Waiting for the compilers. On a card, they also run during `Verifying`.
    Compiling,
    Verifying,
    BriefTiming,
    /// Verifying on everything, and timing in full.
    Finalists,
    Confirming,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Combination {
    pub params: serde_json::Map<String, serde_json::Value>,
    pub outcome: Outcome,
    pub message: Option<String>,
    /// For one that was dropped, this is only a short measurement.
    pub median_us: Option<f64>,
    /// Its time over the yardstick's, taken in turns.
    pub ratio: Option<f64>,
    pub kernels: Vec<KernelRecord>,
    /// What the emulator counted, over all the cases.
    pub cost: Option<Cost>,
}

/// How far a combination came.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// Right on every case, and timed in full.
    Timed,
    /// Right on every case, on a device that cannot be timed.
    Verified,
    /// Right on the test's `cases`, and slower than the best in a brief timing.
    Dropped,
    /// A wrong result, a finding, a crash or a hang.
    Wrong,
    /// The compiler or the target does not take it.
    Refused,
    /// The variant's `when` rules it out.
    Excluded,
    /// The time ran out first.
    #[default]
    NotReached,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Timed => "timed",
            Self::Verified => "verified",
            Self::Dropped => "dropped",
            Self::Wrong => "wrong",
            Self::Refused => "refused",
            Self::Excluded => "excluded",
            Self::NotReached => "not-reached",
        }
    }
}
