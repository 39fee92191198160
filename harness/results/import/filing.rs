//! Makes records of what a file holds, and adds those that a history lacks.

use super::importer::{ImportedCase, Options};
use super::recognise::{ContentError, read_results};
use crate::model::record::{FORMAT, Record, UNKNOWN_TARGET};
use crate::results::history::{file_prefix, list_records, write_record};
use crate::support::files;
use jiff::Timestamp;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

const SIZE_LIMIT: u64 = 256 << 20;
/// The longest machine, label or case, in bytes.
const NAME_LIMIT: usize = 4096;
const HASH_DIGITS: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error(transparent)]
    Read(#[from] io::Error),
    #[error(transparent)]
    Content(#[from] ContentError),
    #[error("it has no date; give --date")]
    NoDate,
    #[error("it does not say which machine it is from; give --machine")]
    NoMachine,
    #[error("it does not say which release or commit it measures; give --label")]
    NoLabel,
    #[error("a machine, label or case has an empty name")]
    EmptyName,
    #[error("the name `{0:.40}…` is longer than the limit of {NAME_LIMIT} bytes")]
    LongName(String),
    #[error("the name {0:?} holds a control character")]
    ControlCharacter(String),
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
}

/// One file that has been read, and is not yet in the history.
#[derive(Debug)]
pub struct Imported {
    pub path: PathBuf,
    pub tool: &'static str,
    /// One for each machine, label and day.
    pub records: Vec<Record>,
    pub notes: Vec<String>,
    /// Its date is only the file's modification time, which a copy changes.
    undated: bool,
}

/// Reads one file. It writes nothing.
pub fn read(path: &Path, options: &Options) -> Result<Imported, ImportError> {
    let text = files::read_text(path, SIZE_LIMIT)?;
    let mut found = read_results(&text, options)?;
    let stated = options.date.or(found.date);
    let undated = stated.is_none() && found.cases.iter().any(|case| case.date.is_none());
    let date = match stated {
        None if undated => Some(modified(path).ok_or(ImportError::NoDate)?),
        stated => stated,
    };
    let overruled =
        |own: &Option<String>, flag: &Option<String>| own.is_some() && flag.is_some() && own != flag;
    let keeps_own = |case: &ImportedCase| {
        overruled(&case.machine, &options.machine)
            || overruled(&case.label, &options.label)
            || case.date.zip(options.date).is_some_and(|(own, flag)| own != flag)
    };
    if found.cases.iter().any(keeps_own) {
        found
            .notes
            .push("rows keep their own machine, label and date; the flags fill only what is lacking".into());
    }

    let mut records: BTreeMap<_, Record> = BTreeMap::new();
    for ImportedCase { machine, label, date: own_date, device, mut result } in found.cases {
        let machine = machine.or_else(|| options.machine.clone());
        if machine.is_none() && device.class.is_none() && device.target == UNKNOWN_TARGET {
            return Err(ImportError::NoMachine);
        }
        let label = label.or_else(|| options.label.clone()).ok_or(ImportError::NoLabel)?;
        if let Some(prefix) = &options.prefix {
            result.case = format!("{}/{}", prefix.trim_end_matches('/'), result.case).into();
        }
        machine.as_deref().into_iter().chain([&*label, &*result.case]).try_for_each(check_name)?;
        let date = own_date.or(date);
        let day = date.map(|date| date.strftime("%F").to_string());
        let record = records.entry((day, label.clone(), machine.clone())).or_insert_with(|| Record {
            format: FORMAT,
            command: "import".to_owned(),
            wavecheck: env!("CARGO_PKG_VERSION").to_owned(),
            label: Some(label),
            machine,
            date,
            ..Default::default()
        });
        record.date = record.date.min(date);
        if !record.devices.contains(&device) {
            record.devices.push(device);
        }
        record.results.push(result);
    }
    let records = records.into_values().collect();
    Ok(Imported { path: path.to_owned(), tool: found.tool, records, notes: found.notes, undated })
}

fn modified(path: &Path) -> Option<Timestamp> {
    let time = Timestamp::try_from(fs::metadata(path).ok()?.modified().ok()?).ok()?;
    Timestamp::from_second(time.as_second()).ok()
}

fn check_name(name: &str) -> Result<(), ImportError> {
    if name.trim().is_empty() {
        Err(ImportError::EmptyName)
    } else if name.len() > NAME_LIMIT {
        Err(ImportError::LongName(name.to_owned()))
    } else if name.chars().any(char::is_control) {
        Err(ImportError::ControlCharacter(name.to_owned()))
    } else {
        Ok(())
    }
}

/// A hash of the measurements alone, which stays the same in later releases as records gain fields.
fn fingerprint(record: &Record, undated: bool) -> String {
    let date = record.date.filter(|_| !undated).map(|date| date.as_second());
    let results = record.results.iter().map(|result| {
        let timing = result.timing.as_ref().map(|timing| (&timing.method, timing.median_us.to_bits()));
        (&result.case, &result.device, result.status, timing)
    });
    let content = serde_json::json!([record.machine, record.label, date, results.collect::<Vec<_>>()]);
    blake3::hash(content.to_string().as_bytes()).to_hex()[..HASH_DIGITS].to_owned()
}

/// Adds every record that the history lacks, or none of them. Returns the paths added for each file.
pub fn add_to_history(history: &Path, files: &[Imported]) -> Result<Vec<Vec<PathBuf>>, ImportError> {
    let ending = |path: &PathBuf| Some(path.file_stem()?.to_str()?.rsplit('-').next()?.to_owned());
    let mut present: HashSet<String> = list_records(history).0.iter().filter_map(ending).collect();
    let mut added = vec![Vec::new(); files.len()];
    for (index, file) in files.iter().enumerate() {
        for record in &file.records {
            let hash = fingerprint(record, file.undated);
            let path = history.join(format!("{}{hash}.json", file_prefix(record)));
            if !present.insert(hash) {
                continue;
            }
            if let Err(error) = write_record(&path, record) {
                for path in added.iter().flatten() {
                    let _ = fs::remove_file(path);
                }
                return Err(ImportError::Write(path, error));
            }
            added[index].push(path);
        }
    }
    Ok(added)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::record::BackendKind;

    /// The name is the one that release 0.1.0 gives. With any other, importing a file again would add it twice.
    #[test]
    fn an_import_runs_on_a_gpu_and_keeps_its_fingerprint() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("times.csv");
        fs::write(&path, "machine,label,date,case,time_us\nbox,6.4,2026-03-14,copy,12.5\n").unwrap();
        let file = read(&path, &Options::default()).unwrap();
        assert_eq!(file.records[0].devices[0].backend, Some(BackendKind::Gpu));
        let added = add_to_history(folder.path(), &[file]).unwrap();
        assert_eq!(added, [[folder.path().join("20260314T000000Z-6.4-box-import-4664537178b0ea7c.json")]]);
    }
}
