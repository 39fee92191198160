//! Turns the compilers' outcomes into statuses, and the statuses into the exit code.

use super::files::file_name;
use super::programs::SharedProgram;
use crate::model::chip::Target;
use crate::model::diagnosis::Diagnosis;
use crate::model::id::CaseId;
use crate::model::occupancy::Demand;
use crate::model::record::{Build, BuildRecord, HazardRecord, KernelRecord, Resources};
use crate::model::status::{Fault, Status};
use crate::plan::{Code, Job};
use crate::support::exit::{Exit, ExitError};
use crate::support::process;
use crate::toolchain::compile::batch::{BuildSummary, Task, WaveShape};
use crate::toolchain::compile::check_job;

/// The most that a build's message spells out.
const MOST_HAZARDS: usize = 3;

pub fn exit_for_build(record: &BuildRecord) -> Result<Exit, ExitError> {
    let has_code = |target: &str| {
        record.builds.iter().any(|build| build.target == target && build.status == Status::Pass)
    };
    if process::interrupted() {
        Ok(Exit::Interrupted)
    } else if record.builds.iter().any(|build| !build.status.is_ok()) {
        Ok(Exit::Failed)
    } else if let Some(idle) = record.targets.iter().find(|target| !has_code(&target.target)) {
        Err(ExitError::machine(format!("nothing was built for {}; `wavecheck plan` says why", idle.target)))
    } else {
        Ok(Exit::Success)
    }
}

/// The record of a program that was skipped.
pub fn unbuilt(name: &str, target: &Target, cases: Vec<CaseId>) -> Build {
    Build {
        name: name.to_owned(),
        target: target.id.to_string(),
        variant: None,
        cases,
        compiler: None,
        profile: None,
        status: Status::Skip,
        message: None,
        file: None,
        code_target: None,
        cached: false,
        kernels: Vec::new(),
    }
}

/// Checks each case's launches against what was built, and applies the `xfail` rules.
pub fn judge(task: &Task, shared: &SharedProgram, outcome: Result<BuildSummary, Fault>) -> Build {
    let (first, from_source) = (&shared.choices[0], !matches!(task.program.code, Code::Binary(_)));
    let build = Build {
        variant: Some(first.variant.clone()),
        compiler: Some(if from_source { task.options.compiler.name() } else { "prebuilt" }.to_owned()),
        profile: from_source.then(|| task.options.profile.name().to_owned()),
        ..unbuilt(
            &shared.name,
            &task.target,
            shared.choices.iter().map(|choice| choice.job.case.clone()).collect(),
        )
    };
    let checked = |product: BuildSummary| {
        shared
            .choices
            .iter()
            .try_for_each(|choice| check_job(&choice.job, &product.signatures))
            .map(|()| product)
    };
    let is_checked = !first.job.unchecked.contains(&Diagnosis::Hazard);
    let (build, fault) = match outcome.and_then(checked) {
        Ok(product) => {
            let mut kernels = kernel_records(
                task,
                &Vec::from_iter(shared.choices.iter().map(|choice| &choice.job)),
                &product,
            );
            kernels.iter_mut().filter(|_| !is_checked).for_each(|kernel| kernel.hazards = None);
            // Code with a hazard is kept, since mending it starts with its disassembly.
            let build = Build {
                status: Status::Pass,
                message: (!is_checked).then(|| format!("unchecked: {}", Diagnosis::Hazard.name())),
                file: (!product.names.is_empty()).then(|| file_name(&shared.name, &task.target)),
                code_target: Some(product.code_target.to_string()),
                cached: product.cached,
                kernels,
                ..build
            };
            let Some(fault) = hazard_fault(&build.kernels) else { return build };
            (build, fault)
        }
        Err(fault) => (build, fault),
    };
    let known = first.expected.iter().find(|known| {
        known.status == fault.status && known.message.iter().all(|text| fault.message.contains(text))
    });
    match known {
        Some(known) => Build {
            status: Status::Xfail,
            message: Some(format!("{}\n{}", known.reason, fault.message)),
            ..build
        },
        None => Build { status: fault.status, message: Some(fault.message), ..build },
    }
}

/// What the kernels of `product` use, when `jobs` launch them.
pub fn kernel_records(task: &Task, jobs: &[&Job], product: &BuildSummary) -> Vec<KernelRecord> {
    let kernel = |(index, name): (usize, &String)| KernelRecord {
        name: name.clone(),
        symbol: product.symbols[index].clone(),
        resources: product.resources[index].clone(),
        occupancy: product.shapes[index]
            .and_then(|shape| occupancy(task, jobs, index, shape, &product.resources[index])),
        matrix_instructions: product.matrix_instructions.as_ref().map(|all| all[index].clone()),
        hazards: product.hazards.as_ref().map(|all| all[index].clone()),
    };
    product.names.iter().enumerate().map(kernel).collect()
}

/// The lowest occupancy among the launches of the kernel at `index`.
fn occupancy(
    task: &Task,
    jobs: &[&Job],
    index: usize,
    shape: WaveShape,
    resources: &Resources,
) -> Option<u32> {
    let launches = jobs.iter().flat_map(|job| job.prepare.iter().chain(&job.launches));
    let launches: Vec<(u32, u32)> = match task.program.code {
        // Only the host function knows its blocks. The compiler, too, counts with the largest.
        Code::Host(..) => vec![(shape.largest_block, 0)],
        _ => launches
            .filter(|launch| launch.kernel == index)
            .map(|launch| (launch.block.into_iter().fold(1, u32::saturating_mul), launch.shared))
            .collect(),
    };
    let waves = |(threads, dynamic): (u32, u32)| {
        let demand = Demand {
            wave: shape.wave,
            threads,
            vector_registers: resources.vector_registers,
            scalar_registers: resources.scalar_registers.unwrap_or(0),
            shared_bytes: resources.shared_bytes.saturating_add(dynamic),
            spans_two_units: shape.spans_two_units,
        };
        demand.occupancy(&task.target.processor)
    };
    launches.into_iter().map(waves).min().flatten()
}

/// The first few hazards, in the words of an emulated run.
fn hazard_fault(kernels: &[KernelRecord]) -> Option<Fault> {
    let mut all = kernels.iter().flat_map(|kernel| {
        kernel.hazards.iter().flatten().map(|HazardRecord { message, at, after }| {
            format!(
                "{}: {message}\nin kernel `{}`\nat {at}\nafter {after}",
                Diagnosis::Hazard.name(),
                kernel.name
            )
        })
    });
    let mut shown: Vec<String> = all.by_ref().take(MOST_HAZARDS).collect();
    if let more @ 1.. = all.count() {
        shown.push(format!("and {more} more, which `--json` lists"));
    }
    (!shown.is_empty()).then(|| Fault { status: Status::Fail, message: shown.join("\n") })
}
