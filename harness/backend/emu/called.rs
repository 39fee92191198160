//! A `call` on an emulated chip. Its host function runs in a process of its own, under AMD's runtime on a virtual card.

use super::VirtualCard;
use crate::backend::gpu::Gpu;
use crate::backend::{Image, Observed, Session, Subject};
use crate::emulator::card::{Card, Exemption};
use crate::model::chip::{Platform, Vendor};
use crate::model::status::Fault;
use crate::plan::Job;
use crate::support::process::{Channel, Worker, WorkerError};
use crate::toolchain::compile::{Cache, Options};
use crate::toolchain::driver::Context;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const ROLE: &str = "call";

#[derive(Clone, Serialize, Deserialize)]
struct Setup {
    job: Job,
    platform: Platform,
    options: Options,
}

/// One run. The images travel through `file`, segment after segment.
#[derive(Serialize, Deserialize)]
struct Execution {
    file: PathBuf,
    /// For each image, its buffer and its segments.
    layouts: Vec<(Range<usize>, Vec<Range<usize>>)>,
}

pub struct Called {
    setup: Setup,
    process: Option<Process>,
    /// When the time that was allowed began, and how long it is.
    allowed: (Instant, Duration),
    observed: Observed,
}

struct Process {
    worker: Worker,
    card: Card,
    folder: tempfile::TempDir,
}

impl Called {
    pub fn new(job: &Job, platform: &Platform, options: &Options) -> Self {
        let setup = Setup { job: job.clone(), platform: platform.clone(), options: options.clone() };
        Self { setup, process: None, allowed: (Instant::now(), Duration::MAX), observed: Observed::default() }
    }

    fn start(&self, seed: u64) -> Result<Process, Fault> {
        let folder = tempfile::tempdir().map_err(failed)?;
        let unchecked =
            self.setup.job.unchecked.iter().map(|check| Exemption { diagnosis: *check, kernel: None });
        let card = VirtualCard::usual(self.setup.platform.target.clone(), seed);
        let card = card.open(unchecked.collect(), |_| {}, folder.path()).map_err(Fault::error)?;
        let mut worker = Worker::spawn_with(ROLE, |command| card.connect(command)).map_err(failed)?;
        worker.send(&self.setup).map_err(|lost| Fault::error(format!("the process for the call {lost}")))?;
        Ok(Process { worker, card, folder })
    }
}

impl Subject for Called {
    fn execute(&mut self, images: &mut [Image], seed: u64) -> Result<(), Fault> {
        // A run that goes wrong drops the process, so the next starts afresh.
        let mut process = self.process.take().map_or_else(|| self.start(seed), Ok)?;
        let Process { worker, card, folder } = &mut process;
        let layouts = images.iter().map(|image| (image.buffer.clone(), image.segments.clone())).collect();
        let execution = Execution { file: folder.path().join("images"), layouts };
        write(images, &execution.file).map_err(failed)?;
        let (start, limit) = self.allowed;
        let reply =
            worker.send(&execution).and_then(|()| worker.receive(limit.saturating_sub(start.elapsed())));
        let summary = card.take_summary();
        self.observed = Observed { printed: worker.take_output(), ..Observed::default() };
        summary.faults().next().map_or(Ok(()), Err)?;
        let name = &self.setup.job.program.kernels[self.setup.job.launches[0].kernel];
        let outcome: Result<(), Fault> = reply.unwrap_or_else(|lost| match lost {
            WorkerError::Timeout(_) => Err(Fault::timeout(limit)),
            lost => Err(Fault::crash(format!("the process that called `{name}` {lost}"))),
        });
        outcome?;
        if summary.launches() == 0 && self.setup.job.problem.has_output_elements() {
            return Err(Fault::fail(format!(
                "no kernel ran: `{name}` launched none, so any work that it did ran on the CPU"
            )));
        }
        self.observed.cost = Some(summary.cost());
        read(&execution.file, images).map_err(failed)?;
        self.process = Some(process);
        Ok(())
    }

    fn allow(&mut self, limit: Duration) {
        self.allowed = (Instant::now(), limit);
    }

    fn take_observed(&mut self) -> Observed {
        std::mem::take(&mut self.observed)
    }
}

/// Runs the calling process's loop if `role` is its own. Otherwise it returns at once.
pub fn serve(role: &str, channel: &Channel) {
    let Some(Setup { job, platform, options }) = (role == ROLE).then(|| channel.receive()).flatten() else {
        return;
    };
    let open = || {
        let context = Context::open(Vendor::Amd, 0, options.rocm.as_deref())?;
        Gpu::new(context, &platform, true, &Cache::open())?.load(&job, &options)
    };
    let mut subject = open();
    while let Some(Execution { file, layouts }) = channel.receive() {
        let run = |subject: &mut Box<dyn Subject>| {
            let images = layouts.into_iter().map(|(buffer, segments)| Image::new(buffer, segments));
            let mut images = images.collect::<Result<Vec<_>, _>>()?;
            read(&file, &mut images).map_err(failed)?;
            subject.execute(&mut images, 0)?;
            write(&images, &file).map_err(failed)
        };
        channel.send(&subject.as_mut().map_err(|fault| fault.clone()).and_then(run));
    }
}

fn write(images: &[Image], path: &Path) -> io::Result<()> {
    let mut file = File::create(path)?;
    images.iter().flat_map(Image::stored).try_for_each(|(_, bytes)| file.write_all(bytes))
}

fn read(path: &Path, images: &mut [Image]) -> io::Result<()> {
    let mut file = File::open(path)?;
    images.iter_mut().try_for_each(|image| image.store(|_, bytes| file.read_exact(bytes)))
}

fn failed(error: io::Error) -> Fault {
    Fault::error(format!("cannot run the call on a virtual card: {error}"))
}
