//! The files in the output folder.

use crate::model::chip::{Target, Vendor};
use crate::model::record::Build;
use std::collections::HashSet;
use std::path::Path;

/// The name of a program's code object. It has the target in it, since all targets share one folder.
/// It has no colon, which CI systems refuse in an artifact's name.
pub fn file_name(program: &str, target: &Target) -> String {
    let ending = if target.processor.vendor == Vendor::Amd { "co" } else { "cubin" };
    let mut stem = program.replace('/', ".");
    if stem.len() > 180
        || stem.contains(|c: char| !c.is_ascii_alphanumeric() && !"._-=,+".contains(c))
        || program.contains('.')
    {
        let plain: String =
            stem.chars().filter(|c| c.is_ascii_alphanumeric() || "._-=,".contains(*c)).take(160).collect();
        stem = format!("{plain}.{}", &blake3::hash(program.as_bytes()).to_hex()[..8]);
    }
    format!("{stem}.{}.{ending}", target.id.to_string().replace(':', "_"))
}

/// The code objects in `folder` that this build did not make.
/// They are named and never removed, since one may be another build's, or a suite's prebuilt code.
pub fn other_files(folder: &Path, builds: &[Build]) -> Vec<String> {
    let made: HashSet<&str> = builds.iter().filter_map(|build| build.file.as_deref()).collect();
    let mut names: Vec<String> = (std::fs::read_dir(folder).into_iter().flatten().flatten())
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .filter(|name| (name.ends_with(".co") || name.ends_with(".cubin")) && !made.contains(name.as_str()))
        .collect();
    names.sort();
    names
}
