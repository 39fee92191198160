//! Builds a program for a GPU, from source or from a prebuilt file.

use super::instructions::{InstructionCounts, require_instructions};
use super::toolchain::Toolchain;
use super::{Cache, Compiler, Options, Signature, prebuilt};
use crate::binary::{self, Kernel};
use crate::emulator::{Family, listing};
use crate::model::chip::{Table, Target, TargetId, Vendor};
use crate::model::record::Resources;
use crate::model::status::Fault;
use crate::plan::{Code, Program};
use crate::toolchain::driver::{Disassembler, Output};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Builds programs, and keeps the compilers that it has found. It loads their libraries, so use it only in a
/// worker.
#[derive(Default)]
pub struct Builder {
    toolchains: HashMap<(Vendor, Compiler, Option<PathBuf>), Result<Toolchain, Fault>>,
}

/// Code that is ready to load. Its lists run parallel to `Program::kernels`.
pub struct Built {
    /// A code object or a cubin.
    pub code: Vec<u8>,
    /// The target that the code was built for. Only for a prebuilt file can it differ from the one asked for.
    pub target: TargetId,
    /// Mangled names.
    pub symbols: Vec<String>,
    pub signatures: Vec<Signature>,
    pub resources: Vec<Resources>,
    /// No compiler had to run.
    pub cached: bool,
    vendor: Vendor,
    ptx: String,
}

impl Builder {
    /// The file of the compiler that `options` choose, or why there is none.
    pub fn compiler(&mut self, vendor: Vendor, options: &Options) -> Result<&Path, Fault> {
        self.toolchain(vendor, options).map(Toolchain::path)
    }

    /// Builds `program`, or takes it from the cache, and checks that it has the instructions and the wave size
    /// that it demands.
    pub fn build(
        &mut self,
        program: &Program,
        target: &Target,
        options: &Options,
        cache: &Cache,
    ) -> Result<Built, Fault> {
        let built = match &program.code {
            Code::Source(source) => {
                let toolchain = self.toolchain(target.processor.vendor, options)?;
                let (output, cached) = toolchain.compile(program, source, target, options, cache)?;
                Built::compiled(output, cached, program, target)?
            }
            Code::Binary(path) => Built::prebuilt(path, program, target, options)?,
        };
        if !program.instructions.is_empty() {
            require_instructions(&program.instructions, &built.instructions(options)?)?;
        }
        Ok(built)
    }

    fn toolchain(&mut self, vendor: Vendor, options: &Options) -> Result<&Toolchain, Fault> {
        let entry = self.toolchains.entry((vendor, options.compiler, options.rocm.clone()));
        entry.or_insert_with(|| Toolchain::find(vendor, options)).as_ref().map_err(Fault::clone)
    }
}

impl Built {
    fn compiled(output: Output, cached: bool, program: &Program, target: &Target) -> Result<Self, Fault> {
        let (Output { code, ptx, mut symbols }, vendor) = (output, target.processor.vendor);
        // A flag, or a compiler that ignores its option, must not pass other code off as this target's.
        let made = binary::code_objects(&code)
            .map_err(|error| Fault::error(format!("cannot read the compiler's output: {error}")))?;
        let code = match made.into_iter().next() {
            Some((id, code)) if id == target.id => code,
            other => {
                let id = other.map_or("no GPU".to_owned(), |(id, _)| id.to_string());
                return Err(Fault::error(format!(
                    "the compiler was asked for {} and built for {id}",
                    target.id
                )));
            }
        };
        if vendor == Vendor::Amd {
            symbols = binary::addressed_symbols(&code, program.kernels.len())?;
        }
        let kernels = binary::kernels(&code, vendor)?;
        let kernel = |(symbol, name): (&String, &String)| {
            let kernel = kernels.iter().find(|kernel| kernel.symbol == *symbol);
            kernel.ok_or_else(|| Fault::error(format!("`{name}` is not a __global__ function")))
        };
        let kernels = symbols.iter().zip(&program.kernels).map(kernel).collect::<Result<Vec<_>, _>>()?;
        require_wave(program, &kernels)?;
        let resources = kernels.iter().map(|kernel| kernel.resources.clone()).collect();
        let signatures = Signature::read_all(&code, program.kernels.len())?;
        Ok(Self { code, target: target.id.clone(), symbols, signatures, resources, cached, vendor, ptx })
    }

    fn prebuilt(path: &Path, program: &Program, device: &Target, options: &Options) -> Result<Self, Fault> {
        let vendor = device.processor.vendor;
        let (target, code) = prebuilt::load(path, device, options.allow_sibling)
            .map_err(|cause| Fault::error(format!("cannot load {}: {cause}", path.display())))?;
        let all = binary::kernels(&code, vendor)?;
        let kernels = program
            .kernels
            .iter()
            .map(|name| prebuilt::kernel_named(name, &all))
            .collect::<Result<Vec<_>, _>>()?;
        require_wave(program, &kernels)?;
        Ok(Self {
            symbols: kernels.iter().map(|kernel| kernel.symbol.clone()).collect(),
            signatures: kernels.iter().map(|kernel| Signature::of_sizes(&kernel.parameter_sizes)).collect(),
            resources: kernels.iter().map(|kernel| kernel.resources.clone()).collect(),
            cached: true,
            ptx: String::new(),
            code,
            target,
            vendor,
        })
    }

    /// The instructions of each kernel.
    pub fn instructions(&self, options: &Options) -> Result<Vec<InstructionCounts>, Fault> {
        let unreadable = |cause: &str| Fault::error(format!("cannot read the code's instructions: {cause}"));
        match self.vendor {
            Vendor::Amd => {
                let family = Table::builtin().processor(&self.target.processor).and_then(Family::of);
                let disassemble: Box<dyn Fn(&[u8]) -> _> =
                    match (Disassembler::new(&self.target, options.rocm.as_deref()), family) {
                        (Ok(amd), _) => Box::new(move |code| amd.instructions(code)),
                        // Prebuilt code needs no ROCm.
                        (Err(_), Some(family)) => Box::new(move |code| listing(code, family)),
                        (Err(error), None) => return Err(unreadable(&error.message)),
                    };
                self.symbols
                    .iter()
                    .map(|symbol| InstructionCounts::of_code_object(&self.code, symbol, &disassemble))
                    .collect()
            }
            Vendor::Nvidia if self.ptx.is_empty() => Err(unreadable("a prebuilt cubin has no PTX")),
            Vendor::Nvidia => {
                Ok(self.symbols.iter().map(|symbol| InstructionCounts::of_ptx(&self.ptx, symbol)).collect())
            }
        }
    }
}

/// RDNA runs waves of either size, and its runtime launches whichever the code has without a word.
fn require_wave(program: &Program, kernels: &[&Kernel]) -> Result<(), Fault> {
    for (name, kernel) in program.kernels.iter().zip(kernels) {
        if let Some((planned, built)) =
            program.wave.zip(kernel.wave).filter(|(planned, built)| planned != built)
        {
            return Err(Fault::error(format!(
                "`{name}` is built for wave{built}, but the variant was planned for wave{planned}, through its \
                 `requires` or an expression that uses `wave`\n\
                 build it for wave{planned}, or write {built} for `wave` and leave wave{planned} out of `requires`"
            )));
        }
    }
    Ok(())
}
