//! Builds many programs at once, each in a worker, so that a compiler that dies costs one program.

use super::builder::Built;
use super::{Builder, Cache, Options, Signature};
use crate::emulator::{self, Kernel, Memory};
use crate::model::chip::{Target, TargetId, Vendor, Version};
use crate::model::record::{HazardRecord, Resources};
use crate::model::status::{Fault, Status};
use crate::plan::Program;
use crate::support::process::{Channel, Worker, WorkerError, interrupted};
use crate::toolchain::driver;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

const ROLE: &str = "build";
/// Heavily templated kernels take minutes.
const LIMIT: Duration = Duration::from_secs(600);

/// One program for one target.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub program: Program,
    pub target: Target,
    pub options: Options,
    /// Where to write the code. Without it, the build only fills the cache, and reads no instructions.
    pub file: Option<PathBuf>,
}

/// What a task made. Its lists run parallel to `Program::kernels`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildSummary {
    pub code_target: TargetId,
    pub cached: bool,
    pub symbols: Vec<String>,
    pub signatures: Vec<Signature>,
    pub resources: Vec<Resources>,
    /// `None` where the code could not be disassembled.
    pub matrix_instructions: Option<Vec<BTreeMap<String, u32>>>,
    /// `None` where the emulator cannot load the code.
    pub hazards: Option<Vec<Vec<HazardRecord>>>,
}

/// A vendor's tools on this machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tools {
    /// The compiler's file, or why there is none.
    pub compiler: Result<PathBuf, Fault>,
    /// The version of HIP or CUDA, if its libraries are installed.
    pub version: Option<Version>,
}

#[derive(Serialize, Deserialize)]
enum Request {
    Tools(Vendor, Options),
    Build(Box<Task>),
}

/// Asks a worker which compiler `options` lead to.
pub fn tools(vendor: Vendor, options: &Options) -> Tools {
    ask(&mut None, options.rocm.as_deref(), &Request::Tools(vendor, options.clone()))
        .unwrap_or_else(|fault| Tools { compiler: Err(fault), version: None })
}

/// Builds `tasks`, which share one ROCm, in up to `workers` processes, and calls `finished` as each ends.
/// After Ctrl-C the rest are `not-run`.
pub fn build_all(
    tasks: &[Task],
    workers: NonZeroUsize,
    finished: impl Fn() + Sync,
) -> Vec<Result<BuildSummary, Fault>> {
    let outcomes: Vec<OnceLock<_>> = tasks.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        let mut worker = None;
        while let index = next.fetch_add(1, Ordering::Relaxed)
            && index < tasks.len()
            && !interrupted()
        {
            let request = Request::Build(Box::new(tasks[index].clone()));
            outcomes[index]
                .get_or_init(|| ask(&mut worker, tasks[index].options.rocm.as_deref(), &request).flatten());
            finished();
        }
    };
    std::thread::scope(|scope| (0..workers.get().min(tasks.len())).for_each(|_| _ = scope.spawn(work)));
    outcomes.into_iter().map(|outcome| outcome.into_inner().unwrap_or_else(|| Err(not_run()))).collect()
}

fn not_run() -> Fault {
    Fault { status: Status::NotRun, message: "interrupted".to_owned() }
}

/// Asks the worker in `slot`, which is started if there is none and left empty if it is lost.
fn ask<T: DeserializeOwned>(
    slot: &mut Option<Worker>,
    rocm: Option<&Path>,
    request: &Request,
) -> Result<T, Fault> {
    let mut worker = match slot.take() {
        Some(worker) => worker,
        None => Worker::spawn(ROLE, &driver::worker_environment(rocm))
            .map_err(|error| Fault::error(format!("cannot start a worker: {error}")))?,
    };
    let reply = worker.send(request).and_then(|()| worker.receive(LIMIT));
    let output = worker.take_output();
    let described = |lost: &WorkerError| {
        format!("the compiler {lost}\n{}", output.lines().take(10).collect::<Vec<_>>().join("\n"))
            .trim_end()
            .to_owned()
    };
    match reply {
        Ok(reply) => {
            *slot = Some(worker);
            Ok(reply)
        }
        Err(WorkerError::Interrupted) => Err(not_run()),
        Err(lost @ WorkerError::Timeout(_)) => {
            Err(Fault { status: Status::Timeout, message: described(&lost) })
        }
        Err(lost @ WorkerError::Died(_)) => Err(Fault::crash(described(&lost))),
    }
}

/// Runs the worker's loop if `role` is that of a build worker. Otherwise it returns at once.
pub fn serve(role: &str, channel: &Channel) {
    if role != ROLE {
        return;
    }
    let (mut builder, cache) = (Builder::default(), Cache::open());
    while let Some(request) = channel.receive() {
        match request {
            Request::Tools(vendor, options) => channel.send(&Tools {
                compiler: builder.compiler(vendor, &options).map(Path::to_owned),
                version: driver::toolchain_version(vendor, options.rocm.as_deref()).ok(),
            }),
            Request::Build(task) => channel.send(&build(&mut builder, &task, &cache)),
        }
    }
}

fn hazards(built: &Built, target: &Target) -> Option<Vec<Vec<HazardRecord>>> {
    let program = emulator::Program::load(built.code.clone(), &target.processor, 0, &mut Memory::default());
    let program = Arc::new(program.ok()?);
    built.symbols.iter().map(|symbol| Some(Kernel::new(&program, symbol).ok()?.hazards())).collect()
}

fn build(builder: &mut Builder, task: &Task, cache: &Cache) -> Result<BuildSummary, Fault> {
    let built = builder.build(&task.program, &task.target, &task.options, cache)?;
    let mut all_counts = None;
    if let Some(file) = &task.file {
        // An unchanged file is not rewritten, so that `make` does not see it as new.
        if !std::fs::read(file).is_ok_and(|old| old == built.code) {
            crate::support::files::replace(file, &built.code)
                .map_err(|error| Fault::error(format!("cannot write {}: {error}", file.display())))?;
        }
        all_counts = built.instructions(&task.options).ok();
    }
    Ok(BuildSummary {
        hazards: task.file.as_ref().and_then(|_| hazards(&built, &task.target)),
        matrix_instructions: all_counts.map(|all| all.iter().map(|counts| counts.matrix()).collect()),
        code_target: built.target,
        cached: built.cached,
        symbols: built.symbols,
        signatures: built.signatures,
        resources: built.resources,
    })
}
