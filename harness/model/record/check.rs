//! The JSON of `check`. Later releases only add to it.

use super::{Cost, Record};
use crate::model::id::CaseId;
use serde::Serialize;

/// What `check` found out about a patch.
#[derive(Clone, Debug, Default, Serialize)]
pub struct CheckRecord {
    pub format: u32,
    /// Always `check`.
    pub command: &'static str,
    /// The git ref, or the branch with which the merge base was taken.
    pub against: String,
    pub commit: String,
    pub exit: u8,
    pub tests: Vec<TouchedTest>,
    pub objections: Vec<Objection>,
    /// How the built kernels have changed.
    pub changes: Vec<BuildChange>,
    pub costs: Vec<CostChange>,
    /// What could not be checked, and why.
    pub unchecked: Vec<String>,
    /// The changed GPU sources that no test reads.
    pub uncovered: Vec<String>,
    /// The patched version's runs: on the emulator, the simulator and a card, as far as each was used.
    pub runs: Vec<Record>,
    /// Both versions' times on a card.
    pub timed: Option<Record>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TouchedTest {
    pub test: String,
    /// Such as `src/gather.hip changed`.
    pub because: String,
    /// The devices on which some case of it gave a result.
    pub ran_on: Vec<String>,
    /// Its new variants that were tried, and that no device could take.
    pub untried: Vec<String>,
}

impl TouchedTest {
    pub fn is_unchecked(&self) -> bool {
        self.ran_on.is_empty() || !self.untried.is_empty()
    }
}

/// A reason not to merge the patch.
#[derive(Clone, Debug, Serialize)]
pub struct Objection {
    pub kind: ObjectionKind,
    /// `--accept` names its kind.
    pub accepted: bool,
    /// A case or a program.
    pub subject: String,
    /// A target or a device.
    pub on: String,
    pub message: String,
    pub rerun: Option<String>,
}

impl Objection {
    pub fn new(kind: ObjectionKind, subject: &str, on: &str, message: &str) -> Self {
        let [subject, on, message] = [subject, on, message].map(str::to_owned);
        Self { kind, accepted: false, subject, on, message, rerun: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ObjectionKind {
    #[value(skip)]
    Build,
    /// A wrong result, a finding, a crash or a hang.
    #[value(skip)]
    Result,
    /// A case that is gone, skipped, falls back or is judged more mildly, or a kernel that has lost its matrix instructions
    Coverage,
    /// More spills or scratch memory
    Spills,
    /// Fewer waves on each SIMD
    Occupancy,
    /// A confirmed slowdown on the card
    Slower,
}

impl ObjectionKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Build => "build",
            Self::Result => "result",
            Self::Coverage => "coverage",
            Self::Spills => "spills",
            Self::Occupancy => "occupancy",
            Self::Slower => "slower",
        }
    }
}

/// One figure of one program, before and after.
#[derive(Clone, Debug, Serialize)]
pub struct BuildChange {
    pub name: String,
    pub target: String,
    /// `None` for a change to the program as a whole.
    pub kernel: Option<String>,
    pub what: &'static str,
    pub old: String,
    pub new: String,
    pub worse: bool,
}

/// What the emulator counted for one variant, over the cases that both versions pass.
#[derive(Clone, Debug, Serialize)]
pub struct CostChange {
    pub test: String,
    pub variant: String,
    pub device: String,
    pub cases: Vec<CaseId>,
    pub old: Cost,
    pub new: Cost,
}
