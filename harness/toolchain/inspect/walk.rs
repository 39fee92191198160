//! The files under the paths that a user names, each once however many links lead to it.

use globset::GlobSet;
use nix::errno::Errno;
use std::collections::{HashSet, VecDeque};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// A path that the user named and that cannot be inspected.
#[derive(Debug, thiserror::Error)]
#[error("cannot inspect {}: {cause}", path.display())]
pub struct BadPath {
    path: PathBuf,
    cause: io::Error,
}

/// Files, and folders and links that cannot be read, in order.
/// `excluded` matches a name, or a path below its root.
pub fn walk(roots: &[PathBuf], excluded: &GlobSet) -> Result<Vec<PathBuf>, BadPath> {
    let mut walk = Walk {
        excluded,
        seen: HashSet::new(),
        left_out: HashSet::new(),
        found: Vec::new(),
        links: VecDeque::new(),
    };
    for root in roots {
        let bad = |cause| BadPath { path: root.clone(), cause };
        let kind = fs::metadata(root).map_err(bad)?;
        if !kind.is_file() && !kind.is_dir() {
            return Err(bad(io::Error::other("it is neither a file nor a folder")));
        }
        walk.visit(root, root.clone(), fs::canonicalize(root).map_err(bad)?);
    }
    // Links come last, so that a file is reported under its own name. A link that leaves the tree is followed,
    // since some installations consist of links. A link to a folder above the tree is not.
    while let Some((root, link)) = walk.links.pop_front() {
        let above = |real: &PathBuf| fs::canonicalize(root).is_ok_and(|root| root.starts_with(real));
        match fs::canonicalize(&link) {
            Ok(real) if above(&real) || walk.left_out.contains(&real) => {}
            Ok(real) => walk.visit(root, link, real),
            Err(error) if leads_nowhere(&error) => {}
            Err(_) => walk.found.push(link),
        }
    }
    walk.found.sort();
    Ok(walk.found)
}

/// Whether a link is dangling or a loop. One that fails in any other way may hide device code.
fn leads_nowhere(error: &io::Error) -> bool {
    matches!(error.raw_os_error().map(Errno::from_raw), Some(Errno::ENOENT | Errno::ENOTDIR | Errno::ELOOP))
}

struct Walk<'a> {
    excluded: &'a GlobSet,
    seen: HashSet<PathBuf>,
    /// What was excluded. No link brings it back, but naming it as a root does.
    left_out: HashSet<PathBuf>,
    found: Vec<PathBuf>,
    links: VecDeque<(&'a Path, PathBuf)>,
}

impl<'a> Walk<'a> {
    /// Visits `path`, which is `real` with its links resolved.
    fn visit(&mut self, root: &'a Path, path: PathBuf, real: PathBuf) {
        if !self.seen.insert(real.clone()) {
            return;
        }
        let entries = match fs::metadata(&real) {
            Ok(kind) if kind.is_dir() => {
                fs::read_dir(&real).and_then(Iterator::collect::<io::Result<Vec<_>>>).ok()
            }
            // A pipe, a socket or a device holds no code, and reading one can block.
            Ok(kind) if !kind.is_file() => return,
            _ => None,
        };
        let Some(mut entries) = entries else { return self.found.push(path) };
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let (name, child) = (entry.file_name(), path.join(entry.file_name()));
            if self.excluded.is_match(&name)
                || self.excluded.is_match(child.strip_prefix(root).unwrap_or(&child))
            {
                self.left_out.insert(real.join(name));
            } else if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                self.links.push_back((root, child));
            } else {
                self.visit(root, child, real.join(name));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::symlink;

    #[test]
    fn a_file_that_is_named_is_never_excluded() {
        let tree = tempfile::tempdir().unwrap();
        let (root, library) = (tree.path().to_owned(), tree.path().join("libfat.so.1"));
        fs::write(&library, "").unwrap();
        symlink("libfat.so.1", root.join("libfat.so")).unwrap();
        let excluded = GlobSet::new([globset::Glob::new("*.so.1").unwrap()]).unwrap();
        assert!(walk(std::slice::from_ref(&root), &excluded).unwrap().is_empty());
        assert_eq!(walk(&[root, library.clone()], &excluded).unwrap(), [library]);
    }

    #[test]
    fn a_link_that_cannot_be_followed_is_listed_unless_it_leads_nowhere() {
        let tree = tempfile::tempdir().unwrap();
        // Too long a name stands in for a closed folder, which would not stop root.
        for (link, to) in [("dangling", "nothing"), ("loop", "loop"), ("refused", &"x".repeat(300))] {
            symlink(to, tree.path().join(link)).unwrap();
        }
        let found = walk(&[tree.path().to_owned()], &GlobSet::empty()).unwrap();
        assert_eq!(found, [tree.path().join("refused")]);
    }
}
