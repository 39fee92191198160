//! The files and folders that compiler flags name.

use std::path::{Path, PathBuf};

/// What a flag's path is for.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Headers,
    /// One header, which is read before the source.
    Header,
    Libraries,
}

const FLAGS: [(&str, Kind); 12] = [
    ("--include-directory", Kind::Headers),
    ("--include-path", Kind::Headers),
    ("--system-include", Kind::Headers),
    ("-isystem", Kind::Headers),
    ("-iquote", Kind::Headers),
    ("-idirafter", Kind::Headers),
    ("-I", Kind::Headers),
    ("--pre-include", Kind::Header),
    ("--include", Kind::Header),
    ("-include", Kind::Header),
    ("-imacros", Kind::Header),
    ("-L", Kind::Libraries),
];

/// An older version of a repository, written out beside its work tree.
#[derive(Clone, Copy)]
pub struct Older<'a> {
    pub copy: &'a Path,
    pub work_tree: &'a Path,
}

impl Older<'_> {
    /// Where a path in the work tree lies in the copy.
    pub fn in_copy(self, path: &Path) -> Option<PathBuf> {
        let real = path.canonicalize().ok().filter(|real| !real.starts_with(self.copy))?;
        Some(self.copy.join(real.strip_prefix(self.work_tree).ok()?))
    }

    /// The reverse.
    pub fn in_work_tree(self, path: &Path) -> Option<PathBuf> {
        Some(self.work_tree.join(path.strip_prefix(self.copy).ok()?))
    }

    /// `flags`, leading into the copy. Headers that only the work tree has, such as generated ones, are still found.
    pub(super) fn redirect(self, flags: &[String]) -> Vec<String> {
        rewritten(flags, |kind, path| match (kind, self.in_copy(path)) {
            (Kind::Headers, Some(old)) => vec![old, path.to_owned()],
            (Kind::Header, Some(old)) if old.exists() => vec![old],
            (Kind::Libraries, Some(old)) => vec![old],
            _ => vec![path.to_owned()],
        })
    }
}

/// A variant's flags, with each relative path looked for in `suite` before the current folder.
pub(super) fn beside_suite(flags: &[String], suite: &Path) -> Vec<String> {
    rewritten(flags, |kind, path| match (kind, suite.join(path)) {
        (_, near) if path.is_absolute() || !near.exists() => vec![path.to_owned()],
        (Kind::Header, near) => vec![near],
        (_, near) => vec![near, path.to_owned()],
    })
}

/// The flags of a compiler that runs in `folder`, with paths that hold anywhere.
pub(super) fn seen_from(flags: &[String], folder: &Path) -> Vec<String> {
    // A header that is not there is looked for in the header folders.
    rewritten(flags, |kind, path| match folder.join(path) {
        near if kind == Kind::Header && !near.exists() => vec![path.to_owned()],
        near => vec![near],
    })
}

/// The folders after each `-L`.
pub(super) fn library_folders(flags: &[String]) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    rewritten(flags, |kind, path| {
        folders.extend(std::path::absolute(path).ok().filter(|_| kind == Kind::Libraries));
        Vec::new()
    });
    folders
}

/// `flags`, with each flag that names a path repeated for every path that `replace` gives.
fn rewritten(flags: &[String], mut replace: impl FnMut(Kind, &Path) -> Vec<PathBuf>) -> Vec<String> {
    let (mut all, mut words) = (Vec::new(), flags.iter().peekable());
    while let Some(word) = words.next() {
        let found = FLAGS.iter().find_map(|(flag, kind)| Some((word.strip_prefix(flag)?, *kind)));
        let mut paths = |kind, path: &str| replace(kind, path.as_ref()).into_iter();
        match found {
            Some(("", kind)) if let Some(path) = words.next_if(|next| !next.starts_with('-')) => {
                all.extend(paths(kind, path).flat_map(|path| [word.clone(), path.display().to_string()]));
            }
            Some((rest, kind)) if !rest.is_empty() && !rest.starts_with('-') => {
                let path = rest.trim_start_matches(['=', ' ']);
                let flag = &word[..word.len() - path.len()];
                all.extend(paths(kind, path).map(|path| format!("{}{}", flag.trim_end(), path.display())));
            }
            _ => all.push(word.clone()),
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str, root: &Path) -> Vec<String> {
        text.split(' ').map(|word| word.replace('~', root.to_str().unwrap())).collect()
    }

    #[test]
    fn a_relative_folder_is_looked_for_beside_the_suite_first() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        crate::support::files::replace(&root.join("inc/a.h"), b"").unwrap();
        let given = words("-Iinc -isystem inc -Iother -include inc/a.h -include-pch inc -DA=inc", root);
        let expected =
            "-I~/inc -Iinc -isystem ~/inc -isystem inc -Iother -include ~/inc/a.h -include-pch inc -DA=inc";
        assert_eq!(beside_suite(&given, root), words(expected, root));
    }

    #[test]
    fn an_older_version_takes_its_own_headers_and_never_a_newer_library() {
        let folder = tempfile::tempdir().unwrap();
        let root = &folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("now/inc")).unwrap();
        let older = Older { copy: &root.join("old"), work_tree: &root.join("now") };
        assert_eq!(
            older.redirect(&words("--include-path=~/now/inc -L ~/now/inc -I/usr", root)),
            words("--include-path=~/old/inc --include-path=~/now/inc -L ~/old/inc -I/usr", root)
        );
    }
}
