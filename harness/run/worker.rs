//! The case worker: builds, verifies and times one task after another.

use super::command;
use super::task::{ROLE, Reply, Task};
use crate::backend::gpu::Gpu;
use crate::backend::{self, Image, Session, Subject};
use crate::measure::{GpuTimer, Measurement, Request};
use crate::model::problem::Reference;
use crate::model::record::Accuracy;
use crate::model::status::Fault;
use crate::support::process::Channel;
use crate::toolchain::compile::Cache;
use crate::verify::{Closures, Harshness, Verifier};
use std::collections::HashMap;
use std::collections::hash_map::Entry;

/// Serves tasks until the supervisor exits, if `role` is one of this module's.
pub fn serve(role: &str, channel: &Channel, closures: Closures) {
    match role {
        ROLE => serve_cases(channel, closures),
        command::ROLE => command::serve(channel),
        _ => {}
    }
}

fn serve_cases(channel: &Channel, closures: Closures) {
    let cache = Cache::open();
    let mut checker = Checker { verifier: Verifier::new(&cache, closures), meter: None, channel };
    let mut sessions: HashMap<String, Box<dyn Session>> = HashMap::new();
    while let Some(task) = channel.receive::<Task>() {
        let session = match sessions.entry(task.device.id.clone()) {
            Entry::Occupied(open) => Ok(open.into_mut()),
            Entry::Vacant(slot) => {
                let opened =
                    backend::of(task.device.backend).open(&task.device, task.build.rocm.as_deref(), &cache);
                opened.map(|session| slot.insert(session))
            }
        };
        channel.send(&Reply::Done(session.and_then(|session| checker.run(&mut **session, &task))));
    }
}

struct Checker<'a> {
    verifier: Verifier,
    /// One is enough, since a worker only ever gets one card's tasks.
    meter: Option<GpuTimer>,
    channel: &'a Channel,
}

impl Checker<'_> {
    fn run(&mut self, session: &mut dyn Session, task: &Task) -> Result<Option<Box<Measurement>>, Fault> {
        let verified = self.verify(&mut *session.load(&task.job, &task.build)?, task);
        verified.inspect_err(|_| session.reset(&task.job))?;
        let Some(request) = &task.measure else { return Ok(None) };
        let gpu = Gpu::from_session(session).ok_or_else(|| Fault::error("only a card can be timed"))?;
        let loaded = gpu.build(&task.job, &task.build)?;
        let meter = match &mut self.meter {
            Some(meter) => meter,
            empty => empty.insert(GpuTimer::open(gpu, &task.device)?),
        };
        let Request::Sample(sampling) = request else {
            let mut time = meter.on_demand(gpu, (&task.job, loaded), task.verify.seed)?;
            self.channel.send(&Reply::Done(Ok(None)));
            while let Some(iterations) = self.channel.receive() {
                self.channel.send(&time(iterations));
            }
            return Ok(None);
        };
        let mut jobs = vec![(&task.job, loaded)];
        if let Some(rival) = &sampling.rival {
            jobs.push((rival, gpu.build(rival, &task.build)?));
        }
        meter.measure(gpu, jobs, sampling, task.verify.seed).map(Box::new).map(Some)
    }

    fn verify(&mut self, subject: &mut dyn Subject, task: &Task) -> Result<(), Fault> {
        self.verifier.prepare(&task.job.problem)?;
        self.channel.send(&Reply::Built { code_target: subject.code_target().map(ToString::to_string) });
        let subject: &mut dyn Subject = match task.job.problem.reference {
            Reference::Builtin(_) => subject,
            Reference::Source { .. } | Reference::Closure(_) => {
                &mut LaunchNotifier { subject, channel: self.channel }
            }
        };
        let (problem, options) = (&task.job.problem, &task.verify);
        let accuracy = match task.harshness {
            // `hunt` has run the ordinary passes of this case already.
            Some(Harshness::Probe(_)) => Accuracy::default(),
            _ => self.verifier.verify(problem, subject, options)?,
        };
        let mut notes = Vec::new();
        if let Some(harshness) = task.harshness {
            self.channel.send(&Reply::OrdinaryPassed);
            notes = self.verifier.verify_harsh(problem, subject, options, harshness)?;
        }
        self.channel.send(&Reply::Verified(accuracy, notes));
        Ok(())
    }
}

/// Tells the supervisor when the kernel runs, so that it can tell a crash in the kernel from one in the reference.
struct LaunchNotifier<'a> {
    subject: &'a mut dyn Subject,
    channel: &'a Channel,
}

impl Subject for LaunchNotifier<'_> {
    fn execute(&mut self, images: &mut [Image], seed: u64) -> Result<(), Fault> {
        self.channel.send(&Reply::Launching);
        self.subject.execute(images, seed)?;
        self.channel.send(&Reply::Judging);
        Ok(())
    }
}
