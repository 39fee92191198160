//! Takes a patch through its builds, its runs and its times, to one verdict.

use super::builds::{self, Builds};
use super::files::Patch;
use super::scope::ScopeReader;
use super::touched::{self, Versions};
use super::{coverage, runs, stale, unreached};
use crate::emulator::Family;
use crate::model::chip::{Target, Vendor};
use crate::model::record::{
    BackendKind, CaseResult, CheckRecord, FORMAT, ObjectionKind, Record, TouchedTest,
};
use crate::model::status::Status;
use crate::plan::VariantChoice;
use crate::run::revision::repository_of;
use crate::run::{Bench, BenchOptions, Observer, PlannedCase, Request, Run, Suites};
use crate::suite::Purpose;
use crate::support::exit::{Exit, ExitError};
use crate::support::process::interrupted;
use crate::toolchain::device::{self, Device, Search};
use crate::verify::Harshness;
use std::collections::HashSet;

pub struct Check<'a> {
    /// How cases are built and run. Its devices name the card.
    pub request: Request,
    pub search: Search<'a>,
    pub targets: Vec<Target>,
    pub against: Option<String>,
    pub accept: Vec<ObjectionKind>,
    /// `None` leaves the card out.
    pub timing: Option<BenchOptions>,
    pub read_scope: ScopeReader,
}

impl Check<'_> {
    pub fn run(mut self, mut suites: Suites, observer: &mut dyn Observer) -> Result<CheckRecord, ExitError> {
        // No patch can touch the bundled suites.
        suites.all.retain(|suite| suite.root < suites.folders.len());
        suites.bundled = false;
        let repository = repository_of(&suites)?;
        repository.require_history().map_err(ExitError::usage)?;
        let (against, commit) = match self.against.clone() {
            Some(reference) => (reference.clone(), reference),
            None => repository.merge_base().map_err(ExitError::usage)?,
        };
        let commit = repository.resolve(&commit).map_err(ExitError::usage)?;
        let patch = Patch::since(repository, &commit).map_err(ExitError::machine)?;
        let mut record =
            CheckRecord { format: FORMAT, command: "check", against, commit, ..CheckRecord::default() };
        let staged = patch.repository.staged_otherwise().map_err(ExitError::machine)?;
        record.unchecked.extend(staged.iter().map(|file| {
            format!("The staged version of {} differs from the one that was checked", patch.name(file))
        }));

        match touched::find(
            &patch,
            &suites,
            &record.commit,
            self.request.project_file.as_deref(),
            self.read_scope,
            self.search.table,
        )? {
            Some(versions) => self.examine(&patch, versions, observer, &mut record)?,
            None => record.uncovered = unreached::sources(&patch, &[], None, 1),
        }
        let mut seen = HashSet::new();
        record.unchecked.retain(|line| seen.insert(line.clone()));
        record
            .objections
            .iter_mut()
            .for_each(|objection| objection.accepted = self.accept.contains(&objection.kind));
        record.objections.sort_by_key(|objection| (objection.accepted, objection.kind));
        record.exit = match () {
            () if interrupted() => Exit::Interrupted,
            () if record.objections.iter().any(|objection| !objection.accepted) => Exit::Failed,
            () if record.tests.iter().any(TouchedTest::is_unchecked) => Exit::Machine,
            () => Exit::Success,
        } as u8;
        Ok(record)
    }

    fn examine(
        &mut self,
        patch: &Patch,
        mut versions: Versions,
        observer: &mut dyn Observer,
        record: &mut CheckRecord,
    ) -> Result<(), ExitError> {
        let touched = versions.touched.iter();
        record.tests.extend(touched.map(|one| TouchedTest {
            test: one.test.id.clone(),
            because: one.because.clone(),
            ran_on: Vec::new(),
            untried: Vec::new(),
        }));
        record.objections.append(&mut versions.lost);
        stale::leave_out(patch, &mut versions, record);
        for (folder, error) in &versions.revision.unreadable {
            let (folder, cause) = (patch.name(folder), error.to_string());
            record.unchecked.push(format!(
                "{folder} is not compared, since its older version cannot be read: {}",
                cause.lines().next().unwrap_or_default()
            ));
        }
        observer.note(format!(
            "building both versions for {}",
            Vec::from_iter(self.targets.iter().map(|target| target.id.to_string())).join(", ")
        ));
        let new = Builds::of(&versions.new, &self.targets, &self.request)?;
        let old = Builds::of(&versions.old, &self.targets, &self.request).or_else(|error| {
            record
                .unchecked
                .push(format!("Nothing is compared, since the older version cannot be planned: {error}"));
            versions.old.all.clear();
            Builds::of(&versions.old, &self.targets, &self.request)
        })?;
        let card = self.card(observer, record);
        let fleet = new.platforms.iter().map(|platform| Device {
            platform: platform.clone(),
            ..Device::without_card(BackendKind::Emu, platform.target.clone())
        });
        let own = card.iter().filter(|card| {
            self.targets.iter().all(|target| target.processor.name != card.platform.target.processor.name)
        });
        for device in fleet.chain(own.cloned()) {
            coverage::judge(patch, &versions, &device, &self.request, record)?;
        }
        builds::judge(&old, &new, record);
        record.uncovered =
            unreached::sources(patch, &versions.touched, Some(&new), self.request.settings.jobs);
        record.unchecked.extend(
            unreached::kernels(&old, &new)
                .iter()
                .map(|name| format!("The code of `{name}` has changed, and no test launches it")),
        );

        if versions.new.tests().next().is_some() {
            self.run_without_card(&versions, &new, observer, record)?;
            card.iter().try_for_each(|card| self.run_on_card(&versions, card, observer, record))?;
        }
        runs::name_the_untried(&versions, record);
        Ok(())
    }

    fn card(&self, observer: &dyn Observer, record: &mut CheckRecord) -> Option<Device> {
        let found = match self.timing {
            Some(_) => device::select(&self.request.devices, &self.search, &|text| observer.note(text)),
            None => Err(ExitError::usage("--no-card was given")),
        };
        let card = found.and_then(|found| {
            found
                .into_iter()
                .find(|device| device.card().is_some())
                .ok_or(ExitError::usage("--device names no card; --arch chooses the chips to emulate"))
        });
        let absent = |why: &ExitError| {
            format!("Nothing was timed or run on a card: {}", why.message.lines().next().unwrap_or_default())
        };
        card.inspect_err(|why| record.unchecked.push(absent(why))).ok()
    }

    /// The emulator takes what was built. The simulator takes what could not be, or cannot be emulated.
    fn run_without_card(
        &self,
        versions: &Versions,
        built: &Builds,
        observer: &mut dyn Observer,
        record: &mut CheckRecord,
    ) -> Result<(), ExitError> {
        let backend_for = |planned: &PlannedCase, target: &Target| match built.status(
            target,
            &planned.result.case,
            planned.result.variant.as_deref(),
        ) {
            Some(status) if status.is_failure() => None,
            Some(Status::NotRun) => Some(BackendKind::Sim),
            _ if Family::of(&target.processor).is_none() => Some(BackendKind::Sim),
            _ => Some(BackendKind::Emu),
        };
        let lacks = |target: &&Target| {
            Family::of(&target.processor).is_none()
                || built
                    .all
                    .iter()
                    .any(|build| build.status == Status::NotRun && build.target == target.id.to_string())
        };
        let amd = self.targets.iter().filter(|target| target.processor.vendor == Vendor::Amd);
        for (backend, targets) in [
            (
                BackendKind::Emu,
                Vec::from_iter(amd.clone().filter(|target| Family::of(&target.processor).is_some())),
            ),
            (BackendKind::Sim, amd.clone().filter(lacks).collect()),
        ] {
            let devices =
                Vec::from_iter(targets.iter().map(|target| format!("{}:{}", backend.name(), target.id)))
                    .join(",");
            let is_wanted = |planned: &PlannedCase, device: &Device| {
                backend_for(planned, &device.platform.target) == Some(backend)
            };
            if !devices.is_empty() {
                self.verify(versions, &devices, &is_wanted, backend == BackendKind::Sim, observer, record)?;
            }
        }
        record.unchecked.extend(
            self.targets
                .iter()
                .filter(|target| {
                    target.processor.vendor == Vendor::Amd && Family::of(&target.processor).is_none()
                })
                .map(|target| {
                    format!(
                        "The code for {} was not run, since the emulator does not know that chip",
                        target.id
                    )
                }),
        );
        Ok(())
    }

    fn run_on_card(
        &mut self,
        versions: &Versions,
        card: &Device,
        observer: &mut dyn Observer,
        record: &mut CheckRecord,
    ) -> Result<(), ExitError> {
        let is_stand_in = self
            .targets
            .iter()
            .all(|target| target.processor.vendor != card.platform.target.processor.vendor);
        self.verify(versions, &card.id, &|_, _| true, is_stand_in, observer, record)?;
        let mut request = Request {
            purpose: Purpose::Bench,
            devices: card.id.clone(),
            against: Some(record.commit.clone()),
            ..self.request.clone()
        };
        request.settings.harshness = None;
        let (Some(options), false) = (self.timing.take(), interrupted()) else { return Ok(()) };
        let untimed = versions.new.tests().filter(|test| test.bench.is_empty());
        record
            .unchecked
            .extend(untimed.map(|test| format!("{} was not timed, since it has no `bench`", test.id)));
        if versions.new.tests().all(|test| test.bench.is_empty()) {
            return Ok(());
        }
        let timed = Run::prepare(request, versions.new.clone(), &self.search, &|_| {}).and_then(|mut run| {
            let bench = Bench::new(options, &mut run)?;
            run.execute(observer, &|executor, case| bench.perform(executor, case))
        });
        match timed {
            Ok(finished) => {
                runs::judge(&Record::default(), &finished.record, is_stand_in, record);
                runs::judge_times(&finished.record, record);
                record.timed = Some(finished.record);
            }
            Err(why) => record.unchecked.push(format!("Nothing was timed: {why}")),
        }
        Ok(())
    }

    /// Runs the wanted cases of the new version on `devices`, and those of the old one where they have something to add.
    fn verify(
        &self,
        versions: &Versions,
        devices: &str,
        is_wanted: &dyn Fn(&PlannedCase, &Device) -> bool,
        is_stand_in: bool,
        observer: &mut dyn Observer,
        record: &mut CheckRecord,
    ) -> Result<(), ExitError> {
        let mut request =
            Request { devices: devices.to_owned(), breadth: VariantChoice::All, ..self.request.clone() };
        let mut run = match Run::prepare(request.clone(), versions.new.clone(), &self.search, &|_| {}) {
            Ok(run) => run,
            Err(why) if why.exit == Exit::Machine => {
                record.unchecked.push(format!(
                    "Nothing ran on {devices}: {}",
                    why.message.lines().next().unwrap_or_default().trim_start_matches("nothing ran: ")
                ));
                return Ok(());
            }
            Err(why) => return Err(why),
        };
        run.planned.retain(|planned| is_wanted(planned, &run.devices[planned.device]));
        if interrupted() || run.planned.is_empty() {
            return Ok(());
        }
        observer.note(format!("running on {devices}"));
        let new = run.execute(observer, &|executor, case| executor.run(case))?.record;
        // The older version is run for its cost, and to tell whether a failure is new.
        let compared: HashSet<_> = new
            .results
            .iter()
            .filter(|result| result.cost.is_some() || result.status.is_failure())
            .map(|result| result.key())
            .collect();
        if !new.results.iter().any(|result| result.status.is_failure()) {
            request.settings.harshness = Some(Harshness::SpecialOnly);
        }
        let older = (!compared.is_empty())
            .then(|| Run::prepare(request, versions.old.clone(), &self.search, &|_| {}).ok());
        let older = older.flatten().map(|mut run| {
            run.planned.retain(|planned| compared.contains(&planned.result.key()));
            run.execute(&mut Silent, &|executor, case| executor.run(case))
        });
        runs::judge(
            &older.transpose()?.map(|finished| finished.record).unwrap_or_default(),
            &new,
            is_stand_in,
            record,
        );
        record.runs.push(new);
        Ok(())
    }
}

/// The older version's results are not the patch's, so they are not shown.
struct Silent;

impl Observer for Silent {
    fn note(&self, _: String) {}
    fn announce(&self, _: &Record) {}
    fn start(&mut self, _: usize) {}
    fn advance(&mut self, _: &[CaseResult]) {}

    fn rerun_command(&self, _: &Record, _: &CaseResult) -> String {
        String::new()
    }
}
