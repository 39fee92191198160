//! A worker's emulated chip, and the programs that it has loaded.

use super::called::Called;
use super::loaded::Loaded;
use super::module::{Compilers, Module};
use crate::backend::{Session, Subject};
use crate::model::chip::Platform;
use crate::model::status::Fault;
use crate::plan::{Code, Job, Program};
use crate::toolchain::compile::{Cache, Options, check_job};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// How many programs stay loaded before they are all dropped.
const PROGRAMS_KEPT: usize = 64;
/// The same for their sizes, since one of a library's code objects can hold hundreds of kernels.
const BYTES_KEPT: usize = 64 << 20;

pub struct Emulator {
    platform: Platform,
    compilers: Rc<Compilers>,
    /// Failures are kept too, so that the cases of a broken program cost one compilation.
    modules: HashMap<(Program, Options), Result<Rc<Module>, Fault>>,
}

impl Emulator {
    pub fn new(platform: &Platform, cache: &Cache) -> Self {
        let compilers =
            Compilers { builder: RefCell::default(), cache: cache.clone(), target: platform.target.clone() };
        Self { platform: platform.clone(), compilers: Rc::new(compilers), modules: HashMap::new() }
    }
}

impl Session for Emulator {
    fn load(&mut self, job: &Job, options: &Options) -> Result<Box<dyn Subject>, Fault> {
        if let Code::Host(..) = job.program.code {
            check_job(job, &self.compilers.build(&job.program, options)?.signatures)?;
            return Ok(Box::new(Called::new(job, &self.platform, options)));
        }
        let key = (job.program.clone(), options.clone());
        let bytes: usize = self.modules.values().flatten().map(|module| module.bytes()).sum();
        if !self.modules.contains_key(&key) && (self.modules.len() >= PROGRAMS_KEPT || bytes > BYTES_KEPT) {
            self.modules.clear();
        }
        let module = self
            .modules
            .entry(key)
            .or_insert_with(|| Module::load(&job.program, options, &self.compilers).map(Rc::new));
        Ok(Box::new(Loaded::new(job, &self.platform, module.clone()?)?))
    }

    fn reset(&mut self, job: &Job) {
        self.modules.retain(|(program, _), _| *program != job.program);
    }
}
