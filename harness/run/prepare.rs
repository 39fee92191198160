//! Everything up to the first launch: the cases, the devices, and the record's header.

use super::describe::describe;
use super::planned::{Action, PlannedCase, RunMatrix, plan_cases};
use super::revision::Revision;
use super::{Request, Suites, ad_hoc, fingerprint};
use crate::backend;
use crate::model::chip::{Platform, Table, Vendor, split_list};
use crate::model::record::{FORMAT, Record};
use crate::plan::{Code, VariantChoice, decide};
use crate::suite::{Case, Purpose, Test};
use crate::support::exit::ExitError;
use crate::support::git::Repository;
use crate::support::privacy::anonymise;
use crate::support::wording;
use crate::toolchain::compile::{Cache, Options, batch, with_install_command};
use crate::toolchain::device::{self, Device, Search};
use crate::toolchain::host;
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// A run that is ready to start.
pub struct Run {
    pub request: Request,
    pub suites: Suites,
    /// The suites as they were at `Request::against`.
    pub against: Option<Revision>,
    /// These carry the toolchain versions that rules are evaluated with, which may be assumed ones.
    pub devices: Vec<Device>,
    pub planned: Vec<PlannedCase>,
    /// The record, with no results yet.
    pub header: Record,
    pub(super) table: Table,
    /// See [`Self::depends_on`].
    pub(super) conditions: BTreeMap<String, String>,
}

impl Run {
    /// Warnings about the devices go to `note`.
    pub fn prepare(
        request: Request,
        suites: Suites,
        search: &Search,
        note: &dyn Fn(String),
    ) -> Result<Self, ExitError> {
        Cache::check_limit()?;
        let against = request
            .against
            .as_deref()
            .map(|reference| Revision::of(&suites, reference, search.table))
            .transpose()?;
        let given = request
            .case
            .as_ref()
            .map(|given| ad_hoc::cases(&suites, &request.filter, given, note))
            .transpose()?;
        let cases = match &given {
            Some(cases) => cases.iter().map(|(test, case)| (*test, case)).collect(),
            None => suites.cases(&request.filter, &[request.purpose])?,
        };
        let cases = narrow(cases, &request, search, &suites, against.as_ref())?;
        let mut devices = choose_devices(&request, search, note).or_else(|error| {
            // An error in a suite is reported before what the machine lacks, since it needs mending on any machine.
            for target in search.fleet.iter().filter_map(|name| search.table.target(name).ok()) {
                let platform = Platform::typical(target);
                cases.iter().try_for_each(|(test, case)| {
                    decide(test, case, &platform, &VariantChoice::First).map(drop)
                })?;
            }
            Err(error)
        })?;
        // The header has the installed versions, and only rules see the assumed ones.
        let header = header(&request, &suites, &devices);
        devices
            .iter_mut()
            .for_each(|device| device.platform = request.assumed.apply(device.platform.clone()));
        let mut planned = plan_cases(
            &cases,
            &RunMatrix { devices: &devices, builds: &request.builds, breadth: &request.breadth },
        )?;
        check_compilers(&planned, &devices)?;
        planned.iter_mut().for_each(|planned| planned.result.ad_hoc = request.case.is_some());
        Ok(Self {
            request,
            suites,
            against,
            devices,
            planned,
            header,
            table: search.table.clone(),
            conditions: BTreeMap::new(),
        })
    }
}

/// Those of `cases` that `--variant`, `--changed` and `--shard` leave.
fn narrow<'a>(
    mut cases: Vec<(&'a Test, &'a Case)>,
    request: &Request,
    search: &Search,
    suites: &Suites,
    against: Option<&Revision>,
) -> Result<Vec<(&'a Test, &'a Case)>, ExitError> {
    if let VariantChoice::Named(name) = &request.breadth {
        let known: BTreeSet<&str> = cases.iter().flat_map(|(test, _)| test.body.variant_names()).collect();
        if !known.contains(name.as_str()) {
            return Err(ExitError::usage(wording::unknown("variant", name, known)));
        }
        cases.retain(|(test, _)| test.body.variant_names().contains(&name.as_str()));
    }
    if let Some(reference) = &request.changed {
        let own;
        let revision = match (reference.as_deref(), against) {
            (None, Some(against)) => against,
            (reference, _) => {
                own = Revision::of(suites, reference.unwrap_or("HEAD"), search.table)?;
                &own
            }
        };
        let changed = revision.changed(suites, request.project_file.as_deref(), search.table);
        cases.retain(|(test, _)| changed.contains(test.id.as_str()));
        if cases.is_empty() {
            return Err(ExitError::machine(format!(
                "nothing ran: none of these tests differs from {}",
                revision.reference
            )));
        }
    }
    if let Some((part, of)) = request.shard {
        cases = cases.into_iter().skip(part - 1).step_by(of).collect();
    }
    Ok(cases)
}

fn choose_devices(
    request: &Request,
    search: &Search,
    note: &dyn Fn(String),
) -> Result<Vec<Device>, ExitError> {
    let mut devices = device::select(&request.devices, search, note)?;
    let backends = || devices.iter().map(|device| backend::of(device.backend));
    if request.settings.trace.is_some() && !backends().any(|backend| backend.interprets()) {
        return Err(ExitError::usage("only the emulator can trace a wave; pass --device emu:TARGET"));
    }
    if request.settings.printf && backends().all(|backend| backend.is_hardware()) {
        return Err(ExitError::usage(
            "--printf needs the emulator or the simulator; pass --device emu:TARGET",
        ));
    }
    for device in &devices {
        let backend = backend::of(device.backend);
        if request.purpose == Purpose::Bench && !backend.can_be_timed() {
            let refusal = format!(
                "bench needs a real GPU: {}'s speed says nothing about a card's; `wavecheck run` verifies on it",
                backend.name()
            );
            let is_named =
                split_list(&request.devices).any(|word| device::backend_named(word) == device.backend);
            return Err(if is_named {
                ExitError::usage(refusal)
            } else {
                ExitError::machine(format!("this machine has no GPU, and {refusal}"))
            });
        }
        if request.purpose == Purpose::Bench
            && !request.is_rehearsal
            && let Some(sign) = &device.emulated_because
        {
            return Err(ExitError::machine(format!(
                "bench needs a real GPU, and {} is simulated, since {sign}; `wavecheck run` verifies on it",
                device.id
            )));
        }
        backend.check_host().map_err(|fault| ExitError::machine(fault.message))?;
    }
    // A card's runtime tells its version. An emulated chip takes that of the compiler which builds for it.
    let version = LazyCell::new(|| batch::tools(Vendor::Amd, &request.builds[0]).version);
    for device in devices.iter_mut().filter(|device| backend::of(device.backend).interprets()) {
        device.platform.toolchain = *version;
    }
    Ok(devices)
}

/// Stops a run in which nothing could be built, since all that is planned needs a compiler that is missing.
fn check_compilers(planned: &[PlannedCase], devices: &[Device]) -> Result<(), ExitError> {
    let mut builds = Vec::new();
    for case in planned.iter().filter(|case| !matches!(case.action, Action::Skip)) {
        let is_emulated = backend::of(devices[case.device].backend).interprets();
        match case
            .work()
            .filter(|work| is_emulated && matches!(work.choice.job.program.code, Code::Source(_)))
        {
            Some(work) if builds.contains(&&work.build) => {}
            Some(work) => builds.push(&work.build),
            None => return Ok(()),
        }
    }
    let lack = |build: &&Options| {
        let fault = batch::tools(Vendor::Amd, build).compiler.err()?;
        Some(with_install_command(&fault.message, build.compiler))
    };
    let lacks: Option<Vec<String>> = builds.iter().map(lack).collect();
    lacks.and_then(|lacks| lacks.into_iter().next()).map_or(Ok(()), |lack| Err(ExitError::machine(lack)))
}

fn header(request: &Request, suites: &Suites, devices: &[Device]) -> Record {
    let mut folders: Vec<PathBuf> = suites.tests().flat_map(|test| test.include.clone()).collect();
    folders.dedup();
    let own = folders.first().filter(|_| !suites.folders.is_empty());
    let commit = own.and_then(|folder| Repository::containing(folder).ok()?.describe(&folders));
    Record {
        format: FORMAT,
        command: if request.purpose == Purpose::Bench { "bench" } else { "run" }.to_owned(),
        wavecheck: env!("CARGO_PKG_VERSION").to_owned(),
        date: Some(jiff::Timestamp::now()),
        label: request.label.clone(),
        machine: request.machine.clone(),
        commit,
        sources: Some(fingerprint::of_all(suites.tests())),
        seed: Some(request.settings.seed),
        repeat: Some(request.settings.repeat).filter(|repeat| *repeat > 1),
        suites: suites.origins().iter().map(|origin| anonymise(origin)).collect(),
        shard: request.shard.map(|(part, of)| format!("{part}/{of}")),
        host: Some(host::describe()),
        devices: devices.iter().map(describe).collect(),
        ..Record::default()
    }
}
