//! The suites as they were at a git ref, for `--against` and `--changed`.

use super::Suites;
use super::fingerprint;
use crate::model::chip::Table;
use crate::suite::{self, Body, Older, Suite, Test};
use crate::support::document::{FileError, Node};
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
    pub suites: Vec<Suite>,
    /// The folders whose suites could not be read then, and why.
    pub unreadable: Vec<(PathBuf, FileError)>,
    root: PathBuf,
    old_root: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Revision {
    pub fn of(suites: &Suites, reference: &str, table: &Table) -> Result<Self, ExitError> {
        let folders: Vec<&Path> = suites.all.iter().map(|suite| &*suite.folder).collect();
        let revision = Self::of_folders(&repository_of(suites)?, &folders, reference, table)?;
        match revision.unreadable.first() {
            Some((_, error)) => Err(ExitError::usage(format!("at {reference}: {error}"))),
            None => Ok(revision),
        }
    }

    /// The suites that were in `folders`, which need not exist any more.
    pub fn of_folders(
        repository: &Repository,
        folders: &[&Path],
        reference: &str,
        table: &Table,
    ) -> Result<Self, ExitError> {
        let commit = repository.resolve(reference).map_err(ExitError::usage)?;
        let scratch = tempfile::tempdir()
            .map_err(|error| ExitError::machine(format!("cannot make a temporary folder: {error}")))?;
        let (old_root, root) = (
            repository.export(&commit, scratch.path()).map_err(ExitError::machine)?,
            repository.root.clone(),
        );
        let moved = |path: &Path| path.strip_prefix(&root).ok().map(|inside| old_root.join(inside));
        let (mut suites, mut unreadable) = (Vec::new(), Vec::new());
        for today in folders {
            let outside = || {
                ExitError::usage(format!("{} is outside the repository {}", today.display(), root.display()))
            };
            let folder = moved(today).ok_or_else(outside)?;
            if suite::is_suite(&folder) {
                match suite::load_older(&[folder], table, Some(Older { copy: &old_root, work_tree: &root })) {
                    Ok(old) => suites.extend(old),
                    Err(error) => unreadable.push((today.to_path_buf(), error)),
                }
            }
        }
        for test in suites.iter_mut().flat_map(|suite| &mut suite.tests) {
            // An absolute path into the work tree would give the old version today's files.
            let variants =
                if let Body::Kernel(kernel) = &mut test.body { &mut kernel.variants[..] } else { &mut [] };
            let paths =
                test.include.iter_mut().chain(variants.iter_mut().map(|variant| &mut variant.code.file));
            paths
                .filter(|path| !path.starts_with(&old_root))
                .for_each(|path| *path = moved(path).unwrap_or_else(|| path.clone()));
        }
        Ok(Self {
            reference: reference.to_owned(),
            commit,
            suites,
            unreadable,
            root,
            old_root,
            _scratch: scratch,
        })
    }

    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.suites.iter().flat_map(|suite| &suite.tests)
    }

    pub fn older(&self) -> Older<'_> {
        Older { copy: &self.old_root, work_tree: &self.root }
    }

    /// The ids of the tests that are new, or differ in their declaration, their files or the project's settings.
    /// A command is always among them.
    pub fn changed<'a>(&self, suites: &'a Suites, project: Option<&Path>, table: &Table) -> HashSet<&'a str> {
        let all = project.is_some_and(|file| self.settings_differ(file));
        let old: HashMap<&str, &Test> = self.tests().map(|test| (test.id.as_str(), test)).collect();
        let differs = |test: &&Test| {
            let changed = |old| {
                fingerprint::of_test(old, &[&self.old_root, &self.root], table)
                    != fingerprint::of_test(test, &[&self.root], table)
            };
            all || matches!(test.body, Body::Command(_))
                || old.get(test.id.as_str()).copied().is_none_or(changed)
        };
        suites.tests().filter(differs).map(|test| test.id.as_str()).collect()
    }

    pub fn settings_differ(&self, file: &Path) -> bool {
        let settings = |file: &Path| {
            let top = Node::read(file).ok();
            SHARED_KEYS.map(|key| Some(top.as_ref()?.get(key)?.digest()))
        };
        self.copy_of(file).is_some_and(|old| settings(&old) != settings(file))
    }

    /// Where the older version of a file in the work tree would be.
    pub fn copy_of(&self, file: &Path) -> Option<PathBuf> {
        // Only the folder is resolved, since the file may be a link that has moved.
        let folder = Path::new(".").join(file).parent()?.canonicalize().ok()?;
        Some(self.old_root.join(folder.strip_prefix(&self.root).ok()?).join(file.file_name()?))
    }

    /// Adds the suites under `root`, a folder of the copy, but for those whose names it has.
    pub fn read_too(&mut self, root: &Path, table: &Table) {
        match suite::load_older(&[root.to_owned()], table, Some(self.older())) {
            Ok(mut more) => {
                more.retain(|suite| self.suites.iter().all(|known| known.name != suite.name));
                self.suites.extend(more);
            }
            Err(error) => self.unreadable.push((self.older().in_work_tree(root).unwrap_or_default(), error)),
        }
    }
}

/// The repository that holds `suites`.
pub fn repository_of(suites: &Suites) -> Result<Repository, ExitError> {
    let first = suites.all.first().filter(|_| !suites.bundled);
    let first = first.ok_or_else(|| {
        ExitError::usage("the bundled suites are in no git repository; name yours with --suites")
    })?;
    Repository::containing(&first.folder).map_err(ExitError::usage)
}
