//! The tests that a patch touches.

use super::files::{Patch, Reads};
use super::scope::ScopeReader;
use crate::model::chip::Table;
use crate::model::record::Objection;
use crate::run::Suites;
use crate::run::revision::Revision;
use crate::suite::{Body, Suite, Test};
use crate::support::exit::ExitError;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

pub struct Touched<'a> {
    pub suite: &'a Suite,
    pub test: &'a Test,
    pub reads: Reads,
    pub because: String,
}

/// Both versions of what a patch touches.
pub struct Versions<'a> {
    pub touched: Vec<Touched<'a>>,
    pub new: Suites,
    /// It has the tests that are gone, too.
    pub old: Suites,
    pub revision: Revision,
    /// What the patch takes out of `wavecheck.toml`.
    pub lost: Vec<Objection>,
}

fn is_suite_file(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.eq_ignore_ascii_case("suite.toml"))
}

/// `None` if no test is touched and none is gone.
pub fn find<'a>(
    patch: &Patch,
    suites: &'a Suites,
    commit: &str,
    project: Option<&Path>,
    read_scope: ScopeReader,
    table: &Table,
) -> Result<Option<Versions<'a>>, ExitError> {
    let tests = suites.all.iter().flat_map(|suite| suite.tests.iter().map(move |test| (suite, test)));
    let by_files = |(suite, test)| {
        let reads = patch.reads(test, table);
        let because = match &reads {
            Some(reads) => patch.first_touching(reads).map(|file| format!("{} changed", patch.name(file))),
            None => Some("it is a command with no `depends`".to_owned()),
        };
        (suite, test, reads.unwrap_or_default(), because)
    };
    let tests: Vec<_> = tests.map(by_files).collect();
    // Only for these does the older version have to be written out and read.
    let needs_older = |file: &PathBuf| {
        !file.exists() || file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
    };
    if tests.iter().all(|(.., because)| because.is_none()) && !patch.files.iter().any(needs_older) {
        return Ok(None);
    }

    let roots: Vec<PathBuf> = suites.folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    let removed = patch
        .files
        .iter()
        .filter(|file| is_suite_file(file) && !file.exists())
        .filter_map(|file| file.parent());
    let removed =
        removed.filter(|folder| folder.parent().is_some_and(|root| roots.iter().any(|known| known == root)));
    let folders: BTreeSet<&Path> = suites.all.iter().map(|suite| &*suite.folder).chain(removed).collect();
    let mut revision = Revision::of_folders(&patch.repository, &Vec::from_iter(folders), commit, table)?;
    let file = project.map_or(patch.repository.root.join("wavecheck.toml"), Path::to_owned);
    let scope = |file: &Path| read_scope(file.parent()?);
    let scopes = revision.copy_of(&file).and_then(|old| scope(&old)).zip(scope(&file));
    for root in scopes.iter().flat_map(|(old, _)| &old.suites) {
        let today = root.canonicalize().ok().and_then(|root| revision.older().in_work_tree(&root));
        let is_named = |today: &PathBuf| {
            scopes
                .iter()
                .flat_map(|(_, new)| &new.suites)
                .any(|root| root.canonicalize().is_ok_and(|root| root == *today))
        };
        if today.is_some_and(|today| !is_named(&today) && !roots.contains(&today)) {
            revision.read_too(root, table);
        }
    }
    let lost = Vec::from_iter(scopes.iter().flat_map(|(old, new)| new.lost_since(old)));
    let old: HashMap<&str, &Test> = revision.tests().map(|test| (test.id.as_str(), test)).collect();
    let settings_differ =
        revision.settings_differ(&file) || scopes.is_some_and(|(old, new)| new.adds_to(&old));
    let by_older = |suite: &Suite, test: &Test| {
        let Some(before) = old.get(test.id.as_str()) else {
            // A suite that could not be read then has changed only if its file has.
            let is_same = revision.unreadable.iter().any(|(folder, _)| *folder == suite.folder)
                && !patch.files.iter().any(|file| {
                    file.parent() == Some(&suite.folder) && is_suite_file(file) || !file.exists()
                });
            return (!is_same).then(|| "it is new".to_owned());
        };
        let today = |path: &PathBuf| revision.older().in_work_tree(path).unwrap_or(path.clone());
        let listed = |test: &Test| match &test.body {
            Body::Kernel(kernel) => {
                Vec::from_iter(kernel.variants.iter().map(|variant| variant.code.project_flags.is_some()))
            }
            Body::Command(_) => Vec::new(),
        };
        let database = |suite: &Suite| suite.database.as_ref().map(|database| database.path.clone());
        let old_database = revision.suites.iter().find(|old| old.name == suite.name).and_then(database);
        if before.declaration != test.declaration
            || !before.include.iter().map(today).eq(test.include.iter().cloned())
            || (listed(before), old_database) != (listed(test), database(suite))
        {
            return Some("its declaration changed".to_owned());
        }
        let read = patch.reads(before, table).unwrap_or_default().paths.iter().map(today).collect();
        let file = patch.among(&read).next().map(|file| format!("{} changed", patch.name(file)));
        file.or_else(|| settings_differ.then(|| "wavecheck.toml changed".to_owned()))
    };
    let touched = tests.into_iter().filter_map(|(suite, test, reads, because)| {
        Some(Touched { suite, test, reads, because: because.or_else(|| by_older(suite, test))? })
    });
    let touched: Vec<Touched> = touched.collect();
    let is_touched = |test: &Test| touched.iter().any(|one| one.test.id == test.id);
    let new = only(&suites.all, suites, is_touched);
    let old = only(&revision.suites, suites, |test| {
        is_touched(test) || suites.tests().all(|now| now.id != test.id)
    });
    let is_empty = new.all.is_empty() && old.all.is_empty() && lost.is_empty();
    Ok((!is_empty).then_some(Versions { touched, new, old, revision, lost }))
}

fn only(all: &[Suite], origin: &Suites, is_wanted: impl Fn(&Test) -> bool) -> Suites {
    let mut all = all.to_vec();
    all.iter_mut().for_each(|suite| suite.tests.retain(&is_wanted));
    all.retain(|suite| !suite.tests.is_empty());
    Suites { all, folders: origin.folders.clone(), bundled: false }
}
