//! The `--history` flag.

use crate::project::Project;
use crate::support::exit::ExitError;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct HistoryFolder {
    /// The folder of run records [default: `history` in wavecheck.toml]
    #[arg(long, value_name = "DIR")]
    history: Option<PathBuf>,
}

impl HistoryFolder {
    pub fn resolve(self, project: &Project) -> Result<PathBuf, ExitError> {
        match self.history.or_else(|| project.history.clone()) {
            None => Err(ExitError::usage("no history folder is named; give --history DIR")),
            Some(path) if path.is_file() => Err(ExitError::usage(format!(
                "{} is a file, and --history names a folder of records",
                path.display()
            ))),
            Some(path) => Ok(path),
        }
    }
}
