//! A program that is built, and loaded into the emulator.

use super::lines::LineTable;
use crate::emulator::{self, Kernel, Memory};
use crate::model::chip::{Target, TargetId, Vendor};
use crate::model::status::Fault;
use crate::plan::{Code, Program};
use crate::toolchain::compile::{
    Builder, Built, Cache, Options, Signature, prelude_folder, with_install_command,
};
use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

/// Where a code object is loaded, below every buffer.
const CODE_BASE: u64 = 1 << 36;

/// What builds for one emulated chip.
pub struct Compilers {
    pub builder: RefCell<Builder>,
    pub cache: Cache,
    pub target: Target,
}

impl Compilers {
    pub fn build(&self, program: &Program, options: &Options) -> Result<Built, Fault> {
        let (builder, options) = (&mut self.builder.borrow_mut(), &options.for_program(program));
        if matches!(program.code, Code::Source(_) | Code::Host(..))
            && let Err(fault) = builder.compiler(Vendor::Amd, options)
        {
            return Err(Fault::error(with_install_command(&fault.message, options.compiler)));
        }
        builder.build(program, &self.target, options, &self.cache)
    }
}

/// Its lists run parallel to `Program::kernels`.
pub struct Module {
    pub kernels: Vec<Kernel>,
    pub signatures: Vec<Signature>,
    pub prebuilt_for: Option<TargetId>,
    /// As on a card, `__device__` variables keep their values from run to run.
    pub memory: RefCell<Memory>,
    code: Arc<emulator::Program>,
    source: (Program, Options),
    compilers: Rc<Compilers>,
    line_table: OnceCell<Option<LineTable>>,
}

impl Module {
    pub fn load(program: &Program, options: &Options, compilers: &Rc<Compilers>) -> Result<Self, Fault> {
        let target = &compilers.target;
        let is_prebuilt = matches!(program.code, Code::Binary(_));
        let built = compilers.build(program, options)?;
        let mut memory = Memory::default();
        let code = emulator::Program::load(built.code, &target.processor, CODE_BASE, &mut memory);
        let code = Arc::new(code.map_err(Fault::error)?);
        let kernels =
            built.kernels.iter().map(|kernel| Kernel::new(&code, &kernel.symbol).map_err(Fault::error));
        Ok(Self {
            kernels: kernels.collect::<Result<_, _>>()?,
            signatures: built.signatures,
            prebuilt_for: is_prebuilt.then_some(built.target),
            memory: RefCell::new(memory),
            code,
            source: (program.clone(), options.clone()),
            compilers: Rc::clone(compilers),
            line_table: OnceCell::new(),
        })
    }

    /// The size of its code object, as a file and once loaded.
    pub fn bytes(&self) -> usize {
        self.code.file.len() + self.code.image.len()
    }

    /// The user's lines on a call stack, innermost first. The first call may compile.
    pub fn lines(&self, stack: &[u32]) -> Vec<String> {
        let table = self.line_table.get_or_init(|| self.find_line_table());
        table.as_ref().map(|table| table.lines(stack)).unwrap_or_default()
    }

    /// Release code has none, so it is built once more with one.
    fn find_line_table(&self) -> Option<LineTable> {
        let (Compilers { builder, cache, target }, (program, options)) = (&*self.compilers, &self.source);
        let own_headers = prelude_folder(cache).ok().and_then(|folder| folder.parent().map(Path::to_owned));
        let table = |file| LineTable::new(&self.code.file, file, own_headers.iter().cloned().collect());
        table(self.code.file.clone()).or_else(|| {
            let (Code::Source(_) | Code::Assembly(_)) = program.code else { return None };
            let mut program = program.clone();
            program.flags.push("-gline-tables-only".to_owned());
            table(builder.borrow_mut().build(&program, target, options, cache).ok()?.code)
        })
    }
}
