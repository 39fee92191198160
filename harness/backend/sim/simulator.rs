//! Runs a job: quickly where that is sure to match hardware, and in lockstep where it is not.

use super::arena::Arena;
use super::flags::Build;
use super::interface::{Ignored, Outcome, Report};
use super::module::{Exclusive, Module, Order, Settings};
use super::rewrite::USE_EMULATOR;
use super::symbols;
use super::toolchain::Toolchain;
use super::variant_flags::VariantFlags;
use crate::backend::limits::{KernelLimits, check_launches};
use crate::backend::{Arguments, Image, Observed, Session, Subject};
use crate::model::chip::{Platform, Vendor};
use crate::model::status::Fault;
use crate::plan::{Code, Job, Program};
use crate::toolchain::compile::{Cache, Options, Signature, check_job, with_either_bf16};
use std::cell::{Cell, OnceCell};
use std::rc::Rc;

/// The simulator keeps a few bytes for each block. No machine would finish this many.
const MOST_BLOCKS: u128 = 1 << 26;

/// The simulator of one AMD target.
pub struct Simulator {
    platform: Platform,
    toolchain: Rc<Toolchain>,
    /// The cases of a test come in a row, and most share a program.
    latest: Option<(Program, Rc<Loaded>)>,
}

/// The builds of one program.
struct Loaded {
    flags: VariantFlags,
    signatures: Vec<Signature>,
    quick: Module,
    lockstep: OnceCell<Module>,
    /// Set once a run has changed a `__device__` variable. Each build has its own copy of those variables, so that
    /// run and all later ones use the lockstep build.
    keeps_state: Cell<bool>,
}

impl Simulator {
    pub fn new(platform: &Platform, cache: &Cache) -> Result<Self, Fault> {
        let target = &platform.target;
        if target.processor.vendor != Vendor::Amd {
            return Err(Fault::error(format!(
                "the simulator models AMD targets only, and {} is NVIDIA's; run it on a real GPU",
                target.id
            )));
        }
        Ok(Self {
            platform: platform.clone(),
            toolchain: Rc::new(Toolchain::new(target, cache)?),
            latest: None,
        })
    }
}

impl Session for Simulator {
    fn reset(&mut self, _: &Job) {
        self.latest.take_if(|(_, loaded)| loaded.keeps_state.get());
    }

    fn load(&mut self, job: &Job, _: &Options) -> Result<Box<dyn Subject>, Fault> {
        let program = &job.program;
        let loaded = match &self.latest {
            Some((latest, loaded)) if latest == program => Rc::clone(loaded),
            _ => Rc::new(with_either_bf16(program, |program| Loaded::new(&self.toolchain, program))?),
        };
        self.latest = Some((program.clone(), Rc::clone(&loaded)));
        check_job(job, &loaded.signatures)?;
        // A kernel's static shared memory and `__launch_bounds__` are checked as it runs.
        check_launches(job, &self.platform, |_| KernelLimits::default())?;
        for launch in job.prepare.iter().chain(&job.launches) {
            let blocks: u128 = launch.grid.map(u128::from).iter().product();
            if blocks > MOST_BLOCKS {
                return Err(Fault::error(format!(
                    "cannot launch `{}`: its grid has {blocks} blocks, and the simulator runs at most {MOST_BLOCKS}; \
                     use a smaller case",
                    program.kernels[launch.kernel]
                )));
            }
        }
        Ok(Box::new(Simulated {
            toolchain: Rc::clone(&self.toolchain),
            loaded,
            job: job.clone(),
            to_reverse: None,
            printed: Cell::default(),
        }))
    }
}

impl Loaded {
    fn new(toolchain: &Toolchain, program: &Program) -> Result<Self, Fault> {
        let other = match program.code {
            Code::Source(_) => None,
            Code::Assembly(_) => Some("assembly"),
            Code::Binary(_) => Some("a prebuilt `binary`"),
            Code::Host(..) => Some("a `call`"),
        };
        if let Some(other) = other {
            return Err(Fault::error(format!(
                "the simulator compiles kernels' source and cannot run {other}; {USE_EMULATOR}"
            )));
        }
        let flags = VariantFlags::read(&program.all_flags(), toolchain.target.processor.wave)?;
        let entry = toolchain.build(program, &flags, Build::Quick)?;
        let loaded = Self {
            flags,
            signatures: Signature::read_all(&entry.bytes, program.kernels.len())?,
            quick: Module::load(&entry, Build::Quick, program.kernels.len(), &Exclusive::take())?,
            lockstep: OnceCell::new(),
            keeps_state: Cell::new(false),
        };
        // If the lockstep build is sure to be needed, build it now,
        // so that it does not count against the case's timeout.
        let needs_lockstep = |name: &String| name == "wavecheck_ballot" || name.contains("_volatile_");
        if symbols::imports(&entry.bytes)?.iter().any(needs_lockstep) {
            loaded.lockstep(toolchain, program)?;
        }
        Ok(loaded)
    }

    fn lockstep(&self, toolchain: &Toolchain, program: &Program) -> Result<&Module, Fault> {
        if let Some(module) = self.lockstep.get() {
            return Ok(module);
        }
        let entry = toolchain.build(program, &self.flags, Build::Lockstep)?;
        let module = Module::load(&entry, Build::Lockstep, program.kernels.len(), &Exclusive::take())?;
        Ok(self.lockstep.get_or_init(|| module))
    }
}

struct Simulated {
    toolchain: Rc<Toolchain>,
    loaded: Rc<Loaded>,
    job: Job,
    /// The seed of the last run, if that went forwards.
    to_reverse: Option<u64>,
    /// What the last run printed.
    printed: Cell<String>,
}

/// A launch that did not run to its end.
struct Stopped {
    /// The launch's index, counting `prepare` first and then `launches`.
    step: usize,
    kernel: usize,
    report: Report,
}

impl Subject for Simulated {
    fn execute(&mut self, images: &mut [Image], seed: u64) -> Result<(), Fault> {
        // Every second run reverses the one before, so that of any two blocks each goes first once.
        let order = Order { seed: self.to_reverse.unwrap_or(seed), backwards: self.to_reverse.is_some() };
        self.to_reverse = (!order.backwards).then_some(seed);
        let mut arena = Arena::new(self.job.problem.buffers(), images)?;
        let mut module = &self.loaded.quick;
        let keeps_state = || self.loaded.keeps_state.get();
        let mut stopped =
            if keeps_state() { None } else { self.run(module, &mut arena, images, order, None) };
        let doubt = stopped.take_if(|stopped| stopped.report.outcome == Outcome::NEEDS_LOCKSTEP);
        if doubt.is_some() || keeps_state() {
            module = self.loaded.lockstep(&self.toolchain, &self.job.program)?;
            stopped = self.run(module, &mut arena, images, order, doubt.as_ref());
        }
        match stopped {
            Some(stopped) => return Err(self.fault(module, &stopped)),
            None => arena.download(images),
        }
        Ok(())
    }

    fn take_observed(&mut self) -> Observed {
        Observed { printed: self.printed.take(), ..Observed::default() }
    }
}

impl Simulated {
    /// Runs every launch with one build.
    /// The block that stopped an earlier run, `doubt`, goes first to show a bug sooner.
    fn run(
        &self,
        module: &Module,
        arena: &mut Arena,
        images: &[Image],
        order: Order,
        doubt: Option<&Stopped>,
    ) -> Option<Stopped> {
        let exclusive = Exclusive::take();
        let saved = module.variables(&exclusive);
        arena.upload(images);
        for (buffer, entries) in self.job.pointer_arrays() {
            let array = arena.lend(|addresses, _| Arguments::pointer_array(entries, addresses));
            arena.write(buffer, &array);
        }
        let mut launches = self.job.prepare.iter().chain(&self.job.launches).enumerate();
        let stopped = launches.find_map(|(step, launch)| {
            if step == self.job.prepare.len() {
                let buffers = self.job.problem.buffers().enumerate();
                for (index, buffer) in buffers.filter(|(index, _)| self.job.zero.contains(index)) {
                    arena.clear(index, buffer);
                }
            }
            let settings = Settings {
                order: Order { seed: order.seed ^ (step as u64) << 48, ..order },
                first_block: doubt.filter(|doubt| doubt.step == step).map(|doubt| doubt.report.block),
                flushes_arithmetic: self.loaded.flags.flushes_subnormals,
                ignored: Ignored::of(&self.job.unchecked),
            };
            let report = arena.lend(|addresses, slots| {
                module.launch(&self.toolchain, launch, (addresses, slots), &settings, &exclusive)
            });
            (report.outcome != Outcome::DONE).then_some(Stopped { step, kernel: launch.kernel, report })
        });
        let given_up = match &stopped {
            Some(stopped) => stopped.report.outcome == Outcome::NEEDS_LOCKSTEP,
            None if module.variables(&exclusive) != saved => {
                self.loaded.keeps_state.set(true);
                module.build == Build::Quick
            }
            None => false,
        };
        let output = module.take_output(&exclusive);
        if !given_up {
            self.printed.set(output);
        }
        // As on a GPU, `__device__` variables persist between runs.
        // Those of a stopped or discarded run are rolled back.
        if given_up || stopped.is_some() {
            module.restore(&saved, &exclusive);
        }
        stopped
    }

    fn fault(&self, module: &Module, Stopped { kernel, report, .. }: &Stopped) -> Fault {
        let kernel = &self.job.program.kernels[*kernel];
        if ![Outcome::FAIL, Outcome::CRASH].contains(&report.outcome) {
            return Fault::error(format!("cannot run `{kernel}`: {}", report.message()));
        }
        let mut message = format!("{}\nin kernel `{kernel}`", report.message());
        for (lead, place) in [(" at", &report.here), ("\nthe other thread was at", &report.there)] {
            let lines = module.lines(place, &self.toolchain);
            if !lines.is_empty() {
                message += &format!("{lead} {}", lines.join("\n  called from "));
            }
        }
        if report.outcome == Outcome::CRASH { Fault::crash(message) } else { Fault::fail(message) }
    }
}
