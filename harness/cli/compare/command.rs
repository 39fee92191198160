//! Tells the two kinds of record apart.

use super::{Args, builds, runs};
use crate::project::Project;
use crate::support::exit::{Exit, ExitError};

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
