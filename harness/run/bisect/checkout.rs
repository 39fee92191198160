//! A scratch clone of the user's repository. It borrows the repository's objects, and writes nothing there.

use crate::support::exit::ExitError;
use crate::support::git::{GitError, Repository, git};
use crate::support::printable::printable_line;
use serde::Serialize;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Serialize)]
pub struct Commit {
    pub commit: String,
    pub subject: String,
}

pub struct Checkout {
    pub repository: Repository,
    /// The top of the clone.
    pub root: PathBuf,
    pub scratch: tempfile::TempDir,
}

impl Checkout {
    pub fn of(repository: Repository) -> Result<Self, ExitError> {
        let scratch = tempfile::tempdir()
            .map_err(|error| ExitError::machine(format!("cannot make a temporary folder: {error}")))?;
        let root = scratch.path().join("tree");
        let words = ["clone", "--quiet", "--shared", "--no-checkout", "--", "."].map(OsStr::new);
        git(&repository.root, &[&words[..], &[root.as_os_str()]].concat(), None)
            .map_err(ExitError::machine)?;
        Ok(Self { repository, root, scratch })
    }

    /// What a build has left in the clone stays, so that the next build is short.
    pub fn switch_to(&self, commit: &str) -> Result<(), GitError> {
        let words = ["-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--force", "--detach", commit];
        git(&self.root, &words, None).map(drop)
    }

    /// Where `path` lies in the clone, if it is in the repository. It need not exist in either.
    pub fn place_of(&self, path: &Path) -> Option<PathBuf> {
        let whole = std::path::absolute(path).ok()?;
        // A link such as `.venv/bin/python` leads out of the repository, so the last part is not followed.
        let mut folders = whole.ancestors().skip(usize::from(!whole.is_dir()));
        let (folder, real) = folders.find_map(|folder| Some((folder, folder.canonicalize().ok()?)))?;
        Some(
            self.root
                .join(real.strip_prefix(&self.repository.root).ok()?)
                .join(whole.strip_prefix(folder).ok()?),
        )
    }

    /// Links to the work tree's `path`, or to the topmost folder on the way to it, if git does not hold that.
    pub fn borrow(&self, path: &Path) {
        let Some(place) = self.place_of(path) else { return };
        let lacking = place.ancestors().take_while(|place| place.symlink_metadata().is_err()).last();
        let Some(inside) = lacking.and_then(|place| place.strip_prefix(&self.root).ok()) else { return };
        let words = [OsStr::new("ls-files"), OsStr::new("--"), inside.as_os_str()];
        let own = self.repository.root.join(inside);
        if own.exists() && git(&self.repository.root, &words, None).is_ok_and(|tracked| tracked.is_empty()) {
            // If this fails, the trial says what is missing.
            let _ = std::os::unix::fs::symlink(own, self.root.join(inside));
        }
    }

    pub fn describe(&self, commit: &str) -> Commit {
        let subject =
            self.ask(&["log", "-1", "--no-show-signature", "--format=%s", commit]).unwrap_or_default();
        Commit { commit: commit.to_owned(), subject: printable_line(&subject) }
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.ask(&["merge-base", "--is-ancestor", older, newer]).is_ok()
    }

    /// The commits that `bad` has and none of `good` has. Those that split the rest most evenly come first.
    pub fn suspects(&self, bad: &str, good: &[String]) -> Result<Vec<String>, GitError> {
        let mut words = vec!["rev-list", "--bisect-all", bad, "--not"];
        words.extend(good.iter().map(String::as_str));
        Ok(self.ask(&words)?.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned).collect())
    }

    fn ask(&self, words: &[&str]) -> Result<String, GitError> {
        git(&self.repository.root, words, None)
    }
}
