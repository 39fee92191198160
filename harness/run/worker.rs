//! The case worker: builds, verifies and times one task after another.

use super::task::{HARSH_OVER_TIMEOUT, ROLE, Reply, Task};
use super::tune::glance;
use super::witness::Witness;
use super::{command, multiplier};
use crate::backend::gpu::{Gpu, Inputs};
use crate::backend::{self, Session, Subject};
use crate::measure::{GpuTimer, Measurement, Request};
use crate::model::record::Accuracy;
use crate::model::status::Fault;
use crate::support::process::Channel;
use crate::toolchain::compile::Cache;
use crate::toolchain::python;
use crate::verify::{self, Closures, Harshness, Verifier};
use std::collections::HashMap;
use std::collections::hash_map::Entry;

/// Serves tasks until the supervisor exits, if `role` is one of this module's.
pub fn serve(role: &str, channel: &Channel, closures: Closures) {
    match role {
        ROLE => serve_cases(channel, closures),
        command::ROLE => command::serve(channel),
        glance::ROLE => glance::serve(channel),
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
        task.job.check_grids()?;
        self.verifier.multiplier = multiplier::load(session, task);
        let mut subject = session.load(&task.job, &task.build)?;
        Gpu::from_session(session).inspect(|gpu| gpu.keep_next_inputs(task.measure.is_some()));
        let verified = self.verify(&mut *subject, task);
        drop(subject);
        let first_inputs = Gpu::from_session(session).and_then(|gpu| gpu.end_case());
        verified.inspect_err(|_| session.reset(&task.job))?;
        let Some(request) = &task.measure else { return Ok(None) };
        let gpu = Gpu::from_session(session).ok_or_else(|| Fault::error("only a card can be timed"))?;
        let loaded = gpu.build(&task.job, &task.build)?;
        python::allow(task.limit);
        let inputs = match first_inputs {
            Some(inputs) => verify::check_timed_fills(&task.job.problem).map(|()| inputs)?,
            None => Inputs::OnHost(verify::images(&task.job.problem, task.verify.seed)?),
        };
        let meter = match &mut self.meter {
            Some(meter) => meter,
            empty => empty.insert(GpuTimer::open(gpu, &task.device)?),
        };
        let Request::Sample(sampling) = request else {
            let mut time = meter.on_demand(gpu, (&task.job, loaded), &inputs)?;
            drop(inputs);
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
        meter.measure(gpu, jobs, sampling, inputs).map(Box::new).map(Some)
    }

    fn verify(&mut self, subject: &mut dyn Subject, task: &Task) -> Result<(), Fault> {
        self.verifier.prepare(&task.job.problem)?;
        self.channel.send(&Reply::Built { code_target: subject.code_target().map(ToString::to_string) });
        let mut witness = Witness::new(subject, task, self.channel);
        let passed = self.run_passes(&mut witness, task);
        let mut outcome = passed.as_ref().map(drop).map_err(Fault::clone);
        self.channel.send(&Reply::Seen(witness.report(&mut outcome)));
        if let Err(mut fault) = outcome {
            self.channel.send(&Reply::Explaining(fault.clone()));
            subject.add_source_lines(&mut fault);
            return Err(fault);
        }
        passed.map(|(accuracy, notes)| self.channel.send(&Reply::Verified(accuracy, notes)))
    }

    fn run_passes(&mut self, witness: &mut Witness, task: &Task) -> Result<(Accuracy, Vec<String>), Fault> {
        let (problem, options) = (&task.job.problem, &task.verify);
        witness.subject.allow(task.limit);
        python::allow(task.limit);
        let accuracy = match task.harshness {
            // `hunt` has run the ordinary passes of this case already.
            Some(Harshness::Probe(_)) => Accuracy::default(),
            _ => self.verifier.verify(problem, witness, options)?,
        };
        let Some(harshness) = task.harshness else { return Ok((accuracy, Vec::new())) };
        self.channel.send(&Reply::OrdinaryPassed);
        witness.subject.allow(task.limit.saturating_mul(HARSH_OVER_TIMEOUT));
        python::allow(task.limit.saturating_mul(HARSH_OVER_TIMEOUT));
        witness.count_cost()?;
        Ok((accuracy, self.verifier.verify_harsh(problem, witness, options, harshness)?))
    }
}
