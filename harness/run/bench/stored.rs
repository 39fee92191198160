//! The baseline files of a run's devices.

use crate::model::record::{CaseResult, DeviceRecord, Record};
use crate::results::baseline::{Baseline, Covered, SavedTime};
use crate::run::{Run, exit_for};
use crate::support::exit::{Exit, ExitError};
use std::fs::File;
use std::path::{Path, PathBuf};

pub struct Stored {
    folder: PathBuf,
    devices: Vec<(DeviceRecord, Baseline)>,
}

impl Stored {
    pub fn read(folder: &Path, devices: &[DeviceRecord]) -> Result<Self, ExitError> {
        let read = |device: &DeviceRecord| Ok((device.clone(), Baseline::read(&path(folder, device))?));
        Ok(Self {
            folder: folder.to_owned(),
            devices: devices.iter().map(read).collect::<Result<_, ExitError>>()?,
        })
    }

    pub fn judge(&self, device: usize, result: &mut CaseResult, threshold: f64) {
        let (device, baseline) = &self.devices[device];
        if let (Some(row), Some(timing)) = (SavedTime::of(result, device, ""), &mut result.timing) {
            baseline.judge(&row, timing, threshold);
        }
    }

    /// The cases in a device's baseline, leaving out those from suites that this run was not given.
    pub fn covered(&self, device: usize, run: &Run) -> Vec<Covered> {
        let in_scope = |row: &SavedTime| {
            run.suites.source_of(&row.case).is_some() || run.suites.sources().contains(&row.folder)
        };
        self.devices[device].1.covered(in_scope)
    }

    /// Saves every time that has no `doubts`. The error says what was not saved.
    pub fn save(&self, record: &mut Record, run: &Run, note: &dyn Fn(String)) -> Result<(), ExitError> {
        let (exit, _) = exit_for(&Record { saved: true, ..record.clone() });
        if exit != Exit::Success {
            return Err(ExitError {
                exit,
                message: "the baseline is unchanged: only a run in which nothing failed is saved".to_owned(),
            });
        }
        let in_doubt =
            |result: &&CaseResult| result.timing.as_ref().is_some_and(|timing| !timing.doubts.is_empty());
        let unwritable = |error| {
            ExitError::machine(format!("cannot save a baseline in {}: {error}", self.folder.display()))
        };
        std::fs::create_dir_all(&self.folder).map_err(unwritable)?;
        // Shards save into one file, so it is read again under a lock, where the file system has locks.
        let _lock = File::open(&self.folder).inspect(|folder| drop(folder.lock()));
        for (device, _) in &self.devices {
            let results =
                record.results.iter().filter(|result| result.device == device.id && !in_doubt(result));
            let rows: Vec<SavedTime> = results
                .filter_map(|result| SavedTime::of(result, device, &run.suites.source_of(&result.case)?))
                .collect();
            let retired: Vec<&str> = record
                .lost
                .iter()
                .filter(|lost| lost.device == device.id)
                .map(|lost| lost.case.as_str())
                .collect();
            if rows.is_empty() {
                continue;
            }
            let (path, count) = (path(&self.folder, device), rows.len());
            let mut baseline = Baseline::read(&path)?;
            baseline.update(rows, &retired);
            baseline.write(&path).map_err(unwritable)?;
            note(format!("saved {count} times from {} in {}", device.id, path.display()));
        }
        record.saved = true;
        match record.results.iter().filter(in_doubt).count() {
            0 => Ok(()),
            count => Err(ExitError::machine(format!(
                "{count} times are in doubt and were not saved; save again when the card is idle and cool"
            ))),
        }
    }
}

fn path(folder: &Path, device: &DeviceRecord) -> PathBuf {
    folder.join(format!("{}.csv", device.class.as_deref().unwrap_or(&device.target)))
}
