//! Lists every result that a run must produce, before any case has run.

use super::describe::describe;
use crate::backend;
use crate::model::diagnosis::Diagnosis;
use crate::model::record::CaseResult;
use crate::model::status::Status;
use crate::plan::{Choice, Code, Decision, Invocation, VariantChoice, decide_for_class};
use crate::suite::{Case, Command, Test, spelt};
use crate::support::exit::ExitError;
use crate::support::memory::MemoryWatch;
use crate::toolchain::compile;
use crate::toolchain::device::Device;
use std::time::Duration;

/// The devices, variants and builds that each case is run with.
pub struct RunMatrix<'a> {
    pub devices: &'a [Device],
    /// Never empty.
    pub builds: &'a [compile::Options],
    pub breadth: &'a VariantChoice,
}

/// One result that a run must produce.
#[derive(Clone, Debug)]
pub struct PlannedCase {
    /// The result as it stands before the run: a skip, or `not-run`.
    pub result: CaseResult,
    pub case: Case,
    /// An index into the extent's devices.
    pub device: usize,
    pub action: Action,
    pub timeout: Option<Duration>,
    pub threshold: Option<f64>,
}

#[derive(Clone, Debug)]
pub enum Action {
    Skip,
    Kernel(Box<Work>),
    Command(Box<Invocation>),
}

impl PlannedCase {
    pub fn work(&self) -> Option<&Work> {
        if let Action::Kernel(work) = &self.action { Some(work) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Work {
    pub choice: Choice,
    pub build: compile::Options,
}

/// Lists the results that each of `cases` must produce on each device. Each starts as a skip or as `not-run`.
pub fn plan_cases(cases: &[(&Test, &Case)], matrix: &RunMatrix<'_>) -> Result<Vec<PlannedCase>, ExitError> {
    let mut memory = MemoryWatch::new(cases.len()).reserving(matrix.devices.len() * size_of::<CaseResult>());
    let (mut all, classes) =
        (Vec::new(), Vec::from_iter(matrix.devices.iter().map(|device| describe(device).class)));
    for (test, case) in cases {
        memory.count_one()?;
        for (index, device) in matrix.devices.iter().enumerate() {
            let backend = backend::of(device.backend);
            let blank = |status| CaseResult {
                simulated: backend::is_simulated(device),
                ..CaseResult::new(&case.id, &device.id, status)
            };
            let mut add = |planned, action| {
                all.push(PlannedCase {
                    result: planned,
                    case: (*case).clone(),
                    device: index,
                    action,
                    timeout: test.timeout,
                    threshold: test.threshold,
                })
            };
            let skip = |reason| CaseResult { message: Some(reason), ..blank(Status::Skip) };
            let choices = match decide_for_class(
                test,
                case,
                &device.platform,
                matrix.breadth,
                classes[index].as_deref(),
            )? {
                Decision::Run(choices) => choices,
                Decision::Skip { reason } => {
                    add(skip(reason), Action::Skip);
                    continue;
                }
                Decision::Command(invocation) if !backend.runs_programs() && !invocation.on_simulator => {
                    add(
                        skip(
                            "a command needs a GPU or the emulator, unless its test says `on_simulator = true`"
                                .to_owned(),
                        ),
                        Action::Skip,
                    );
                    continue;
                }
                Decision::Command(invocation) if backend.interprets() && !invocation.on_emulator => {
                    add(skip("its test says `on_emulator = false`".to_owned()), Action::Skip);
                    continue;
                }
                Decision::Command(invocation) => {
                    let [variant, compiler, profile] =
                        [Command::VARIANT, "prebuilt", compile::Profile::Release.name()]
                            .map(|name| Some(name.to_owned()));
                    add(
                        CaseResult {
                            variant,
                            compiler,
                            profile,
                            unchecked: names(&invocation.call.unchecked),
                            ..blank(Status::NotRun)
                        },
                        Action::Command(Box::new(invocation)),
                    );
                    continue;
                }
            };
            for choice in choices {
                let (program, vendor) = (&choice.job.program, device.platform.target.processor.vendor);
                let lack = match &program.code {
                    Code::Host(_, link) if link.optional && !backend.runs_programs() => {
                        Some("a call needs a GPU or the emulator".to_owned())
                    }
                    _ => compile::why_unavailable(program, vendor, matrix.builds[0].rocm.as_deref()),
                };
                if let Some(lack) = lack {
                    let skipped = skip(format!("{} is optional, and {lack}", choice.variant));
                    add(
                        CaseResult { variant: Some(choice.variant), alternative: !choice.first, ..skipped },
                        Action::Skip,
                    );
                    continue;
                }
                // The simulator, assembly and prebuilt code are the same under every compiler and profile.
                let fixed = match program.code {
                    Code::Binary(_) => Some("prebuilt"),
                    _ if backend.builds_with_host_compiler() => Some("host"),
                    Code::Assembly(_) => Some(compile::Compiler::Offline.name()),
                    Code::Source(_) | Code::Host(..) => None,
                };
                let mut builds = Vec::new();
                for build in matrix.builds.iter().take(if fixed.is_some() { 1 } else { usize::MAX }) {
                    builds.extend(Some(build.for_program(program)).filter(|build| !builds.contains(build)));
                }
                for build in &builds {
                    let profile = if fixed.is_some() { compile::Profile::Release } else { build.profile };
                    let planned = CaseResult {
                        variant: Some(choice.variant.clone()),
                        fallback: choice.fallback,
                        alternative: !choice.first,
                        compiler: Some(fixed.unwrap_or(build.compiler.name()).to_owned()),
                        profile: Some(profile.name().to_owned()),
                        unchecked: names(&choice.job.unchecked),
                        notes: choice
                            .tuned
                            .iter()
                            .map(|values| format!("tuned: {}", spelt(values)))
                            .collect(),
                        ..blank(Status::NotRun)
                    };
                    add(
                        planned,
                        Action::Kernel(Box::new(Work { choice: choice.clone(), build: build.clone() })),
                    );
                }
            }
        }
    }
    Ok(all)
}

fn names(diagnoses: &[Diagnosis]) -> Vec<String> {
    diagnoses.iter().map(|diagnosis| diagnosis.name().to_owned()).collect()
}
