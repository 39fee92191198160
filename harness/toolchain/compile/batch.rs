//! Builds many programs at once, each in a worker, so that a compiler that dies costs one program.

use super::builder::Built;
use super::{Builder, Cache, Options, Signature, explain_death};
use crate::emulator::{self, Kernel, Memory};
use crate::model::chip::{Target, TargetId, Vendor, Version};
use crate::model::record::{HazardRecord, Resources};
use crate::model::status::{Fault, Status};
use crate::plan::Program;
use crate::support::process::{Channel, Worker, WorkerError, interrupted};
use crate::toolchain::driver;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, VecDeque};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, mpsc};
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

/// What a task made. Its lists run parallel to those of [`Built`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildSummary {
    pub code_target: TargetId,
    pub cached: bool,
    pub names: Vec<String>,
    pub symbols: Vec<String>,
    pub signatures: Vec<Signature>,
    pub resources: Vec<Resources>,
    /// `None` where the metadata does not say, as on NVIDIA.
    pub shapes: Vec<Option<WaveShape>>,
    /// `None` where the code could not be disassembled.
    pub matrix_instructions: Option<Vec<BTreeMap<String, u32>>>,
    /// `None` where the emulator cannot load the code.
    pub hazards: Option<Vec<Vec<HazardRecord>>>,
}

/// How a kernel's threads are grouped.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct WaveShape {
    pub wave: u32,
    pub largest_block: u32,
    /// On RDNA, a block may spread over a pair of compute units.
    pub spans_two_units: bool,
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
    Dependencies(Box<Task>),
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
    ask_all(tasks, Request::Build, workers, finished, |answers| answers.map(Result::flatten).collect())
}

/// The same, but `use_them` runs meanwhile. It gets the outcomes in the order of `tasks`, each as soon as it is there.
pub fn build_meanwhile<R>(
    tasks: &[Task],
    workers: NonZeroUsize,
    use_them: impl FnOnce(&mut dyn Iterator<Item = Result<BuildSummary, Fault>>) -> R,
) -> R {
    ask_all(tasks, Request::Build, workers, || {}, |answers| use_them(&mut answers.map(Result::flatten)))
}

/// For each of `tasks`, the files that its compiler reads. `None` where the compiler cannot list them.
pub fn dependencies(tasks: &[Task], workers: NonZeroUsize) -> Vec<Option<Vec<PathBuf>>> {
    ask_all(
        tasks,
        Request::Dependencies,
        workers,
        || {},
        |answers| answers.map(|answer| answer.ok().flatten()).collect(),
    )
}

fn ask_all<T: DeserializeOwned + Send, R>(
    tasks: &[Task],
    request: fn(Box<Task>) -> Request,
    workers: NonZeroUsize,
    finished: impl Fn() + Sync,
    use_them: impl FnOnce(&mut dyn Iterator<Item = Result<T, Fault>>) -> R,
) -> R {
    let (senders, answers): (Vec<_>, Vec<_>) = tasks.iter().map(|_| mpsc::sync_channel(1)).unzip();
    // Only the threads own the senders, so no answer is waited for once they have all ended, as after Ctrl-C.
    let queue = Arc::new(Mutex::new(VecDeque::from_iter(tasks.iter().zip(senders))));
    let queues = std::iter::repeat_n(queue, workers.get().min(tasks.len()));
    let work = |queue: Arc<Mutex<VecDeque<(&Task, mpsc::SyncSender<_>)>>>| {
        let mut worker = None;
        let next = || queue.lock().ok()?.pop_front().filter(|_| !interrupted());
        while let Some((task, sender)) = next() {
            let _ =
                sender.send(ask(&mut worker, task.options.rocm.as_deref(), &request(Box::new(task.clone()))));
            finished();
        }
    };
    std::thread::scope(|scope| {
        queues.for_each(|queue| _ = scope.spawn(|| work(queue)));
        use_them(&mut answers.into_iter().map(|answer| answer.recv().unwrap_or_else(|_| Err(not_run()))))
    })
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
        Err(lost @ WorkerError::Died(_)) => {
            let fault = Fault::crash(described(&lost));
            Err(if let Request::Build(task) = request { explain_death(fault, &task.target) } else { fault })
        }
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
            Request::Dependencies(task) => {
                channel.send(&builder.dependencies(&task.program, &task.target, &task.options, &cache))
            }
            Request::Build(task) => channel.send(&build(&mut builder, &task, &cache)),
        }
    }
}

fn hazards(built: &Built, target: &Target) -> Option<Vec<Vec<HazardRecord>>> {
    let program = emulator::Program::load(built.code.clone(), &target.processor, 0, &mut Memory::default());
    let program = Arc::new(program.ok()?);
    built.symbols().map(|symbol| Some(Kernel::new(&program, symbol).ok()?.hazards())).collect()
}

fn build(builder: &mut Builder, task: &Task, cache: &Cache) -> Result<BuildSummary, Fault> {
    let built = builder.build(&task.program, &task.target, &task.options, cache)?;
    let mut all_counts = None;
    if let Some(file) = task.file.as_ref().filter(|_| !built.code.is_empty()) {
        // An unchanged file is not rewritten, so that `make` does not see it as new.
        if !std::fs::read(file).is_ok_and(|old| old == built.code) {
            crate::support::files::replace(file, &built.code)
                .map_err(|error| Fault::error(format!("cannot write {}: {error}", file.display())))?;
        }
        all_counts = built.instructions(&task.options).ok();
    }
    let shape = |kernel: &crate::binary::Kernel| {
        let spans_two_units = crate::binary::spans_two_units(&built.code, kernel)?;
        Some(WaveShape { wave: kernel.wave?, largest_block: kernel.largest_block?, spans_two_units })
    };
    Ok(BuildSummary {
        hazards: task.file.as_ref().and_then(|_| hazards(&built, &task.target)),
        matrix_instructions: all_counts.map(|all| all.iter().map(|counts| counts.matrix()).collect()),
        symbols: built.symbols().cloned().collect(),
        resources: built.kernels.iter().map(|kernel| kernel.resources.clone()).collect(),
        shapes: built.kernels.iter().map(shape).collect(),
        code_target: built.target,
        cached: built.cached,
        names: built.names,
        signatures: built.signatures,
    })
}
