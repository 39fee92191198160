//! The name of a cache entry, which is a hash of every input of the build.

use super::Surroundings;
use super::sources::files_in_reach;
use super::surroundings::unwrapped;
use serde::Serialize;
use std::fs::File;
use std::path::{Path, PathBuf};

/// Everything that decides what a build produces.
#[derive(Clone, Debug)]
pub struct Key {
    hasher: blake3::Hasher,
    files: Vec<(PathBuf, Option<blake3::Hash>)>,
}

impl Key {
    /// `kind` keeps apart the entries of different builders.
    pub fn new(kind: &str) -> Self {
        Self { hasher: blake3::Hasher::new(), files: Vec::new() }.with(&(env!("CARGO_PKG_VERSION"), kind))
    }

    /// Adds a value. A path goes in as its `OsStr`, which need not be UTF-8.
    pub fn with(mut self, value: &(impl Serialize + ?Sized)) -> Self {
        let bytes = rmp_serde::to_vec(value).expect("key parts are plain data");
        self.hasher.update(&bytes.len().to_le_bytes()).update(&bytes);
        self
    }

    /// Adds `source` and all that it includes, with the flags, and with the folders in the order of the search.
    pub fn with_source(
        self,
        source: &Path,
        include: &[PathBuf],
        flags: &[String],
        around: &Surroundings,
    ) -> Self {
        let flags = unwrapped(&[flags, &around.flags].concat());
        let reach = files_in_reach(source, include, &flags, &around.libraries);
        let folders: Vec<_> = reach.folders.iter().map(|folder| folder.as_os_str()).collect();
        let routes: Vec<_> =
            reach.routes.iter().map(|(path, real)| [path.as_os_str(), real.as_os_str()]).collect();
        self.with(&(flags, folders, routes, around.stamp(&reach.names))).with_files(reach.files)
    }

    /// Adds the path and contents of each of `files`.
    fn with_files(mut self, files: Vec<PathBuf>) -> Self {
        for path in files {
            let hash = hash_file(&path);
            self = self.with(path.as_os_str()).with(&hash.as_ref().map(blake3::Hash::as_bytes));
            self.files.push((path, hash));
        }
        self
    }

    pub(super) fn name(&self) -> String {
        self.hasher.finalize().to_hex()[..40].to_owned()
    }

    /// A source file that no longer holds what was hashed.
    pub(super) fn edited_file(&self) -> Option<&Path> {
        self.files.iter().find(|(path, hash)| hash_file(path) != *hash).map(|(path, _)| path.as_path())
    }
}

fn hash_file(path: &Path) -> Option<blake3::Hash> {
    let file = path.is_file().then(|| File::open(path).ok())??;
    Some(blake3::Hasher::new().update_reader(file).ok()?.finalize())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::files::replace;
    use std::os::unix::fs::symlink;

    #[test]
    fn changes_with_every_header_that_the_compiler_could_read() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        let write = |name: &str, text: &str| replace(&path(name), text.as_bytes()).unwrap();
        let link = |name: &str, target: &str| {
            let _ = std::fs::remove_file(path(name));
            symlink(target, path(name)).unwrap();
        };
        let names =
            ["a/f.h", "b/f.h", "pick.h", "dir/f.h", "env.h", "at.h", "wp.h", "lib.h", "std.h", "sys/top.h"];
        write("s/k.hip", &names.map(|name| format!("#include <{name}>\n")).concat());
        write("s/a/f.h", "1");
        write("s/b/f.h", "2");
        link("s/pick.h", "a/f.h");
        link("s/dir", "a");
        write("options", &format!("-I '{}'", path("at").display()));
        write("local/lib.h", "#include <deep.h>");
        let edited =
            ["env/env.h", "at/at.h", "wp/wp.h", "local/deep.h", "usr/include/std.h", "usr/include/sys/in.h"];
        edited.iter().for_each(|name| write(name, ""));
        let flags = [format!("@{}", path("options").display()), format!("-Wp,-I,{}", path("wp").display())];
        let added = vec![format!("-I{}", path("env").display())];
        let around = Surroundings::new(added, [path("local"), path("usr/include")]);
        let name = || Key::new("a").with_source(&path("s/k.hip"), &[], &flags, &around).name();

        let mut seen = vec![name()];
        write("s/unused.h", "");
        assert_eq!(name(), seen[0]);
        let mut assert_new = |what: &str| {
            assert!(!seen.contains(&name()), "{what}");
            seen.push(name());
        };
        for file in edited {
            write(file, "edited");
            assert_new(file);
        }
        for (name, target) in [("s/pick.h", "b/f.h"), ("s/dir", "b")] {
            link(name, target);
            assert_new(name);
        }
    }
}
