//! Reads commits from a git repository. Nothing here changes a work tree or an index.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git: {0}")]
    Spawn(io::Error),
    #[error("git in {folder}: {stderr}")]
    Failed { folder: PathBuf, stderr: String },
    #[error("`{reference}` names no commit in {root}")]
    NoCommit { reference: String, root: PathBuf },
    #[error("{0}, so there is nothing to compare the patch with; {1}")]
    NoBase(&'static str, &'static str),
    #[error("{0}: {1}")]
    Folder(PathBuf, io::Error),
}

/// A git work tree.
pub struct Repository {
    pub root: PathBuf,
}

impl Repository {
    /// The repository that holds `folder`.
    pub fn containing(folder: &Path) -> Result<Self, GitError> {
        let root = git(folder, &["rev-parse", "--show-toplevel"], None)?;
        Ok(Self { root: std::fs::canonicalize(&root).map_err(|error| GitError::Folder(root.into(), error))? })
    }

    /// The commit that `reference` names.
    pub fn resolve(&self, reference: &str) -> Result<String, GitError> {
        let commit = format!("{reference}^{{commit}}");
        git(&self.root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &commit], None)
            .map_err(|_| GitError::NoCommit { reference: reference.to_owned(), root: self.root.clone() })
    }

    /// `HEAD`, with `-dirty` after it if anything under `folders` differs from it.
    pub fn describe(&self, folders: &[PathBuf]) -> Option<String> {
        let mut args: Vec<&OsStr> =
            ["--no-optional-locks", "status", "--porcelain", "--untracked-files=normal", "--"]
                .map(OsStr::new)
                .into();
        args.extend(
            folders.iter().filter(|folder| folder.starts_with(&self.root)).map(|folder| folder.as_os_str()),
        );
        let clean = git(&self.root, &args, None).ok()?.is_empty();
        Some(self.resolve("HEAD").ok()? + if clean { "" } else { "-dirty" })
    }

    /// Writes the files of `commit` and its submodules under `scratch`, and returns the root of the copy.
    pub fn export(&self, commit: &str, scratch: &Path) -> Result<PathBuf, GitError> {
        let tree = scratch.join("tree");
        self.write_out(commit, &scratch.join("index"), &tree)?;
        std::fs::canonicalize(&tree).map_err(|error| GitError::Folder(tree.clone(), error))
    }

    /// This uses a temporary index, because `git archive` leaves out files marked `export-ignore`.
    fn write_out(&self, commit: &str, index: &Path, tree: &Path) -> Result<(), GitError> {
        std::fs::create_dir_all(tree).map_err(|error| GitError::Folder(tree.to_owned(), error))?;
        git(
            &self.root,
            &["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "read-tree", commit],
            Some(index),
        )?;
        let prefix = tree.join("");
        let args =
            [OsStr::new("checkout-index"), OsStr::new("--all"), OsStr::new("--prefix"), prefix.as_os_str()];
        git(&self.root, &args, Some(index))?;
        let entries = git(&self.root, &["ls-files", "-z", "--stage"], Some(index))?;
        let submodules =
            entries.split('\0').filter_map(|entry| entry.strip_prefix("160000 ")?.split_once(" 0\t"));
        for (commit, path) in submodules {
            let inner = Self { root: self.root.join(path) };
            // One that was never fetched stays empty, as it would in a checkout.
            if inner.root.join(".git").exists() && inner.resolve(commit).is_ok() {
                inner.write_out(commit, &index.with_file_name(commit), &tree.join(path))?;
            }
        }
        Ok(())
    }
}

/// Runs git in `folder`, and returns what it printed.
pub fn git(folder: &Path, args: &[impl AsRef<OsStr>], index: Option<&Path>) -> Result<String, GitError> {
    let mut command = Command::new("git");
    command
        .arg("-C")
        .arg(folder)
        .args(args)
        // Git sets these for a hook. With `GIT_DIR` set, it takes any folder for the top of the work tree.
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE")
        .envs(index.map(|index| ("GIT_INDEX_FILE", index)))
        .stdin(Stdio::null());
    let output = command.output().map_err(GitError::Spawn)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(GitError::Failed { folder: folder.to_owned(), stderr: text(&output.stderr) })
    }
}
