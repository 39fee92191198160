//! Makes records of what a file holds, and adds those that a history lacks.

use super::DateOrder;
use super::reading::{self, ImportedCase};
use crate::model::record::UNKNOWN_TARGET;
use crate::model::record::{FORMAT, Record};
use crate::results::history::{names, store};
use crate::support::files;
use crate::support::spreadsheet::Decimal;
use jiff::Timestamp;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

const SIZE_LIMIT: u64 = 256 << 20;
/// The longest machine, label or case, in bytes.
const NAME_LIMIT: usize = 4096;
const HASH_DIGITS: usize = 16;

/// What the user says about the files.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub machine: Option<String>,
    pub label: Option<String>,
    pub date: Option<Timestamp>,
    /// Put before each case's name.
    pub prefix: Option<String>,
    pub decimal: Option<Decimal>,
    pub date_order: Option<DateOrder>,
}

/// One file, read and not yet filed.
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
pub fn read(path: &Path, options: &Options) -> Result<Imported, String> {
    let text = files::read_text(path, SIZE_LIMIT).map_err(|error| error.to_string())?;
    let mut reading = reading::recognise(&text, options)?;
    let stated = options.date.or(reading.date);
    let undated = stated.is_none() && reading.entries.iter().any(|entry| entry.date.is_none());
    let date = match stated {
        None if undated => Some(modified(path).ok_or("it has no date; give --date")?),
        stated => stated,
    };
    let overruled =
        |own: &Option<String>, flag: &Option<String>| own.is_some() && flag.is_some() && own != flag;
    let keeps_own = |entry: &ImportedCase| {
        overruled(&entry.machine, &options.machine)
            || overruled(&entry.label, &options.label)
            || entry.date.zip(options.date).is_some_and(|(own, flag)| own != flag)
    };
    if reading.entries.iter().any(keeps_own) {
        reading
            .notes
            .push("rows keep their own machine, label and date; the flags fill only what is lacking".into());
    }

    let mut records: BTreeMap<_, Record> = BTreeMap::new();
    for ImportedCase { machine, label, date: own_date, device, mut result } in reading.entries {
        let machine = machine.or_else(|| options.machine.clone());
        if machine.is_none() && device.class.is_none() && device.target == UNKNOWN_TARGET {
            return Err("it does not say which machine it is from; give --machine".to_owned());
        }
        let label = label.or_else(|| options.label.clone());
        let label = label.ok_or("it does not say which release or commit it measures; give --label")?;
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
    Ok(Imported { path: path.to_owned(), tool: reading.tool, records, notes: reading.notes, undated })
}

fn modified(path: &Path) -> Option<Timestamp> {
    let time = Timestamp::try_from(fs::metadata(path).ok()?.modified().ok()?).ok()?;
    Timestamp::from_second(time.as_second()).ok()
}

fn check_name(name: &str) -> Result<(), String> {
    if name.trim().is_empty() {
        Err("a machine, label or case has an empty name".to_owned())
    } else if name.len() > NAME_LIMIT {
        Err(format!("the name `{name:.40}…` is longer than the limit of {NAME_LIMIT} bytes"))
    } else if name.chars().any(char::is_control) {
        Err(format!("the name {name:?} holds a control character"))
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
pub fn file_all(history: &Path, files: &[Imported]) -> Result<Vec<Vec<PathBuf>>, String> {
    let ending = |path: &PathBuf| Some(path.file_stem()?.to_str()?.rsplit('-').next()?.to_owned());
    let mut present: HashSet<String> = store::list(history).0.iter().filter_map(ending).collect();
    let mut added = vec![Vec::new(); files.len()];
    for (index, file) in files.iter().enumerate() {
        for record in &file.records {
            let hash = fingerprint(record, file.undated);
            let path = history.join(format!("{}{hash}.json", names::stem(record)));
            if !present.insert(hash) {
                continue;
            }
            if let Err(error) = store::write(&path, record) {
                for path in added.iter().flatten() {
                    let _ = fs::remove_file(path);
                }
                return Err(format!("cannot write {}: {error}", path.display()));
            }
            added[index].push(path);
        }
    }
    Ok(added)
}
