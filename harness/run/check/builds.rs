//! Builds both versions for the fleet's targets, and judges the difference.

use crate::model::chip::{Platform, Target};
use crate::model::record::{Build, BuildChange, CheckRecord, Objection, ObjectionKind};
use crate::model::status::Status;
use crate::results::build_changes::{changes, counterpart};
use crate::run::{BuildRequest, Request, Suites};
use crate::suite::{Filter, Purpose};
use crate::support::exit::ExitError;
use crate::toolchain::compile::batch::Task;
use std::num::NonZeroUsize;

/// One version, built. Its code objects last as long as this does.
pub struct Builds {
    pub all: Vec<Build>,
    /// A task for each of the first of `all`. The rest are skips.
    pub tasks: Vec<Task>,
    pub platforms: Vec<Platform>,
    pub folder: tempfile::TempDir,
}

impl Builds {
    pub fn of(suites: &Suites, targets: &[Target], request: &Request) -> Result<Self, ExitError> {
        let folder = tempfile::tempdir()
            .map_err(|error| ExitError::machine(format!("cannot make a temporary folder: {error}")))?;
        let plan = BuildRequest {
            targets: targets.to_vec(),
            cases: suites.cases(&Filter::default(), &[Purpose::Run, Purpose::Bench]).unwrap_or_default(),
            options: request.builds[0].clone(),
            assumed: request.assumed,
            out: folder.path(),
            goes_on_without_compiler: true,
        }
        .plan()?;
        let all =
            plan.build(NonZeroUsize::new(request.settings.jobs).unwrap_or(NonZeroUsize::MIN), || {}).builds;
        let (tasks, platforms) =
            (plan.tasks().to_vec(), targets.iter().map(|target| plan.platform(target)).collect());
        Ok(Self { all, tasks, platforms, folder })
    }

    /// How the build of one variant of `case` ended. `None` for a command.
    pub fn status(&self, target: &Target, case: &str, variant: Option<&str>) -> Option<Status> {
        let target = target.id.to_string();
        let serves = |build: &&Build| {
            build.target == target
                && build.variant.as_deref() == variant
                && build.cases.iter().any(|own| own.as_str() == case)
        };
        self.all.iter().find(serves).map(|build| build.status)
    }

    pub fn code(&self, build: &Build) -> Option<Vec<u8>> {
        std::fs::read(self.folder.path().join(build.file.as_ref()?)).ok()
    }
}

pub fn judge(old: &Builds, new: &Builds, record: &mut CheckRecord) {
    let mut object = |kind, subject: &str, on: &str, message: String| {
        record.objections.push(Objection::new(kind, subject, on, &message));
    };
    for build in &new.all {
        let (message, before) =
            (build.message.clone().unwrap_or_default(), counterpart(&old.all, build).map(|old| old.status));
        match build.status {
            Status::NotRun => {
                record.unchecked.push(format!("Nothing was built for {}: {message}", build.target))
            }
            // A hazard is a finding in code that did build.
            Status::Fail => object(ObjectionKind::Result, &build.name, &build.target, message),
            status if status.is_failure() => {
                let known =
                    if before == Some(status) { "\nit did not build before the patch either" } else { "" };
                object(ObjectionKind::Build, &build.name, &build.target, message + known);
            }
            Status::Pass if before.is_some_and(Status::is_failure) => {
                record.unchecked.push(format!(
                    "{} is not compared on {}, since the older version does not build",
                    build.name, build.target
                ));
            }
            _ => {}
        }
    }
    for change in changes(&old.all, &new.all, false) {
        let BuildChange { name, target, kernel: Some(kernel), what, old, new, worse } = &change else {
            continue;
        };
        let kind = match *what {
            "matrix_instructions" => ObjectionKind::Coverage,
            "occupancy" => ObjectionKind::Occupancy,
            _ => ObjectionKind::Spills,
        };
        if *worse {
            object(
                kind,
                name,
                target,
                format!("`{kernel}`: {} went from {old} to {new}", what.replace('_', " ")),
            );
        }
        record.changes.push(change);
    }
}
