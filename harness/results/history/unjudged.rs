//! Nights of a fleet that have begun and have no verdict.
//!
//! A night's records reach the history only when it is merged. If it is killed first, the night before
//! would pass for the latest. So a report looks into the fleet's hidden folders too.

use super::format::{RecordError, SIZE_LIMIT};
use super::nights::{SESSION, is_ahead};
use super::store::{Unreadable, list_records};
use crate::support::files;
use crate::support::printable::printable_line;
use jiff::Timestamp;
use serde::Deserialize;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Holds a folder for each night. It is hidden, so that a merged night's results are not read twice.
pub const NIGHTS: &str = ".nights";
/// The files and folders of one night.
pub const NIGHT_PLAN: &str = "night.json";
pub const NIGHT_VERDICT: &str = "verdict.json";
pub const NIGHT_MACHINES: &str = "machines";

/// A night that is still running, or was cut short.
#[derive(Debug, Deserialize)]
pub struct Unjudged {
    pub label: String,
    pub date: Timestamp,
    #[serde(skip)]
    pub folder: PathBuf,
    /// What its shards have written so far.
    #[serde(skip)]
    pub(super) records: Vec<PathBuf>,
}

/// The nights with no verdict that no later night has replaced.
/// `merged` is the folder of a night whose verdict is about to be written.
pub(super) fn find(history: &Path, merged: Option<&Path>, unreadable: &mut Vec<Unreadable>) -> Vec<Unjudged> {
    let (mut found, mut judged_machines, mut last_judged) = (Vec::new(), HashSet::new(), None);
    // A night's name starts with its date, so the latest comes first.
    for folder in entries(&history.join(NIGHTS)).into_iter().rev() {
        let (plan, mut machines) = (folder.join(NIGHT_PLAN), entries(&folder.join(NIGHT_MACHINES)));
        let is_judged = folder.join(NIGHT_VERDICT).exists()
            || merged.is_some_and(|merged| merged.file_name() == folder.file_name());
        // The plan is written before any shard starts.
        let night = match plan.exists().then(|| read(&plan)) {
            Some(Ok(night)) => night,
            Some(Err(cause)) if !is_judged && last_judged.is_none() => {
                unreadable.push(Unreadable::new(&plan, cause));
                continue;
            }
            _ => continue,
        };
        if last_judged.is_some_and(|last: Timestamp| last.duration_since(night.date) >= SESSION) {
            break;
        }
        let name = |machine: &PathBuf| machine.file_name().unwrap_or_default().to_owned();
        machines.retain(|machine| !judged_machines.contains(&name(machine)));
        if is_judged && !is_ahead(night.date) {
            last_judged.get_or_insert(night.date);
            judged_machines.extend(machines.iter().map(name));
        } else if !is_judged && !machines.is_empty() {
            let records = machines.iter().flat_map(|machine| list_records(machine).0).collect();
            found.push(Unjudged { label: printable_line(&night.label), folder, records, ..night });
        }
    }
    found
}

fn read(plan: &Path) -> Result<Unjudged, RecordError> {
    Ok(serde_json::from_str(&files::read_text(plan, SIZE_LIMIT)?)?)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each night is its hour, its machines, and whether it has a verdict. Gives the hours of those that are found.
    fn unjudged(nights: &[(i64, &str, bool)]) -> Vec<i64> {
        let history = tempfile::tempdir().unwrap();
        for (hour, machines, is_judged) in nights {
            let date = Timestamp::from_second(hour * 3600).unwrap();
            let folder = history.path().join(NIGHTS).join(date.to_string());
            for machine in machines.split(' ') {
                fs::create_dir_all(folder.join(NIGHT_MACHINES).join(machine)).unwrap();
            }
            fs::write(folder.join(NIGHT_PLAN), format!(r#"{{"label": "main", "date": "{date}"}}"#)).unwrap();
            if *is_judged {
                fs::write(folder.join(NIGHT_VERDICT), "{}").unwrap();
            }
        }
        let found = find(history.path(), None, &mut Vec::new());
        found.iter().map(|night| night.date.as_second() / 3600).collect()
    }

    #[test]
    fn a_night_with_no_verdict_counts_until_a_later_one_replaces_it() {
        let far_ahead = 24 * 365 * 200;
        for (nights, expected) in [
            (&[(0, "a", true), (24, "a", false)][..], &[24][..]),
            (&[(0, "a b", false), (1, "a b", true)], &[]),
            (&[(0, "a b", false), (1, "a", true)], &[0]),
            (&[(0, "a b", false), (24, "a", true)], &[]),
            (&[(0, "a", false), (far_ahead, "a", true)], &[0]),
        ] {
            assert_eq!(unjudged(nights), expected, "{nights:?}");
        }
    }
}
