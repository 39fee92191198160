//! What a work tree has changed since a commit.

use super::git::{GitError, Repository, git};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// Where a repository's default branch is looked for.
const DEFAULT_BRANCHES: [&str; 9] = [
    "upstream/HEAD",
    "origin/HEAD",
    "origin/main",
    "origin/master",
    "origin/develop",
    "main",
    "master",
    "develop",
    "trunk",
];

impl Repository {
    fn ask(&self, line: &str) -> Option<String> {
        git(&self.root, &Vec::from_iter(line.split(' ')), None).ok()
    }

    /// The branch that the present one will be merged into, and the commit at which the two parted.
    pub fn merge_base(&self) -> Option<(String, String)> {
        let upstream = self.ask("rev-parse --abbrev-ref @{upstream}");
        let own = self.ask("rev-parse --abbrev-ref HEAD").unwrap_or_default();
        // Against its own pushed copy, a branch would show none of its commits.
        let (pushed, tracked): (Vec<_>, Vec<_>) = upstream.into_iter().partition(|name| {
            !DEFAULT_BRANCHES.contains(&&*own)
                && name.split_once('/').is_some_and(|(_, branch)| branch == own)
        });
        let mut branches = tracked.into_iter().chain(DEFAULT_BRANCHES.map(str::to_owned)).chain(pushed);
        branches
            .find_map(|branch| self.ask(&format!("merge-base HEAD {branch}")).map(|commit| (branch, commit)))
    }

    /// The files that differ from `commit`, those that are deleted and those that are new included.
    pub fn changed_since(&self, commit: &str) -> Result<BTreeSet<PathBuf>, GitError> {
        let mut files = self.differing(commit)?;
        files.extend(self.listed("ls-files -z --others --exclude-standard")?);
        Ok(files)
    }

    /// The files of which the next commit would get another version than the work tree has.
    pub fn staged_otherwise(&self) -> Result<BTreeSet<PathBuf>, GitError> {
        Ok(&self.differing("--cached")? & &self.differing("--no-ext-diff")?)
    }

    /// Whether `file` lies in the work tree, and git does not keep it. A build has usually made such a file.
    pub fn is_untracked(&self, file: &std::path::Path) -> bool {
        let asked = ["--literal-pathspecs".as_ref(), "ls-files".as_ref(), "--".as_ref(), file.as_os_str()];
        git(&self.root, &asked, None).is_ok_and(|listed| listed.is_empty())
    }

    fn differing(&self, from: &str) -> Result<BTreeSet<PathBuf>, GitError> {
        self.listed(&format!(
            "--no-optional-locks diff -z --name-only --no-renames --ignore-submodules=untracked {from} --"
        ))
    }

    fn listed(&self, line: &str) -> Result<BTreeSet<PathBuf>, GitError> {
        let names = git(&self.root, &Vec::from_iter(line.split(' ')), None)?;
        Ok(names.split('\0').filter(|name| !name.is_empty()).map(|name| self.root.join(name)).collect())
    }
}
