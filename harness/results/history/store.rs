//! The files of a history. Each is written once under a name of its own, so writers need no lock.

use super::format::{RecordError, SIZE_LIMIT, fill_in_backends, parse};
use super::journal;
use crate::model::record::Record;
use crate::support::files;
use std::fmt::Display;
use std::path::{Path, PathBuf};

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
pub fn list_records(folder: &Path) -> (Vec<PathBuf>, Vec<Unreadable>) {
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
        files::read_text(path, SIZE_LIMIT).map_err(RecordError::from).and_then(|text| parse(&text))
    };
    record.and_then(checked).map_err(|cause| Unreadable::new(path, cause))
}

/// Refuses a record that contradicts itself, and fills in what an older one leaves out.
fn checked(mut record: Record) -> Result<Record, RecordError> {
    fill_in_backends(&mut record);
    for result in &mut record.results {
        let Some(device) = record.devices.iter().find(|device| device.id == result.device) else {
            return Err(RecordError::UnlistedDevice(result.case.clone(), result.device.clone()));
        };
        result.simulated |= device.simulated;
        if result.timing.as_ref().is_some_and(|timing| timing.median_us < 0.0) {
            return Err(RecordError::NegativeTime(result.case.clone()));
        }
    }
    Ok(record)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::record::BackendKind;

    const LEAST: &str = r#"{"format": 1, "devices": [{"id": "sim:gfx90a", "target": "gfx90a", "simulated": true}],
        "results": [{"case": "a/b", "device": "sim:gfx90a", "variant": "v", "status": "pass"}]}"#;

    fn open(text: &str) -> Result<Record, RecordError> {
        parse(text).and_then(checked)
    }

    #[test]
    fn a_result_is_simulated_if_its_device_is() {
        assert!(open(LEAST).unwrap().results[0].simulated);
    }

    #[test]
    fn a_device_with_no_backend_gets_one() {
        let backend = |text| open(text).unwrap().devices[0].backend;
        assert_eq!(backend(include_str!("../../tests/format-1/record.json")), Some(BackendKind::Gpu));
        assert_eq!(backend(LEAST), Some(BackendKind::Sim));
        assert_eq!(backend(&LEAST.replace("true", r#"true, "backend": "gpu""#)), Some(BackendKind::Gpu));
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
            assert!(open(text).unwrap_err().to_string().contains(cause), "{text}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_mangled_record_is_refused_or_survives_a_round_trip(at in 0..LEAST.len(), cut in 0..8usize, junk in "[ -~]{0,4}") {
            let text = format!("{}{junk}{}", &LEAST[..at], &LEAST[(at + cut).min(LEAST.len())..]);
            if let Ok(record) = open(&text) {
                assert_eq!(open(&serde_json::to_string(&record).unwrap()).unwrap(), record);
            }
        }
    }
}
