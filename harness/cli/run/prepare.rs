//! Everything up to the first launch: suites, devices, the agenda and the record's heading.

use super::{Args, new_seed};
use crate::backend::sim;
use crate::cli::fingerprint;
use crate::cli::project::Project;
use crate::cli::revision::Revision;
use crate::cli::selection::Loaded;
use crate::model::chip::Platform;
use crate::model::record::{DeviceRecord, FORMAT, LostCase, Record};
use crate::plan::{Breadth, decide};
use crate::results::baseline::{self, Covered};
use crate::run::{PlannedCase, Scope, Settings, agenda};
use crate::suite::{Case, Purpose, Test};
use crate::support::exit::ExitError;
use crate::support::git::Repository;
use crate::support::privacy::anonymise;
use crate::support::wording;
use crate::toolchain::compile;
use crate::toolchain::device::{self, Device};
use std::collections::{BTreeSet, HashSet};
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// A run that is ready to start.
pub struct Run<'a> {
    pub args: &'a Args,
    pub loaded: Loaded,
    /// The version that `--against` names.
    pub against: Option<Revision>,
    /// With the toolchain versions that rules are to see.
    pub devices: Vec<Device>,
    pub builds: Vec<compile::Options>,
    pub entries: Vec<PlannedCase>,
    pub settings: Settings,
    pub history: Option<PathBuf>,
    /// The record, with no results yet.
    pub header: Record,
}

impl<'a> Run<'a> {
    pub fn prepare(
        args: &'a Args,
        project: &Project,
        purpose: Purpose,
        against: Option<&str>,
    ) -> Result<Self, ExitError> {
        let history = args.history.clone().or_else(|| project.history.clone().filter(|_| !args.is_a_trial()));
        if args.resume && history.is_none() {
            return Err(ExitError::usage(
                "--resume needs the history that the run was written to; add --history DIR",
            ));
        }
        let loaded = args.selection.sources.load(project)?;
        let against =
            against.map(|reference| Revision::of(&loaded, reference, &project.table)).transpose()?;
        let cases = choose_cases(args, project, &loaded, purpose, against.as_ref())?;
        let devices = choose_devices(args, project, purpose).or_else(|error| {
            // A mistake in a suite comes before what the machine lacks: it needs mending on any machine.
            for target in project.fleet.iter().filter_map(|name| project.table.target(name).ok()) {
                let platform = Platform::typical(target);
                cases
                    .iter()
                    .try_for_each(|(test, case)| decide(test, case, &platform, &Breadth::First).map(drop))?;
            }
            Err(error)
        })?;
        let rocm = args.installation.rocm(project).map(PathBuf::from);
        let mut builds = Vec::new();
        for (compiler, profile) in args
            .compiler
            .iter()
            .flat_map(|compiler| args.profile.iter().map(move |profile| (*compiler, *profile)))
        {
            let build =
                compile::Options { compiler, profile, rocm: rocm.clone(), allow_sibling: args.allow_sibling };
            if !builds.contains(&build) {
                builds.push(build);
            }
        }
        let breadth = match &args.variant {
            Some(name) => Breadth::Named(name.clone()),
            None if args.all_variants => Breadth::All,
            None => Breadth::First,
        };
        let assumed: Vec<Device> = devices
            .iter()
            .map(|device| Device {
                platform: args.installation.assumed(device.platform.clone()),
                ..device.clone()
            })
            .collect();
        let entries = agenda(&cases, &Scope { devices: &assumed, builds: &builds, breadth: &breadth })?;
        let settings = Settings {
            seed: args.seed.unwrap_or_else(new_seed),
            repeat: args.repeat,
            dump: args.dump.clone(),
            timeout: args.timeout,
            jobs: args
                .jobs
                .or_else(|| std::thread::available_parallelism().ok())
                .map_or(1, NonZeroUsize::get),
            rocm,
        };
        let header = header(args, purpose, &loaded, &devices, settings.seed);
        Ok(Self { args, loaded, against, devices: assumed, builds, entries, settings, history, header })
    }

    /// What each device used to cover within this run's filters, and `record` does not.
    pub fn lost(&self, record: &Record, covered: impl Fn(usize) -> Vec<Covered>) -> Vec<LostCase> {
        if self.args.variant.is_some() {
            return Vec::new();
        }
        let filter = self.args.selection.filter();
        let declared: HashSet<&str> =
            self.loaded.tests().flat_map(|test| &test.bench).map(|case| case.id.as_str()).collect();
        let ran: HashSet<&str> = record.results.iter().map(|result| result.case.as_str()).collect();
        // A case that `--changed` or `--shard` left out is not missing, and one shard is enough to report one that is.
        let reports_missing = self.args.shard.is_none_or(|(part, _)| part == 1);
        let owed = |id: &crate::model::id::CaseId| {
            // What a command reports is owed whenever the command's own case is.
            let case = id.lineage().find(|case| declared.contains(case));
            case.map_or(reports_missing && filter.chooses(id), |case| ran.contains(case))
        };
        let on_device = |(index, device): (usize, &Device)| {
            let covered: Vec<Covered> =
                covered(index).into_iter().filter(|covered| owed(&covered.case)).collect();
            baseline::lost(
                &covered,
                &device.id,
                record.results.iter().filter(|result| result.device == device.id),
            )
        };
        self.devices.iter().enumerate().flat_map(on_device).collect()
    }
}

fn choose_cases<'a>(
    args: &Args,
    project: &Project,
    loaded: &'a Loaded,
    purpose: Purpose,
    against: Option<&Revision>,
) -> Result<Vec<(&'a Test, &'a Case)>, ExitError> {
    let mut cases = args.selection.cases(loaded, &[purpose])?;
    if let Some(name) = &args.variant {
        let known: BTreeSet<&str> = cases.iter().flat_map(|(test, _)| test.body.variant_names()).collect();
        if !known.contains(name.as_str()) {
            return Err(ExitError::usage(wording::unknown("variant", name, known)));
        }
        cases.retain(|(test, _)| test.body.variant_names().contains(&name.as_str()));
    }
    if let Some(reference) = &args.changed {
        let own;
        let revision = match (reference.as_deref(), against) {
            (None, Some(against)) => against,
            (reference, _) => {
                own = Revision::of(loaded, reference.unwrap_or("HEAD"), &project.table)?;
                &own
            }
        };
        let changed: HashSet<&str> =
            loaded.tests().filter(|test| revision.differs(test)).map(|test| test.id.as_str()).collect();
        cases.retain(|(test, _)| changed.contains(test.id.as_str()));
        if cases.is_empty() {
            return Err(ExitError::machine(format!(
                "nothing ran: none of these tests differs from {}",
                revision.reference
            )));
        }
    }
    if let Some((part, of)) = args.shard {
        cases = cases.into_iter().skip(part - 1).step_by(of).collect();
    }
    Ok(cases)
}

fn choose_devices(args: &Args, project: &Project, purpose: Purpose) -> Result<Vec<Device>, ExitError> {
    let selectors = args.device.join(",");
    let devices = device::select(&selectors, &args.installation.search(project))?;
    if devices.iter().any(Device::is_simulated) {
        if purpose == Purpose::Bench {
            let refusal = "bench needs a real GPU: the simulator's speed says nothing about a card's; `wavecheck run` verifies on it";
            let asked = selectors.to_lowercase().contains("sim");
            return Err(if asked {
                ExitError::usage(refusal)
            } else {
                ExitError::machine(format!("this machine has no GPU, and {refusal}"))
            });
        }
        sim::check_host().map_err(ExitError::machine)?;
    }
    Ok(devices)
}

fn header(args: &Args, purpose: Purpose, loaded: &Loaded, devices: &[Device], seed: u64) -> Record {
    let mut folders: Vec<PathBuf> = loaded.tests().flat_map(|test| test.include.clone()).collect();
    folders.dedup();
    let own = folders.first().filter(|_| !loaded.folders.is_empty());
    let commit = own.and_then(|folder| Repository::holding(folder).ok()?.describe(&folders));
    Record {
        format: FORMAT,
        command: if purpose == Purpose::Bench { "bench" } else { "run" }.to_owned(),
        wavecheck: env!("CARGO_PKG_VERSION").to_owned(),
        date: Some(jiff::Timestamp::now()),
        label: args.label.clone(),
        machine: args.machine.clone(),
        commit,
        sources: Some(fingerprint::of_all(loaded.tests())),
        seed: Some(seed),
        repeat: Some(args.repeat).filter(|repeat| *repeat > 1),
        suites: loaded.origins().iter().map(|origin| anonymise(origin)).collect(),
        shard: args.shard.map(|(part, of)| format!("{part}/{of}")),
        host: Some(crate::toolchain::host::describe()),
        devices: devices.iter().map(DeviceRecord::from).collect(),
        ..Record::default()
    }
}
