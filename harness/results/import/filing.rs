//! Makes records of what a file holds, and adds those that a history lacks.

use super::importer::{ImportedCase, Options};
use super::recognise::{ContentError, read_results};
use super::rocprof::file_at;
use crate::model::record::{CaseResult, FORMAT, Record, UNKNOWN_TARGET};
use crate::results::history::{file_prefix, is_misdated, list_records, write_record};
use crate::support::files;
use jiff::Timestamp;
use serde::{Serialize, Serializer};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

const SIZE_LIMIT: u64 = 256 << 20;
/// The longest machine, label or case, in bytes.
const NAME_LIMIT: usize = 4096;
/// A record ends at this many results, or at this many bytes of their names and messages, and another begins.
/// That bounds the memory for writing one, and keeps it far within what can be read again.
const RECORD_RESULTS: usize = 10_000;
const RECORD_TEXT: usize = 4 << 20;
const MOST_RECORDS: usize = 100_000;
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
    #[error(
        "it would make more than the limit of {MOST_RECORDS} records, one for each machine, label and day"
    )]
    TooManyRecords,
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
}

/// One file that has been read, and is not yet in the history.
#[derive(Debug)]
pub struct Imported {
    pub path: PathBuf,
    pub tool: &'static str,
    /// Sorted by day, label and machine.
    cases: Vec<ImportedCase>,
    /// What goes before each case's name.
    prefix: String,
    pub notes: Vec<String>,
    /// Its date is only the file's modification time, which a copy changes.
    undated: bool,
}

impl Imported {
    pub fn result_count(&self) -> usize {
        self.cases.len()
    }

    pub fn record_count(&self) -> usize {
        self.parts().count()
    }

    /// Its records with no results.
    pub(super) fn headers(&self) -> impl Iterator<Item = Record> {
        self.parts().map(header)
    }

    /// Its records. Each is made only when it is reached, since all together would need too much memory.
    pub(super) fn records(&self) -> impl Iterator<Item = Record> {
        self.parts().map(|part| self.record(part))
    }

    /// The cases of each day, label and machine.
    fn nights(&self) -> impl Iterator<Item = &[ImportedCase]> {
        self.cases.chunk_by(|a, b| night_of(a) == night_of(b))
    }

    fn parts(&self) -> impl Iterator<Item = &[ImportedCase]> {
        self.nights().flat_map(|night| split(night, self.prefix.len()))
    }

    fn record(&self, part: &[ImportedCase]) -> Record {
        Record { results: part.iter().map(|case| self.result(case)).collect(), ..header(part) }
    }

    fn result(&self, case: &ImportedCase) -> CaseResult {
        CaseResult { case: format!("{}{}", self.prefix, case.name).into(), ..case.result() }
    }

    /// A hash of a night's measurements alone, which stays the same in later releases as records gain fields.
    fn fingerprint(&self, night: &[ImportedCase]) -> String {
        let Record { machine, label, date, .. } = header(night);
        let date = date.filter(|_| !self.undated).map(|date| date.as_second());
        let mut hasher = blake3::Hasher::new();
        serde_json::to_writer(&mut hasher, &(machine, label, date, Measurements(self, night)))
            .expect("names and numbers can be written as JSON");
        hasher.finalize().to_hex()[..HASH_DIGITS].to_owned()
    }
}

/// A list that is written without ever being held.
struct Measurements<'a>(&'a Imported, &'a [ImportedCase]);

impl Serialize for Measurements<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.1.iter().map(|case| {
            let CaseResult { case, device, status, timing, .. } = self.0.result(case);
            (case, device, status, timing.map(|timing| (timing.method, timing.median_us.to_bits())))
        }))
    }
}

fn header(cases: &[ImportedCase]) -> Record {
    let mut seen = HashSet::new();
    let devices = cases.iter().map(|case| &case.device).filter(|device| seen.insert(Rc::as_ptr(device)));
    Record {
        format: FORMAT,
        command: "import".to_owned(),
        wavecheck: env!("CARGO_PKG_VERSION").to_owned(),
        label: cases[0].label.as_deref().map(str::to_owned),
        machine: cases[0].machine.as_deref().map(str::to_owned),
        date: cases.iter().filter_map(|case| case.date).min(),
        devices: devices.map(|device| (**device).clone()).collect(),
        ..Default::default()
    }
}

/// Reads one file. It writes nothing.
pub fn read(path: &Path, options: &Options) -> Result<Imported, ImportError> {
    let mut found = read_results(files::read_text(&file_at(path)?, SIZE_LIMIT)?.into(), options)?;
    let stated = options.date.or(found.date);
    let undated = stated.is_none() && found.cases.iter().any(|case| case.date.is_none());
    let date = match stated {
        None if undated => Some(modified(path).ok_or(ImportError::NoDate)?),
        stated => stated,
    };
    let overruled = |own: &Option<Rc<str>>, flag: &Option<String>| {
        own.as_deref().zip(flag.as_deref()).is_some_and(|(own, flag)| own != flag)
    };
    let keeps_own = |case: &ImportedCase| {
        overruled(&case.machine, &options.machine)
            || overruled(&case.label, &options.label)
            || case.date.zip(options.date).is_some_and(|(own, flag)| own != flag)
    };
    let mut notes = found.notes.into_lines();
    if found.cases.iter().any(keeps_own) {
        notes.push("rows keep their own machine, label and date; the flags fill only what is lacking".into());
    }

    let [machine, label] = [options.machine.as_deref(), options.label.as_deref().or(found.label.as_deref())]
        .map(|name| name.map(Rc::<str>::from));
    let prefix = options.prefix.as_ref().map(|prefix| format!("{}/", prefix.trim_end_matches('/')));
    let prefix = prefix.unwrap_or_default();
    for case in &mut found.cases {
        case.machine = case.machine.take().or_else(|| machine.clone());
        case.label = case.label.take().or_else(|| label.clone());
        case.date = case.date.or(date);
        if case.machine.is_none() && case.device.class.is_none() && case.device.target == UNKNOWN_TARGET {
            return Err(ImportError::NoMachine);
        }
        let (label, name) = (case.label.as_deref().ok_or(ImportError::NoLabel)?, prefix.clone() + &case.name);
        case.machine.as_deref().into_iter().chain([label, &name]).try_for_each(check_name)?;
    }
    found.cases.sort_by_cached_key(night_of);
    let mut file =
        Imported { path: path.to_owned(), tool: found.tool, cases: found.cases, prefix, notes, undated };
    if file.record_count() > MOST_RECORDS {
        return Err(ImportError::TooManyRecords);
    }
    let last = file.nights().last().map(header);
    if let Some(date) = last.filter(is_misdated).and_then(|header| header.date) {
        let day = date.strftime("%F");
        file.notes
            .push(format!("{day} is in the future; `report` shows no night as green until that is mended"));
    }
    Ok(file)
}

fn night_of(case: &ImportedCase) -> impl Ord + use<> {
    (case.day(), case.label.clone(), case.machine.clone())
}

/// Divides a night's cases into records. Most nights fit in one.
fn split(night: &[ImportedCase], prefix_size: usize) -> Vec<&[ImportedCase]> {
    let (mut parts, mut start, mut text) = (Vec::new(), 0, 0);
    for (case, end) in night.iter().zip(1..) {
        text += prefix_size + case.text_size() + case.device.id.len();
        if end == night.len() || end - start == RECORD_RESULTS || text >= RECORD_TEXT {
            parts.push(&night[start..end]);
            (start, text) = (end, 0);
        }
    }
    parts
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

/// Adds every record that the history lacks, or none of them. Returns the paths added for each file.
pub fn add_to_history(history: &Path, files: &[Imported]) -> Result<Vec<Vec<PathBuf>>, ImportError> {
    let ending = |path: &PathBuf| Some(path.file_stem()?.to_str()?.rsplit('-').next()?.to_owned());
    let mut present: HashSet<String> = list_records(history).0.iter().filter_map(ending).collect();
    let mut added = vec![Vec::new(); files.len()];
    for (index, file) in files.iter().enumerate() {
        for night in file.nights() {
            let hash = file.fingerprint(night);
            if !present.insert(hash.clone()) {
                continue;
            }
            // The record with the bare hash is written last, so that it proves that the night is whole.
            for (number, part) in split(night, file.prefix.len()).into_iter().enumerate().rev() {
                let record = file.record(part);
                let suffix = if number == 0 { String::new() } else { format!(".{number}") };
                let path = history.join(format!("{}{hash}{suffix}.json", file_prefix(&record)));
                if let Err(error) = write_record(&path, &record) {
                    for path in added.iter().flatten() {
                        let _ = fs::remove_file(path);
                    }
                    return Err(ImportError::Write(path, error));
                }
                added[index].push(path);
            }
        }
    }
    Ok(added)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::record::BackendKind;
    use crate::model::status::Status;
    use crate::results::import::importer::{Outcome, unknown_device};

    #[test]
    fn a_night_that_is_too_large_for_one_record_makes_several() {
        let device = Rc::new(unknown_device());
        let case = |_| ImportedCase::new("a", &device, Outcome::Untimed(Status::Skip, None));
        let cases: Vec<_> = (0..RECORD_RESULTS + 1).map(case).collect();
        let sizes =
            |night, prefix_size| split(night, prefix_size).iter().map(|part| part.len()).collect::<Vec<_>>();
        assert_eq!(sizes(&cases, 0), [RECORD_RESULTS, 1]);
        assert_eq!(sizes(&cases[..5], RECORD_TEXT / 2), [2, 2, 1]);
    }

    /// The name is the one that release 0.1.0 gives. With any other, importing a file again would add it twice.
    #[test]
    fn an_import_runs_on_a_gpu_and_keeps_its_fingerprint() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("times.csv");
        fs::write(&path, "machine,label,date,case,time_us\nbox,6.4,2026-03-14,copy,12.5\n").unwrap();
        let file = read(&path, &Options::default()).unwrap();
        assert_eq!(file.records().next().unwrap().devices[0].backend, Some(BackendKind::Gpu));
        let added = add_to_history(folder.path(), &[file]).unwrap();
        assert_eq!(added, [[folder.path().join("20260314T000000Z-6.4-box-import-4664537178b0ea7c.json")]]);
    }
}
