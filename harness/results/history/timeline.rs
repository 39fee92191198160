//! A whole history in memory, by case, machine and night.

use super::classes::follow_cards;
use super::machines::{self, Machine};
use super::nights;
use super::order::natural;
use super::sample::{Outcome, Sample, printable};
use super::series::Series;
use super::shards::Shards;
use super::store::{self, Unreadable};
use crate::model::id::CaseId;
use crate::model::record::{CaseResult, Record};
use crate::model::status::Status;
use jiff::Timestamp;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

/// Everything that a history says.
#[derive(Debug)]
pub struct Timeline {
    /// Releases by version, the rest by date.
    pub nights: Vec<Night>,
    pub machines: Vec<Machine>,
    pub cases: Vec<Case>,
    pub unreadable: Vec<Unreadable>,
}

/// The records that ran together under one label.
#[derive(Debug)]
pub struct Night {
    pub label: String,
    /// Its label, with its day where other nights have that label too.
    pub title: String,
    /// When its first run began, or the earliest date of a night that holds only imports.
    pub date: Option<Timestamp>,
    /// What each machine that reported said of itself, by its index.
    pub reports: BTreeMap<usize, MachineReport>,
}

/// One machine's part in a night.
#[derive(Clone, Debug, Default)]
pub struct MachineReport {
    pub date: Option<Timestamp>,
    pub commit: Option<String>,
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
    fn add(&mut self, later: &Self) {
        self.shards.add(&later.shards);
        if later.verified {
            let unchecked = self.unchecked.take().or_else(|| later.unchecked.clone());
            *self = Self { unchecked, shards: std::mem::take(&mut self.shards), ..later.clone() };
        }
    }
}

#[derive(Debug)]
pub struct Case {
    pub name: CaseId,
    /// In the order of the machines.
    pub tracks: Vec<Track>,
}

/// One case on one machine.
#[derive(Debug)]
pub struct Track {
    pub machine: usize,
    /// In the order of the nights.
    pub samples: Vec<Sample>,
    pub series: Vec<Series>,
}

impl Track {
    /// Its results on one night: one for each variant, build and repeated run.
    pub fn on(&self, night: usize) -> &[Sample] {
        let end = |limit| self.samples.partition_point(|sample| sample.night < limit);
        &self.samples[end(night)..end(night + 1)]
    }
}

/// What the timeline keeps of one record.
struct Run {
    label: String,
    date: Option<Timestamp>,
    devices: Vec<(Machine, MachineReport)>,
    /// Each with the number of its case and the index of its device.
    results: Vec<(u32, u32, Sample)>,
}

/// One copy of what many results have in common.
#[derive(Default)]
struct Interner {
    cases: HashMap<CaseId, u32>,
    outcomes: HashSet<Arc<Outcome>>,
}

impl Timeline {
    /// Reads every record under `folder`. Those that cannot be read are listed and passed over.
    pub fn load(folder: &Path) -> Self {
        let (paths, mut unreadable) = store::list_records(folder);
        let interner = Mutex::new(Interner::default());
        let read = |path: &std::path::PathBuf| {
            // A run may finish between the listing and the reading.
            let finished = |error| match path.with_extension("json") {
                record if !path.exists() && record.exists() && !paths.contains(&record) => {
                    store::read_record(&record)
                }
                _ => Err(error),
            };
            Ok(Run::of(&store::read_record(path).or_else(finished)?, &interner))
        };
        let mut runs = Vec::new();
        for outcome in paths.par_iter().map(read).collect::<Vec<_>>() {
            match outcome {
                Ok(run) => runs.push(run),
                Err(problem) => unreadable.push(problem),
            }
        }
        let names = interner.into_inner().unwrap_or_else(PoisonError::into_inner).cases;
        Self { unreadable, ..Self::assemble(runs, names) }
    }

    fn assemble(mut runs: Vec<Run>, names: HashMap<CaseId, u32>) -> Self {
        follow_cards(
            runs.iter_mut().flat_map(|Run { devices, date, .. }| {
                devices.iter_mut().map(|(machine, _)| (machine, *date))
            }),
        );
        let seen: BTreeSet<Machine> =
            runs.iter().flat_map(|run| &run.devices).map(|device| device.0.clone()).collect();
        let (machines, index_of) = machines::distinct(&seen);
        let places: Vec<Vec<usize>> =
            runs.iter().map(|run| run.devices.iter().map(|device| index_of[&device.0]).collect()).collect();
        let dated: Vec<_> = runs.iter().map(|run| (run.label.as_str(), run.date)).collect();
        let work = |run: usize| {
            runs[run].results.iter().map(|(case, device, _)| (*case, places[run][*device as usize])).collect()
        };
        let groups = nights::group(&dated, work);

        let mut tracks: Vec<BTreeMap<usize, Vec<Sample>>> = vec![BTreeMap::new(); names.len()];
        let mut nights = Vec::new();
        for (night, group) in groups.iter().enumerate() {
            let mut reports: BTreeMap<usize, MachineReport> = BTreeMap::new();
            for &run in group {
                for ((_, report), machine) in runs[run].devices.iter().zip(&places[run]) {
                    reports
                        .entry(*machine)
                        .and_modify(|so_far| so_far.add(report))
                        .or_insert_with(|| report.clone());
                }
                for (case, device, sample) in std::mem::take(&mut runs[run].results) {
                    let samples = tracks[case as usize].entry(places[run][device as usize]).or_default();
                    add(samples, Sample { night, ..sample });
                }
            }
            // Older times that were imported under its label must not push a night into the past.
            let is_verified = |run: &&usize| runs[**run].devices.iter().any(|(_, report)| report.verified);
            let Run { label, date, .. } = &runs[*group.iter().find(is_verified).unwrap_or(&group[0])];
            nights.push(Night { label: label.clone(), title: label.clone(), date: *date, reports });
        }
        add_days_to_titles(&mut nights);

        let mut cases: Vec<_> = names
            .into_iter()
            .map(|(name, case)| (name, std::mem::take(&mut tracks[case as usize])))
            .collect();
        cases.sort_by_cached_key(|(name, _)| natural(name));
        let track = |(machine, samples): (usize, Vec<Sample>)| Track {
            machine,
            series: Series::all(&samples),
            samples,
        };
        let case = |(name, tracks): (CaseId, BTreeMap<_, _>)| Case {
            name,
            tracks: tracks.into_iter().map(track).collect(),
        };
        Self { nights, machines, cases: cases.into_par_iter().map(case).collect(), unreadable: Vec::new() }
    }

    /// The night that began last, which need not have the highest version.
    pub fn last_night(&self) -> Option<usize> {
        (0..self.nights.len()).max_by_key(|night| self.nights[*night].date)
    }

    /// Every track with its case.
    pub fn tracks(&self) -> impl Iterator<Item = (&Case, &Track)> {
        self.cases.iter().flat_map(|case| case.tracks.iter().map(move |track| (case, track)))
    }
}

impl Run {
    fn of(record: &Record, interner: &Mutex<Interner>) -> Self {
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
                toolchain: given(&device.toolchain),
                driver: given(&device.driver),
                verified: record.command != "import",
                shards: Shards::of(record),
                unchecked: given(
                    &record.baseline_required.then(|| record.unchecked_speed(&device.id)).flatten(),
                ),
            };
            (Machine::of(record, device), report)
        });
        let lost = lost_cases(record);
        let results = record.results.iter().map(|result| (result, false));
        let outcomes = results.chain(lost.iter().map(|case| (case, true))).filter_map(|(result, lost)| {
            // A case may be lost along with its device, and then counts against the first one.
            let device = record.devices.iter().position(|device| device.id == result.device).unwrap_or(0);
            let outcome = Outcome { lost, ..Outcome::of(record, record.devices.get(device)?, result) };
            Some((result, CaseId::from(printable(&result.case)), device, outcome))
        });
        let outcomes: Vec<_> = outcomes.collect();
        let mut interner = interner.lock().unwrap_or_else(PoisonError::into_inner);
        let results = outcomes.into_iter().map(|(result, case, device, outcome)| {
            let next = interner.cases.len() as u32;
            let case = *interner.cases.entry(case).or_insert(next);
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
        Self {
            label: label.unwrap_or_else(|| "unlabelled".to_owned()),
            date: record.date,
            devices: devices.collect(),
            results,
        }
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

fn abbreviated(commit: &str) -> String {
    let (hash, rest) = commit.split_at(commit.find(|c: char| !c.is_ascii_hexdigit()).unwrap_or(commit.len()));
    format!("{hash:.10}{rest}")
}

/// Adds a result to its track. A second run in one night replaces only the first run's `not-run`
/// results, so it hides no failure.
fn add(samples: &mut Vec<Sample>, sample: Sample) {
    let start = samples.iter().rposition(|earlier| earlier.night != sample.night).map_or(0, |last| last + 1);
    let mut tonight = samples[start..].iter_mut();
    if sample.outcome.status == Status::NotRun {
        if tonight
            .any(|earlier| earlier.outcome.makes_up_for(&sample.outcome) || earlier.outcome == sample.outcome)
        {
            return;
        }
    } else if let Some(unrun) = tonight.find(|earlier| {
        earlier.outcome.status == Status::NotRun && sample.outcome.makes_up_for(&earlier.outcome)
    }) {
        *unrun = sample;
        return;
    }
    samples.push(sample);
}

fn add_days_to_titles(nights: &mut [Night]) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for night in nights.iter() {
        *counts.entry(night.label.clone()).or_default() += 1;
    }
    for night in nights.iter_mut().filter(|night| counts[&night.label] > 1) {
        if let Some(date) = night.date {
            night.title = format!("{} ({})", night.label, date.strftime("%F"));
        }
    }
}
