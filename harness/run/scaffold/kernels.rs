//! The kernels of a file, with the best account of their parameters that can be had.

use super::scan::{self, Declared, Parameter};
use crate::binary::{self, Kernel};
use crate::model::chip::{Target, Vendor};
use crate::plan::{Code, Program};
use crate::support::files::read_text;
use crate::toolchain::compile::batch::{self, Task};
use crate::toolchain::compile::{Compiler, Options, demangled};
use std::num::NonZeroUsize;
use std::path::Path;

const LARGEST_SOURCE: u64 = 16 << 20;
const LARGEST_BINARY: u64 = 1 << 30;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("it is larger than the limit of {} GiB", LARGEST_BINARY >> 30)]
    TooLarge,
    #[error(transparent)]
    Format(#[from] binary::FormatError),
    #[error("{0}")]
    Build(String),
}

#[derive(Default)]
pub struct Found {
    pub kernels: Vec<Described>,
    pub is_binary: bool,
    pub needs_offline: bool,
    /// Why the types come from the text, and not from a compiler.
    pub unconfirmed: Option<String>,
    /// The kernels of a source that no name alone picks out.
    pub overloaded: Vec<String>,
}

pub struct Described {
    pub declared: Declared,
    /// For each parameter, the types of its fields if it is a plain struct.
    pub fields: Vec<Vec<String>>,
    pub largest_block: Option<u32>,
}

impl From<Declared> for Described {
    fn from(declared: Declared) -> Self {
        Self { fields: vec![Vec::new(); declared.parameters.len()], declared, largest_block: None }
    }
}

/// `program` is the file as a variant would build it.
pub fn read(program: Program, target: &Target, rocm: Option<&Path>) -> Result<Found, ReadError> {
    let file = program.code.file().to_owned();
    if file.metadata()?.len() > LARGEST_BINARY {
        return Err(ReadError::TooLarge);
    }
    match binary::code_objects(&std::fs::read(&file)?) {
        Ok(objects) => {
            let vendor = |name: &str| if name.starts_with("sm_") { Vendor::Nvidia } else { Vendor::Amd };
            let all = objects.first().map(|(id, code)| binary::kernels(code, vendor(&id.processor)));
            let all = all.transpose().map_err(|fault| ReadError::Build(fault.message))?.unwrap_or_default();
            return Ok(Found { kernels: by_metadata(&all), is_binary: true, ..Found::default() });
        }
        Err(binary::FormatError::UnknownFormat) => {}
        Err(other) => return Err(other.into()),
    }
    let mut written = scan::kernels(&read_text(&file, LARGEST_SOURCE)?);
    let scratch = tempfile::tempdir()?;
    let code = scratch.path().join("code");
    let build = |kernels: Vec<String>, compiler| {
        let (program, options) = (
            Program { kernels, ..program.clone() },
            Options { compiler, rocm: rocm.map(Path::to_owned), ..Options::default() },
        );
        let task = Task { program, target: target.clone(), options, file: Some(code.clone()) };
        batch::build_all(&[task], NonZeroUsize::MIN, || {}).remove(0)
    };
    let first_try = build(Vec::new(), Compiler::Rtc).map(|_| Compiler::Rtc);
    let compiler = match first_try
        .or_else(|fault| build(Vec::new(), Compiler::Offline).map(|_| Compiler::Offline).or(Err(fault)))
    {
        Ok(compiler) => compiler,
        Err(fault) if matches!(program.code, Code::Assembly(_)) => {
            return Err(ReadError::Build(fault.message));
        }
        Err(fault) => {
            let unconfirmed = fault.message.lines().next().map(str::to_owned);
            return Ok(Found {
                kernels: written.into_iter().map(Described::from).collect(),
                unconfirmed,
                ..Found::default()
            });
        }
    };
    let built = binary::kernels(&std::fs::read(&code)?, target.processor.vendor)
        .map_err(|fault| ReadError::Build(fault.message))?;
    let (mut kernels, mut overloaded) = (by_metadata(&built), Vec::new());
    if !matches!(program.code, Code::Assembly(_)) {
        let mangled =
            kernels.iter().map(|kernel| &kernel.declared.name).filter(|name| name.starts_with("_Z"));
        overloaded.extend(mangled.map(|symbol| demangled(symbol, false)));
        // An instance of a template is left to the template's own test.
        kernels
            .retain(|kernel| !kernel.declared.name.contains('<') && !kernel.declared.name.starts_with("_Z"));
        let names = kernels.iter().map(|kernel| kernel.declared.name.clone()).collect();
        let signatures = build(names, compiler).map(|built| built.signatures).unwrap_or_default();
        for (index, kernel) in kernels.iter_mut().enumerate() {
            let own = written.extract_if(.., |own| own.name == kernel.declared.name).next();
            let own = own
                .map(|own| own.parameters)
                .filter(|own| own.len() == kernel.fields.len())
                .unwrap_or_default();
            kernel
                .declared
                .parameters
                .iter_mut()
                .zip(own)
                .for_each(|(parameter, own)| parameter.name = own.name);
            for (at, mut parts) in
                signatures.get(index).map(|signature| signature.spellings()).into_iter().flatten().enumerate()
            {
                match parts.len() {
                    1 => kernel.declared.parameters[at].spelling = parts.remove(0),
                    _ => kernel.fields[at] = parts,
                }
            }
        }
    }
    kernels.extend(written.into_iter().filter(|own| !own.template.is_empty()).map(Described::from));
    Ok(Found {
        kernels,
        overloaded,
        needs_offline: compiler == Compiler::Offline && !program.offline,
        ..Found::default()
    })
}

/// A mangled name holds its parameters' types. Any other kernel gives only their sizes.
fn by_metadata(all: &[Kernel]) -> Vec<Described> {
    let describe = |kernel: &Kernel| {
        let (name, full) = (demangled(&kernel.symbol, true), demangled(&kernel.symbol, false));
        let listed = full.strip_prefix(&name).and_then(|rest| rest.strip_prefix('(')?.strip_suffix(')'));
        let listed =
            listed.map(scan::parameters).filter(|listed| listed.len() == kernel.parameter_sizes.len());
        let own = kernel.arguments.iter().filter(|argument| !argument.is_hidden());
        let is_pointer: Vec<bool> = own.map(|argument| argument.kind != "by_value").collect();
        let by_size = |(at, size): (usize, &usize)| {
            let spelling = if is_pointer.get(at).copied().unwrap_or(*size == 8) {
                "void *".to_owned()
            } else {
                format!("{size} bytes")
            };
            Parameter { spelling, ..Parameter::default() }
        };
        let parameters =
            listed.unwrap_or_else(|| kernel.parameter_sizes.iter().enumerate().map(by_size).collect());
        let is_overloaded = all.iter().filter(|other| demangled(&other.symbol, true) == name).count() > 1;
        let name =
            if is_overloaded { kernel.symbol.clone() } else { name.replace("(anonymous namespace)::", "") };
        Described {
            largest_block: kernel.largest_block,
            ..Declared { name, template: Vec::new(), parameters }.into()
        }
    };
    all.iter().map(describe).collect()
}
