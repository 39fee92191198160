//! A short look at a combination's speed, before the long verification of its large cases.
//!
//! Such a time only decides which combinations are worth verifying. None is ever chosen by it.

use crate::backend::Session;
use crate::backend::gpu::Gpu;
use crate::measure::GpuTimer;
use crate::model::status::Fault;
use crate::plan::Job;
use crate::run::{Settings, Work};
use crate::support::process::{Channel, Worker, WorkerError};
use crate::toolchain::compile::{Cache, Options};
use crate::toolchain::device::Device;
use crate::toolchain::{driver, python};
use serde::{Deserialize, Serialize};
use std::time::Duration;

pub const ROLE: &str = "glance";
/// The best of this many times counts. The first also wakes the card.
const LOOKS: usize = 3;

#[derive(Serialize, Deserialize)]
struct Task {
    device: Device,
    job: Job,
    build: Options,
    seed: u64,
    limit: Duration,
}

/// The supervisor's side. It replaces its worker after any fault.
#[derive(Default)]
pub struct Glancer(Option<Worker>);

impl Glancer {
    /// The time of one iteration, in microseconds.
    pub fn time(
        &mut self,
        device: &Device,
        work: &Work,
        settings: &Settings,
        limit: Duration,
    ) -> Result<f64, Fault> {
        let mut environment = driver::worker_environment(settings.rocm.as_deref());
        environment.extend(settings.python.clone().map(|program| (python::VARIABLE.into(), program.into())));
        let mut worker =
            self.0.take().map_or_else(|| Worker::spawn(ROLE, &environment), Ok).map_err(Fault::not_run)?;
        let task = Task {
            device: device.clone(),
            job: work.choice.job.clone(),
            build: work.build.clone(),
            seed: settings.seed,
            limit,
        };
        let reply: Result<f64, Fault> =
            worker.send(&task).and_then(|()| worker.receive(limit)).map_err(|lost| match lost {
                WorkerError::Timeout(_) => Fault::timeout(limit),
                WorkerError::Interrupted => Fault::not_run("interrupted"),
                WorkerError::Died(how) => Fault::crash(format!("the worker {how}")),
            })?;
        reply.inspect(|_| self.0 = Some(worker))
    }
}

pub fn serve(channel: &Channel) {
    let mut open = None;
    while let Some(task) = channel.receive::<Task>() {
        channel.send(&look(&mut open, &task));
    }
}

fn look(open: &mut Option<(Gpu, GpuTimer)>, task: &Task) -> Result<f64, Fault> {
    let (gpu, timer) = match open {
        Some(open) => open,
        None => {
            let gpu = Gpu::open(&task.device, task.build.rocm.as_deref(), &Cache::open())?;
            let timer = GpuTimer::open(&gpu, &task.device)?;
            open.insert((gpu, timer))
        }
    };
    python::allow(task.limit);
    gpu.load(&task.job, &task.build)?;
    let loaded = gpu.build(&task.job, &task.build)?;
    let mut time = timer.on_demand(gpu, (&task.job, loaded), task.seed)?;
    (0..LOOKS).try_fold(f64::INFINITY, |best, _| Ok(best.min(time(1)?.as_secs_f64() * 1e6)))
}
