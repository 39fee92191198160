//! What the supervisor and a case worker say to each other.

use crate::backend::WaveChoice;
use crate::measure;
use crate::model::record::{Accuracy, Cost};
use crate::model::status::Fault;
use crate::plan::Job;
use crate::toolchain::compile;
use crate::toolchain::device::Device;
use crate::verify;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

pub const ROLE: &str = "case";

/// A `timeout` is chosen for the two or three ordinary runs of a case, and there can be several times as many harsh ones.
pub const HARSH_OVER_TIMEOUT: u32 = 4;

/// One variant of one case, to build, verify and perhaps time.
#[derive(Serialize, Deserialize)]
pub struct Task {
    pub device: Device,
    pub job: Job,
    pub build: compile::Options,
    pub verify: verify::Options,
    pub harshness: Option<verify::Harshness>,
    pub measure: Option<measure::Request>,
    /// How long the ordinary passes may take.
    pub limit: Duration,
    /// Whether to send back what the kernels print.
    pub printf: bool,
    /// The file for a trace, and the wave to trace.
    pub trace: Option<(PathBuf, WaveChoice)>,
}

/// What the runs of a case showed, as its result holds it.
#[derive(Default, Serialize, Deserialize)]
pub struct Seen {
    pub cost: Option<Cost>,
    pub printed: Option<String>,
    pub trace: Option<String>,
    pub note: Option<String>,
}

/// The worker's answers to a task. Each stage has its own deadline, and `Done` may come at any of them.
#[derive(Serialize, Deserialize)]
pub enum Reply {
    Built {
        code_target: Option<String>,
    },
    /// Sent around each run of the kernel if the reference is the user's code, to tell which of the two crashed.
    Launching,
    Judging,
    /// The ordinary passes were right. The harsh ones follow, with a deadline of their own.
    OrdinaryPassed,
    /// The runs are over.
    Seen(Seen),
    /// The case has failed, and the worker looks for source lines. This stands if the worker is lost meanwhile.
    Explaining(Fault),
    Verified(Accuracy, Vec<String>),
    Done(Result<Option<Box<measure::Measurement>>, Fault>),
}
