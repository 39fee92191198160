//! `wavecheck build`.

use super::listing::listing;
use super::programs::{Shared, needs};
use crate::cli::output::{Output, note};
use crate::cli::project::Project;
use crate::cli::selection::Selection;
use crate::cli::targets::Installation;
use crate::model::chip::{Platform, Target, Vendor};
use crate::model::id::CaseId;
use crate::model::record::{Build, BuildRecord, KernelRecord, TargetRecord};
use crate::model::status::{Fault, Status};
use crate::plan::Code;
use crate::suite::Purpose;
use crate::support::exit::{Exit, ExitError};
use crate::support::process;
use crate::toolchain::compile::batch::{self, Product, Task, Tools};
use crate::toolchain::compile::{Compiler, Options, Profile, check_job};
use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// Target ids or `native`, separated by commas, semicolons or spaces [default: the fleet]
    #[arg(long, value_name = "LIST")]
    arch: Vec<String>,
    /// The folder for the code objects
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Which of the vendor's compilers to use
    #[arg(long, value_enum, default_value_t)]
    compiler: Compiler,
    /// How much to optimise
    #[arg(long, value_enum, default_value_t)]
    profile: Profile,
    /// Let a prebuilt binary supply the code of another chip in the target's family
    #[arg(long)]
    allow_sibling: bool,
    /// How many compilers run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    installation: Installation,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args, project: &Project) -> Result<Exit, ExitError> {
    let loaded = args.selection.sources.load(project)?;
    let targets = args.installation.targets(&args.arch, project)?;
    let cases = args.selection.cases(&loaded, &[Purpose::Run, Purpose::Bench])?;
    let chosen: HashSet<&str> = cases.iter().map(|(_, case)| case.id.as_str()).collect();
    let rocm = args.installation.rocm(project).map(PathBuf::from);
    let options =
        Options { compiler: args.compiler, profile: args.profile, rocm, allow_sibling: args.allow_sibling };

    process::watch_for_interrupts();
    let vendors: HashSet<Vendor> = targets.iter().map(|target| target.processor.vendor).collect();
    let tools: HashMap<Vendor, Tools> =
        vendors.into_iter().map(|vendor| (vendor, batch::tools(vendor, &options))).collect();

    let (mut tasks, mut programs, mut skips) = (Vec::<Task>::new(), Vec::new(), Vec::new());
    for test in cases.chunk_by(|(a, _), (b, _)| a.id == b.id).map(|cases| cases[0].0) {
        for target in &targets {
            let Tools { compiler, version } = &tools[&target.processor.vendor];
            let platform = args
                .installation
                .assumed(Platform { toolchain: *version, ..Platform::typical(target.clone()) });
            let needs = needs(test, &chosen, &platform)?;
            if let Some((_, reason)) = needs.skipped.first() {
                let cases = needs.skipped.iter().map(|(case, _)| case.clone()).collect();
                skips.push(Build { message: Some(reason.clone()), ..unbuilt(&test.id, target, cases) });
            }
            for shared in needs.programs {
                let program = shared.choices[0].job.program.clone();
                if let (Code::Source(_), Err(missing)) = (&program.code, compiler) {
                    return Err(ExitError::machine(format!(
                        "cannot build for {}: {}",
                        target.id, missing.message
                    )));
                }
                let file = Some(args.out.join(file_name(&shared.name, target)));
                tasks.push(Task { program, target: target.clone(), options: options.clone(), file });
                programs.push(shared);
            }
        }
    }
    std::fs::create_dir_all(&args.out)
        .map_err(|error| ExitError::usage(format!("cannot create {}: {error}", args.out.display())))?;

    let progress = indicatif::ProgressBar::new(tasks.len() as u64);
    let workers =
        args.jobs.unwrap_or_else(|| std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN));
    let outcomes = batch::build_all(&tasks, workers, || progress.inc(1));
    progress.finish_and_clear();

    let mut builds: Vec<Build> = tasks
        .iter()
        .zip(&programs)
        .zip(outcomes)
        .map(|((task, shared), outcome)| judge(task, shared, outcome))
        .collect();
    for (task, _) in
        tasks.iter().zip(&builds).filter(|(_, build)| build.file.is_none() && build.status != Status::NotRun)
    {
        // What an earlier build left there must not pass for this one's.
        let _ = task.file.as_ref().map(std::fs::remove_file);
    }
    builds.extend(skips);

    args.output.say(format_args!("suites: {}", loaded.origins().join(", ")));
    for compiler in
        [Vendor::Amd, Vendor::Nvidia].iter().filter_map(|vendor| tools.get(vendor)?.compiler.as_ref().ok())
    {
        args.output.say(format_args!("compiler: {} ({})", compiler.display(), args.profile.name()));
    }
    args.output.say(format_args!("\n{}", listing(&builds)));
    let other_files = other_files(&args.out, &builds);
    if let Some(first) = other_files.first() {
        let more = if other_files.len() > 1 {
            format!(" and {} more", other_files.len() - 1)
        } else {
            String::new()
        };
        note(format_args!(
            "warning: {} also holds code that this build did not make: {first}{more}",
            args.out.display()
        ));
    }
    let describe = |target: &Target| {
        let product = if target.processor.vendor == Vendor::Amd { "HIP" } else { "CUDA" };
        let toolchain = tools[&target.processor.vendor].version.map(|version| format!("{product} {version}"));
        TargetRecord { target: target.id.to_string(), toolchain }
    };
    let record = BuildRecord {
        format: 1,
        command: "build".to_owned(),
        wavecheck: env!("CARGO_PKG_VERSION").to_owned(),
        targets: targets.iter().map(describe).collect(),
        builds,
        other_files,
    };
    args.output.json(&record)?;
    exit(&record)
}

fn exit(record: &BuildRecord) -> Result<Exit, ExitError> {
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

/// One folder holds every target's files, which is how `inspect` pools them. Artifact stores refuse a colon.
fn file_name(program: &str, target: &Target) -> String {
    let ending = if target.processor.vendor == Vendor::Amd { "co" } else { "cubin" };
    let mut stem = program.replace('/', ".");
    if stem.len() > 180
        || stem.contains(|c: char| !c.is_ascii_alphanumeric() && !"._-=,+".contains(c))
        || program.contains('.')
    {
        let plain: String =
            stem.chars().filter(|c| c.is_ascii_alphanumeric() || "._-=,".contains(*c)).take(160).collect();
        stem = format!("{plain}.{}", &blake3::hash(program.as_bytes()).to_hex()[..8]);
    }
    format!("{stem}.{}.{ending}", target.id.to_string().replace(':', "_"))
}

/// They may be stale, or another build's, or a suite's prebuilt code, so they are named and never removed.
fn other_files(folder: &Path, builds: &[Build]) -> Vec<String> {
    let made: HashSet<&str> = builds.iter().filter_map(|build| build.file.as_deref()).collect();
    let mut names: Vec<String> = (std::fs::read_dir(folder).into_iter().flatten().flatten())
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .filter(|name| (name.ends_with(".co") || name.ends_with(".cubin")) && !made.contains(name.as_str()))
        .collect();
    names.sort();
    names
}

fn unbuilt(name: &str, target: &Target, cases: Vec<CaseId>) -> Build {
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

/// Checks each case's launches against what was built, and lets a rule excuse a failure.
fn judge(task: &Task, shared: &Shared, outcome: Result<Product, Fault>) -> Build {
    let (first, from_source) = (&shared.choices[0], matches!(task.program.code, Code::Source(_)));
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
    let checked = |product: Product| {
        shared
            .choices
            .iter()
            .try_for_each(|choice| check_job(&choice.job, &product.signatures))
            .map(|()| product)
    };
    match outcome.and_then(checked) {
        Ok(product) => Build {
            status: Status::Pass,
            file: Some(file_name(&shared.name, &task.target)),
            code_target: Some(product.code_target.to_string()),
            cached: product.cached,
            kernels: (task.program.kernels.iter().enumerate())
                .map(|(index, name)| KernelRecord {
                    name: name.clone(),
                    symbol: product.symbols[index].clone(),
                    resources: product.resources[index].clone(),
                    matrix_instructions: product.matrix_instructions.as_ref().map(|all| all[index].clone()),
                })
                .collect(),
            ..build
        },
        Err(fault) => match first.expected.iter().find(|known| {
            known.status == fault.status && known.message.iter().all(|text| fault.message.contains(text))
        }) {
            Some(known) => Build {
                status: Status::Xfail,
                message: Some(format!("{}\n{}", known.reason, fault.message)),
                ..build
            },
            None => Build { status: fault.status, message: Some(fault.message), ..build },
        },
    }
}
