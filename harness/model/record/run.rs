//! The fields of a run record. Later releases only add to them.

use super::{Accuracy, Cost, DeviceRecord, DriverReport, Emulated, Host, Timing, Verdict};
use crate::model::id::{CaseId, ResultKey};
use crate::model::status::Status;
use serde::{Deserialize, Serialize};

/// The newest format that this release reads, and the one it writes.
pub const FORMAT: u32 = 1;

/// One `run`, `bench` or `import`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    /// `run`, `hunt`, `bench` or `import`.
    #[serde(default)]
    pub command: String,
    /// The release of wavecheck that wrote it.
    #[serde(default)]
    pub wavecheck: String,
    /// When it started.
    #[serde(default)]
    pub date: Option<jiff::Timestamp>,
    /// The release or commit under test.
    #[serde(default)]
    pub label: Option<String>,
    /// The name under which history files it, where one was given.
    #[serde(default)]
    pub machine: Option<String>,
    /// The commit of the suites' repository, with `-dirty` after it if the work tree differed.
    #[serde(default)]
    pub commit: Option<String>,
    /// A digest of the suites and of the files that they read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sources: Option<String>,
    #[serde(default)]
    pub seed: Option<u64>,
    /// How many times each case was verified, where that is more than once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat: Option<u32>,
    /// `bundled`, or the folders that the suites came from.
    #[serde(default)]
    pub suites: Vec<String>,
    /// Such as `2/4`, where this record holds one part of a run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    #[serde(default)]
    pub host: Option<Host>,
    pub devices: Vec<DeviceRecord>,
    pub results: Vec<CaseResult>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost: Vec<LostCase>,
    /// This run was saved as the baseline, so its slowdowns and lost coverage count as accepted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub saved: bool,
    /// It ran under `--require-baseline`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub baseline_required: bool,
}

impl Record {
    /// Whether `result` is of a case that was drawn or given by hand, as all of a hunt's are.
    pub fn is_ad_hoc(&self, result: &CaseResult) -> bool {
        result.ad_hoc || self.command == "hunt"
    }

    /// The first device on which no case passed.
    pub fn device_without_pass(&self) -> Option<&DeviceRecord> {
        let passed_on =
            |id: &str| self.results.iter().any(|result| result.device == id && result.status == Status::Pass);
        self.devices.iter().find(|device| !passed_on(&device.id))
    }

    /// Why the times from the device `id` would not meet `--require-baseline`, if they would not.
    pub fn unchecked_speed(&self, id: &str) -> Option<String> {
        let own = self.results.iter().filter(|result| result.device == id);
        let verdicts: Vec<_> =
            own.filter_map(|result| Some((&result.case, result.timing.as_ref()?.verdict))).collect();
        if let Some((case, _)) = verdicts.iter().find(|(_, verdict)| *verdict == Verdict::NoBaseline) {
            return Some(format!("{case} has no baseline on {id}; `wavecheck bench --save` records one"));
        }
        let none_conclusive = verdicts.iter().all(|(_, verdict)| *verdict == Verdict::Inconclusive);
        none_conclusive.then(|| format!("no verdict on {id} is conclusive, so its speed went unchecked"))
    }
}

/// A case that the baseline holds and that this run no longer covers as it did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LostCase {
    pub case: CaseId,
    pub device: String,
    pub reason: String,
}

/// One variant of one case on one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseResult {
    pub case: CaseId,
    /// The `id` of one of the record's devices.
    pub device: String,
    /// `None` for a skip.
    pub variant: Option<String>,
    #[serde(default)]
    pub fallback: bool,
    /// An earlier variant is eligible too, and is the one that a plain run takes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub alternative: bool,
    #[serde(default)]
    pub simulated: bool,
    /// `rtc`, `offline`, `prebuilt`, or `host` in the simulator.
    #[serde(default)]
    pub compiler: Option<String>,
    /// `release` or `debug`.
    #[serde(default)]
    pub profile: Option<String>,
    pub status: Status,
    #[serde(default)]
    pub message: Option<String>,
    /// Wall time, compilation included.
    #[serde(default)]
    pub seconds: f64,
    /// The command that runs this case again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
    /// The target of the prebuilt code object that was loaded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code_target: Option<String>,
    /// The diagnoses that were turned off for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<String>,
    /// What is worth knowing and fails nothing, such as a finite miss of a stated tolerance on harsh inputs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The lines for its test with which `run` shows a failure that `hunt` found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paste: Vec<String>,
    /// Its case was drawn by `hunt` or given with `--case`. It never counts as coverage.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ad_hoc: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<Accuracy>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
    /// What the emulator counted in one iteration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<Cost>,
    /// Under `--printf`, what the kernels printed in one run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub printed: Option<String>,
    /// The file that `--trace` wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
    /// For a failure on an AMD card, and in `crosscheck`: how the emulator did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub emulated: Option<Box<Emulated>>,
    /// After a hang or a fault on an AMD card: what its driver showed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub driver: Option<Box<DriverReport>>,
}

impl CaseResult {
    /// What tells this result from every other of its run.
    pub fn key(&self) -> ResultKey<'_> {
        ResultKey {
            case: &self.case,
            device: &self.device,
            variant: self.variant.as_deref(),
            compiler: self.compiler.as_deref(),
            profile: self.profile.as_deref(),
        }
    }

    /// A line for each diagnosis that was turned off.
    pub fn unchecked_lines(&self) -> impl Iterator<Item = String> {
        self.unchecked.iter().map(|check| format!("unchecked: {check}"))
    }

    /// The first line of each note.
    pub fn note_lines(&self) -> impl Iterator<Item = String> {
        self.notes.iter().map(|note| format!("note: {}", note.lines().next().unwrap_or_default()))
    }

    /// What the emulator and the driver said of a failure on a card.
    pub fn evidence_lines(&self) -> Vec<String> {
        let emulated =
            self.emulated.iter().filter(|_| self.status.is_failure()).map(|emulated| emulated.line());
        emulated.chain(self.driver.iter().flat_map(|driver| driver.lines())).collect()
    }

    /// A result with nothing but its outcome.
    pub fn new(case: &str, device: &str, status: Status) -> Self {
        Self {
            case: case.into(),
            device: device.to_owned(),
            variant: None,
            fallback: false,
            alternative: false,
            simulated: false,
            compiler: None,
            profile: None,
            status,
            message: None,
            seconds: 0.0,
            rerun: None,
            code_target: None,
            unchecked: Vec::new(),
            notes: Vec::new(),
            paste: Vec::new(),
            ad_hoc: false,
            accuracy: None,
            timing: None,
            cost: None,
            printed: None,
            trace: None,
            emulated: None,
            driver: None,
        }
    }
}
