//! The case worker: builds, verifies and times one task after another.

use super::command;
use super::task::{ROLE, Reply, Task};
use crate::backend::gpu::Gpu;
use crate::backend::sim::Simulator;
use crate::backend::{Image, Subject};
use crate::measure::{Measurement, Meter, Request};
use crate::model::problem::Reference;
use crate::model::status::Fault;
use crate::plan::Code;
use crate::support::process::Channel;
use crate::toolchain::compile::Cache;
use crate::verify::{Closures, Verifier};
use std::collections::HashMap;
use std::collections::hash_map::Entry;

/// Serves tasks until the supervisor goes, if `role` is one of the runner's.
pub fn serve(role: &str, channel: &Channel, closures: Closures) {
    match role {
        ROLE => serve_cases(channel, closures),
        command::ROLE => command::serve(channel),
        _ => {}
    }
}

fn serve_cases(channel: &Channel, closures: Closures) {
    let cache = Cache::open();
    let mut checker = Checker { verifier: Verifier::new(&cache, closures), cache, channel };
    let (mut simulators, mut gpu, mut meter) = (HashMap::new(), None, None);
    while let Some(task) = channel.receive::<Task>() {
        channel.send(&if task.device.is_simulated() {
            Reply::Done(checker.simulate(&mut simulators, &task).map(|()| None))
        } else {
            match open(&mut gpu, &task) {
                Ok(gpu) => Reply::Done(checker.run(gpu, &mut meter, &task)),
                Err(reason) => Reply::Unusable(reason),
            }
        });
    }
}

/// A worker only ever gets one GPU's tasks.
fn open<'a>(slot: &'a mut Option<Gpu>, task: &Task) -> Result<&'a mut Gpu, String> {
    let gpu = match slot {
        Some(gpu) => gpu,
        empty => {
            empty.insert(Gpu::open(&task.device, task.build.rocm.as_deref()).map_err(|fault| fault.message)?)
        }
    };
    if matches!(task.job.program.code, Code::Source(_)) {
        gpu.check_compiler(&task.build)?;
    }
    Ok(gpu)
}

struct Checker<'a> {
    verifier: Verifier,
    cache: Cache,
    channel: &'a Channel,
}

impl Checker<'_> {
    fn simulate(&mut self, simulators: &mut HashMap<String, Simulator>, task: &Task) -> Result<(), Fault> {
        let simulator = match simulators.entry(task.device.id.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(Simulator::new(&task.device.platform, &self.cache)?),
        };
        self.verify(&mut simulator.load(&task.job)?, None, task)
    }

    fn run(
        &mut self,
        gpu: &mut Gpu,
        meter: &mut Option<Meter>,
        task: &Task,
    ) -> Result<Option<Box<Measurement>>, Fault> {
        let mut loaded = gpu.load(&task.job, &task.build, &self.cache)?;
        let code_target = loaded.code_target().map(ToString::to_string);
        self.verify(&mut loaded, code_target, task)?;
        let Some(request) = &task.measure else { return Ok(None) };
        let meter = match meter {
            Some(meter) => meter,
            empty => empty.insert(Meter::open(gpu, &task.device)?),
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
            jobs.push((rival, gpu.load(rival, &task.build, &self.cache)?));
        }
        meter.measure(gpu, jobs, sampling, task.verify.seed).map(Box::new).map(Some)
    }

    fn verify(
        &mut self,
        subject: &mut dyn Subject,
        code_target: Option<String>,
        task: &Task,
    ) -> Result<(), Fault> {
        self.verifier.prepare(&task.job.problem)?;
        self.channel.send(&Reply::Built { code_target });
        let subject: &mut dyn Subject = match task.job.problem.reference {
            Reference::Builtin(_) => subject,
            _ => &mut Announced { subject, channel: self.channel },
        };
        let accuracy = self.verifier.verify(&task.job.problem, subject, &task.verify)?;
        self.channel.send(&Reply::Verified(accuracy));
        Ok(())
    }
}

/// Tells the supervisor when the kernel runs, so that it can say whose code died.
struct Announced<'a> {
    subject: &'a mut dyn Subject,
    channel: &'a Channel,
}

impl Subject for Announced<'_> {
    fn execute(&mut self, images: &mut [Image], seed: u64) -> Result<(), Fault> {
        self.channel.send(&Reply::Launching);
        self.subject.execute(images, seed)?;
        self.channel.send(&Reply::Judging);
        Ok(())
    }
}
