//! A worker's open GPU, and the programs that it has loaded.

use super::Inputs;
use super::loaded::{Functions, Kernels, Loaded, MOST_BYTES_KEPT, Shared};
use crate::backend::limits::KernelLimits;
use crate::backend::{Session, Subject};
use crate::model::chip::Platform;
use crate::model::status::Fault;
use crate::plan::{Code, Job, Program};
use crate::toolchain::compile::{self, Builder, Cache};
use crate::toolchain::device::Device;
use crate::toolchain::driver::{Context, HostFunction, Module, Stream};
use std::any::Any;
use std::cell::Cell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

/// How many programs stay on the device before they are all unloaded.
const PROGRAMS_KEPT: usize = 256;

/// One GPU. A process opens one, on one thread.
pub struct Gpu {
    platform: Platform,
    shared: Rc<Shared>,
    builder: Builder,
    cache: Cache,
    /// Failures are kept too, so that the cases of a broken program cost one compilation.
    programs: HashMap<(Program, compile::Options), Result<Rc<Kernels>, Fault>>,
}

impl Gpu {
    pub fn open(device: &Device, rocm: Option<&Path>, cache: &Cache) -> Result<Self, Fault> {
        let Some((vendor, ordinal)) = device.card() else {
            return Err(Fault::error(format!("{} is not a real GPU", device.id)));
        };
        Self::new(
            Context::open(vendor, ordinal, rocm)?,
            &device.platform,
            device.emulated_because.is_some(),
            cache,
        )
    }

    pub fn new(
        context: Context,
        platform: &Platform,
        is_emulated: bool,
        cache: &Cache,
    ) -> Result<Self, Fault> {
        let shared = Rc::new(Shared {
            context,
            own_stream: Stream::new(context)?,
            default_stream: Stream::default_of(context),
            calls_host: Cell::default(),
            memory: Cell::default(),
            is_emulated,
            keeps_inputs: Cell::default(),
            inputs: Cell::default(),
        });
        Ok(Self {
            platform: platform.clone(),
            shared,
            builder: Builder::default(),
            cache: cache.clone(),
            programs: HashMap::new(),
        })
    }

    /// The card that `session` has open, if it has one.
    pub fn from_session(session: &mut dyn Session) -> Option<&mut Self> {
        (session as &mut dyn Any).downcast_mut()
    }

    /// Its runtime talks to an emulator, on which a large fill or copy would take minutes.
    pub fn is_emulated(&self) -> bool {
        self.shared.is_emulated
    }

    /// For making streams, events and memory of one's own.
    pub fn context(&self) -> Context {
        self.shared.context
    }

    pub fn stream(&self) -> &Stream {
        self.shared.stream()
    }

    /// Frees the device memory that is kept between cases.
    pub fn release_memory(&self) {
        self.shared.memory.take();
    }

    /// Whether the next run is to leave a copy of its inputs on the device, if there is plenty of room.
    pub fn keep_next_inputs(&self, is_wanted: bool) {
        self.shared.keeps_inputs.set(is_wanted && !self.is_emulated());
    }

    /// Gives the inputs that were kept. It frees the case's memory if that is large, since another process may need it.
    pub fn end_case(&self) -> Option<Inputs> {
        self.shared.memory.set(self.shared.memory.take().filter(|memory| memory.size() <= MOST_BYTES_KEPT));
        self.shared.inputs.take()
    }

    /// Builds `job`'s program, or takes it from memory or the cache, and checks each launch against its kernel.
    pub fn build(&mut self, job: &Job, options: &compile::Options) -> Result<Loaded, Fault> {
        let key = (job.program.clone(), options.clone());
        let kernels = match self.programs.get(&key) {
            Some(known) => known.clone()?,
            None => {
                if self.programs.len() >= PROGRAMS_KEPT {
                    self.programs.clear();
                }
                let loaded = self.load_program(&job.program, options).map(Rc::new);
                self.programs.entry(key).or_insert(loaded).clone()?
            }
        };
        self.shared.calls_host.update(|calls| calls || matches!(job.program.code, Code::Host(..)));
        Loaded::new(job, &self.platform, kernels, Rc::clone(&self.shared))
    }

    fn load_program(&mut self, program: &Program, options: &compile::Options) -> Result<Kernels, Fault> {
        let built = self.builder.build(program, &self.platform.target, options, &self.cache)?;
        let functions = if let Some(library) = &built.library {
            Functions::Host(
                HostFunction::load_all(&library.path, &program.kernels)?,
                Stream::blocking(self.shared.context)?,
            )
        } else {
            let module = Module::load(self.shared.context, built.code)?;
            let functions = built
                .kernels
                .iter()
                .zip(&program.kernels)
                .map(|(kernel, name)| module.function(&kernel.symbol, name));
            let functions = functions.collect::<Result<Vec<_>, _>>()?;
            let limits = functions.iter().zip(&built.kernels).map(|(function, kernel)| KernelLimits {
                static_shared_bytes: kernel.resources.shared_bytes,
                largest_block: Some(function.largest_block()),
            });
            let limits = limits.collect();
            Functions::Kernels(functions, limits)
        };
        Ok(Kernels {
            functions,
            signatures: built.signatures,
            prebuilt_for: matches!(program.code, Code::Binary(_)).then_some(built.target),
        })
    }
}

impl Session for Gpu {
    fn reset(&mut self, job: &Job) {
        self.programs.retain(|(program, _), _| *program != job.program);
    }

    fn load(&mut self, job: &Job, options: &compile::Options) -> Result<Box<dyn Subject>, Fault> {
        self.shared.calls_host.set(false);
        // Other variants can still run where one lacks the compiler that it alone asks for.
        if matches!(job.program.code, Code::Source(_)) && !job.program.offline {
            let compiler = self.builder.compiler(self.platform.target.processor.vendor, options);
            compiler.map_err(|missing| Fault::not_run(missing.message))?;
        }
        Ok(Box::new(self.build(job, options)?))
    }
}
