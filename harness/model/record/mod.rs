//! The records of `run`, `bench` and `build`, which every report reads. Later releases only add to them.

mod accuracy;
mod build;
mod check;
mod class;
mod cost;
mod device;
mod evidence;
mod host;
mod run;
mod timing;
mod tune;

pub use accuracy::Accuracy;
pub use build::{Build, BuildRecord, HazardRecord, KernelRecord, Resources, TargetRecord};
pub use check::{BuildChange, CheckRecord, CostChange, Objection, ObjectionKind, TouchedTest};
pub use class::{CardClass, Likeness};
pub use cost::Cost;
pub use device::{BackendKind, DeviceRecord, UNKNOWN_TARGET};
pub use evidence::{DriverReport, EccCounts, ElementDifference, Emulated, OutputDifference};
pub use host::Host;
pub use run::{CaseResult, FORMAT, LostCase, Record};
pub use timing::{Ceiling, Comparison, Limit, SensorReading, Timing, VendorTime, Verdict};
pub use tune::{Combination, Outcome, TuneRecord, TuneStep, Tuning};
