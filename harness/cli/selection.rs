//! The flags that choose suites and cases.

use super::project::Project;
use crate::model::id::CaseId;
use crate::suite::{self, Case, Filter, Purpose, Suite, Test};
use crate::support::exit::ExitError;
use crate::support::wording;
use crate::toolchain::compile::Cache;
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

/// The suites that were read, and where they came from.
pub struct Loaded {
    pub suites: Vec<Suite>,
    /// As the user or the project named them.
    pub folders: Vec<PathBuf>,
    pub bundled: bool,
}

impl Sources {
    pub fn load(&self, project: &Project) -> Result<Loaded, ExitError> {
        let (folders, bundled) = self.resolve(project)?;
        let mut roots = folders.clone();
        if bundled {
            let unpacked = Cache::open().unpack(suite::bundled());
            roots.push(
                unpacked.map_err(|error| {
                    ExitError::machine(format!("cannot unpack the bundled suites: {error}"))
                })?,
            );
        }
        Ok(Loaded { suites: suite::load(&roots, &project.table)?, folders, bundled })
    }

    /// The folders to read, and whether the bundled suites join them.
    pub fn resolve(&self, project: &Project) -> Result<(Vec<PathBuf>, bool), ExitError> {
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
            // A project's nightly must not turn green on wavecheck's own kernels.
            Err(ExitError::usage(format!(
                "this project has no {} folder; name its suites with `suites` in wavecheck.toml or with --suites, \
                 or ask for the bundled ones with --bundled",
                usual.display()
            )))
        }
    }
}

impl Loaded {
    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.suites.iter().flat_map(|suite| &suite.tests)
    }

    /// The last part of each origin, which stays the same wherever the project is checked out.
    pub fn sources(&self) -> Vec<String> {
        let name =
            |folder: &PathBuf| Some(folder.canonicalize().ok()?.file_name()?.to_string_lossy().into_owned());
        self.folders
            .iter()
            .map(|folder| name(folder).unwrap_or_default())
            .chain(self.bundled.then(|| "bundled".to_owned()))
            .collect()
    }

    /// Which of [`Self::sources`] the suite of `case` came from, if it is among these.
    pub fn source_of(&self, case: &str) -> Option<String> {
        let suite = self.suites.iter().find(|suite| case.split('/').next() == Some(&suite.name))?;
        self.sources().into_iter().nth(suite.root)
    }

    /// Each folder, and `bundled`.
    pub fn origins(&self) -> Vec<String> {
        let folders = self.folders.iter().map(|folder| folder.display().to_string());
        folders.chain(self.bundled.then(|| "bundled".to_owned())).collect()
    }
}

impl Selection {
    pub fn filter(&self) -> Filter {
        Filter::new(&self.filters, self.exact)
    }

    /// The cases that the filters choose from the lists named by `purposes`. Never empty.
    pub fn cases<'a>(
        &self,
        loaded: &'a Loaded,
        purposes: &[Purpose],
    ) -> Result<Vec<(&'a Test, &'a Case)>, ExitError> {
        let mut cases = Vec::new();
        for test in loaded.tests() {
            let mut seen = std::collections::HashSet::new();
            let listed = purposes.iter().flat_map(|purpose| test.cases(*purpose));
            cases.extend(listed.filter(|case| seen.insert(&case.id)).map(|case| (test, case)));
        }
        let list = if purposes == [Purpose::Bench] { "bench" } else { "cases" };
        if cases.is_empty() {
            return Err(ExitError::machine(format!("nothing ran: no test in these suites has `{list}`")));
        }
        let filter = self.filter();
        let ids: Vec<&str> = cases.iter().map(|(_, case)| case.id.as_str()).collect();
        // One misspelt filter among several must not pass for a test that ran.
        if let Some(pattern) = filter.idle_pattern(&ids) {
            let tests =
                loaded.tests().filter(|test| purposes.iter().any(|purpose| !test.cases(*purpose).is_empty()));
            let hint = match tests.map(|test| test.id.as_str()).collect::<Vec<_>>() {
                tests if tests.contains(&CaseId::from(pattern).test()) => {
                    "`wavecheck plan --json -` lists every id".to_owned()
                }
                tests => wording::unknown("test", CaseId::from(pattern).test(), tests),
            };
            return Err(ExitError::machine(format!(
                "nothing ran: no id in `{list}` matches `{pattern}`\n{hint}"
            )));
        }
        cases.retain(|(_, case)| filter.chooses(&case.id));
        Ok(cases)
    }
}
