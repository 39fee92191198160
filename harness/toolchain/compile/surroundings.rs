//! What a compiler reads beside a program's own flags and files: variables, and installed headers.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

/// Variables that add flags to a GPU compiler's command.
const FLAG_VARIABLES: &[&str] = &[
    "HIPCC_COMPILE_FLAGS_APPEND",
    "HIPCC_LINK_FLAGS_APPEND",
    "HIPRTC_COMPILE_OPTIONS_APPEND",
    "HIPRTC_LINK_OPTIONS_APPEND",
    "AMD_COMGR_DRIVER_OPTIONS_APPEND",
    "CCC_OVERRIDE_OPTIONS",
    "NVCC_PREPEND_FLAGS",
    "NVCC_APPEND_FLAGS",
];
/// The other variables that change what a GPU compiler does.
const OTHER_VARIABLES: &[&str] =
    &["GPU_ENABLE_WGP_MODE", "HIP_CLANG_PATH", "HIP_DEVICE_LIB_PATH", "DEVICE_LIB_PATH", "NVCC_CCBIN"];
/// Flags that hand a list of further flags, with commas between them, to another stage.
const LIST_FLAGS: &[&str] = &["-Wp,", "-Wa,", "-Xcompiler=", "--compiler-options="];
/// How deep one `@` file is followed into another. They may name each other in a circle.
const DEEPEST_FILE: usize = 4;

/// The flags and header folders that every build by one compiler gets.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    pub(super) flags: Vec<String>,
    /// Folders of installed libraries. The headers that a source takes from them are read, like its own.
    pub(super) libraries: Vec<PathBuf>,
    /// Folders of the system and the standard library. Reading their headers for every key would take too long,
    /// so those only get a [`stamp`].
    system: Vec<PathBuf>,
}

impl Surroundings {
    pub fn new(flags: Vec<String>, folders: impl IntoIterator<Item = PathBuf>) -> Self {
        let is_system = |folder: &PathBuf| {
            let text = format!("{}/", folder.display());
            ["/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/"]
                .iter()
                .any(|part| text.contains(part))
        };
        let (system, libraries) = folders.into_iter().partition(is_system);
        Self { flags, libraries, system }
    }

    /// Changes when one of these system headers does. For `rocprim/block.hpp` it covers all of `rocprim`.
    pub(super) fn stamp(&self, names: &BTreeSet<PathBuf>) -> String {
        let first_parts = names.iter().filter_map(|name| name.components().next());
        let tops: BTreeSet<_> = first_parts.filter(|top| matches!(top, Component::Normal(_))).collect();
        let mut hasher = blake3::Hasher::new();
        for folder in &self.system {
            // A package manager replaces files by renaming them, which shows in the time of their folder.
            let time = fs::metadata(folder).map_or(0, |found| found.mtime());
            hasher.update(&time.to_le_bytes());
            tops.iter().for_each(|top| add_stamps(&folder.join(top), &mut hasher));
        }
        hasher.finalize().to_string()
    }
}

/// A digest of the path, size and time of a file, or of each file under a folder. It follows links.
/// It leaves out inodes, which differ in each container that is started from one image.
pub(super) fn stamp(path: &Path) -> String {
    let mut hasher = blake3::Hasher::new();
    add_stamps(path, &mut hasher);
    hasher.finalize().to_string()
}

fn add_stamps(path: &Path, hasher: &mut blake3::Hasher) {
    let Ok(real) = fs::canonicalize(path) else { return };
    for entry in walkdir::WalkDir::new(real).follow_links(true).sort_by_file_name().into_iter().flatten() {
        if let Some(found) = fs::metadata(entry.path()).ok().filter(fs::Metadata::is_file) {
            hasher.update(entry.path().as_os_str().as_encoded_bytes());
            hasher.update(bytemuck::bytes_of(&[
                found.len().cast_signed(),
                found.mtime(),
                found.mtime_nsec(),
            ]));
        }
    }
}

/// The value of each variable through which a user can change what the GPU compilers do.
pub fn steering() -> Vec<Option<OsString>> {
    FLAG_VARIABLES.iter().chain(OTHER_VARIABLES).map(std::env::var_os).collect()
}

/// The flags that variables add to a GPU compiler's command.
pub(super) fn steering_flags() -> Vec<String> {
    let values = FLAG_VARIABLES.iter().filter_map(|name| std::env::var(name).ok());
    // `CCC_OVERRIDE_OPTIONS` puts a sign before each flag that it adds.
    values
        .flat_map(|value| words(&value))
        .map(|word| word.trim_start_matches(['+', '^']).to_owned())
        .collect()
}

/// `flags`, each followed by the flags that it holds, as `@file` and `-Wp,-I,folder` do.
pub fn unwrapped(flags: &[String]) -> Vec<String> {
    let mut all = Vec::new();
    unwrap_into(&mut all, flags, 0);
    all
}

fn unwrap_into(all: &mut Vec<String>, flags: &[String], depth: usize) {
    // These would come between `-I` and its folder.
    for flag in flags
        .iter()
        .filter(|flag| !["-Xclang", "-Xpreprocessor", "-Xassembler", "-Xcompiler"].contains(&flag.as_str()))
    {
        all.push(flag.clone());
        if let Some(list) = LIST_FLAGS.iter().find_map(|prefix| flag.strip_prefix(prefix)) {
            all.extend(list.split(',').map(str::to_owned));
        } else if let Some(file) =
            flag.strip_prefix('@').filter(|file| depth < DEEPEST_FILE && Path::new(file).is_file())
        {
            let text = crate::support::files::read_text(file.as_ref(), 1 << 20).unwrap_or_default();
            unwrap_into(all, &words(&text), depth + 1);
        }
    }
}

fn words(text: &str) -> Vec<String> {
    shlex::split(text).unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect())
}
