//! The outcome of one check.

use crate::toolchain::device::Obstacle;
use console::style;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// The check could not be made. This does not count as a pass.
    Skipped,
    /// Something is missing or odd, but it causes a visible error if it matters.
    Warning,
    /// No GPU can be used, or something silently gives a wrong answer.
    Error,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub check: String,
    pub status: Level,
    pub message: String,
    pub cure: Option<String>,
}

impl Finding {
    pub fn ok(check: &str, message: impl Display) -> Self {
        Self { check: check.to_owned(), status: Level::Ok, message: message.to_string(), cure: None }
    }

    pub fn skipped(check: &str, why: impl Display) -> Self {
        Self { status: Level::Skipped, ..Self::ok(check, why) }
    }

    pub fn warning(check: &str, cause: impl Display, cure: impl Display) -> Self {
        Self::of(check, Level::Warning, Obstacle::new(cause, cure))
    }

    pub fn error(check: &str, cause: impl Display, cure: impl Display) -> Self {
        Self::of(check, Level::Error, Obstacle::new(cause, cure))
    }

    pub fn of(check: &str, status: Level, Obstacle { cause, cure }: Obstacle) -> Self {
        Self { check: check.to_owned(), status, message: cause, cure: Some(cure) }
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = match self.status {
            Level::Ok => style("ok").green(),
            Level::Skipped => style("skipped").dim(),
            Level::Warning => style("warning").yellow(),
            Level::Error => style("error").red(),
        };
        let cure = self.cure.iter().map(|cure| format!("cure: {cure}"));
        let lines: Vec<String> = self.message.lines().map(str::to_owned).chain(cure).collect();
        write!(f, "{status:9}{:18}{}", self.check, lines.join(&format!("\n{:27}", "")))
    }
}
