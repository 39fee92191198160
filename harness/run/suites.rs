//! The suites that a command works on, and the cases that it chooses from them.

use crate::model::chip::Table;
use crate::model::id::CaseId;
use crate::suite::{self, Case, Filter, Purpose, Suite, Test};
use crate::support::exit::ExitError;
use crate::support::wording;
use crate::toolchain::compile::Cache;
use std::path::PathBuf;

/// The suites that were read, and where they came from.
#[derive(Clone)]
pub struct Suites {
    pub all: Vec<Suite>,
    /// As the user or the project named them.
    pub folders: Vec<PathBuf>,
    pub bundled: bool,
}

impl Suites {
    /// Reads the suites in `folders`, and the bundled ones too if `bundled`.
    pub fn load(folders: Vec<PathBuf>, bundled: bool, table: &Table) -> Result<Self, ExitError> {
        let mut roots = folders.clone();
        if bundled {
            let unpacked = Cache::open().unpack(suite::bundled());
            roots.push(
                unpacked.map_err(|error| {
                    ExitError::machine(format!("cannot unpack the bundled suites: {error}"))
                })?,
            );
        }
        Ok(Self { all: suite::load(&roots, table)?, folders, bundled })
    }

    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.all.iter().flat_map(|suite| &suite.tests)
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
        let suite = self.all.iter().find(|suite| case.split('/').next() == Some(&suite.name))?;
        self.sources().into_iter().nth(suite.root)
    }

    /// Each folder, and `bundled`.
    pub fn origins(&self) -> Vec<String> {
        let folders = self.folders.iter().map(|folder| folder.display().to_string());
        folders.chain(self.bundled.then(|| "bundled".to_owned())).collect()
    }

    /// The cases that `filter` chooses from the lists named by `purposes`. Never empty.
    pub fn cases(&self, filter: &Filter, purposes: &[Purpose]) -> Result<Vec<(&Test, &Case)>, ExitError> {
        let mut cases = Vec::new();
        for test in self.tests() {
            let mut seen = std::collections::HashSet::new();
            let listed = purposes.iter().flat_map(|purpose| test.cases(*purpose));
            cases.extend(listed.filter(|case| seen.insert(&case.id)).map(|case| (test, case)));
        }
        let list = if purposes == [Purpose::Bench] { "bench" } else { "cases" };
        if cases.is_empty() {
            return Err(ExitError::machine(format!("nothing ran: no test in these suites has `{list}`")));
        }
        let ids: Vec<&str> = cases.iter().map(|(_, case)| case.id.as_str()).collect();
        // A filter that matches nothing is an error even if others match, or a typo would silently leave a test out.
        if let Some(pattern) = filter.unmatched_pattern(&ids) {
            let tests =
                self.tests().filter(|test| purposes.iter().any(|purpose| !test.cases(*purpose).is_empty()));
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
