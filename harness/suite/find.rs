//! Finds suites on disk, and reads the top of their files.

use super::Test;
use crate::model::chip::{Requirement, Table};
use crate::support::document::{FileError, Node};
use crate::support::wording;
use include_dir::{Dir, include_dir};
use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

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
}

/// The bundled suites, as embedded in the binary.
pub fn bundled() -> &'static Dir<'static> {
    static BUNDLED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/suites");
    &BUNDLED
}

/// Reads every suite under `roots`, each of which is a suite or a folder of suites.
pub fn load(roots: &[PathBuf], table: &Table) -> Result<Vec<Suite>, FileError> {
    let capabilities = table.capabilities();
    let mut suites: Vec<Suite> = Vec::new();
    for (root, path) in roots.iter().enumerate() {
        for file in files_under(path)? {
            let suite = Suite::read(&file, root, &capabilities)?;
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

fn files_under(root: &Path) -> Result<Vec<PathBuf>, FileError> {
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

/// A folder that cannot be listed is an error, since a suite in it would be dropped unseen.
fn children(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed
        .map_err(|error| FileError::in_file(folder, format_args!("cannot look for suites here: {error}")))?;
    paths.sort();
    Ok(paths)
}

fn suite_file(entries: &[PathBuf]) -> Option<PathBuf> {
    entries.iter().rfind(|path| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(FILE))).cloned()
}

/// What a test inherits from its suite.
pub(super) struct Context<'a> {
    pub suite: &'a str,
    pub folder: &'a Path,
    pub include: &'a [PathBuf],
    capabilities: &'a BTreeSet<String>,
}

impl Context<'_> {
    pub fn requirement(&self, node: &Node) -> Result<Requirement, FileError> {
        Ok(node.parsed(|text| Requirement::parse(text, self.capabilities))?.value)
    }
}

impl Suite {
    fn read(file: &Path, root: usize, capabilities: &BTreeSet<String>) -> Result<Self, FileError> {
        let top = Node::read(file)?;
        top.check_format(FORMAT)?;
        let fields = top.fields(&["format", "include", "test"])?;
        let parent = file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let folder = fs::canonicalize(parent).map_err(|error| FileError::in_file(parent, error))?;
        let name =
            parent.file_name().or(folder.file_name()).unwrap_or_default().to_string_lossy().into_owned();
        let mut include = vec![folder.clone()];
        include.extend(fields.each("include", |node| {
            let found = fs::canonicalize(folder.join(node.text()?)).ok().filter(|path| path.is_dir());
            found.ok_or_else(|| node.error(format_args!("no such folder, looking from {}", folder.display())))
        })?);
        let context = Context { suite: &name, folder: &folder, include: &include, capabilities };
        let mut ids = HashSet::new();
        let tests = fields.each("test", |node| match Test::read(node, &context)? {
            test if ids.insert(test.id.clone()) => Ok(test),
            test => Err(node.error(format_args!("two tests are named `{}`", test.id))),
        })?;
        if tests.is_empty() {
            return Err(top.error("this suite has no [[test]]"));
        }
        Ok(Self { name, folder, root, tests })
    }
}

/// The file that `node` names, relative to `folder`.
pub(super) fn existing_file(node: &Node, folder: &Path) -> Result<PathBuf, FileError> {
    let path = folder.join(node.text()?);
    if path.is_file() {
        return Ok(path);
    }
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let neighbours = path.parent().and_then(|parent| children(parent).ok()).unwrap_or_default();
    let nearest =
        wording::unknown("file", &name(&path), neighbours.iter().filter(|p| p.is_file()).map(|p| name(p)));
    Err(node.error(format_args!("{} does not exist: {nearest}", path.display())))
}

/// The name of a test or a variant.
pub(super) fn id_part(node: &Node) -> Result<String, FileError> {
    match node.text()?.trim() {
        name if name.is_empty() || name.contains(|c: char| c == '/' || c.is_control()) => {
            Err(node.error("a name is not empty, and holds no `/` or control character"))
        }
        name => Ok(name.to_owned()),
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
        assert_eq!(files_under(root.path()).unwrap().len(), 1);
        std::os::unix::fs::symlink("../submodule/suite", root.path().join("gone")).unwrap();
        assert!(files_under(root.path()).unwrap_err().to_string().contains("gone: cannot look for suites"));
    }
}
