//! A shared library that is never unloaded.
#![allow(unsafe_code)]

use super::locate::mapped_files;
use super::{Error, Installation};
use std::ffi::{CStr, c_char, c_void};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

/// GPU runtimes start threads and register exit handlers, so none survives being unloaded.
pub(super) struct Library {
    handle: ManuallyDrop<libloading::Library>,
    /// The file, or the bare name under which the loader found it.
    pub path: PathBuf,
}

impl Library {
    pub fn open(path: &Path) -> Result<Self, Error> {
        // SAFETY: loading runs the vendor's initialisers, in a worker whose death costs one case.
        let handle = unsafe { libloading::Library::new(path.as_os_str()) }.map_err(|error| {
            let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            Error::recoverable(format!("cannot load {}: {cause}", path.display()))
        })?;
        Ok(Self { handle: ManuallyDrop::new(handle), path: path.to_owned() })
    }

    /// Opens the library `stem` from `installation`. If no installation was found, it asks the dynamic loader for
    /// each of `versions`.
    pub fn find(installation: &Installation, stem: &str, versions: &[&str]) -> Result<Self, Error> {
        if let Some(path) = installation.library(stem) {
            return Self::open(&path);
        }
        let mut names = versions
            .iter()
            .filter(|_| installation.root.is_none())
            .map(|version| format!("{stem}.so.{version}"));
        names
            .find_map(|name| Self::open(Path::new(&name)).ok())
            .ok_or_else(|| Error::recoverable(installation.lacks(stem)))
    }

    /// The address of the last of `names` that the library exports.
    pub fn symbol(&self, names: &[&str]) -> Result<*const c_void, Error> {
        // SAFETY: the symbol is taken as a plain address, which every symbol has.
        let address =
            |name: &&str| unsafe { self.handle.get::<*const c_void>(*name) }.ok().map(|symbol| *symbol);
        names.iter().rev().filter_map(address).find(|address| !address.is_null()).ok_or_else(|| {
            let (path, name) = (self.path.display(), names[0]);
            Error::recoverable(format!(
                "{path} has no {name}; it is damaged, or older than HIP 5.2 or CUDA 11.4"
            ))
        })
    }

    /// The file itself, with links followed.
    pub fn file(&self) -> PathBuf {
        if self.path.is_absolute() {
            return self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        }
        mapped_files(&[&self.path.to_string_lossy()]).pop().unwrap_or_else(|| self.path.clone())
    }
}

/// The text in a buffer that a library filled, up to its terminator.
pub(super) fn text_in(buffer: &[u8]) -> String {
    String::from_utf8_lossy(buffer.split(|byte| *byte == 0).next().unwrap_or_default()).into_owned()
}

/// Copies a C string.
///
/// # Safety
/// `text` is null or ends in a terminator.
pub(super) unsafe fn text_at(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller vouches for the terminator.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
