//! A short look at a combination's speed, before the long verification of its large cases.
//!
//! Such a time only decides which combinations are worth verifying. None is chosen by it alone.

use crate::backend::Session;
use crate::backend::gpu::{Gpu, Inputs};
use crate::measure::{Glance, GpuTimer};
use crate::model::problem::Problem;
use crate::model::status::Fault;
use crate::plan::Job;
use crate::run::executor::{TIMING_OVER_TIMEOUT, check_card};
use crate::run::{PlannedCase, Settings};
use crate::support::process::{Channel, Worker, WorkerError};
use crate::toolchain::compile::{Cache, Options};
use crate::toolchain::device::Device;
use crate::toolchain::python;
use crate::verify;
use serde::{Deserialize, Serialize};
use std::time::Duration;

pub const ROLE: &str = "glance";

#[derive(Serialize, Deserialize)]
struct Task {
    device: Device,
    /// The one to time, and then its rival if it has one.
    jobs: Vec<Job>,
    build: Options,
    rounds: usize,
    seed: u64,
    limit: Duration,
}

#[derive(Serialize, Deserialize)]
enum Reply {
    /// The jobs have run, so they do not hang.
    Sampling,
    Done(Result<Glance, Fault>),
}

/// The supervisor's side. It replaces its worker after any fault.
pub struct Glancer<'a> {
    device: &'a Device,
    settings: &'a Settings,
    worker: Option<Worker>,
    /// The card has stopped answering.
    pub has_lost_card: bool,
}

impl<'a> Glancer<'a> {
    pub fn new(device: &'a Device, settings: &'a Settings) -> Self {
        Self { device, settings, worker: None, has_lost_card: false }
    }

    /// Ends the worker, which frees the inputs that it keeps.
    pub fn rest(&mut self) {
        self.worker = None;
    }

    /// Takes `rounds` samples of `case`, in turns with `rival`. It is quickest if the last call had the same rival.
    pub fn time(&mut self, case: &PlannedCase, rival: Option<&Job>, rounds: usize) -> Result<Glance, Fault> {
        self.ask(case, rival, rounds).map_err(|mut fault| {
            self.has_lost_card |= check_card(self.device, self.settings, &mut fault).is_some();
            fault
        })
    }

    fn ask(&mut self, case: &PlannedCase, rival: Option<&Job>, rounds: usize) -> Result<Glance, Fault> {
        let work = case.work().ok_or_else(|| Fault::error("a skipped case cannot be timed"))?;
        let spawn = || Worker::spawn(ROLE, &self.settings.worker_environment());
        let mut worker = self.worker.take().map_or_else(spawn, Ok).map_err(Fault::not_run)?;
        let task = Task {
            device: self.device.clone(),
            jobs: [&work.choice.job].into_iter().chain(rival).cloned().collect(),
            build: work.build.clone(),
            rounds,
            seed: self.settings.seed,
            limit: case.timeout.unwrap_or(self.settings.timeout),
        };
        let fault = |lost| match lost {
            WorkerError::Timeout(limit) => Fault::timeout(limit),
            WorkerError::Interrupted => Fault::not_run("interrupted"),
            WorkerError::Died(how) => Fault::crash(format!("the worker {how}")),
        };
        worker.send(&task).map_err(fault)?;
        let mut limit = task.limit.saturating_mul(task.jobs.len() as u32);
        loop {
            match worker.receive(limit).map_err(fault)? {
                Reply::Sampling => limit = limit.saturating_mul(TIMING_OVER_TIMEOUT),
                Reply::Done(glance) => return glance.inspect(|_| self.worker = Some(worker)),
            }
        }
    }
}

/// What a worker keeps from one task to the next.
#[derive(Default)]
struct Kept {
    card: Option<(Gpu, GpuTimer)>,
    /// Filling them takes longer than the samples do.
    inputs: Option<(Problem, Inputs)>,
}

pub fn serve(channel: &Channel) {
    let mut kept = Kept::default();
    while let Some(task) = channel.receive::<Task>() {
        channel.send(&Reply::Done(look(&mut kept, &task, channel)));
    }
}

fn look(kept: &mut Kept, task: &Task, channel: &Channel) -> Result<Glance, Fault> {
    let (gpu, timer) = match &mut kept.card {
        Some(card) => card,
        none => {
            let gpu = Gpu::open(&task.device, task.build.rocm.as_deref(), &Cache::open())?;
            let timer = GpuTimer::open(&gpu, &task.device)?;
            none.insert((gpu, timer))
        }
    };
    python::allow(task.limit);
    gpu.load(&task.jobs[0], &task.build)?;
    let jobs = task.jobs.iter().map(|job| Ok((job, gpu.build(job, &task.build)?)));
    let jobs = jobs.collect::<Result<Vec<_>, Fault>>()?;
    let problem = &task.jobs[task.jobs.len() - 1].problem;
    kept.inputs.take_if(|(known, _)| known != problem);
    let (_, inputs) = match &mut kept.inputs {
        Some(inputs) => inputs,
        none => none.insert((problem.clone(), Inputs::OnHost(verify::images(problem, task.seed)?))),
    };
    timer.glance(gpu, jobs, inputs, task.rounds, || channel.send(&Reply::Sampling))
}
