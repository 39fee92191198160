//! Builds a program for a GPU, from source or from a prebuilt file.

use super::instructions::{InstructionCounts, require_instructions};
use super::toolchain::Toolchain;
use super::{
    Artifact, Cache, Compiler, OfflineCompiler, Options, Signature, assembler, prebuilt, with_either_bf16,
};
use crate::binary::{self, Kernel};
use crate::emulator::{Family, listing};
use crate::model::chip::{Table, Target, TargetId, Vendor};

use crate::model::status::Fault;
use crate::plan::{Code, Program};
use crate::toolchain::driver::{Disassembler, Output};
use object::{Object, ObjectSection};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Builds programs, and keeps the compilers that it has found. It loads their libraries, so use it only in a
/// worker.
#[derive(Default)]
pub struct Builder {
    toolchains: HashMap<(Vendor, Compiler, Option<PathBuf>), Result<Toolchain, Fault>>,
}

/// Code that is ready to load.
///
/// `signatures` runs parallel to `Program::kernels`. So do the other lists, except that for a `call` they describe the
/// kernels in the library.
pub struct Built {
    /// A code object or a cubin. It is empty for a library that shows none.
    pub code: Vec<u8>,
    /// The shared library of a `call`.
    pub library: Option<Artifact>,
    /// The kernels' names in C++.
    pub names: Vec<String>,
    /// The target that the code was built for. Only for a prebuilt file can it differ from the one asked for.
    pub target: TargetId,

    pub signatures: Vec<Signature>,
    pub kernels: Vec<Kernel>,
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
        let (vendor, options) = (target.processor.vendor, &options.for_program(program));
        let built = match &program.code {
            Code::Source(_) => {
                let toolchain = self.toolchain(vendor, options)?;
                let (output, cached) =
                    with_either_bf16(program, |program| toolchain.compile(program, target, options, cache))?;
                Built::compiled(output, cached, program, target)?
            }
            Code::Assembly(_) => {
                let built = assembler::assemble(program, target, options.rocm.as_deref(), cache)?;
                let code = code_for(&built.bytes, target)?;
                Built::by_metadata(code, built.cached, target.id.clone(), program, vendor)?
            }
            Code::Binary(path) => {
                let (target, code) = prebuilt::load(path, target, options.allow_sibling)
                    .map_err(|cause| Fault::error(format!("cannot load {}: {cause}", path.display())))?;
                Built::by_metadata(code, true, target, program, vendor)?
            }
            Code::Host(_, link) => Built::linked(
                self.toolchain(vendor, options)?.link(program, link, target, options, cache)?,
                program,
                target,
            )?,
        };
        if !program.instructions.is_empty() {
            require_instructions(&program.instructions, &built.instructions(options)?)?;
        }
        Ok(built)
    }

    /// The files that AMD's compiler reads for `program`. `None` where it cannot list them.
    pub fn dependencies(
        &mut self,
        program: &Program,
        target: &Target,
        options: &Options,
        cache: &Cache,
    ) -> Option<Vec<PathBuf>> {
        let (vendor, options) = (target.processor.vendor, &options.for_program(program));
        let is_listed = vendor == Vendor::Amd && matches!(program.code, Code::Source(_) | Code::Host(..));
        is_listed.then(|| {
            self.toolchain(vendor, options).ok()?.dependencies(program, target, options, cache).ok()
        })?
    }

    fn toolchain(&mut self, vendor: Vendor, options: &Options) -> Result<&Toolchain, Fault> {
        let entry = self.toolchains.entry((vendor, options.compiler, options.rocm.clone()));
        entry.or_insert_with(|| Toolchain::find(vendor, options)).as_ref().map_err(Fault::clone)
    }
}

/// Why this machine has no compiler for `program`. `chosen` is what the search for the run's own compiler gave.
pub fn missing_compiler(
    program: &Program,
    vendor: Vendor,
    options: &Options,
    chosen: &Result<PathBuf, Fault>,
) -> Option<Fault> {
    match program.code {
        Code::Binary(_) => None,
        Code::Assembly(_) => assembler::find(options.rocm.as_deref()).err(),
        _ if program.offline => OfflineCompiler::find(vendor, options.rocm.as_deref()).err(),
        _ => chosen.clone().err(),
    }
}

/// The code object in a compiler's output.
fn code_for(output: &[u8], target: &Target) -> Result<Vec<u8>, Fault> {
    let made = binary::code_objects(output)
        .map_err(|error| Fault::error(format!("cannot read the compiler's output: {error}")))?;
    // A flag, or a compiler that ignores its option, must not pass other code off as this target's.
    match made.into_iter().next() {
        Some((id, code)) if id == target.id => Ok(code),
        other => {
            let id = other.map_or("no GPU".to_owned(), |(id, _)| id.to_string());
            Err(Fault::error(format!("the compiler was asked for {} and built for {id}", target.id)))
        }
    }
}

impl Built {
    fn compiled(output: Output, cached: bool, program: &Program, target: &Target) -> Result<Self, Fault> {
        let (Output { code, ptx, mut symbols }, vendor) = (output, target.processor.vendor);
        let code = code_for(&code, target)?;
        if vendor == Vendor::Amd {
            symbols = binary::addressed_symbols(&code, program.kernels.len())?;
        }
        let all = binary::kernels(&code, vendor)?;
        let kernel = |(symbol, name): (&String, &String)| {
            let kernel = all.iter().find(|kernel| kernel.symbol == *symbol).cloned();
            kernel.ok_or_else(|| Fault::error(format!("`{name}` is not a __global__ function")))
        };
        let kernels = symbols.iter().zip(&program.kernels).map(kernel).collect::<Result<Vec<_>, _>>()?;
        require_wave(program, &kernels)?;
        let (names, signatures) =
            (program.kernels.clone(), Signature::read_all(&code, program.kernels.len())?);
        Ok(Self {
            code,
            library: None,
            names,
            target: target.id.clone(),
            signatures,
            kernels,
            cached,
            vendor,
            ptx,
        })
    }

    /// Code of which only its own metadata is known.
    fn by_metadata(
        code: Vec<u8>,
        cached: bool,
        target: TargetId,
        program: &Program,
        vendor: Vendor,
    ) -> Result<Self, Fault> {
        let all = binary::kernels(&code, vendor)?;
        let kernels = program.kernels.iter().map(|name| prebuilt::kernel_named(name, &all).cloned());
        let kernels = kernels.collect::<Result<Vec<_>, _>>()?;
        require_wave(program, &kernels)?;
        let signatures = kernels.iter().map(|kernel| Signature::of_sizes(&kernel.parameter_sizes)).collect();
        let (names, ptx) = (program.kernels.clone(), String::new());
        Ok(Self { code, library: None, names, target, signatures, kernels, cached, vendor, ptx })
    }

    fn linked(library: Artifact, program: &Program, target: &Target) -> Result<Self, Fault> {
        let vendor = target.processor.vendor;
        let file = object::File::parse(&*library.bytes).map_err(Fault::error)?;
        let bundle = file.section_by_name(".hip_fatbin").and_then(|section| section.data().ok());
        let objects = bundle.and_then(|bundle| binary::code_objects(bundle).ok()).unwrap_or_default();
        let code =
            objects.into_iter().find(|(id, _)| *id == target.id).map(|(_, code)| code).unwrap_or_default();
        let kernels = binary::kernels(&code, vendor).unwrap_or_default();
        Ok(Self {
            names: kernels.iter().map(|kernel| prebuilt::demangled(&kernel.symbol, true)).collect(),
            signatures: Signature::read_all(&library.bytes, program.kernels.len())?,
            target: target.id.clone(),
            cached: library.cached,
            library: Some(library),
            ptx: String::new(),
            code,
            kernels,
            vendor,
        })
    }

    /// The kernels' mangled names.
    pub fn symbols(&self) -> impl Iterator<Item = &String> {
        self.kernels.iter().map(|kernel| &kernel.symbol)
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
                self.symbols()
                    .map(|symbol| InstructionCounts::of_code_object(&self.code, symbol, &disassemble))
                    .collect()
            }
            Vendor::Nvidia if self.ptx.is_empty() => Err(unreadable("a prebuilt cubin has no PTX")),
            Vendor::Nvidia => {
                Ok(self.symbols().map(|symbol| InstructionCounts::of_ptx(&self.ptx, symbol)).collect())
            }
        }
    }
}

/// RDNA runs waves of either size, and its runtime launches whichever the code has without a word.
fn require_wave(program: &Program, kernels: &[Kernel]) -> Result<(), Fault> {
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
