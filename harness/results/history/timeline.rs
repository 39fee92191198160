//! A whole history in memory, by case, machine and night.

use super::added_columns;
use super::classes::follow_cards;
use super::machines::{self, Machine};
use super::nights::{self, SESSION};
use super::order::natural;
use super::run::{Interner, MachineReport, Run};
use super::sample::Sample;
use super::series::Series;
use super::store::{self, Unreadable};
use super::unjudged::{self, Unjudged};
use crate::model::id::CaseId;
use crate::model::status::Status;
use crate::support::wording;
use jiff::Timestamp;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// Everything that a history says.
#[derive(Debug)]
pub struct Timeline {
    /// Releases by version, the rest by date.
    pub nights: Vec<Night>,
    pub machines: Vec<Machine>,
    pub cases: Vec<Case>,
    pub unreadable: Vec<Unreadable>,
    pub misdated: Vec<Misdated>,
    /// The fleet's nights that have no verdict, and are as recent as last night.
    pub unjudged: Vec<Unjudged>,
}

/// A record that is dated in the future.
#[derive(Debug)]
pub struct Misdated {
    pub path: PathBuf,
    pub cause: String,
}

/// The records that ran together under one label.
#[derive(Debug)]
pub struct Night {
    pub label: String,
    /// Its label, with its day where other nights have that label too.
    pub title: String,
    /// When its first run began, or the earliest date of a night that holds only imports.
    pub date: Option<Timestamp>,
    /// That date is in the future.
    is_ahead: bool,
    /// What each machine that reported said of itself, by its index.
    pub reports: BTreeMap<usize, MachineReport>,
}

impl Night {
    /// Greater for a later night. A date in the future is wrong, so it counts as earlier than any other.
    pub fn recency(&self) -> impl Ord + use<> {
        (!self.is_ahead, self.date)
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
    /// The last night on which `bench --save` accepted it as it was.
    pub saved: Option<usize>,
}

impl Track {
    /// Its results on one night: one for each variant, build and repeated run.
    pub fn on(&self, night: usize) -> &[Sample] {
        let end = |limit| self.samples.partition_point(|sample| sample.night < limit);
        &self.samples[end(night)..end(night + 1)]
    }

    /// The series that was timed last. Of those that end on one night, it is the first: that of the chosen variant.
    pub fn latest_series(&self) -> Option<&Series> {
        self.series
            .iter()
            .rev()
            .max_by_key(|series| series.latest(&self.samples).map(|(sample, _)| sample.night))
    }
}

impl Timeline {
    /// Reads every record under `folder`. Those that cannot be read are listed and passed over.
    /// `merged` is the folder of a fleet's night that has just been merged, and has no verdict yet.
    pub fn load(folder: &Path, merged: Option<&Path>) -> Self {
        // These are listed first, so that a night that is merged meanwhile is read twice and not missed.
        let mut unreadable = Vec::new();
        let mut unjudged = unjudged::find(folder, merged, &mut unreadable);
        let (paths, problems) = store::list_records(folder);
        unreadable.extend(problems);
        // A shard's record takes the date of its night, as it will when it is merged.
        let shards =
            unjudged.iter().flat_map(|night| night.records.iter().map(|path| (path, Some(night.date))));
        let files: Vec<_> = paths.iter().map(|path| (path, None)).chain(shards).collect();
        let interner = Mutex::new(Interner::default());
        let read = |(path, date): &(&PathBuf, Option<Timestamp>)| {
            // A run may finish between the listing and the reading.
            let finished = |error| match path.with_extension("json") {
                record if !path.exists() && record.exists() && !paths.contains(&record) => {
                    store::read_record(&record)
                }
                _ => Err(error),
            };
            let mut record = store::read_record(path).or_else(finished)?;
            record.date = date.or(record.date);
            Ok(Run::of(&record, &interner))
        };
        let (mut runs, mut misdated) = (Vec::new(), Vec::new());
        for (outcome, (path, _)) in files.par_iter().map(read).collect::<Vec<_>>().into_iter().zip(&files) {
            match outcome {
                Ok(run) => {
                    misdated.extend(Misdated::of(path, &run));
                    runs.push(run);
                }
                Err(problem) => unreadable.push(problem),
            }
        }
        let names = interner.into_inner().unwrap_or_else(PoisonError::into_inner).cases;
        let timeline = Self::assemble(runs, names);
        let last = timeline.last_night().map(|night| &timeline.nights[night]).filter(|night| !night.is_ahead);
        if let Some(last) = last.and_then(|night| night.date) {
            unjudged.retain(|night| last.duration_since(night.date) < SESSION);
        }
        Self { unreadable, misdated, unjudged, ..timeline }
    }

    fn assemble(mut runs: Vec<Run>, names: HashMap<CaseId, u32>) -> Self {
        runs.retain(|run| run.has_report() || !run.results.is_empty());
        runs.sort_by_key(|run| !run.has_report());
        added_columns::join(&mut runs, &names);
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
        let reporting = runs.partition_point(Run::has_report);
        let dated: Vec<_> = runs[..reporting].iter().map(|run| (run.label.as_str(), run.date)).collect();
        let work = |run: usize| {
            let listed = runs[run].results.iter().filter(|(.., sample)| !sample.outcome.ad_hoc);
            listed.map(|(case, device, _)| (*case, places[run][*device as usize])).collect()
        };
        let mut groups = nights::group(&dated, work);
        for (index, run) in runs.iter().enumerate().skip(reporting) {
            if let Some(night) = nights::filed_with(&dated, &groups, (&run.label, run.date)) {
                groups[night].push(index);
            }
        }

        let mut tracks: Vec<BTreeMap<usize, Vec<Sample>>> = vec![BTreeMap::new(); names.len()];
        let (mut nights, mut saved) = (Vec::new(), HashMap::new());
        for (night, group) in groups.iter().enumerate() {
            let mut reports: BTreeMap<usize, MachineReport> = BTreeMap::new();
            for &run in group {
                for ((_, report), machine) in runs[run].devices.iter().zip(&places[run]) {
                    let Some(report) = report else { continue };
                    reports
                        .entry(*machine)
                        .and_modify(|so_far| so_far.add(report))
                        .or_insert_with(|| report.clone());
                }
                saved.extend(
                    runs[run]
                        .saved
                        .iter()
                        .map(|(case, device)| ((*case, places[run][*device as usize]), night)),
                );
                for (case, device, mut sample) in std::mem::take(&mut runs[run].results) {
                    sample.night = night;
                    let samples = tracks[case as usize].entry(places[run][device as usize]).or_default();
                    add(samples, sample);
                }
            }
            // Older times that were imported under its label must not push a night into the past.
            let first = group.iter().find(|run| runs[**run].is_verified()).unwrap_or(&group[0]);
            let Run { ref label, date, is_ahead, .. } = runs[*first];
            nights.push(Night { label: label.clone(), title: label.clone(), date, is_ahead, reports });
        }
        add_days_to_titles(&mut nights);

        let mut cases: Vec<_> = names
            .into_iter()
            .map(|(name, case)| (name, case, std::mem::take(&mut tracks[case as usize])))
            .filter(|(.., tracks)| !tracks.is_empty())
            .collect();
        cases.sort_by_cached_key(|(name, ..)| natural(name));
        let case = |(name, case, tracks): (CaseId, u32, BTreeMap<_, _>)| {
            let track = |(machine, samples): (usize, Vec<Sample>)| Track {
                machine,
                series: Series::all(&samples),
                samples,
                saved: saved.get(&(case, machine)).copied(),
            };
            Case { name, tracks: tracks.into_iter().map(track).collect() }
        };
        let cases = cases.into_par_iter().map(case).collect();
        Self { nights, machines, cases, unreadable: Vec::new(), misdated: Vec::new(), unjudged: Vec::new() }
    }

    /// The night that began last, which need not have the highest version.
    pub fn last_night(&self) -> Option<usize> {
        (0..self.nights.len()).max_by_key(|night| self.nights[*night].recency())
    }

    /// Every track with its case.
    pub fn tracks(&self) -> impl Iterator<Item = (&Case, &Track)> {
        self.cases.iter().flat_map(|case| case.tracks.iter().map(move |track| (case, track)))
    }
}

impl Misdated {
    fn of(path: &Path, run: &Run) -> Option<Self> {
        let date = run.date.filter(|_| run.is_ahead)?.strftime("%F %R UTC");
        let failures = run.results.iter().filter(|(.., sample)| sample.outcome.status.is_failure()).count();
        let cause = format!(
            "it is dated {date}, in the future, and holds {}; correct the clock, and the record's `date`",
            wording::count(failures, "failure")
        );
        Some(Self { path: path.to_owned(), cause })
    }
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
