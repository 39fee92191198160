//! Tells the two kinds of record apart.

use super::{builds, runs};
use crate::cli::bench::percent;
use crate::cli::output::Output;
use crate::cli::project::Project;
use crate::support::exit::{Exit, ExitError};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The older record, from --json or a history
    pub(super) old: PathBuf,
    /// The newer record
    pub(super) new: PathBuf,
    /// The change in time that counts, for tests that set none [default: 3]
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub(super) threshold: Option<f64>,
    /// Let the failures that the older record has too leave the exit code 0
    #[arg(long)]
    pub(super) allow_known: bool,
    #[command(flatten)]
    pub(super) output: Output,
}

pub fn run(args: &Args, project: &Project) -> Result<Exit, ExitError> {
    match (builds::read(&args.old)?, builds::read(&args.new)?) {
        (None, None) => runs::run(args, project),
        (Some(old), Some(new)) => builds::run(args, &old, &new),
        (old, _) => {
            let (build, other) = if old.is_some() { (&args.old, &args.new) } else { (&args.new, &args.old) };
            Err(ExitError::usage(format!(
                "{} is the record of a build, and {} is not",
                build.display(),
                other.display()
            )))
        }
    }
}
