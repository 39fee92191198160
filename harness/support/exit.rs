//! Exit codes, and the error that ends a command with one.

use std::fmt::Display;
use std::process::ExitCode;

/// The exit codes that scripts rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// At least one case passed on each device and nothing failed.
    Success = 0,
    /// A failure, a confirmed regression, or a missing required target.
    Failed = 1,
    /// Bad usage or a bad file.
    Usage = 2,
    /// The machine cannot do the job, or nothing ran.
    Machine = 3,
    /// Stopped by a signal, as shells report Ctrl-C.
    Interrupted = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Why a command could not go on: what happened, where, and what to do next.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ExitError {
    pub exit: Exit,
    pub message: String,
}

impl ExitError {
    /// Bad usage or a bad file.
    pub fn usage(message: impl Display) -> Self {
        Self { exit: Exit::Usage, message: message.to_string() }
    }

    /// The machine cannot do the job.
    pub fn machine(message: impl Display) -> Self {
        Self { exit: Exit::Machine, message: message.to_string() }
    }
}
