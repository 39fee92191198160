//! Finds suites on disk, and reads the top of their files.

use super::context::{Context, children};
use super::test::{Test, count_cases};
use super::{Database, Older, names, tuned};
use crate::model::chip::Table;
use crate::support::document::{FileError, Node};
use crate::support::memory::MemoryWatch;
use include_dir::{Dir, include_dir};
use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const FILE: &str = "suite.toml";
const FORMAT: u32 = 1;

/// A folder with a `suite.toml`. The folder's name is the suite's.
#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    pub folder: PathBuf,
    /// Which of the roots given to [`load`] it was found under.
    pub root: usize,
    pub tests: Vec<Test>,
    /// Its `compile_commands`.
    pub database: Option<Arc<Database>>,
}

/// The bundled suites, as embedded in the binary.
pub fn bundled() -> &'static Dir<'static> {
    static BUNDLED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/suites");
    &BUNDLED
}

/// Reads every suite under `roots`, each of which is a suite or a folder of suites.
pub fn load(roots: &[PathBuf], table: &Table) -> Result<Vec<Suite>, FileError> {
    load_older(roots, table, None)
}

/// The same for suites in the copy of an older version, whose flags then lead to that version's headers.
pub fn load_older(
    roots: &[PathBuf],
    table: &Table,
    older: Option<Older<'_>>,
) -> Result<Vec<Suite>, FileError> {
    let capabilities = table.capabilities();
    let mut suites: Vec<Suite> = Vec::new();
    for (root, path) in roots.iter().enumerate() {
        for file in suite_files(path)? {
            let suite = Suite::read(&file, root, &capabilities, older, &suites)?;
            match suites.iter().find(|earlier| earlier.name == suite.name) {
                None => suites.push(suite),
                Some(earlier) if earlier.folder == suite.folder => {}
                Some(earlier) => {
                    let clash = format!(
                        "the suite in {} has the same name; rename one folder",
                        earlier.folder.display()
                    );
                    return Err(FileError::in_file(&file, clash));
                }
            }
        }
    }
    Ok(suites)
}

pub fn is_suite(folder: &Path) -> bool {
    children(folder).is_ok_and(|entries| suite_file(&entries).is_some())
}

fn suite_files(root: &Path) -> Result<Vec<PathBuf>, FileError> {
    if root.is_file() && root.ends_with(FILE) {
        return Ok(vec![root.to_owned()]);
    }
    let entries = children(root)?;
    if let Some(file) = suite_file(&entries) {
        return Ok(vec![file]);
    }
    let mut files = Vec::new();
    let hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    // A broken link may be to a suite, so it is tried as a folder and its error shows.
    for folder in entries.iter().filter(|entry| (entry.is_dir() || !entry.exists()) && !hidden(entry)) {
        files.extend(suite_file(&children(folder)?));
    }
    if files.is_empty() {
        return Err(FileError::in_file(
            root,
            format_args!("neither this folder nor any just inside it holds a {FILE}"),
        ));
    }
    Ok(files)
}

fn suite_file(entries: &[PathBuf]) -> Option<PathBuf> {
    entries.iter().rfind(|path| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(FILE))).cloned()
}

impl Suite {
    fn read(
        file: &Path,
        root: usize,
        capabilities: &BTreeSet<String>,
        older: Option<Older<'_>>,
        earlier: &[Self],
    ) -> Result<Self, FileError> {
        let top = Node::read(file)?;
        top.check_format(FORMAT)?;
        let fields = top.fields(&["format", "include", "compile_commands", "test"])?;
        let parent = file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let folder = fs::canonicalize(parent).map_err(|error| FileError::in_file(parent, error))?;
        let name =
            parent.file_name().or(folder.file_name()).unwrap_or_default().to_string_lossy().into_owned();
        let mut include = vec![folder.clone()];
        include.extend(fields.each("include", |node| {
            let found = fs::canonicalize(folder.join(node.text()?)).ok().filter(|path| path.is_dir());
            found.ok_or_else(|| node.error(format_args!("no such folder, looking from {}", folder.display())))
        })?);
        let database = fields.optional("compile_commands", |node| {
            // An older version has no build folder, so it is built with today's options.
            let path = older
                .and_then(|older| older.in_work_tree(&folder))
                .unwrap_or(folder.clone())
                .join(node.text()?);
            let real = path.canonicalize().ok();
            let mut known = earlier.iter().filter_map(|suite| suite.database.clone());
            let known = known.find(|database| Some(&database.path) == real.as_ref());
            known.map_or_else(|| Database::read(&path).map(Arc::new), Ok).map_err(|error| node.error(error))
        })?;
        let context = Context {
            suite: &name,
            folder: &folder,
            include: &include,
            capabilities,
            database: database.as_deref(),
            older,
        };
        let listed = fields.each("test", |node| Ok(count_cases(node)))?;
        let (mut ids, mut memory) = (HashSet::new(), MemoryWatch::new(listed.iter().sum()));
        let mut tests = fields.each("test", |node| {
            let test = Test::read(node, &context, &mut memory)?;
            names::check(&test)?;
            if ids.insert(test.id.clone()) {
                Ok(test)
            } else {
                Err(node.error(format_args!("two tests are named `{}`", test.id)))
            }
        })?;
        if tests.is_empty() {
            return Err(top.error("this suite has no [[test]]"));
        }
        tuned::read(&folder, &mut tests)?;
        Ok(Self { name, folder, root, tests, database })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_link_among_suites_is_not_passed_over() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("here")).unwrap();
        fs::write(root.path().join("here").join(FILE), "").unwrap();
        assert_eq!(suite_files(root.path()).unwrap().len(), 1);
        std::os::unix::fs::symlink("../submodule/suite", root.path().join("gone")).unwrap();
        assert!(suite_files(root.path()).unwrap_err().to_string().contains("gone: cannot look for suites"));
    }
}
