//! The command that builds for chosen targets.

mod build;
mod listing;
mod programs;

use super::project::Project;
use crate::support::exit::{Exit, ExitError};

pub use crate::toolchain::compile::batch::serve;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Build code objects for chosen targets, and report what each kernel uses. Needs no GPU
    Build(build::Args),
}

impl Command {
    pub fn run(self, project: &Project) -> Result<Exit, ExitError> {
        match self {
            Self::Build(args) => build::run(&args, project),
        }
    }
}
