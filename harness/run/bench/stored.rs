//! The baseline files of a run's devices.

use crate::measure::Method;
use crate::model::record::{CaseResult, DeviceRecord, Record};
use crate::results::baseline::{Baseline, Covered, STORED_THRESHOLD, SavedTime, former_file, own_file};
use crate::run::{Run, exit_for};
use crate::support::exit::{Exit, ExitError};
use std::fs::File;
use std::path::{Path, PathBuf};

pub struct Stored {
    folder: PathBuf,
    devices: Vec<DeviceBaseline>,
}

struct DeviceBaseline {
    device: DeviceRecord,
    baseline: Baseline,
    /// The file that was read, if it is named for another class than the device has now.
    former: Option<PathBuf>,
}

/// What to say of a case that takes `ratio` times as long under a lasting load as in a burst.
pub fn fading(ratio: f64) -> Option<String> {
    let percent = (ratio - 1.0) * 100.0;
    (percent > STORED_THRESHOLD)
        .then(|| format!("its burst speed does not hold: a lasting load takes {percent:.0}% longer"))
}

impl Stored {
    /// A run that is `saving` starts a new baseline where it is unclear which file is a card's.
    pub fn read(folder: &Path, devices: &[DeviceRecord], saving: bool) -> Result<Self, ExitError> {
        let read = |device: &DeviceRecord| {
            let former = match former_file(folder, device) {
                Ok(former) => former,
                Err(_) if saving => None,
                Err(unclear) => {
                    return Err(ExitError::machine(format!(
                        "{} in {}: {unclear}",
                        device.id,
                        folder.display()
                    )));
                }
            };
            let baseline = Baseline::read(former.as_ref().unwrap_or(&own_file(folder, device)))?;
            Ok(DeviceBaseline { device: device.clone(), baseline, former })
        };
        Ok(Self { folder: folder.to_owned(), devices: devices.iter().map(read).collect::<Result<_, _>>()? })
    }

    /// The method by which a case must be timed to be compared with its saved time.
    pub fn method(&self, device: usize, planned: &CaseResult, hot: bool, sustained: bool) -> Option<Method> {
        let DeviceBaseline { device, baseline, .. } = &self.devices[device];
        baseline.method_for(planned, device, hot, sustained)
    }

    pub fn baselines(&self) -> Vec<&Baseline> {
        self.devices.iter().map(|stored| &stored.baseline).collect()
    }

    pub fn judge(&self, device: usize, result: &mut CaseResult, threshold: f64) {
        let DeviceBaseline { device, baseline, former } = &self.devices[device];
        if let (Some(row), Some(timing)) = (SavedTime::of(result, device, ""), &mut result.timing) {
            baseline.judge(&row, timing, threshold);
            let fading = baseline.sustained_ratio(&row).and_then(fading);
            timing.notes.extend(fading.map(|fading| format!("in the baseline, {fading}")));
            let file = former.as_deref().and_then(Path::file_name).filter(|_| timing.baseline.is_some());
            timing.notes.extend(file.map(|file| format!("the baseline is in {}", file.display())));
        }
    }

    /// The cases in a device's baseline, leaving out those from suites that this run was not given.
    pub fn covered(&self, device: usize, run: &Run) -> Vec<Covered> {
        let in_scope = |row: &SavedTime| {
            run.suites.source_of(&row.case).is_some() || run.suites.sources().contains(&row.folder)
        };
        self.devices[device].baseline.covered(in_scope)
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
        for DeviceBaseline { device, former, .. } in &self.devices {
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
            let (path, count) = (own_file(&self.folder, device), rows.len());
            let former = former.as_ref().filter(|_| !path.exists());
            let mut baseline = Baseline::read(former.unwrap_or(&path))?;
            baseline.update(rows, &retired);
            baseline.write(&path).map_err(unwritable)?;
            note(format!("saved {count} times from {} in {}", device.id, path.display()));
            // The older file stays, since another kind of card may have had the same name.
            if let Some(former) = former {
                note(format!(
                    "it also has the other rows of {}; remove that file once no other card reads it",
                    former.display()
                ));
            }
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
