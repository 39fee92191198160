//! What the readers of a suite's tables share: the suite's own settings, and checks of names and files.

use super::{Database, Older};
use crate::model::chip::Requirement;
use crate::support::document::{FileError, Node};
use crate::support::wording;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// What a test inherits from its suite.
pub(super) struct Context<'a> {
    pub suite: &'a str,
    pub folder: &'a Path,
    pub include: &'a [PathBuf],
    pub capabilities: &'a BTreeSet<String>,
    pub database: Option<&'a Database>,
    /// Set where the suite is an older version's.
    pub older: Option<Older<'a>>,
}

impl Context<'_> {
    pub fn requirement(&self, node: &Node) -> Result<Requirement, FileError> {
        Ok(node.parsed(|text| Requirement::parse(text, self.capabilities))?.value)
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

/// Lists a folder, sorted. Failing to is an error, since a suite in it would be missed.
pub(super) fn children(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed
        .map_err(|error| FileError::in_file(folder, format_args!("cannot look for suites here: {error}")))?;
    paths.sort();
    Ok(paths)
}
