//! The files of a history. Each is written once under a name of its own, so writers need no lock.

use super::journal;
use crate::model::record::{FORMAT, Record};
use crate::support::files;
use serde::Deserialize;
use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// The largest record that is opened: some hundreds of thousands of results.
pub const SIZE_LIMIT: u64 = 256 << 20;

/// A record that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the record {}: {cause}", path.display())]
pub struct Unreadable {
    pub path: PathBuf,
    pub cause: String,
}

impl Unreadable {
    pub(super) fn new(path: &Path, cause: impl Display) -> Self {
        Self { path: path.to_owned(), cause: cause.to_string() }
    }
}

/// Every record and unfinished journal under `folder`, by name, and the folders that could not be listed.
pub fn list(folder: &Path) -> (Vec<PathBuf>, Vec<Unreadable>) {
    let (mut paths, mut problems) = (Vec::new(), Vec::new());
    let hidden = |entry: &walkdir::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !hidden(entry)) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                let path = entry.into_path();
                let is_record =
                    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
                if is_record || (journal::is_journal(&path) && !journal::is_finished(&path)) {
                    paths.push(path);
                }
            }
            Ok(_) => {}
            Err(error) => problems.push(Unreadable::new(error.path().unwrap_or(folder), &error)),
        }
    }
    (paths, problems)
}

/// Opens one record. An unfinished journal reads as a run whose remaining cases are `not-run`.
pub fn read_record(path: &Path) -> Result<Record, Unreadable> {
    let record = if journal::is_journal(path) {
        journal::read(path)
    } else {
        files::read_text(path, SIZE_LIMIT).map_err(|error| error.to_string()).and_then(|text| parse(&text))
    };
    record.and_then(checked).map_err(|cause| Unreadable::new(path, cause))
}

/// Parses JSON that has a `format`. The format is judged first, since a newer one may differ in any way.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Versioned {
        format: Option<u64>,
    }
    let damaged = |error: serde_json::Error| format!("it is damaged, or no run record: {error}");
    match serde_json::from_str::<Versioned>(text).map_err(damaged)?.format {
        None | Some(0) => {
            Err("it has no `format`, so it is no run record; `wavecheck import` reads other tools' results"
                .to_owned())
        }
        Some(format) if format > u64::from(FORMAT) => Err(format!(
            "it has format {format}, and this wavecheck reads up to format {FORMAT}; upgrade wavecheck"
        )),
        Some(_) => serde_json::from_str(text).map_err(damaged),
    }
}

/// Refuses a record that contradicts itself, and marks each result of a simulated device.
fn checked(mut record: Record) -> Result<Record, String> {
    for result in &mut record.results {
        let Some(device) = record.devices.iter().find(|device| device.id == result.device) else {
            return Err(format!(
                "{} ran on `{}`, which is not among its devices",
                result.case, result.device
            ));
        };
        result.simulated |= device.simulated;
        if result.timing.as_ref().is_some_and(|timing| timing.median_us < 0.0) {
            return Err(format!("{} has a negative time", result.case));
        }
    }
    Ok(record)
}

/// Writes `record` as `--json` does.
pub fn write(path: &Path, record: &Record) -> io::Result<()> {
    files::replace(path, (serde_json::to_string_pretty(record)? + "\n").as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEAST: &str = r#"{"format": 1, "devices": [{"id": "sim:gfx90a", "target": "gfx90a", "simulated": true}],
        "results": [{"case": "a/b", "device": "sim:gfx90a", "variant": "v", "status": "pass"}]}"#;

    fn open(text: &str) -> Result<Record, String> {
        parse(text).and_then(checked)
    }

    #[test]
    fn a_result_is_simulated_if_its_device_is() {
        assert!(open(LEAST).unwrap().results[0].simulated);
    }

    #[test]
    fn names_what_is_wrong_with_a_record() {
        for (text, cause) in [
            (r#"{"format": 2, "runs": 7}"#, "it has format 2"),
            (r#"{"benchmarks": []}"#, "no run record"),
            (&LEAST[..90], "damaged"),
            (&LEAST.replace("pass", "fine"), "unknown variant `fine`"),
            (&LEAST.replace(r#""device": "sim:"#, r#""device": "hip:"#), "not among its devices"),
        ] {
            assert!(open(text).unwrap_err().contains(cause), "{text}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_mangled_record_is_refused_or_survives_a_round_trip(at in 0..LEAST.len(), cut in 0..8usize, junk in "[ -~]{0,4}") {
            let text = format!("{}{junk}{}", &LEAST[..at], &LEAST[(at + cut).min(LEAST.len())..]);
            if let Ok(record) = open(&text) {
                assert_eq!(open(&serde_json::to_string(&record).unwrap()), Ok(record));
            }
        }
    }
}
