//! What the supervisor and a case worker say to each other.

use crate::measure;
use crate::model::record::Accuracy;
use crate::model::status::Fault;
use crate::plan::Job;
use crate::toolchain::compile;
use crate::toolchain::device::Device;
use crate::verify;
use serde::{Deserialize, Serialize};

pub const ROLE: &str = "case";

/// One variant of one case, to build, verify and perhaps time.
#[derive(Serialize, Deserialize)]
pub struct Task {
    pub device: Device,
    pub job: Job,
    pub build: compile::Options,
    pub verify: verify::Options,
    pub harshness: Option<verify::Harshness>,
    pub measure: Option<measure::Request>,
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
    Verified(Accuracy, Vec<String>),
    Done(Result<Option<Box<measure::Measurement>>, Fault>),
}
