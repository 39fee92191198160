//! Holds the manual and the published reports to the program.
//!
//! Only this target may read files that the package leaves out, and the package leaves it out too.

mod guides;
mod links;
mod peers;
mod planted;
mod reports;
#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};

/// A path in this repository.
fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The path and text of the README and of each page under `docs`.
fn pages() -> Vec<(PathBuf, String)> {
    let files = walkdir::WalkDir::new(repository("docs")).into_iter().map(|file| file.unwrap().into_path());
    let pages = files.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    let read = |path: PathBuf| (path.clone(), std::fs::read_to_string(path).unwrap());
    pages.chain([repository("README.md")]).map(read).collect()
}
