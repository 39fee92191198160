//! Runs cases one after another in a worker, and replaces the worker after a fault that may have harmed it.

use super::conclude::status_for;
use super::task::{HARSH_OVER_TIMEOUT, ROLE, Reply, Task};
use super::{Action, PlannedCase, command};
use crate::backend::{self, VirtualCard, WaveChoice};
use crate::measure::{self, Measurement};
use crate::model::problem::{Probe, Problem};
use crate::model::record::CaseResult;
use crate::model::status::{Fault, Status};
use crate::plan::Invocation;
use crate::results::history;
use crate::support::process::{Worker, WorkerError};
use crate::toolchain::device::{self, Device};
use crate::toolchain::{compile, driver, python};
use crate::verify;
use crate::verify::Harshness;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// The limit on opening the device and building. It is only there to end a compiler that hangs.
const BUILD_LIMIT: Duration = Duration::from_secs(600);

/// Timing may take this many times a case's timeout, since a measurement has about twenty samples or more.
pub(super) const TIMING_OVER_TIMEOUT: u32 = 20;

/// A worker that stops a hang itself, in an interpreted kernel or in Python, gets this much longer to say where it was.
const GRACE: Duration = Duration::from_secs(5);

/// What is the same for every case of a run.
#[derive(Clone, Debug)]
pub struct Settings {
    pub seed: u64,
    pub repeat: u32,
    /// Each result gets a folder of its own in here.
    pub dump: Option<PathBuf>,
    /// Whether results hold what their kernels printed.
    pub printf: bool,
    /// The folder in which each result gets a trace, and the wave to trace.
    pub trace: Option<(PathBuf, WaveChoice)>,
    /// The timeout for a test that sets none.
    pub timeout: Duration,
    /// How many simulated cases run at once.
    pub jobs: usize,
    pub rocm: Option<PathBuf>,
    /// The interpreter that the project has chosen.
    pub python: Option<PathBuf>,
    /// `None` in `bench`, whose cases get no harsh inputs.
    pub harshness: Option<Harshness>,
}

impl Settings {
    /// What a worker that runs kernels needs in its environment.
    pub fn worker_environment(&self) -> Vec<(OsString, OsString)> {
        let mut environment = driver::worker_environment(self.rocm.as_deref());
        environment.extend(self.python.clone().map(|program| (python::VARIABLE.into(), program.into())));
        environment
    }
}

/// Runs cases in one worker process, which it starts when it needs one.
pub struct Executor<'a> {
    devices: &'a [Device],
    settings: &'a Settings,
    worker: Option<Worker>,
    /// The worker itself reported the last fault, and nothing suggests that the fault has harmed it.
    worker_is_sound: bool,
    /// The devices that can run nothing more, and why.
    closed: HashMap<usize, String>,
}

impl<'a> Executor<'a> {
    pub fn new(devices: &'a [Device], settings: &'a Settings) -> Self {
        Self { devices, settings, worker: None, worker_is_sound: false, closed: HashMap::new() }
    }

    /// Makes the next case start in a new process.
    pub fn restart_worker(&mut self) {
        self.worker = None;
    }

    /// Whether the device at this index can run nothing more.
    pub fn is_closed(&self, device: usize) -> bool {
        self.closed.contains_key(&device)
    }

    /// Checks a planned case. Its own result comes last, after those that a command reports.
    pub fn run(&mut self, planned: &PlannedCase) -> Vec<CaseResult> {
        match &planned.action {
            Action::Command(invocation) => self.run_command(planned, invocation, false),
            _ => vec![self.run_kernel(planned, None).0],
        }
    }

    /// If `timed`, the command must report times.
    pub fn run_command(
        &mut self,
        planned: &PlannedCase,
        invocation: &Invocation,
        timed: bool,
    ) -> Vec<CaseResult> {
        // An idle worker still holds memory on the card.
        self.restart_worker();
        let start = Instant::now();
        let mut outcome = Err(Fault::not_run("the command never started"));
        for round in 0..self.settings.repeat {
            outcome = self
                .attempt_command(planned, invocation, timed, round)
                .map_err(|fault| self.recover(planned.device, fault));
            self.restart_worker();
            if !outcome.as_ref().is_ok_and(|report| report.is_clean(&invocation.call)) {
                break;
            }
        }
        let own = CaseResult { seconds: seconds_since(start), ..planned.result.clone() };
        command::results(&own, invocation, outcome)
    }

    fn attempt_command(
        &mut self,
        planned: &PlannedCase,
        invocation: &Invocation,
        timed: bool,
        round: u32,
    ) -> Result<command::Report, Fault> {
        if let Some(reason) = self.closed.get(&planned.device) {
            return Err(Fault::not_run(reason));
        }
        let folder = tempfile::tempdir()
            .map_err(|error| Fault::not_run(format!("cannot make a temporary folder: {error}")))?;
        let worker =
            Worker::spawn(command::ROLE, &device::pin(&self.devices[planned.device])).map_err(no_worker)?;
        let worker = self.worker.insert(worker.killing_descendants());
        let device = &self.devices[planned.device];
        let card = backend::of(device.backend).interprets();
        let card = card.then(|| {
            VirtualCard::usual(device.platform.target.clone(), self.settings.seed.wrapping_add(round.into()))
        });
        let task =
            command::Task { call: invocation.call.clone(), folder: folder.path().to_owned(), timed, card };
        let reply = worker
            .send(&task)
            .and_then(|()| worker.receive(planned.timeout.unwrap_or(self.settings.timeout)));
        reply.map_err(|lost| Stage::Running.fault(&lost))?
    }

    /// Verifies a kernel, and times it too if that is requested and it passes.
    pub fn run_kernel(
        &mut self,
        planned: &PlannedCase,
        request: Option<measure::Request>,
    ) -> (CaseResult, Option<Measurement>) {
        self.check_kernel(planned, self.settings.seed, self.settings.harshness, request)
    }

    /// The same for a kernel that no one asked for. A compiler that it lacks does not close the device to the others.
    pub fn run_aside(
        &mut self,
        planned: &PlannedCase,
        request: measure::Request,
    ) -> (CaseResult, Option<Measurement>) {
        let was_open = !self.is_closed(planned.device);
        let (result, measurement) = self.run_kernel(planned, Some(request));
        if was_open && result.status == Status::NotRun {
            self.closed.remove(&planned.device);
        }
        (result, measurement)
    }

    /// One draw of `hunt`: the inputs of `probe` alone, or without one the passes of `run`.
    pub fn run_probe(&mut self, planned: &PlannedCase, seed: u64, probe: Option<Probe>) -> CaseResult {
        self.check_kernel(planned, seed, Some(probe.map_or(Harshness::Usual, Harshness::Probe)), None).0
    }

    fn check_kernel(
        &mut self,
        planned: &PlannedCase,
        seed: u64,
        harshness: Option<Harshness>,
        request: Option<measure::Request>,
    ) -> (CaseResult, Option<Measurement>) {
        let mut result = planned.result.clone();
        let Some(work) = planned.work() else { return (result, None) };
        let start = Instant::now();
        let dump = self.settings.dump.as_ref().map(|folder| folder.join(dump_name(&result)));
        let interprets = backend::of(self.devices[planned.device].backend).interprets();
        let trace = self.settings.trace.as_ref().filter(|_| interprets);
        let task = Task {
            device: self.devices[planned.device].clone(),
            job: work.choice.job.clone(),
            build: work.build.clone(),
            verify: verify::Options { seed, repeat: self.settings.repeat, dump },
            harshness,
            measure: request,
            limit: planned.timeout.unwrap_or(self.settings.timeout).saturating_mul(self.settings.repeat),
            printf: self.settings.printf,
            trace: trace.map(|(folder, wave)| (folder.join(dump_name(&result) + ".txt"), *wave)),
        };
        let (outcome, measurement) = match self.attempt(planned, &task, &mut result) {
            Ok(measurement) => (Ok(()), measurement),
            Err(fault) => (Err(self.recover(planned.device, fault)), None),
        };
        (result.status, result.message) = status_for(outcome, &work.choice.expected);
        result.seconds = seconds_since(start);
        let passed = result.status == Status::Pass;
        (result, measurement.filter(|_| passed))
    }

    /// After a kernel has passed with `Request::OnDemand`, the device time of that many iterations.
    pub fn time_on_demand(&mut self, iterations: u64) -> Result<Duration, Fault> {
        let worker = self.worker.as_mut().ok_or_else(|| Fault::error("no case is set up for timing"))?;
        let reply = worker
            .send(&iterations)
            .and_then(|()| worker.receive(self.settings.timeout * TIMING_OVER_TIMEOUT));
        reply.map_err(|lost| Stage::Timing.fault(&lost))?
    }

    fn attempt(
        &mut self,
        planned: &PlannedCase,
        task: &Task,
        result: &mut CaseResult,
    ) -> Result<Option<Measurement>, Fault> {
        let index = planned.device;
        let (device, settings) = (&self.devices[index], self.settings);
        if let Some(reason) = self.closed.get(&index) {
            return Err(Fault::not_run(reason));
        }
        check_memory(device, &task.job.problem)?;
        let timeout = planned.timeout.unwrap_or(settings.timeout);
        let budget = if let Some(measure::Request::Sample(sampling)) = &task.measure {
            sampling.budget
        } else {
            Duration::ZERO
        };
        let timing_limit = timeout * TIMING_OVER_TIMEOUT + budget * 4 + Duration::from_secs(10);
        let worker = match &mut self.worker {
            Some(worker) => worker,
            empty => empty.insert(Worker::spawn(ROLE, &settings.worker_environment()).map_err(no_worker)?),
        };
        worker.take_output();
        let (mut stage, mut limit) = (Stage::Building, BUILD_LIMIT);
        worker.send(task).map_err(|lost| stage.fault(&lost))?;
        let (mut start, mut unexplained) = (Instant::now(), None);
        let interprets = backend::of(device.backend).interprets();
        let has_gpu_compiler = !backend::of(device.backend).builds_with_host_compiler();
        let grace = if interprets || task.job.problem.uses_python() { GRACE } else { Duration::ZERO };
        loop {
            let left = limit.saturating_add(grace).saturating_sub(start.elapsed());
            let reply = worker.receive(left).map_err(|lost| match lost {
                WorkerError::Timeout(_) => stage.fault(&WorkerError::Timeout(limit)),
                lost @ WorkerError::Died(_) if has_gpu_compiler && matches!(stage, Stage::Building) => {
                    compile::explain_death(stage.fault(&lost), &device.platform.target)
                }
                lost => stage.fault(&lost),
            });
            match reply.map_err(|lost| unexplained.take().unwrap_or(lost))? {
                Reply::Done(Err(fault)) if fault.status == Status::NotRun => {
                    return Err(Fault::not_run(self.closed.entry(index).or_insert(fault.message)));
                }
                Reply::Built { code_target } => {
                    result.code_target = code_target;
                    (stage, start, limit) = (Stage::Running, Instant::now(), task.limit);
                }
                Reply::OrdinaryPassed => {
                    (start, limit) = (Instant::now(), limit.saturating_mul(HARSH_OVER_TIMEOUT))
                }
                Reply::Launching => stage = Stage::Running,
                Reply::Judging => stage = Stage::Judging,
                Reply::Seen(seen) => {
                    (result.cost, result.printed, result.trace) = (seen.cost, seen.printed, seen.trace);
                    result.notes.extend(seen.note);
                }
                Reply::Explaining(fault) => {
                    (unexplained, start, limit) = (Some(fault), Instant::now(), BUILD_LIMIT)
                }
                Reply::Verified(accuracy, notes) => {
                    result.accuracy = Some(accuracy);
                    result.notes.extend(notes);
                    (stage, start, limit) = (Stage::Timing, Instant::now(), timing_limit);
                }
                Reply::Done(Ok(_)) if result.accuracy.is_none() => {
                    return Err(Fault::crash("the worker skipped verification"));
                }
                Reply::Done(Ok(measurement)) => return Ok(measurement.map(|measurement| *measurement)),
                Reply::Done(Err(fault)) => {
                    // Starting another would cost more than dozens of small cases do.
                    self.worker_is_sound = interprets
                        || matches!(
                            (fault.status, stage),
                            (Status::Fail, _) | (Status::Error, Stage::Building)
                        );
                    return Err(fault);
                }
            }
        }
    }

    /// Adds what the worker printed to the fault, and ends the worker unless it is sound.
    /// After a hang or a crash, finds out whether the card still works.
    fn recover(&mut self, index: usize, mut fault: Fault) -> Fault {
        let output = match &mut self.worker {
            Some(worker) if std::mem::take(&mut self.worker_is_sound) => worker.take_output(),
            worker => worker.take().map(Worker::finish).unwrap_or_default(),
        };
        if !output.is_empty() && fault.status != Status::NotRun {
            fault.message = format!("{}\nthe worker printed:\n{output}", fault.message);
        }
        self.closed
            .extend(check_card(&self.devices[index], self.settings, &mut fault).map(|why| (index, why)));
        fault
    }
}

/// After a hang or a crash, finds out whether the card still answers. If it does not, the reason is returned and added
/// to `fault`.
pub(super) fn check_card(device: &Device, settings: &Settings, fault: &mut Fault) -> Option<String> {
    let suspect = matches!(fault.status, Status::Timeout | Status::Crash)
        && backend::of(device.backend).occupies_a_card();
    (suspect && !device::responds(device, settings.rocm.as_deref())).then(|| {
        let reason = format!(
            "{} no longer answers after a {}; it may need a reset, which wavecheck never does",
            device.id, fault.status
        );
        fault.message = format!("{}\n{reason}", fault.message);
        reason
    })
}

#[derive(Clone, Copy)]
enum Stage {
    Building,
    Running,
    /// The kernel has returned, and the user's reference runs. It shares the deadline of `Running`.
    Judging,
    Timing,
}

impl Stage {
    fn fault(self, lost: &WorkerError) -> Fault {
        let (status, message) = match (self, lost) {
            (_, WorkerError::Interrupted) => (Status::NotRun, "interrupted".to_owned()),
            (Self::Building, _) => (Status::Error, format!("the worker {lost} while it compiled")),
            (Self::Running, WorkerError::Timeout(limit)) => return Fault::timeout(*limit),
            (Self::Running, WorkerError::Died(_)) => {
                (Status::Crash, format!("the worker {lost} while the case ran"))
            }
            (Self::Judging, WorkerError::Timeout(limit)) => (
                Status::Timeout,
                format!(
                    "did not finish within {} s, and was in the test's reference; `timeout` sets the limit",
                    limit.as_secs_f64()
                ),
            ),
            (Self::Judging, WorkerError::Died(_)) => (
                Status::Crash,
                format!("the worker {lost} in the test's reference, after the kernel had returned"),
            ),
            (Self::Timing, WorkerError::Timeout(_)) => {
                (Status::Timeout, format!("the worker {lost} while the case was timed"))
            }
            (Self::Timing, WorkerError::Died(_)) => {
                (Status::Crash, format!("the worker {lost} while the case was timed"))
            }
        };
        Fault { status, message }
    }
}

fn no_worker(error: std::io::Error) -> Fault {
    Fault::not_run(format!("cannot start a worker: {error}"))
}

fn seconds_since(start: Instant) -> f64 {
    start.elapsed().as_micros() as f64 / 1e6
}

/// Refuses a case that cannot fit in memory, before anything is allocated for it.
fn check_memory(device: &Device, problem: &Problem) -> Result<(), Fault> {
    let needed: u64 = problem.buffers().map(|buffer| buffer.span_bytes() as u64).sum();
    let gib = |bytes: u64| bytes as f64 / f64::from(1 << 30);
    for (place, room) in
        [(device.id.as_str(), device.memory_bytes), ("the host", crate::toolchain::host::memory())]
    {
        if let Some(room) = room.filter(|room| needed > *room) {
            return Err(Fault::error(format!(
                "the buffers of this case take {:.1} GiB, and {place} has {:.1} GiB",
                gib(needed),
                gib(room)
            )));
        }
    }
    Ok(())
}

/// A file name that is unique in the run, even if two ids are equal once unsafe characters are replaced.
pub(super) fn dump_name(result: &CaseResult) -> String {
    let id: Vec<&str> = result.key().parts().collect();
    format!("{}-{}", history::slug(&id[..3].join(" ")), &blake3::hash(id.join("\n").as_bytes()).to_hex()[..6])
}
