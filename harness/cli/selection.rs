//! The flags that choose suites and cases.

use crate::project::Project;
use crate::run::Suites;
use crate::suite::Filter;
use crate::support::exit::ExitError;
use std::path::PathBuf;

/// Which suites to read.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct Sources {
    /// A suite, or a folder of suites [default: ./suites if present, else the bundled ones]
    #[arg(long, value_name = "DIR")]
    pub suites: Vec<PathBuf>,
    /// Use the bundled suites, beside any that --suites names
    #[arg(long)]
    pub bundled: bool,
}

/// Which cases of which suites.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct Selection {
    /// Substrings or globs of case ids
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Take each filter as a whole case id
    #[arg(long)]
    pub exact: bool,
    #[command(flatten)]
    pub sources: Sources,
}

impl Sources {
    pub fn load(&self, project: &Project) -> Result<Suites, ExitError> {
        let (folders, bundled) = self.resolve(project)?;
        Suites::load(folders, bundled, &project.table)
    }

    /// The folders to read, and whether the bundled suites join them.
    fn resolve(&self, project: &Project) -> Result<(Vec<PathBuf>, bool), ExitError> {
        if !self.suites.is_empty() || self.bundled {
            return Ok((self.suites.clone(), self.bundled));
        }
        let usual = project.root.clone().unwrap_or_default().join("suites");
        if !project.suites.is_empty() {
            Ok((project.suites.clone(), project.bundled))
        } else if usual.symlink_metadata().is_ok() {
            Ok((vec![usual], project.bundled))
        } else if project.root.is_none() || project.bundled {
            Ok((Vec::new(), true))
        } else {
            // Falling back to the bundled suites would let a project's nightly pass without testing its own kernels.
            Err(ExitError::usage(format!(
                "this project has no {} folder; name its suites with `suites` in wavecheck.toml or with --suites, \
                 or ask for the bundled ones with --bundled",
                usual.display()
            )))
        }
    }
}

impl Selection {
    pub fn filter(&self) -> Filter {
        Filter::new(&self.filters, self.exact)
    }
}
