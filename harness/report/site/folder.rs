//! The folder that a site is written to. Only files that an earlier build wrote are removed.

use crate::support::exit::ExitError;
use crate::support::files;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// Lists the site's files, one a line.
const MANIFEST: &str = ".wavecheck-site";
const LOCK: &str = ".wavecheck-lock";

pub struct Folder {
    /// Held until the build ends.
    _lock: File,
    root: PathBuf,
    earlier: String,
    /// Each file is listed before it is written, so that a killed build leaves none unaccounted for.
    manifest: File,
    written: Mutex<BTreeSet<String>>,
}

impl Folder {
    /// Waits for any other build in `root` to end. Open it before reading the history,
    /// so that the build which ends last also has the latest records.
    pub fn open(root: &Path) -> Result<Self, ExitError> {
        let path = root.join(MANIFEST);
        // Another build writes the manifest first, so the page must be looked for first.
        if root.join("index.html").exists() && !path.exists() {
            let root = root.display();
            return Err(ExitError::usage(format!(
                "{root} holds an index.html that wavecheck did not write; choose another folder"
            )));
        }
        let open = |path: &Path| {
            let file =
                fs::create_dir_all(root).and_then(|()| File::options().create(true).append(true).open(path));
            file.map_err(|error| cannot_write(root, &error))
        };
        let lock = open(&root.join(LOCK))?;
        // A file system without locks can still hold a site.
        let _ = lock.lock();
        let (manifest, earlier) = (open(&path)?, fs::read_to_string(&path).unwrap_or_default());
        Ok(Self { _lock: lock, root: root.to_owned(), earlier, manifest, written: Mutex::default() })
    }

    /// Writes the file at `name`, a relative path. It does not wait for the disk: a site can be built again.
    pub fn write(&self, name: &str, text: &str) -> Result<(), ExitError> {
        let path = self.root.join(name);
        self.written.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned());
        let draft = path.with_file_name(format!(".{}.new", path.file_name().unwrap_or_default().display()));
        (&self.manifest)
            .write_all(format!("{name}\n").as_bytes())
            .and_then(|()| fs::create_dir_all(path.parent().unwrap_or(&self.root)))
            .and_then(|()| fs::write(&draft, text))
            .and_then(|()| fs::rename(&draft, &path))
            .map_err(|error| cannot_write(&path, &error))
    }

    /// Removes the pages that this build did not write again.
    pub fn finish(self) -> Result<(), ExitError> {
        let written = self.written.into_inner().unwrap_or_else(PoisonError::into_inner);
        let is_inside =
            |name: &&str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        for stale in self.earlier.lines().filter(is_inside).filter(|name| !written.contains(*name)) {
            let _ = fs::remove_file(self.root.join(stale));
        }
        let list: String = written.into_iter().map(|name| name + "\n").collect();
        files::replace(&self.root.join(MANIFEST), list.as_bytes())
            .map_err(|error| cannot_write(&self.root, &error))
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> ExitError {
    ExitError::usage(format!("cannot write {}: {error}", path.display()))
}
