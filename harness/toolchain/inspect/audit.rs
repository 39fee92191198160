//! Reads files and judges each against the required targets.

use super::require::{Cover, cover};
use crate::binary::{Bundle, Contents, FormatError};
use crate::model::chip::{Target, TargetId};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// Whether a file holds GPU code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    DeviceCode,
    /// Known to hold no GPU code, so the same for every target.
    PlatformIndependent,
    DebugInfo,
    /// Some or all of it could not be judged.
    NotChecked,
    Damaged,
}

/// The bundles of one file that cover a required target in the same way.
#[derive(Clone, Debug, PartialEq)]
pub struct TargetCoverage {
    pub required: TargetId,
    pub cover: Cover,
    /// Their numbers, from 1.
    pub bundles: Vec<usize>,
    /// The archive member that holds the first of them.
    pub member: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileReport {
    pub path: PathBuf,
    pub kind: Kind,
    /// Why it is not checked, or how it is damaged.
    pub reason: Option<String>,
    /// It has a bundle of a newer version than can be read.
    pub has_newer_bundle: bool,
    /// A loose code object counts as one.
    pub bundles: usize,
    /// How many bundles hold each target.
    pub targets: BTreeMap<String, usize>,
    /// For a loose code object, its folder. The loose code objects of a folder are judged together.
    pub pool: Option<PathBuf>,
    /// The required targets that are missing, or that only generic code covers.
    pub verdicts: Vec<TargetCoverage>,
}

impl FileReport {
    /// The required targets that some bundle lacks, in the order given.
    pub fn missing(&self) -> Vec<&TargetId> {
        let lacking = self.verdicts.iter().filter(|verdict| matches!(verdict.cover, Cover::Missing(_)));
        let mut missing: Vec<&TargetId> = lacking.map(|verdict| &verdict.required).collect();
        missing.dedup();
        missing
    }
}

/// One report for each of `files`.
pub fn audit(files: &[PathBuf], required: &[Target]) -> Vec<FileReport> {
    let contents: Vec<_> = match files {
        [file] => vec![read(file)],
        _ => files.par_iter().map(|file| read(file)).collect(),
    };
    let mut pools: BTreeMap<&Path, BTreeSet<TargetId>> = BTreeMap::new();
    for (path, contents) in files.iter().zip(&contents) {
        if let Some(target) = contents.as_ref().ok().and_then(pooled) {
            pools.entry(folder(path)).or_default().insert(target.clone());
        }
    }
    let report = |(path, contents): (&PathBuf, _)| {
        let mut report = FileReport {
            path: path.clone(),
            kind: Kind::Damaged,
            reason: None,
            has_newer_bundle: false,
            bundles: 0,
            targets: BTreeMap::new(),
            pool: None,
            verdicts: Vec::new(),
        };
        match contents {
            Ok(contents) => judge(&mut report, contents, pools.get(folder(path)), required),
            Err(error) => report.reason = Some(FormatError::to_string(&error)),
        }
        report
    };
    files.iter().zip(contents).map(report).collect()
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The target of a file that is one loose code object and nothing else.
fn pooled(contents: &Contents) -> Option<&TargetId> {
    contents.loose.first().filter(|_| contents.loose.len() == 1 && contents.bundles.is_empty())
}

fn judge(
    report: &mut FileReport,
    mut contents: Contents,
    pool: Option<&BTreeSet<TargetId>>,
    required: &[Target],
) {
    let pool = pool.filter(|_| pooled(&contents).is_some());
    report.pool = pool.map(|_| folder(&report.path).to_owned());
    if !contents.loose.is_empty() {
        contents.bundles.push(Bundle { targets: contents.loose.drain(..).collect(), ..Bundle::default() });
    }
    for bundle in &contents.bundles {
        for name in bundle.targets.iter().map(TargetId::to_string).chain(bundle.others.iter().cloned()) {
            *report.targets.entry(name).or_default() += 1;
        }
    }
    for target in required {
        let mut alike: BTreeMap<Cover, Vec<usize>> = BTreeMap::new();
        for (number, bundle) in (1..).zip(&contents.bundles) {
            match (cover(pool.unwrap_or(&bundle.targets), target), bundle.others.first()) {
                (Cover::Native, _) => {}
                (Cover::Missing(_), Some(other)) => {
                    let reason =
                        || format!("bundle {number} has no {} code, unless {other} serves it", target.id);
                    contents.unchecked.get_or_insert_with(reason);
                }
                (cover, _) => alike.entry(cover).or_default().push(number),
            }
        }
        report.verdicts.extend(alike.into_iter().map(|(cover, bundles)| TargetCoverage {
            required: target.id.clone(),
            cover,
            member: contents.bundles[bundles[0] - 1].member.clone(),
            bundles,
        }));
    }
    report.bundles = contents.bundles.len();
    report.kind = match &contents {
        Contents { unchecked: Some(_), .. } => Kind::NotChecked,
        Contents { bundles, .. } if !bundles.is_empty() => Kind::DeviceCode,
        Contents { debug_only: true, .. } => Kind::DebugInfo,
        _ => Kind::PlatformIndependent,
    };
    report.has_newer_bundle = contents.has_newer_bundle;
    report.reason = contents.unchecked;
}

fn read(path: &Path) -> Result<Contents, FormatError> {
    match map(path) {
        Ok(bytes) => Contents::of(&path.file_name().unwrap_or_default().to_string_lossy(), &bytes),
        Err(error) => {
            Ok(Contents { unchecked: Some(format!("it cannot be read: {error}")), ..Contents::default() })
        }
    }
}

/// Maps the file, so that only the headers of a large library are read from the disk.
#[allow(unsafe_code)]
fn map(path: &Path) -> io::Result<memmap2::Mmap> {
    let file = File::open(path)?;
    // SAFETY: the map is only read, through checked slices. As in a linker, a file that another
    // process rewrites meanwhile can give a wrong answer or end this one with SIGBUS.
    unsafe { memmap2::Mmap::map(&file) }
}
