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

/// Whether a hook has started this process for a commit of what is staged. `git commit -a` has an index of its own.
pub fn commits_the_index() -> bool {
    std::env::var_os("GIT_INDEX_FILE").is_some_and(|index| PathBuf::from(index).ends_with("index"))
}

impl Repository {
    fn ask(&self, line: &str) -> Option<String> {
        git(&self.root, &Vec::from_iter(line.split(' ')), None).ok()
    }

    /// The branch that the present one will be merged into, and the commit at which the two parted.
    pub fn merge_base(&self) -> Result<(String, String), GitError> {
        let own = self.ask("rev-parse --abbrev-ref HEAD").unwrap_or_default();
        // Against its own pushed copy, a branch would show none of its commits.
        let is_own =
            |name: &str| name == own || name.split_once('/').is_some_and(|(_, branch)| branch == own);
        let upstream = self.ask("rev-parse --abbrev-ref @{upstream}");
        let upstream = upstream.filter(|name| DEFAULT_BRANCHES.contains(&&*own) || !is_own(name));
        let mut branches = upstream.into_iter().chain(DEFAULT_BRANCHES.map(str::to_owned));
        let found =
            branches.find_map(|branch| Some((self.ask(&format!("merge-base HEAD {branch}"))?, branch)));
        let all = self.ask("for-each-ref --format=%(refname:short) refs/heads refs/remotes");
        match found {
            Some((commit, branch)) => Ok((branch, commit)),
            // It is the only branch there is.
            None if all.as_ref() == Some(&own) => Ok(("HEAD".to_owned(), "HEAD".to_owned())),
            None => Err(GitError::NoBase(
                "this clone has no default branch that shares a commit with HEAD",
                "fetch that branch with its history, or name a commit with --against",
            )),
        }
    }

    /// Fails in a repository that has no commit.
    pub fn require_history(&self) -> Result<(), GitError> {
        let cure = "make the first one with `git commit --no-verify`";
        self.resolve("HEAD").map(drop).map_err(|_| GitError::NoBase("there is no commit yet", cure))
    }

    /// Every file that git keeps, in submodules too.
    pub fn kept(&self) -> BTreeSet<PathBuf> {
        self.listed("ls-files -z --recurse-submodules").unwrap_or_default()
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
