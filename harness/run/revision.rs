//! The suites as they were at a git ref, for `--against` and `--changed`.

use super::Suites;
use super::fingerprint;
use crate::model::chip::Table;
use crate::suite::{self, Body, Older, Test};
use crate::support::document::Node;
use crate::support::exit::ExitError;
use crate::support::git::Repository;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// The keys of `wavecheck.toml` that bear on every test.
const SHARED_KEYS: [&str; 4] = ["target", "harsh", "rocm", "python"];

/// An older version of the suites, in a temporary folder that lasts as long as this does.
pub struct Revision {
    pub reference: String,
    pub commit: String,
    tests: HashMap<String, Test>,
    root: PathBuf,
    old_root: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Revision {
    pub fn of(suites: &Suites, reference: &str, table: &Table) -> Result<Self, ExitError> {
        let first = suites.all.first().filter(|_| !suites.bundled);
        let first = first.ok_or_else(|| {
            ExitError::usage("the bundled suites are in no git repository; name yours with --suites")
        })?;
        let repository = Repository::containing(&first.folder).map_err(ExitError::usage)?;
        let commit = repository.resolve(reference).map_err(ExitError::usage)?;
        let scratch = tempfile::tempdir()
            .map_err(|error| ExitError::machine(format!("cannot make a temporary folder: {error}")))?;
        let old_root = repository.export(&commit, scratch.path()).map_err(ExitError::machine)?;
        let root = repository.root;
        let moved = |path: &Path| path.strip_prefix(&root).ok().map(|inside| old_root.join(inside));
        let mut tests = HashMap::new();
        for suite in &suites.all {
            let outside = || {
                ExitError::usage(format!(
                    "{} is outside the repository {}",
                    suite.folder.display(),
                    root.display()
                ))
            };
            let folder = moved(&suite.folder).ok_or_else(outside)?;
            if !suite::is_suite(&folder) {
                continue;
            }
            let old = suite::load_older(&[folder], table, Some(Older { copy: &old_root, work_tree: &root }))
                .map_err(|error| ExitError::usage(format!("at {reference}: {error}")))?;
            for mut test in old.into_iter().flat_map(|suite| suite.tests) {
                // An absolute path into the work tree would give the old version today's files.
                let variants = if let Body::Kernel(kernel) = &mut test.body {
                    &mut kernel.variants[..]
                } else {
                    &mut []
                };
                let paths =
                    test.include.iter_mut().chain(variants.iter_mut().map(|variant| &mut variant.code.file));
                paths
                    .filter(|path| !path.starts_with(&old_root))
                    .for_each(|path| *path = moved(path).unwrap_or_else(|| path.clone()));
                tests.insert(test.id.clone(), test);
            }
        }
        Ok(Self { reference: reference.to_owned(), commit, tests, root, old_root, _scratch: scratch })
    }

    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.tests.values()
    }

    /// The ids of the tests that are new, or differ in their declaration, their files or the project's settings.
    /// A command is always among them.
    pub fn changed<'a>(&self, suites: &'a Suites, project: Option<&Path>, table: &Table) -> HashSet<&'a str> {
        let all = project.is_some_and(|file| self.settings_differ(file));
        let differs = |test: &&Test| {
            let changed = |old| {
                fingerprint::of_test(old, &[&self.old_root, &self.root], table)
                    != fingerprint::of_test(test, &[&self.root], table)
            };
            all || matches!(test.body, Body::Command(_)) || self.tests.get(&test.id).is_none_or(changed)
        };
        suites.tests().filter(differs).map(|test| test.id.as_str()).collect()
    }

    fn settings_differ(&self, file: &Path) -> bool {
        let settings = |file: &Path| {
            let top = Node::read(file).ok();
            SHARED_KEYS.map(|key| Some(top.as_ref()?.get(key)?.digest()))
        };
        // Only the folder is resolved, since the file may be a link that has moved.
        let folder = Path::new(".").join(file).parent().and_then(|folder| folder.canonicalize().ok());
        let inside = folder.as_ref().and_then(|folder| folder.strip_prefix(&self.root).ok());
        inside
            .zip(file.file_name())
            .is_some_and(|(inside, name)| settings(&self.old_root.join(inside).join(name)) != settings(file))
    }
}
