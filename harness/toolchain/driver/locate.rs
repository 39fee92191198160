//! Finds ROCm and the CUDA toolkit. Loads nothing.

use crate::model::chip::Vendor;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Where an installation keeps its libraries, below its root.
const LIBRARY_FOLDERS: &[&str] = &[
    "lib",
    "lib64",
    "lib/x86_64-linux-gnu",
    "lib/aarch64-linux-gnu",
    "hip/lib",
    "targets/x86_64-linux/lib",
    "targets/sbsa-linux/lib",
    "",
];
/// Holds the user's own `LD_LIBRARY_PATH` in a worker whose path was extended.
const INHERITED_PATH: &str = "WAVECHECK_INHERITED_LIBRARY_PATH";

/// One ROCm or CUDA toolkit.
#[derive(Clone, Debug, PartialEq)]
pub struct Installation {
    pub vendor: Vendor,
    /// `None` where nothing was found, which leaves the choice to the dynamic loader and `PATH`.
    pub root: Option<PathBuf>,
    /// The folder of libamdhip64 or libnvrtc.
    pub libraries: Option<PathBuf>,
    /// The flag or variable that chose it. A part that a chosen installation lacks is never taken from another one.
    pub chosen_by: Option<&'static str>,
}

impl Installation {
    /// For AMD: `rocm`, `ROCM_PATH`, `HIP_PATH`, `/opt/rocm*`, `CONDA_PREFIX`, `/usr`, the loader's path.
    /// For NVIDIA: `CUDA_PATH`, `CUDA_HOME`, `/usr/local/cuda*`, `CONDA_PREFIX`, `/usr`, the loader's path.
    pub fn find(vendor: Vendor, rocm: Option<&Path>) -> Self {
        let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty());
        let found = Self::search(vendor, rocm, &variable, Path::new("/"));
        #[cfg(feature = "hip-link")]
        if vendor == Vendor::Amd
            && found.chosen_by.is_none()
            && let Some(own) = linked_installation()
        {
            return own;
        }
        found
    }

    fn search(
        vendor: Vendor,
        rocm: Option<&Path>,
        variable: &dyn Fn(&str) -> Option<OsString>,
        system: &Path,
    ) -> Self {
        let (flag, variables, usual, stem) = match vendor {
            Vendor::Amd => (rocm, ["ROCM_PATH", "HIP_PATH"], "opt/rocm", "libamdhip64"),
            Vendor::Nvidia => (None, ["CUDA_PATH", "CUDA_HOME"], "usr/local/cuda", "libnvrtc"),
        };
        let at = |root: PathBuf, chosen_by| {
            let root = std::path::absolute(&root).unwrap_or(root);
            let mut folders = LIBRARY_FOLDERS.iter().map(|folder| root.join(folder));
            let libraries = folders.find(|folder| newest_library(folder, stem).is_some());
            Self { vendor, root: Some(root), libraries, chosen_by }
        };
        let chosen = flag.map(|root| (root.to_owned(), "--rocm"));
        let chosen =
            chosen.or_else(|| variables.into_iter().find_map(|name| Some((variable(name)?.into(), name))));
        if let Some((root, name)) = chosen {
            return at(root, Some(name));
        }
        let usual = system.join(usual);
        let loader_path = variable("LD_LIBRARY_PATH").unwrap_or_default();
        let beside = |folder: PathBuf| {
            newest_library(&folder, stem)?;
            let root = folder.parent().map(Path::to_owned);
            Some(Self { vendor, root, libraries: Some(folder), chosen_by: None })
        };
        std::iter::once(usual.clone())
            .chain(newest_first(
                usual.parent().unwrap_or(system),
                &format!("{}-", usual.file_name().unwrap_or_default().display()),
            ))
            .chain(variable("CONDA_PREFIX").map(PathBuf::from))
            .chain([system.join("usr")])
            .map(|root| at(root, None))
            .find(|found| found.libraries.is_some())
            .or_else(|| {
                std::env::split_paths(&loader_path).filter(|folder| folder.is_absolute()).find_map(beside)
            })
            .unwrap_or(Self { vendor, root: None, libraries: None, chosen_by: None })
    }

    /// The newest file of the library `stem`, such as `libhiprtc`, in this installation.
    pub fn library(&self, stem: &str) -> Option<PathBuf> {
        newest_library(self.libraries.as_deref()?, stem)
    }

    /// Says that the installation lacks `what`, and what to do.
    pub fn lacks(&self, what: &str) -> String {
        let (product, how) = match self.vendor {
            Vendor::Amd => ("ROCm", "--rocm or ROCM_PATH"),
            Vendor::Nvidia => ("the CUDA toolkit", "CUDA_PATH"),
        };
        match (&self.root, self.chosen_by) {
            (Some(root), Some(name)) => format!("{name} names {}, which has no {what}", root.display()),
            (Some(root), None) => format!(
                "{product} in {} has no {what}; install it, or name another with {how}",
                root.display()
            ),
            (None, _) => format!("no {what} was found; install {product}, or name its folder with {how}"),
        }
    }
}

/// The files in this process's memory whose names start with one of `prefixes`.
pub(super) fn mapped_files(prefixes: &[&str]) -> Vec<PathBuf> {
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    let maps = String::from_utf8_lossy(&maps);
    let wanted = |path: &&str| {
        prefixes.iter().any(|prefix| path.rsplit('/').next().is_some_and(|name| name.starts_with(prefix)))
    };
    let paths: BTreeSet<&str> =
        maps.lines().filter_map(|line| Some(&line[line.find('/')?..])).filter(wanted).collect();
    paths.into_iter().map(PathBuf::from).collect()
}

/// The installation that holds the linked library.
#[cfg(feature = "hip-link")]
fn linked_installation() -> Option<Installation> {
    let libraries = mapped_files(&["libamdhip64"]).pop()?.parent()?.to_owned();
    let is_lib = |folder: &&Path| folder.ends_with("lib") || folder.ends_with("lib64");
    let root = libraries.ancestors().find(is_lib).and_then(Path::parent).unwrap_or(&libraries).to_owned();
    Some(Installation { vendor: Vendor::Amd, root: Some(root), libraries: Some(libraries), chosen_by: None })
}

fn newest_library(folder: &Path, stem: &str) -> Option<PathBuf> {
    newest_first(folder, &format!("{stem}.so")).into_iter().find(|path| path.is_file())
}

/// The entries of `folder` that start with `prefix`, ordered by the numbers after it.
fn newest_first(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let numbered = |entry: std::fs::DirEntry| {
        let name = entry.file_name();
        let version = name.to_str()?.strip_prefix(prefix)?.split(|c: char| !c.is_ascii_digit());
        Some((version.filter_map(|part| part.parse().ok()).collect::<Vec<u64>>(), entry.path()))
    };
    let mut found: Vec<_> =
        std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(numbered).collect();
    found.sort();
    found.into_iter().rev().map(|(_, path)| path).collect()
}

/// The variables that make a worker load all of ROCm from one installation. Its libraries load each other by name.
pub fn worker_environment(rocm: Option<&Path>) -> Vec<(OsString, OsString)> {
    let Installation { root: Some(root), libraries: Some(libraries), chosen_by, .. } =
        Installation::find(Vendor::Amd, rocm)
    else {
        return Vec::new();
    };
    let inherited = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let mut variables = Vec::new();
    // The system's own folder is searched anyway, and putting it first would override the user's path for all else.
    if root != Path::new("/usr") || chosen_by.is_some() {
        let mut path = libraries.into_os_string();
        if !inherited.is_empty() {
            path.extend([":".as_ref(), inherited.as_os_str()]);
        }
        variables.extend([("LD_LIBRARY_PATH".into(), path), (INHERITED_PATH.into(), inherited)]);
    }
    if rocm.is_some() {
        // The compilers look for headers and device libraries where these point.
        let overridden =
            ["ROCM_PATH", "HIP_PATH"].into_iter().filter(|name| std::env::var_os(name).is_some());
        variables.extend(overridden.map(|name| (name.into(), root.clone().into())));
    }
    variables
}

/// Gives `command` the user's own library path, so that ROCm's copies of common libraries cannot break it.
pub fn restore_library_path(command: &mut Command) {
    match std::env::var_os(INHERITED_PATH) {
        Some(path) if path.is_empty() => command.env_remove("LD_LIBRARY_PATH"),
        Some(path) => command.env("LD_LIBRARY_PATH", path),
        None => command,
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_first_installation_in_order_and_never_passes_over_a_chosen_one() {
        let all = [
            "opt/rocm/lib",
            "opt/rocm-6.10.0/lib",
            "opt/rocm-6.9.2/lib",
            "conda/lib",
            "usr/lib/x86_64-linux-gnu",
            "own/lib",
        ];
        let unchosen = [("CONDA_PREFIX", "conda"), ("LD_LIBRARY_PATH", "own/lib")];
        let find = |installed: &[&str], flag: Option<&str>, variables: &[(&str, &str)]| {
            let system = tempfile::tempdir().unwrap();
            let path = |name: &str| system.path().join(name);
            for folder in installed {
                crate::support::files::replace(&path(folder).join("libamdhip64.so.6"), b"").unwrap();
            }
            let variable = |name: &str| {
                variables.iter().find(|(key, _)| *key == name).map(|(_, value)| path(value).into())
            };
            let found =
                Installation::search(Vendor::Amd, flag.map(path).as_deref(), &variable, system.path());
            found.libraries.map(|folder| folder.strip_prefix(system.path()).unwrap().display().to_string())
        };
        for first in 0..=all.len() {
            assert_eq!(find(&all[first..], None, &unchosen).as_deref(), all.get(first).copied());
        }
        let chosen = [("ROCM_PATH", "conda"), ("HIP_PATH", "usr")];
        assert_eq!(find(&all, Some("own"), &chosen).as_deref(), Some("own/lib"));
        assert_eq!(find(&all, None, &chosen).as_deref(), Some("conda/lib"));
        assert_eq!(find(&all, Some("nowhere"), &chosen), None);
        assert_eq!(find(&all, None, &[("HIP_PATH", "nowhere")]), None);
    }
}
