//! The commands that fill and read a history.

mod folder;
mod import;
mod report;

use super::project::Project;
use crate::support::exit::{Exit, ExitError};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add other tools' results, or a CSV of times, to a history
    Import(import::Args),
    /// Build a static site, or a summary, from a history
    Report(report::Args),
}

impl Command {
    pub fn run(self, project: &Project) -> Result<Exit, ExitError> {
        match self {
            Self::Import(args) => import::run(args, project),
            Self::Report(args) => report::run(args, project),
        }
    }
}
