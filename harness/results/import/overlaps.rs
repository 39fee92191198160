//! Warns where two files time one case on one day, since a chart has room for only one of the times.

use super::filing::Imported;
use crate::model::record::Record;
use crate::results::history::{file_prefix, list_records, read_record};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

/// Adds a note to each file whose times differ from those of an earlier file, or of an earlier import.
pub fn note_overlaps(history: &Path, files: &mut [Imported]) {
    let filed = earlier_imports(history, files);
    if filed.len() + files.len() < 2 {
        return;
    }
    let paths: Vec<PathBuf> = filed.iter().chain(files.iter().map(|file| &file.path)).cloned().collect();
    // Only hashes are kept, so that one record at a time is in memory.
    let (hasher, mut first_seen, mut overlaps) = (RandomState::new(), HashMap::new(), BTreeSet::new());
    let mut see = |source: usize, record: Record| {
        let day = record.date.map(|date| date.strftime("%F").to_string());
        for result in &record.results {
            let card =
                record.devices.iter().find(|device| device.id == result.device).map(|device| &device.name);
            let inputs = result.timing.as_ref().and_then(|timing| timing.inputs.as_ref());
            let key = hasher.hash_one((&record.machine, card, &record.label, &day, result.key(), inputs));
            let time = hasher.hash_one(result.timing.as_ref().map(|timing| {
                (&timing.method, [timing.median_us, timing.low_us, timing.high_us].map(f64::to_bits))
            }));
            let (earlier, earlier_time) = *first_seen.entry(key).or_insert((source, time));
            if earlier_time != time && paths[earlier] != paths[source] {
                overlaps.extend(source.checked_sub(filed.len()).map(|index| (index, &paths[earlier])));
            }
        }
    };
    for (source, path) in filed.iter().enumerate() {
        read_record(path).into_iter().for_each(|record| see(source, record));
    }
    for (file, source) in files.iter().zip(filed.len()..) {
        file.records().for_each(|record| see(source, record));
    }
    for (index, earlier) in overlaps {
        files[index].notes.push(format!(
            "{} has other times for the same machine, label, day and cases, and a chart shows only one; \
             remove the wrong one, or keep them apart with --label or --prefix",
            earlier.display()
        ));
    }
}

/// Earlier imports with exactly the date, label and machine of a new record.
fn earlier_imports(history: &Path, files: &[Imported]) -> Vec<PathBuf> {
    let prefixes: HashSet<String> =
        files.iter().flat_map(Imported::headers).map(|header| file_prefix(&header)).collect();
    let has_prefix = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.rfind('-').is_some_and(|end| prefixes.contains(&name[..=end]))
    };
    list_records(history).0.into_iter().filter(has_prefix).collect()
}
