//! The files that a command may read, so that `--resume` can tell whether its result still holds.
//!
//! They are the files under the suite's folder, and those that the command's words, variables and scripts name.

use crate::plan::Call;
use crate::support::files::read_text;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// A folder with more files than this is not watched, and the commands that use it always run again.
const MOST_FILES: usize = 20_000;
const LARGEST_SCRIPT: u64 = 64 << 10;
const SCRIPTS: &[&str] = &["sh", "bash", "py", "pl", "rb", "cmake", "mk"];
const OUTPUTS: &[&str] = &["log", "out", "err", "xml", "tmp", "pyc"];

/// A path that a command may read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    File(PathBuf),
    /// A file, or a folder with all that is under it.
    Tree(PathBuf),
}

/// Each file, with a text that changes whenever the file is written or replaced.
pub type Stamps = BTreeMap<PathBuf, String>;

/// Adds what `call` may read to `roots`. Most of them do not exist, since any word might name a file.
pub fn add_roots(call: &Call, roots: &mut BTreeSet<Root>) {
    let folder = &call.folder;
    roots.insert(Root::Tree(folder.clone()));
    let own_path = call.env.iter().find(|(name, _)| name == "PATH").map(|(_, path)| path.into());
    let path = own_path.or_else(|| std::env::var_os("PATH")).unwrap_or_default();
    let mut programs = std::env::split_paths(&path).map(|place| folder.join(place).join(&call.words[0]));
    roots.extend(programs.find(|program| program.is_file()).map(Root::File));

    let mut scripts = Vec::new();
    for word in call.words.iter().chain(call.env.iter().map(|(_, value)| value)) {
        // A word with a space is most likely a line for a shell, and its folders are only places to work in.
        let root = if word.contains(' ') { Root::File } else { Root::Tree };
        for path in [folder.join(word)].into_iter().chain(paths_in(word, folder)) {
            if roots.insert(root(path.clone())) {
                scripts.push(path);
            }
        }
    }
    while let Some(path) = scripts.pop() {
        if fs::metadata(&path).is_ok_and(|found| found.len() <= LARGEST_SCRIPT && is_program(&path, &found)) {
            let text = read_text(&path, LARGEST_SCRIPT).unwrap_or_default();
            scripts.extend(paths_in(&text, folder).filter(|path| roots.insert(Root::File(path.clone()))));
        }
    }
}

fn paths_in(text: &str, folder: &Path) -> impl Iterator<Item = PathBuf> {
    let words = text.split(|c: char| c.is_whitespace() || "=:;,'\"`()<>|&{}".contains(c));
    // In `$HERE/../build/test`, the variable usually stands for the suite's folder.
    let words = words.flat_map(|word| {
        [Some(word), word.split_once('/').map(|(_, rest)| rest).filter(|rest| rest.starts_with(".."))]
    });
    words.flatten().filter(|word| !word.is_empty()).map(|word| folder.join(word))
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|ending| endings.iter().any(|known| ending == *known))
}

fn is_program(path: &Path, found: &Metadata) -> bool {
    found.is_file() && (found.mode() & 0o111 != 0 || has_ending(path, SCRIPTS))
}

/// Whether it was the command, and not its author, that changed an existing file while the command ran.
/// That cannot be known, so it is believed only of a log, or of a file that the command names and cannot run.
pub fn is_output(path: &Path, roots: &BTreeSet<Root>) -> bool {
    let is_named = || roots.iter().any(|root| root.path().canonicalize().is_ok_and(|named| named == path));
    !fs::metadata(path).is_ok_and(|found| is_program(path, &found))
        && (has_ending(path, OUTPUTS) || is_named())
}

impl Root {
    pub fn path(&self) -> &Path {
        let (Self::File(path) | Self::Tree(path)) = self;
        path
    }

    /// The files here, apart from those under `ignored`. `None` if there are too many.
    pub fn stamps(&self, ignored: &[PathBuf]) -> Option<Stamps> {
        let mut stamps = Stamps::new();
        let Ok(real) = self.path().canonicalize() else { return Some(stamps) };
        let is_watched = |path: &Path| {
            let is_virtual = ["/proc", "/sys"].iter().any(|top| path.starts_with(top));
            !is_virtual && !path.ends_with(".git") && !ignored.iter().any(|folder| folder == path)
        };
        let depth = if matches!(self, Self::File(_)) { 0 } else { usize::MAX };
        let walk = walkdir::WalkDir::new(real).follow_links(true).max_depth(depth).into_iter();
        for (count, entry) in walk.filter_entry(|entry| is_watched(entry.path())).flatten().enumerate() {
            if count == MOST_FILES {
                return None;
            }
            if let Some(found) = fs::metadata(entry.path()).ok().filter(Metadata::is_file) {
                let stamp = (found.ino(), found.len(), found.ctime(), found.ctime_nsec());
                stamps.insert(entry.into_path(), format!("{stamp:?}"));
            }
        }
        Some(stamps)
    }
}
