//! What a timeline keeps of one record.

use super::machines::Machine;
use super::nights::is_misdated;
use super::sample::{Outcome, Sample, printable};
use super::shards::Shards;
use crate::model::id::CaseId;
use crate::model::record::{CaseResult, Record};
use crate::model::status::Status;
use jiff::Timestamp;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

pub(super) struct Run {
    pub label: String,
    pub date: Option<Timestamp>,
    /// Its date is in the future.
    pub is_ahead: bool,
    /// A device that ran only ad hoc cases has not reported.
    pub devices: Vec<(Machine, Option<MachineReport>)>,
    /// Each with the number of its case and the index of its device.
    pub results: Vec<(u32, u32, Sample)>,
    /// The same for each case whose time or loss it saved in a baseline.
    pub saved: Vec<(u32, u32)>,
}

/// One machine's part in a night.
#[derive(Clone, Debug, Default)]
pub struct MachineReport {
    pub date: Option<Timestamp>,
    pub commit: Option<String>,
    /// The folders that its suites came from.
    pub suites: Vec<String>,
    pub toolchain: Option<String>,
    pub driver: Option<String>,
    /// It ran wavecheck that night. Imported times alone do not count.
    pub verified: bool,
    /// Why it did not meet `--require-baseline`.
    pub unchecked: Option<String>,
    pub shards: Shards,
}

impl MachineReport {
    /// Adds a later record of the same night. An earlier reason for `unchecked` is kept.
    pub(super) fn add(&mut self, later: &Self) {
        self.shards.add(&later.shards);
        if later.verified {
            let unchecked = self.unchecked.take().or_else(|| later.unchecked.clone());
            *self = Self { unchecked, shards: std::mem::take(&mut self.shards), ..later.clone() };
        }
    }
}

/// One copy of what many results have in common.
#[derive(Default)]
pub(super) struct Interner {
    pub cases: HashMap<CaseId, u32>,
    outcomes: HashSet<Arc<Outcome>>,
}

impl Interner {
    fn number(&mut self, case: CaseId) -> u32 {
        let next = self.cases.len() as u32;
        *self.cases.entry(case).or_insert(next)
    }
}

impl Run {
    pub fn of(record: &Record, interner: &Mutex<Interner>) -> Self {
        let given = |text: &Option<String>| {
            text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(printable)
        };
        let commit = given(&record.commit).map(|commit| abbreviated(&commit));
        let label = given(&record.label).or_else(|| commit.clone());
        let label = label.or_else(|| Some(record.date?.strftime("%F").to_string()));
        let devices = record.devices.iter().map(|device| {
            let report = MachineReport {
                date: record.date,
                commit: commit.clone(),
                suites: record.suites.iter().map(|folder| printable(folder)).collect(),
                toolchain: given(&device.toolchain),
                driver: given(&device.driver),
                verified: record.command != "import",
                shards: Shards::of(record),
                unchecked: given(
                    &record.baseline_required.then(|| record.unchecked_speed(&device.id)).flatten(),
                ),
            };
            let own = || record.results.iter().filter(|result| result.device == device.id);
            let is_ad_hoc =
                record.command == "hunt" || (own().next().is_some() && own().all(|result| result.ad_hoc));
            (Machine::of(record, device), (!is_ad_hoc).then_some(report))
        });
        let lost = lost_cases(record);
        let counts = |result: &&CaseResult| !record.is_ad_hoc(result) || !result.status.is_ok();
        let results = record.results.iter().filter(counts).map(|result| (result, false));
        let outcomes = results.chain(lost.iter().map(|case| (case, true))).filter_map(|(result, lost)| {
            // A case may be lost along with its device, and then counts against the first one.
            let device = record.devices.iter().position(|device| device.id == result.device).unwrap_or(0);
            let outcome = Outcome { lost, ..Outcome::of(record, record.devices.get(device)?, result) };
            // Under a name of its own, an ad hoc failure cannot stand in for a listed case of the same shape.
            let case = printable(&result.case) + if outcome.ad_hoc { " (ad hoc)" } else { "" };
            Some((result, CaseId::from(case), device, outcome))
        });
        let outcomes: Vec<_> = outcomes.collect();
        let mut interner = interner.lock().unwrap_or_else(PoisonError::into_inner);
        let results = outcomes.into_iter().map(|(result, case, device, outcome)| {
            let case = interner.number(case);
            let outcome = interner.outcomes.get(&outcome).cloned().unwrap_or_else(|| {
                let outcome = Arc::new(outcome);
                interner.outcomes.insert(Arc::clone(&outcome));
                outcome
            });
            (case, device as u32, Sample::of(result, outcome))
        });
        let mut results: Vec<_> = results.collect();
        // `collect` reuses the far larger buffer of the outcomes.
        results.shrink_to_fit();
        let saved = saved_cases(record).map(|(case, device)| {
            let device = record.devices.iter().position(|known| known.id == *device).unwrap_or(0);
            (interner.number(printable(case).into()), device as u32)
        });
        Self {
            is_ahead: is_misdated(record),
            label: label.unwrap_or_else(|| "unlabelled".to_owned()),
            date: record.date,
            devices: devices.collect(),
            results,
            saved: saved.collect(),
        }
    }

    /// Whether it can make a night. One that has only ad hoc results cannot.
    pub fn has_report(&self) -> bool {
        self.devices.iter().any(|(_, report)| report.is_some())
    }

    pub fn is_verified(&self) -> bool {
        self.devices.iter().flat_map(|(_, report)| report).any(|report| report.verified)
    }
}

/// The coverage that `record` lost and did not accept, in the form of results.
fn lost_cases(record: &Record) -> Vec<CaseResult> {
    let results = record.lost.iter().filter(|_| !record.saved).map(|lost| CaseResult {
        message: Some(lost.reason.clone()),
        ..CaseResult::new(&lost.case, &lost.device, Status::Skip)
    });
    results.collect()
}

/// The case and the device of all that `--save` accepted. It saves no time that is in doubt.
fn saved_cases(record: &Record) -> impl Iterator<Item = (&CaseId, &String)> {
    let is_saved =
        |result: &&CaseResult| result.timing.as_ref().is_some_and(|timing| timing.doubts.is_empty());
    let timed = record.results.iter().filter(is_saved).map(|result| (&result.case, &result.device));
    let lost = record.lost.iter().map(|lost| (&lost.case, &lost.device));
    timed.chain(lost).take_while(|_| record.saved && !record.devices.is_empty())
}

fn abbreviated(commit: &str) -> String {
    let (hash, rest) = commit.split_at(commit.find(|c: char| !c.is_ascii_hexdigit()).unwrap_or(commit.len()));
    format!("{hash:.10}{rest}")
}
