//! What changed between two run records.

use super::coverage::{Covered, lost};
use super::stored::{Baseline, SavedTime};
use super::uncompared::{Uncompared, uncompared};
use crate::model::record::{CaseResult, DeviceRecord, Record, Verdict};
use crate::model::status::Status;
use serde::Serialize;
use std::collections::HashMap;

/// A result of the newer record, and the status that it had in the older.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    #[serde(flatten)]
    pub result: CaseResult,
    pub was: Option<Status>,
}

#[derive(Debug, Default)]
pub struct Difference {
    pub new_failures: Vec<Change>,
    /// Failures that the older record has too, with the same status.
    pub known_failures: Vec<Change>,
    pub fixed: Vec<Change>,
    /// The newer record, with its times judged against the older's, and with what it lost.
    pub judged: Record,
    /// How many results the two have in common.
    pub shared: usize,
    /// The times that the two should have in common, and that could not be compared.
    pub uncompared: Vec<Uncompared>,
}

impl Difference {
    pub fn between(old: &Record, new: &Record, threshold: f64) -> Self {
        let mut difference = Self::default();
        let mut judged = Record { lost: Vec::new(), saved: false, ..new.clone() };
        judged.results.iter_mut().for_each(|result| result.ad_hoc = new.is_ad_hoc(result));
        let mut unpaired: Vec<&DeviceRecord> = old.devices.iter().collect();
        for device in &new.devices {
            let partner = take_partner(&mut unpaired, device);
            let before: Vec<&CaseResult> =
                partner.map(|partner| on(old, partner).collect()).unwrap_or_default();
            let statuses: HashMap<_, Status> =
                before.iter().map(|result| (result.key().on_any_device(), result.status)).collect();
            let rows = before
                .iter()
                .filter(|result| result.timing.as_ref().is_some_and(|timing| timing.doubts.is_empty()));
            let times: Baseline = rows.filter_map(|result| SavedTime::of(result, partner?, "")).collect();
            let drawn = old.results.iter().filter(|result| {
                old.is_ad_hoc(result) && partner.is_some_and(|partner| partner.id == result.device)
            });
            let drawn: HashMap<_, Status> =
                drawn.map(|result| (result.key().on_any_device(), result.status)).collect();
            for result in judged.results.iter_mut().filter(|result| result.device == device.id) {
                if result.ad_hoc {
                    // Its failure counts. Its pass mends nothing, and its time is compared with none.
                    let was = drawn.get(&result.key().on_any_device()).copied();
                    if !result.status.is_ok() {
                        difference.note(result, was);
                    }
                    result.timing = None;
                    continue;
                }
                let was = statuses.get(&result.key().on_any_device()).copied();
                difference.note(result, was);
                let (Some(row), Some(timing)) = (SavedTime::of(result, device, ""), &mut result.timing)
                else {
                    continue;
                };
                (timing.verdict, timing.baseline, timing.notes) = (Verdict::NoBaseline, None, Vec::new());
                match partner {
                    Some(partner) if partner.likeness(device).is_none() => timing
                        .notes
                        .push("the older run was on another kind of card, so it is not compared".to_owned()),
                    _ => times.judge(&row, timing, threshold),
                }
            }
            let now: Vec<&CaseResult> = on(&judged, device).collect();
            difference.uncompared.extend(uncompared(&before, &now));
            judged.lost.extend(lost(&covered(before.into_iter()), &device.id, on(new, device)));
        }
        for device in unpaired {
            judged.lost.extend(lost(&covered(on(old, device)), &device.id, std::iter::empty()));
        }
        Self { judged, ..difference }
    }

    fn note(&mut self, result: &CaseResult, was: Option<Status>) {
        self.shared += usize::from(was.is_some() && !result.ad_hoc);
        let list = match (result.status, was) {
            (Status::Pass, Some(was)) if was.is_failure() => &mut self.fixed,
            (now, _) if now.is_ok() => return,
            (now, was) if was == Some(now) && now != Status::NotRun => &mut self.known_failures,
            _ => &mut self.new_failures,
        };
        list.push(Change { result: result.clone(), was });
    }
}

/// Takes the older record's device that `device` is compared with. The simulator, the emulator and a card
/// never stand in for each other.
fn take_partner<'a>(unpaired: &mut Vec<&'a DeviceRecord>, device: &DeviceRecord) -> Option<&'a DeviceRecord> {
    let processor = |device: &DeviceRecord| {
        (device.simulated, device.is_emulator(), device.target.split(':').next().map(str::to_owned))
    };
    let alike = unpaired.iter().enumerate().filter(|(_, old)| processor(old) == processor(device));
    let (index, _) = alike.min_by_key(|(_, old)| {
        let likeness = old.likeness(device);
        (likeness.is_none(), likeness, old.id != device.id)
    })?;
    Some(unpaired.remove(index))
}

/// A device's results, without the ad hoc ones.
fn on<'a>(record: &'a Record, device: &'a DeviceRecord) -> impl Iterator<Item = &'a CaseResult> {
    record.results.iter().filter(|result| result.device == device.id && !record.is_ad_hoc(result))
}

fn covered<'a>(results: impl Iterator<Item = &'a CaseResult>) -> Vec<Covered> {
    let passed = results.filter(|result| result.status == Status::Pass && !result.alternative);
    passed
        .map(|result| Covered {
            case: result.case.clone(),
            variant: result.variant.clone().unwrap_or_default(),
            fallback: result.fallback,
        })
        .collect()
}
