//! How a case ends.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::time::Duration;

/// The outcome of one case on one device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Pass,
    /// A wrong result or a diagnosed bug.
    Fail,
    /// A fault or a dead worker.
    Crash,
    Timeout,
    /// Did not build or launch.
    Error,
    Skip,
    Xfail,
    Xpass,
    NotRun,
}

impl Status {
    /// Whether this status leaves the exit code 0.
    pub fn is_ok(self) -> bool {
        matches!(self, Self::Pass | Self::Skip | Self::Xfail)
    }

    /// Whether the case ran and went wrong.
    pub fn is_failure(self) -> bool {
        !self.is_ok() && self != Self::NotRun
    }

    /// The word that records and the terminal use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::Error => "error",
            Self::Skip => "skip",
            Self::Xfail => "xfail",
            Self::Xpass => "xpass",
            Self::NotRun => "not-run",
        }
    }
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Why a case did not pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{status}: {message}")]
pub struct Fault {
    pub status: Status,
    /// One line that names the cause, then any detail on further lines.
    pub message: String,
}

impl Fault {
    /// A wrong result or a diagnosed bug.
    pub fn fail(message: impl Display) -> Self {
        Self { status: Status::Fail, message: message.to_string() }
    }

    /// A fault on the device, after which its worker cannot be trusted.
    pub fn crash(message: impl Display) -> Self {
        Self { status: Status::Crash, message: message.to_string() }
    }

    /// A case that used up its time.
    pub fn timeout(limit: Duration) -> Self {
        let message = format!("did not finish within {} s; `timeout` sets the limit", limit.as_secs_f64());
        Self { status: Status::Timeout, message }
    }

    /// The case could not be tried at all.
    pub fn not_run(message: impl Display) -> Self {
        Self { status: Status::NotRun, message: message.to_string() }
    }

    /// The variant did not build or launch.
    pub fn error(message: impl Display) -> Self {
        Self { status: Status::Error, message: message.to_string() }
    }
}
