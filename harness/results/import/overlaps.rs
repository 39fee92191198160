//! Warns where two files time one case on one day, since a chart has room for only one of the times.

use super::filing::Imported;
use crate::model::record::Record;
use crate::results::history::{file_prefix, list_records, read_record};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

/// Adds a note to each file whose times differ from those of an earlier file, or of an earlier import.
pub fn note_overlaps(history: &Path, files: &mut [Imported]) {
    let filed = earlier_imports(history, files);
    let filed = filed.iter().map(|(path, record)| (None, path, record));
    let fresh = files.iter().enumerate();
    let fresh =
        fresh.flat_map(|(index, file)| file.records.iter().map(move |one| (Some(index), &file.path, one)));
    let mut first_seen = HashMap::new();
    let mut overlaps = BTreeSet::new();
    for (index, path, record) in filed.chain(fresh) {
        let day = record.date.map(|date| date.strftime("%F").to_string());
        for result in &record.results {
            let key = (&record.machine, &record.label, day.clone(), result.key());
            let (earlier, timing) = *first_seen.entry(key).or_insert((path, &result.timing));
            if earlier != path && *timing != result.timing {
                overlaps.extend(index.map(|index| (index, earlier.clone())));
            }
        }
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
fn earlier_imports(history: &Path, files: &[Imported]) -> Vec<(PathBuf, Record)> {
    let prefixes: HashSet<String> = files.iter().flat_map(|file| &file.records).map(file_prefix).collect();
    let has_prefix = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.rfind('-').is_some_and(|end| prefixes.contains(&name[..=end]))
    };
    let paths = list_records(history).0.into_iter().filter(has_prefix);
    paths.filter_map(|path| read_record(&path).ok().map(|record| (path, record))).collect()
}
