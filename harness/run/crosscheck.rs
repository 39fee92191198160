//! `crosscheck`: runs each case on an AMD card and on the emulator, and fails it unless the bits are the same.

use super::evidence::{describe, differences, emulator_for, on_emulator};
use super::executor::dump_name;
use super::{Action, Executor, Finished, Observer, PlannedCase, Run};
use crate::model::record::{CaseResult, Emulated};
use crate::model::status::Status;
use crate::support::exit::ExitError;
use crate::support::privacy::anonymise;
use crate::toolchain::device::Device;
use std::fs;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

impl Run {
    /// Only the first pass of each case is compared, so no harsh ones are run. The record joins no history.
    pub fn crosscheck(&mut self, observer: &mut dyn Observer) -> Result<Finished, ExitError> {
        let twin = |card: &Device| {
            emulator_for(card).map(|emulator| [emulator]).ok_or_else(|| {
                let (id, chip) = (&card.id, &card.platform.target.processor.name);
                ExitError::machine(format!(
                    "crosscheck needs an AMD card whose chip can be emulated, and {id} ({chip}) is not one"
                ))
            })
        };
        let emulators = self.devices.iter().map(twin).collect::<Result<Vec<_>, _>>()?;
        let scratch = tempfile::tempdir()
            .map_err(|error| ExitError::machine(format!("cannot make a temporary folder: {error}")))?;
        "crosscheck".clone_into(&mut self.header.command);
        (self.request.history, self.request.settings.harshness) = (None, None);
        let is_kept = self.request.settings.dump.is_some();
        let dump = self.request.settings.dump.get_or_insert_with(|| scratch.path().to_owned()).clone();
        let settings = self.request.settings.clone();
        let twins: Vec<_> =
            emulators.iter().map(|emulator| Mutex::new(Executor::new(emulator, &settings))).collect();
        self.execute(observer, &|card, planned| match planned.action {
            Action::Skip => card.run(planned),
            Action::Command(_) => {
                let message = Some("a command has no outputs to compare".to_owned());
                vec![CaseResult { status: Status::Skip, message, ..planned.result.clone() }]
            }
            Action::Kernel(_) => {
                let mut twin = on_emulator(planned, &emulators[planned.device][0]);
                // Two cards of one kind must not share a folder.
                twin.result.device += &format!(" for {}", planned.result.device);
                let folders = [planned, &twin].map(|planned| dump.join(dump_name(&planned.result)));
                let clear = || folders.iter().for_each(|folder| _ = fs::remove_dir_all(folder));
                clear();
                let emulator = &mut twins[planned.device].lock().unwrap_or_else(PoisonError::into_inner);
                let mut result = compare((card, planned), (emulator, &twin), [&folders[0], &folders[1]]);
                if !is_kept {
                    clear();
                    let is_true = |line: &&str| !line.starts_with("dumped to ");
                    result.message =
                        result.message.map(|text| Vec::from_iter(text.lines().filter(is_true)).join("\n"));
                }
                vec![result]
            }
        })
    }
}

type Side<'a, 'b> = (&'a mut Executor<'b>, &'a PlannedCase);

/// The card's result. It is a pass only if the emulator passed too, with the same bits.
fn compare((card, planned): Side, (emulator, twin): Side, folders: [&Path; 2]) -> CaseResult {
    let (mut result, _) = card.run_kernel(planned, None);
    if !matches!(result.status, Status::Pass | Status::Fail) {
        return result;
    }
    let (emulated, _) = emulator.run_kernel(twin, None);
    let found = differences(folders[0], folders[1]);
    let objection = match (&found, emulated.status) {
        (Ok(found), _) if !found.is_empty() => {
            Some((Status::Fail, Vec::from_iter(found.iter().map(describe)).join("\n")))
        }
        _ if result.status == Status::Fail => None,
        (Ok(_), Status::Pass) => None,
        (Err(error), Status::Pass) => {
            Some((Status::Error, format!("the outputs cannot be compared: {error}")))
        }
        (_, Status::Fail | Status::Crash) => Some((Status::Fail, "it passes on the card alone".to_owned())),
        (_, Status::NotRun) => Some((Status::NotRun, "the emulator did not run it".to_owned())),
        _ => Some((Status::Error, "it passes on the card, and was not compared".to_owned())),
    };
    if let Some((status, objection)) = objection {
        let lines = result.message.take().into_iter().chain([objection]);
        (result.status, result.message) = (status, Some(Vec::from_iter(lines).join("\n")));
    }
    // The emulator's own message is about its files too.
    let message =
        emulated.message.as_deref().and_then(|text| text.split("\ndumped to ").next()).map(anonymise);
    result.emulated = Some(Box::new(Emulated { status: emulated.status, message, differences: found.ok() }));
    result
}
