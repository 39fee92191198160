//! Built code on disk, shared between processes.

use super::Key;
use super::eviction::{self, BUILT, FILES, SCRATCH};
use crate::model::status::Fault;
use crate::support::exit::ExitError;
use include_dir::{Dir, DirEntry};
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

/// The compile cache. Any part of it may be deleted or damaged between runs.
#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
    /// In bytes.
    limit: Result<u64, Fault>,
}

/// What a build produced. Its file is not evicted while this lives.
#[derive(Debug)]
pub struct Artifact {
    /// Holds `bytes` and then a checksum, which a loader of ELF files ignores.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    /// It came from the cache, and nothing was built.
    pub cached: bool,
    _held: File,
}

impl Cache {
    /// Opens `WAVECHECK_CACHE`, else the XDG default. Where that cannot be written to, it is a private temporary folder.
    pub fn open() -> Self {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let usual = variable("WAVECHECK_CACHE")
            .or_else(|| Some(variable("XDG_CACHE_HOME").filter(|path| path.is_absolute())?.join("wavecheck")))
            .or_else(|| Some(variable("HOME")?.join(".cache/wavecheck")));
        let writable =
            |root: &PathBuf| fs::create_dir_all(root).is_ok() && tempfile::tempfile_in(root).is_ok();
        let root = usual.and_then(|root| std::path::absolute(root).ok()).filter(writable);
        Self::at(root.unwrap_or_else(private_folder))
    }

    pub fn at(root: PathBuf) -> Self {
        Self { root, limit: eviction::limit() }
    }

    /// Refuses a `WAVECHECK_CACHE_SIZE` that is no size, before every build fails on it.
    pub fn check_limit() -> Result<(), ExitError> {
        eviction::limit().map(drop).map_err(|fault| ExitError::usage(fault.message))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The entry for `key`. If there is none, `build` makes its bytes, in an empty folder that is removed afterwards.
    /// Of the processes that want one entry at once, one builds it and the rest wait.
    pub fn get_or_build(
        &self,
        key: &Key,
        build: impl FnOnce(&Path) -> Result<Vec<u8>, Fault>,
    ) -> Result<Artifact, Fault> {
        let limit = self.limit.clone()?;
        let path = self.root.join(BUILT).join(key.name());
        if let Some(entry) = read_checked(&path) {
            return Ok(entry);
        }
        let unwritable = |error: io::Error| {
            let root = self.root.display();
            Fault::error(format!("cannot write to the cache {root}: {error}; set WAVECHECK_CACHE to move it"))
        };
        let _lock = Lock::take(&path).map_err(unwritable)?;
        if let Some(entry) = read_checked(&path) {
            return Ok(entry);
        }
        let scratch = tempfile::Builder::new().prefix(SCRATCH).tempdir_in(&self.root).map_err(unwritable)?;
        let bytes = build(scratch.path())?;
        // The compiler may have read the new text, which must not be filed under the old text's key.
        if let Some(file) = key.edited_file() {
            return Err(Fault::error(format!("{} changed while it was compiled; run again", file.display())));
        }
        let file =
            write_atomically(&path, &[&bytes, checksum(&path, &bytes).as_bytes()]).map_err(unwritable)?;
        eviction::account_for(&self.root, (bytes.len() + blake3::OUT_LEN) as u64, limit);
        Ok(Artifact { path, bytes, cached: false, _held: file })
    }

    /// A folder that holds `dir`'s files, named for their contents. Files that differ are written again.
    pub fn unpack(&self, dir: &Dir) -> io::Result<PathBuf> {
        let mut files = Vec::new();
        list(dir, dir.path(), &mut files);
        files.sort();
        let mut hasher = blake3::Hasher::new();
        for (name, contents) in &files {
            hasher.update(name.as_os_str().as_encoded_bytes()).update(&[0]);
            hasher.update(&contents.len().to_le_bytes()).update(contents);
        }
        let folder = self.root.join(FILES).join(&hasher.finalize().to_hex()[..16]);
        let intact =
            |name: &Path, contents: &[u8]| fs::read(folder.join(name)).is_ok_and(|found| found == contents);
        if !files.iter().all(|(name, contents)| intact(name, contents)) {
            let _lock = Lock::take(&folder)?;
            for (name, contents) in files.iter().filter(|(name, contents)| !intact(name, contents)) {
                write_atomically(&folder.join(name), &[contents])?;
            }
        }
        if let Ok(opened) = File::open(&folder) {
            eviction::mark_used(&opened);
        }
        Ok(folder)
    }
}

/// One folder for each user, so that workers share it. Code is loaded from it, so nobody else may own or enter it.
fn private_folder() -> PathBuf {
    let user = nix::unistd::geteuid().as_raw();
    let folder = std::env::temp_dir().join(format!("wavecheck-{user}"));
    let _ = DirBuilder::new().mode(0o700).create(&folder);
    match fs::symlink_metadata(&folder) {
        Ok(found) if found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0 => folder,
        // If even this fails, the first write reports that there is nowhere to go.
        _ => {
            tempfile::tempdir().map_or_else(|_| PathBuf::from("/dev/null/wavecheck"), tempfile::TempDir::keep)
        }
    }
}

fn list<'a>(dir: &Dir<'a>, base: &Path, files: &mut Vec<(&'a Path, &'a [u8])>) {
    for entry in dir.entries() {
        match entry {
            DirEntry::Dir(inner) => list(inner, base, files),
            DirEntry::File(file) => {
                files.push((file.path().strip_prefix(base).unwrap_or(file.path()), file.contents()))
            }
        }
    }
}

/// Covers the entry's name too, so that one entry copied over another counts as damage.
fn checksum(path: &Path, bytes: &[u8]) -> blake3::Hash {
    blake3::Hasher::new()
        .update(path.file_name().unwrap_or_default().as_encoded_bytes())
        .update(bytes)
        .finalize()
}

fn read_checked(path: &Path) -> Option<Artifact> {
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    eviction::hold(&file);
    // It may have been evicted just before it was held.
    file.metadata().ok().filter(|found| found.nlink() > 0)?;
    file.read_to_end(&mut bytes).ok()?;
    eviction::mark_used(&file);
    let stored = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
    (checksum(path, &bytes) == *stored).then(|| Artifact {
        path: path.to_owned(),
        bytes,
        cached: true,
        _held: file,
    })
}

/// Unlike `files::replace` this does not wait for the disk: what a power cut damages is made again.
/// The file is held against eviction from the start.
fn write_atomically(path: &Path, parts: &[&[u8]]) -> io::Result<File> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o666);
    let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
    parts.iter().try_for_each(|part| file.write_all(part))?;
    eviction::hold(file.as_file());
    Ok(file.persist(path)?)
}

/// Keeps two processes from building the same entry. It only saves time: entries appear by renaming, so two
/// builders do no harm.
struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    fn take(entry: &Path) -> io::Result<Self> {
        let path = entry.with_extension("lock");
        fs::create_dir_all(entry.parent().unwrap_or(entry))?;
        let file = File::options().create(true).append(true).open(&path)?;
        // Some network file systems refuse locks.
        let _ = file.lock();
        Ok(Self { path, _file: file })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicUsize, Ordering};

    fn cache() -> (tempfile::TempDir, Cache) {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path().join("cache"));
        (folder, cache)
    }

    #[test]
    fn builds_once_however_many_ask() {
        let (_folder, cache) = cache();
        let builds = AtomicUsize::new(0);
        let build = |_: &Path| {
            builds.fetch_add(1, Ordering::Relaxed);
            Ok(b"code".to_vec())
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| assert_eq!(cache.get_or_build(&Key::new("a"), build).unwrap().bytes, b"code"));
            }
        });
        assert_eq!(builds.into_inner(), 1);
    }

    #[test]
    fn builds_a_damaged_entry_again() {
        let (_folder, cache) = cache();
        let get = |kind: &str| cache.get_or_build(&Key::new(kind), |_| Ok(kind.as_bytes().to_vec())).unwrap();
        let (path, other) = (get("a").path, fs::read(get("b").path).unwrap());
        assert!(get("a").cached);
        for damage in [&b""[..], &[7; 33], &other] {
            fs::write(&path, damage).unwrap();
            let entry = get("a");
            assert_eq!((entry.cached, &entry.bytes[..]), (false, &b"a"[..]));
        }
    }

    #[test]
    fn keeps_nothing_built_from_a_file_that_changed_meanwhile() {
        let (folder, cache) = cache();
        let source = folder.path().join("k.hip");
        fs::write(&source, "old").unwrap();
        let key = Key::new("a").with_source(&source, &[], &[], &Default::default());
        let edit = |_: &Path| fs::write(&source, "new").map(|()| b"new".to_vec()).map_err(Fault::error);
        assert!(cache.get_or_build(&key, edit).unwrap_err().message.contains("changed while"));
        assert_ne!(key.name(), Key::new("a").with_source(&source, &[], &[], &Default::default()).name());
    }

    #[test]
    fn stays_within_its_limit_by_evicting_what_was_used_longest_ago() {
        let (_folder, cache) = cache();
        let cache = Cache { limit: Ok(4800), ..cache };
        let get = |kind: &str| cache.get_or_build(&Key::new(kind), |_| Ok(vec![0; 1000])).unwrap();
        let age = |path: &Path, hours: u64| {
            let time = std::time::SystemTime::now() - std::time::Duration::from_secs(3600 * hours);
            File::open(path).unwrap().set_modified(time).unwrap();
        };
        // Dropping is not enough to let go of an entry: a child that another test forks shares the lock.
        let release = |entry: Artifact| entry._held.unlock().map(|()| entry.path).unwrap();
        let held = get("held");
        let [used, old, young] = ["used", "old", "young"].map(|kind| release(get(kind)));
        let [killed, building, other] =
            ["building-a", "building-b", "other"].map(|name| cache.root.join(name));
        [&killed, &building, &other].iter().for_each(|folder| fs::create_dir(folder).unwrap());
        for (path, hours) in
            [(&held.path, 9), (&used, 8), (&old, 7), (&young, 6), (&killed, 99), (&other, 99)]
        {
            age(path, hours);
        }
        release(get("used"));
        let new = get("new");
        let exists = [&held.path, &used, &old, &young, &new.path, &killed, &building, &other]
            .map(|path| path.exists());
        assert_eq!(exists, [true, true, false, true, true, false, true, true]);
    }

    #[test]
    fn mends_an_unpacked_file() {
        static DIR: Dir = Dir::new("", &[DirEntry::File(include_dir::File::new("sub/a.h", b"text"))]);
        let (_folder, cache) = cache();
        fs::write(cache.unpack(&DIR).unwrap().join("sub/a.h"), "edited").unwrap();
        assert_eq!(fs::read(cache.unpack(&DIR).unwrap().join("sub/a.h")).unwrap(), b"text");
    }
}
