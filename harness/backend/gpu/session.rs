//! A worker's open GPU, and the programs that it has loaded.

use super::Loaded;
use crate::model::chip::{Target, TargetId};
use crate::model::status::Fault;
use crate::plan::{Code, Job, Program};
use crate::toolchain::compile::{self, Builder, Cache, Signature};
use crate::toolchain::device::{Backend, Device};
use crate::toolchain::driver::{Context, Function, Memory, Module, Stream};
use std::cell::Cell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

/// How many programs stay on the device before they are all let go.
const PROGRAMS_KEPT: usize = 256;

/// One GPU. A process opens one, on one thread.
pub struct Gpu {
    target: Target,
    shared: Rc<Shared>,
    builder: Builder,
    /// Failures are kept too, so that the cases of a broken program cost one compilation.
    programs: HashMap<(Program, compile::Options), Result<Rc<Kernels>, Fault>>,
}

/// What every job on the GPU uses.
pub(super) struct Shared {
    pub context: Context,
    pub stream: Stream,
    /// Holds the images of one case after another: allocating costs more than a small case does.
    pub memory: Cell<Option<Memory>>,
}

/// A program on the device. Its lists run parallel to `Program::kernels`.
pub(super) struct Kernels {
    pub functions: Vec<Function>,
    pub signatures: Vec<Signature>,
    pub prebuilt_for: Option<TargetId>,
}

impl Gpu {
    pub fn open(device: &Device, rocm: Option<&Path>) -> Result<Self, Fault> {
        let Backend::Gpu { vendor, ordinal } = device.backend else {
            return Err(Fault::error(format!("{} is not a real GPU", device.id)));
        };
        let context = Context::open(vendor, ordinal, rocm)?;
        let shared = Rc::new(Shared { context, stream: Stream::new(context)?, memory: Cell::default() });
        Ok(Self {
            target: device.platform.target.clone(),
            shared,
            builder: Builder::default(),
            programs: HashMap::new(),
        })
    }

    /// For making streams, events and memory of one's own.
    pub fn context(&self) -> Context {
        self.shared.context
    }

    pub fn stream(&self) -> &Stream {
        &self.shared.stream
    }

    /// Frees the device memory that is kept between cases.
    pub fn release_memory(&self) {
        self.shared.memory.take();
    }

    /// Whether this machine has the compiler that `options` choose. The error says what to install.
    pub fn check_compiler(&mut self, options: &compile::Options) -> Result<(), String> {
        self.builder.compiler(self.target.processor.vendor, options).map(drop).map_err(|fault| fault.message)
    }

    /// Builds `job`'s program, or takes it from memory or the cache, and checks each launch against its kernel.
    pub fn load(&mut self, job: &Job, options: &compile::Options, cache: &Cache) -> Result<Loaded, Fault> {
        let key = (job.program.clone(), options.clone());
        let kernels = match self.programs.get(&key) {
            Some(known) => known.clone()?,
            None => {
                if self.programs.len() >= PROGRAMS_KEPT {
                    self.programs.clear();
                }
                let loaded = self.load_program(&job.program, options, cache).map(Rc::new);
                self.programs.entry(key).or_insert(loaded).clone()?
            }
        };
        Loaded::new(job, kernels, Rc::clone(&self.shared))
    }

    fn load_program(
        &mut self,
        program: &Program,
        options: &compile::Options,
        cache: &Cache,
    ) -> Result<Kernels, Fault> {
        let built = self.builder.build(program, &self.target, options, cache)?;
        let module = Module::load(self.shared.context, built.code)?;
        let functions =
            built.symbols.iter().zip(&program.kernels).map(|(symbol, name)| module.function(symbol, name));
        Ok(Kernels {
            functions: functions.collect::<Result<_, _>>()?,
            signatures: built.signatures,
            prebuilt_for: matches!(program.code, Code::Binary(_)).then_some(built.target),
        })
    }
}
