//! Finds the libraries that a `call` variant links.

use super::OfflineCompiler;
use crate::model::chip::Vendor;
use crate::model::status::Fault;
use crate::plan::{Code, Program};
use crate::suite::Link;
use crate::toolchain::driver::Installation;
use std::path::{Path, PathBuf};

const SYSTEM: [&str; 5] =
    ["/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"];

/// The file of each of the libraries. `toolkit` is the folder of the vendor's own.
pub fn library_files(link: &Link, toolkit: Option<&Path>) -> Vec<Result<PathBuf, Fault>> {
    let listed = ["LIBRARY_PATH", "LD_LIBRARY_PATH"].into_iter().filter_map(std::env::var_os);
    let mut folders = link.folders.clone();
    folders.extend(toolkit.map(Path::to_owned));
    folders.extend(
        listed
            .flat_map(|list| Vec::from_iter(std::env::split_paths(&list)))
            .filter(|path| path.is_absolute()),
    );
    folders.extend(SYSTEM.map(PathBuf::from));
    let find = |name: &String| {
        if name.contains('/') || name.contains(".so") || name.ends_with(".a") || name.ends_with(".o") {
            let near = if name.contains('/') { &folders[..1] } else { &folders };
            let found = near.iter().map(|folder| folder.join(name)).find(|file| file.is_file());
            return found.ok_or_else(|| {
                Fault::error(format!(
                    "the library {} does not exist; build it first",
                    folders[0].join(name).display()
                ))
            });
        }
        let mut files = folders
            .iter()
            .flat_map(|folder| ["so", "a"].map(|ending| folder.join(format!("lib{name}.{ending}"))));
        files.find(|file| file.is_file()).ok_or_else(|| {
            Fault::error(format!(
                "no lib{name}.so was found; build or install it, or name its folder with -L in `flags`"
            ))
        })
    };
    link.libraries.iter().map(find).collect()
}

/// What this machine lacks for `program`, if that is an optional `call`.
pub fn why_unavailable(program: &Program, vendor: Vendor, rocm: Option<&Path>) -> Option<String> {
    let Code::Host(_, link @ Link { optional: true, .. }) = &program.code else { return None };
    let libraries = library_files(link, Installation::find(vendor, rocm).libraries.as_deref());
    let missing =
        libraries.into_iter().find_map(Result::err).or_else(|| OfflineCompiler::find(vendor, rocm).err());
    missing.map(|fault| fault.message)
}
