//! A job whose code object is in the emulator.

use super::buffers::{self, Placed};
use super::lines::with_assertion;
use super::module::Module;
use crate::backend::limits::{KernelLimits, check_launches};
use crate::backend::{Arguments, Image, Observed, Subject, WaveChoice};
use crate::emulator::{self, Cause, Dispatch, Finding, Kernel, Memory, Options, explain, unwritten_output};
use crate::model::chip::{Platform, TargetId};
use crate::model::diagnosis::Diagnosis;
use crate::model::problem::{Coverage, Role};
use crate::model::record::Cost;
use crate::model::status::Fault;
use crate::plan::{Job, Launch};
use crate::toolchain::compile::check_job;
use std::cell::LazyCell;
use std::fs::File;
use std::io::Write;
use std::rc::Rc;
use std::time::{Duration, Instant};

pub struct Loaded {
    job: Job,
    module: Rc<Module>,
    /// When the time that was allowed began, and how long it is.
    allowed: Option<(Instant, Duration)>,
    traced: Option<WaveChoice>,
    observed: Observed,
    /// What ended the last run that did not reach its end.
    stopped: Option<Stopped>,
}

/// A launch as the emulator takes it. `kernel` is an index into the module's.
#[derive(Clone)]
struct Step {
    kernel: usize,
    dispatch: Dispatch,
}

struct Stopped {
    finding: Box<Finding>,
    step: Step,
}

impl Step {
    fn new(launch: &Launch, addresses: &[u64]) -> Self {
        let dispatch = Dispatch {
            grid: [0, 1, 2].map(|axis| launch.grid[axis] * launch.block[axis]),
            block: launch.block,
            shared: launch.shared,
            arguments: emulator::Arguments::Listed(Arguments::pack(&launch.pass, addresses).values()),
        };
        Self { kernel: launch.kernel, dispatch }
    }
}

impl Stopped {
    fn fault(&self, module: &Module, lines: impl Fn(&[u32]) -> Vec<String>) -> Fault {
        explain(&self.finding, &module.kernels[self.step.kernel], &self.step.dispatch, lines)
    }
}

impl Loaded {
    pub fn new(job: &Job, platform: &Platform, module: Rc<Module>) -> Result<Self, Fault> {
        check_job(job, &module.signatures)?;
        check_launches(job, platform, |index| {
            let kernel = &module.kernels[index];
            KernelLimits {
                static_shared_bytes: kernel.descriptor.shared_bytes,
                largest_block: kernel.metadata.largest_block.map(u64::from),
            }
        })?;
        let observed = Observed::default();
        Ok(Self { job: job.clone(), module, allowed: None, traced: None, observed, stopped: None })
    }

    fn run(&self, images: &mut [Image], seed: u64, observed: &mut Observed) -> Result<(), Stopped> {
        let (job, memory) = (&self.job, &mut *self.module.memory.borrow_mut());
        let placed: Vec<Placed> =
            job.problem.buffers().enumerate().map(|(index, buffer)| Placed::new(index, buffer)).collect();
        let addresses: Vec<u64> = placed.iter().map(|place| place.address).collect();
        let guarded = job.unchecked.contains(&Diagnosis::OutOfBounds);
        placed.iter().zip(&*images).for_each(|(place, image)| place.upload(image, guarded, memory));

        for (buffer, entries) in job.pointer_arrays() {
            placed[buffer].write(0, &Arguments::pointer_array(entries, &addresses), memory);
        }

        let steps: Vec<Step> =
            job.prepare.iter().chain(&job.launches).map(|launch| Step::new(launch, &addresses)).collect();
        for (index, step) in steps.iter().enumerate() {
            if index == job.prepare.len() {
                job.zero.iter().for_each(|index| placed[*index].clear(memory));
                observed.cost = Some(Cost::default());
            }
            let found = self.launch(step, seed ^ (index as u64) << 48, memory, observed);
            found.map_err(|finding| Stopped { finding, step: step.clone() })?;
        }
        for place in placed.iter().filter(|place| matches!(place.buffer.role, Role::Out | Role::InOut)) {
            self.check_written(place, memory, &steps)?;
        }
        placed.iter().zip(images).for_each(|(place, image)| place.download(image, memory));
        Ok(())
    }

    fn launch(
        &self,
        step: &Step,
        seed: u64,
        memory: &mut Memory,
        observed: &mut Observed,
    ) -> Result<(), Box<Finding>> {
        let kernel = &self.module.kernels[step.kernel];
        let options = Options {
            seed,
            unchecked: self.job.unchecked.clone(),
            deadline: self.allowed.and_then(|(start, limit)| start.checked_add(limit)),
            trace: self.traced.map(|choice| (choice.block, choice.wave)),
            ..Options::default()
        };
        let start = Instant::now();
        let outcome = emulator::launch(kernel, &step.dispatch, memory, &options);
        log_speed(start.elapsed(), outcome.cost.instructions)
            .map_err(|error| Finding::new(Cause::Unsupported, format!("file in {SPEED_LOG}: {error}")))?;
        observed.cost.iter_mut().for_each(|cost| *cost += outcome.cost);
        observed.printed += &outcome.printed;
        if let Some(choice) = self.traced.filter(|_| !outcome.trace.is_empty()) {
            observed.trace.push(format!("kernel `{}`, {choice}", kernel.name));
            observed.trace.extend(outcome.trace);
        }
        let Some(mut finding) = outcome.finding else { return Ok(()) };
        if let (Cause::Timeout, Some((_, limit))) = (finding.cause, self.allowed) {
            finding.text = Fault::timeout(limit).message;
            // How far it came depends on the machine.
            observed.cost = None;
        }
        Err(finding)
    }

    /// Checks that no element of an output holds bits that nothing wrote.
    fn check_written(&self, place: &Placed, memory: &Memory, steps: &[Step]) -> Result<(), Stopped> {
        let runs = LazyCell::new(|| Coverage::on_device(place.buffer));
        let compared = |address: u64| {
            let offset = address.wrapping_sub(place.address) as usize;
            runs.get(runs.partition_point(|run| run.end <= offset)).is_some_and(|run| run.contains(&offset))
        };
        let launches: Vec<(&Kernel, &Dispatch)> =
            steps.iter().map(|step| (&self.module.kernels[step.kernel], &step.dispatch)).collect();
        let found = place
            .allocations(memory)
            .find_map(|output| unwritten_output(output, compared, memory, &launches, &self.job.unchecked));
        found.map_or(Ok(()), |(finding, index)| Err(Stopped { finding, step: steps[index].clone() }))
    }
}

/// Names a file that gets a line for each launch: how many seconds the emulator took, and how many instructions.
const SPEED_LOG: &str = "WAVECHECK_EMULATOR_LOG";

fn log_speed(time: Duration, instructions: u64) -> std::io::Result<()> {
    let Some(path) = std::env::var_os(SPEED_LOG) else { return Ok(()) };
    let line = format!("{} {instructions}\n", time.as_secs_f64());
    File::options().append(true).create(true).open(path)?.write_all(line.as_bytes())
}

impl Subject for Loaded {
    fn execute(&mut self, images: &mut [Image], seed: u64) -> Result<(), Fault> {
        let mut observed = Observed::default();
        let ran = self.run(images, seed, &mut observed);
        // The module outlives the case, and must not keep its buffers.
        self.module.memory.borrow_mut().remove(buffers::ALL);
        self.observed = observed;
        ran.map_err(|stopped| self.stopped.insert(stopped).fault(&self.module, |_| Vec::new()))
    }

    fn code_target(&self) -> Option<&TargetId> {
        self.module.prebuilt_for.as_ref()
    }

    fn allow(&mut self, limit: Duration) {
        self.allowed = Some((Instant::now(), limit));
    }

    fn trace(&mut self, wave: Option<WaveChoice>) {
        self.traced = wave;
    }

    fn take_observed(&mut self) -> Observed {
        std::mem::take(&mut self.observed)
    }

    fn add_source_lines(&self, fault: &mut Fault) {
        let (Some(stopped), module) = (&self.stopped, &*self.module) else { return };
        let lines = |stack: &[u32]| match stopped.finding.cause {
            Cause::Crash => module.lines(stack).into_iter().map(with_assertion).collect(),
            _ => module.lines(stack),
        };
        let (bare, full) = (stopped.fault(module, |_| Vec::new()), stopped.fault(module, lines));
        // The verifier may have said more around it, such as which inputs these were.
        fault.message = fault.message.replacen(&bare.message, &full.message, 1);
    }
}
