//! Lists the programs that the chosen cases need on each target, and builds them.

use super::build_where_able;
use super::files::{file_name, other_files};
use super::judge::{judge, unbuilt};
use super::programs::{SharedProgram, needs};
use crate::model::chip::{Platform, Target, Vendor};
use crate::model::record::{Build, BuildRecord, FORMAT, TargetRecord};
use crate::model::status::Status;

use crate::run::AssumedVersions;
use crate::suite::{Case, Test};
use crate::support::exit::ExitError;
use crate::support::memory::MemoryWatch;
use crate::support::process;
use crate::toolchain::compile::batch::{self, Task, Tools};
use crate::toolchain::compile::{Cache, Options, missing_compiler, why_unavailable};
use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::path::Path;

pub struct BuildRequest<'a> {
    pub targets: Vec<Target>,
    /// The cases of one test are adjacent.
    pub cases: Vec<(&'a Test, &'a Case)>,
    pub options: Options,
    pub assumed: AssumedVersions,
    /// The folder for the code objects.
    pub out: &'a Path,
    /// A program for which this machine has no compiler is `not-run`, and does not stop the others.
    pub goes_on_without_compiler: bool,
}

/// A build that is ready to start.
pub struct BuildPlan<'a> {
    request: BuildRequest<'a>,
    tools: HashMap<Vendor, Tools>,
    /// A task for each of `programs`.
    tasks: Vec<Task>,
    programs: Vec<SharedProgram>,
    skips: Vec<Build>,
}

impl<'a> BuildRequest<'a> {
    /// Finds the compilers, lists the programs, and creates the output folder.
    pub fn plan(self) -> Result<BuildPlan<'a>, ExitError> {
        Cache::check_limit()?;
        process::watch_for_interrupts();
        let chosen: HashSet<&str> = self.cases.iter().map(|(_, case)| case.id.as_str()).collect();
        let vendors: HashSet<Vendor> = self.targets.iter().map(|target| target.processor.vendor).collect();
        let tools: HashMap<Vendor, Tools> =
            vendors.into_iter().map(|vendor| (vendor, batch::tools(vendor, &self.options))).collect();
        let (mut tasks, mut programs, mut skips) = (Vec::<Task>::new(), Vec::new(), Vec::new());
        let mut memory = MemoryWatch::new(self.cases.len() * self.targets.len());
        for test in self.cases.chunk_by(|(a, _), (b, _)| a.id == b.id).map(|cases| cases[0].0) {
            for target in &self.targets {
                let Tools { compiler, version } = &tools[&target.processor.vendor];
                let platform =
                    self.assumed.apply(Platform { toolchain: *version, ..Platform::typical(target.clone()) });
                let needs = needs(test, &chosen, &platform, &mut memory)?;
                if let Some((_, reason)) = needs.skipped.first() {
                    let cases = needs.skipped.iter().map(|(case, _)| case.clone()).collect();
                    skips.push(Build { message: Some(reason.clone()), ..unbuilt(&test.id, target, cases) });
                }
                for shared in needs.programs {
                    let program = shared.choices[0].job.program.clone();
                    let (vendor, options) = (target.processor.vendor, self.options.for_program(&program));
                    if let Some(lack) = why_unavailable(&program, vendor, options.rocm.as_deref()) {
                        let cases = shared.choices.iter().map(|choice| choice.job.case.clone()).collect();
                        skips.push(Build { message: Some(lack), ..unbuilt(&shared.name, target, cases) });
                        continue;
                    }
                    if let Some(missing) = missing_compiler(&program, vendor, &options, compiler)
                        .filter(|_| !self.goes_on_without_compiler)
                    {
                        return Err(ExitError::machine(format!(
                            "cannot build for {}: {}",
                            target.id, missing.message
                        )));
                    }
                    let file = Some(self.out.join(file_name(&shared.name, target)));
                    tasks.push(Task { program, target: target.clone(), options, file });
                    programs.push(shared);
                }
            }
        }
        std::fs::create_dir_all(self.out)
            .map_err(|error| ExitError::usage(format!("cannot create {}: {error}", self.out.display())))?;

        Ok(BuildPlan { request: self, tools, tasks, programs, skips })
    }
}

impl BuildPlan<'_> {
    pub fn programs(&self) -> usize {
        self.tasks.len()
    }

    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    /// `target` with the toolchain that rules see.
    pub fn platform(&self, target: &Target) -> Platform {
        let toolchain = self.tools.get(&target.processor.vendor).and_then(|tools| tools.version);
        self.request.assumed.apply(Platform { toolchain, ..Platform::typical(target.clone()) })
    }

    /// The file of each vendor's compiler.
    pub fn compilers(&self) -> impl Iterator<Item = &Path> {
        [Vendor::Amd, Vendor::Nvidia]
            .into_iter()
            .filter_map(|vendor| self.tools.get(&vendor)?.compiler.as_deref().ok())
    }

    /// Builds in up to `workers` processes, and calls `finished` as each program ends.
    pub fn build(&self, workers: NonZeroUsize, finished: impl Fn() + Sync) -> BuildRecord {
        let outcomes = match self.request.goes_on_without_compiler {
            true => build_where_able(&self.tasks, workers, finished),
            false => batch::build_all(&self.tasks, workers, finished),
        };
        let mut builds = Vec::new();
        for ((task, program), outcome) in self.tasks.iter().zip(&self.programs).zip(outcomes) {
            let build = builds.push_mut(judge(task, program, outcome));
            if build.file.is_none() && build.status != Status::NotRun {
                // Remove an earlier build's file, so that it is not mistaken for this build's output.
                let _ = task.file.as_ref().map(std::fs::remove_file);
            }
        }
        builds.extend_from_slice(&self.skips);
        let describe = |target: &Target| {
            let product = if target.processor.vendor == Vendor::Amd { "HIP" } else { "CUDA" };
            let toolchain =
                self.tools[&target.processor.vendor].version.map(|version| format!("{product} {version}"));
            TargetRecord { target: target.id.to_string(), toolchain }
        };
        BuildRecord {
            format: FORMAT,
            command: "build".to_owned(),
            wavecheck: env!("CARGO_PKG_VERSION").to_owned(),
            targets: self.request.targets.iter().map(describe).collect(),
            other_files: other_files(self.request.out, &builds),
            builds,
        }
    }
}
