//! The name of a cache entry, which is a hash of every input of the build.

use super::source_files;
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

    /// Adds the path and contents of `source` and of all that it includes, with the folders and flags.
    pub fn with_source(self, source: &Path, include: &[PathBuf], flags: &[String]) -> Self {
        let folders: Vec<_> = include.iter().map(|folder| folder.as_os_str()).collect();
        self.with(flags).with(&folders).with_files(source_files(source, include, flags))
    }

    /// Adds the path and contents of each of `files`.
    pub(super) fn with_files(mut self, files: Vec<PathBuf>) -> Self {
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
