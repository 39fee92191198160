//! Reads a machine's earlier results from its merged records.

use super::{Machine, Night, Stage};
use crate::model::record::{CaseResult, Record};
use crate::model::status::Status;
use crate::results::history::{is_misdated, read_record};
use std::collections::HashSet;
use std::path::PathBuf;

/// How many nights back to look for a result of a case that was `not-run`.
const NIGHTS_BACK: usize = 60;

/// Where the history keeps a machine's merged record of one stage of `night`.
pub fn path(night: &Night, machine: &Machine, stage: Stage) -> PathBuf {
    night.records_folder(machine).join(format!("{}-{}.json", night.id, stage.name()))
}

/// The machine's latest result for each case. A damaged record is named in `notes` and skipped.
pub fn read(night: &Night, machine: &Machine, stage: Stage, notes: &mut Vec<String>) -> Option<Record> {
    let (tonight, ending) = (path(night, machine, stage), format!("-{}.json", stage.name()));
    let paths = std::fs::read_dir(night.records_folder(machine)).ok()?.flatten().map(|entry| entry.path());
    let mut paths: Vec<PathBuf> =
        paths.filter(|path| *path != tonight && path.to_string_lossy().ends_with(&ending)).collect();
    paths.sort();
    let later = paths.split_off(paths.partition_point(|path| *path < tonight));
    // A later night that has really run is no predecessor. One from the future may be.
    let is_ahead = |path: &PathBuf| read_record(path).is_ok_and(|record| is_misdated(&record));
    let misdated: Vec<PathBuf> = later.into_iter().filter(is_ahead).collect();
    match misdated.last() {
        // If this clock has fallen back, every earlier night is among these.
        Some(_) if paths.is_empty() => paths = misdated,
        Some(last) => notes.push(format!("the record {} is dated in the future", last.display())),
        None => {}
    }
    let records = paths.iter().rev().take(NIGHTS_BACK).map(|path| read_record(path));
    fill_not_run(
        records.filter_map(|record| record.inspect_err(|damage| notes.push(damage.to_string())).ok()),
    )
}

/// The newest of `records`, which comes first, with its `not-run` results filled in from the older ones.
/// Otherwise, after one lost shard, old failures would look new and lost coverage would go unnoticed.
fn fill_not_run(mut records: impl Iterator<Item = Record>) -> Option<Record> {
    let mut before = records.next()?;
    let device = before.devices.first()?.id.clone();
    let sort_out = |results: Vec<CaseResult>| {
        let (unrun, ran): (Vec<_>, Vec<_>) =
            results.into_iter().partition(|result| result.status == Status::NotRun);
        (unrun.into_iter().map(|result| result.case).collect::<HashSet<_>>(), ran)
    };
    let mut open;
    (open, before.results) = sort_out(before.results);
    while !open.is_empty()
        && let Some(mut older) = records.next()
    {
        older.results.retain(|result| result.case.lineage().any(|id| open.contains(id)));
        let ran;
        (open, ran) = sort_out(older.results);
        // The older results go in front, since the comparison takes the later of two results for one variant.
        before
            .results
            .splice(..0, ran.into_iter().map(|result| CaseResult { device: device.clone(), ..result }));
    }
    Some(before)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::record::DeviceRecord;

    #[test]
    fn a_night_from_the_future_is_the_night_before_only_if_no_other_is() {
        let history = tempfile::tempdir().unwrap();
        let tonight = crate::fleet::night::tests::night("targets = 'gfx90a'", history.path());
        let machine = &tonight.plan.fleet.machines[0];
        for (year, warnings) in [(2999, 0), (2001, 1)] {
            let date = format!("{year}-01-01T00:00:00Z").parse().ok();
            let record =
                Record { format: 1, date, devices: vec![DeviceRecord::default()], ..Record::default() };
            let path = tonight.records_folder(machine).join(format!("{year}0101-run.json"));
            tonight.save_record(&path, &record).unwrap();
            let mut notes = Vec::new();
            assert_eq!(read(&tonight, machine, Stage::Run, &mut notes).unwrap().date, date);
            assert_eq!(notes.len(), warnings);
        }
    }

    #[test]
    fn looks_past_the_nights_that_did_not_run_a_case() {
        use Status::*;
        let record = |statuses: [Status; 3]| Record {
            devices: vec![DeviceRecord::default()],
            results: ["a", "b", "c"]
                .iter()
                .zip(statuses)
                .map(|(case, status)| CaseResult::new(case, "", status))
                .collect(),
            ..Record::default()
        };
        let nights = [[Pass, NotRun, NotRun], [Fail, Crash, NotRun], [Fail, Pass, Skip], [Fail, Fail, Fail]];
        let before = fill_not_run(nights.map(record).into_iter()).unwrap();
        let results: Vec<_> = before.results.iter().map(|result| (&*result.case, result.status)).collect();
        assert_eq!(results, [("c", Skip), ("b", Crash), ("a", Pass)]);
    }
}
