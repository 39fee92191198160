//! Builds the runtime, and programs against it, with the host's C++ compiler.

use super::flags::{self, Build};
use super::rewrite::{self, Dialect, REFUSAL, USE_EMULATOR};
use super::variant_flags::VariantFlags;
use super::{loops, macros, symbols};
use crate::model::chip::Target;
use crate::model::status::Fault;
use crate::plan::Program;
use crate::toolchain::compile::{
    Artifact, Cache, HostCompiler, Key, prelude_folder, run_compiler, translation_unit,
};
use include_dir::{Dir, include_dir};
use std::path::{Path, PathBuf};
use std::process::Command;

static HEADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/harness/backend/sim/include");
static RUNTIME: Dir = include_dir!("$CARGO_MANIFEST_DIR/harness/backend/sim/runtime");

/// The host compiler, set up to build for the simulator of one target.
pub struct Toolchain {
    host: &'static HostCompiler,
    cache: Cache,
    pub target: Target,
    /// The simulator's headers, and the prelude.
    pub headers: [PathBuf; 2],
    /// Every build links to this entry, so it is held to keep it in the cache.
    runtime: Artifact,
}

impl Toolchain {
    /// Builds the runtime, unless the cache has it.
    pub fn new(target: &Target, cache: &Cache) -> Result<Self, Fault> {
        let host = HostCompiler::find()?;
        let unpack = |dir| cache.unpack(dir).map_err(|error| unwritable(cache.root(), &error));
        let (headers, sources) = (unpack(&HEADERS)?, unpack(&RUNTIME)?);
        let key = Key::new("simulator runtime").with(host.identity()).with(&flags::runtime());
        let runtime =
            cache.get_or_build(&key.with(headers.as_os_str()).with(sources.as_os_str()), |scratch| {
                let output = scratch.join("runtime.so");
                let mut command = host.command();
                command.args(flags::runtime()).arg("-I").arg(&headers).arg(sources.join("runtime.cpp"));
                run_compiler(command.arg("-o").arg(&output))?;
                std::fs::read(&output).map_err(|error| unwritable(scratch, &error))
            })?;
        let headers = [headers, prelude_folder(cache)?];
        Ok(Self { host, cache: cache.clone(), target: target.clone(), headers, runtime })
    }

    /// How far apart shared variables lie: twice what a block may have, or more.
    pub fn shared_slot(&self) -> usize {
        (self.target.processor.shared_kib.min(1024) as usize * 2048).next_power_of_two()
    }

    /// A shared library with `wavecheck_entry_N` for each kernel.
    pub fn build(&self, program: &Program, variant: &VariantFlags, build: Build) -> Result<Artifact, Fault> {
        let mut unit = macros::definitions(&self.target, self.shared_slot(), variant.cu_mode);
        unit += &translation_unit(program, self.target.processor.wave)?;
        for (index, kernel) in program.kernels.iter().enumerate() {
            unit += &format!(
                "#line {} \"kernel in suite.toml\"\nWAVECHECK_ENTRY({index}, {kernel})\n",
                index + 1
            );
        }
        // What an `@` file holds can name headers too.
        let words = [program.words(), variant.preprocessor.clone()].concat();
        // The rewriter's own source is part of the key, since a change to it changes the build.
        let key = Key::new("simulator")
            .with(&[include_str!("rewrite.rs"), include_str!("tokens.rs"), include_str!("loops.rs")])
            .with(&(&unit, flags::linker(), flags::kernel(build, self.host.is_clang(), true)))
            .with(&(&self.target.processor, flags::preprocessor()))
            .with(&[false, true].map(flags::half_rounding))
            .with(&[self.runtime.path.as_os_str(), self.headers[1].as_os_str()])
            .with(variant)
            .with_source(program.code.file(), &program.include, &words, self.host.surroundings());
        self.cache.get_or_build(&key, |scratch| self.compile(&unit, program, variant, build, scratch))
    }

    fn compile(
        &self,
        unit: &str,
        program: &Program,
        variant: &VariantFlags,
        build: Build,
        scratch: &Path,
    ) -> Result<Vec<u8>, Fault> {
        let write = |name: &str, text: &str| {
            let path = scratch.join(name);
            std::fs::write(&path, text).map(|()| path).map_err(|error| unwritable(scratch, &error))
        };
        let mut command = self.host.command();
        command.args(flags::preprocessor());
        for folder in self.headers.iter().chain(&program.include) {
            command.arg("-I").arg(folder);
        }
        command.args(&variant.preprocessor).args(&variant.language).arg(write("unit.cpp", unit)?);
        let preprocessed = run_compiler(&mut command).map_err(note_missing_names)?;

        let is_clang = self.host.is_clang();
        let headers = &self.headers[0].to_string_lossy();
        let dialect =
            Dialect { processor: &self.target.processor, is_clang, headers, shared_slot: self.shared_slot() };
        let rewritten = rewrite::rewrite(&String::from_utf8_lossy(&preprocessed), &dialect)?;

        let output = scratch.join("kernel.so");
        let link = |command: &mut Command| {
            run_compiler(command.arg(&self.runtime.path).args(flags::linker()).arg("-o").arg(&output))
        };
        let mut command = self.host.command();
        command
            .args(flags::kernel(build, is_clang, rewritten.has_vectors))
            .args(flags::half_rounding(rewritten.has_bf16))
            .args(&variant.language)
            .arg(write("unit.ii", &rewritten.text)?);
        if build == Build::Lockstep {
            let assembly = run_compiler(command.args(["-S", "-o", "-"]))?;
            let marked = loops::mark(&String::from_utf8_lossy(&assembly));
            link(self.host.command().arg(write("unit.s", &marked)?))?;
        } else {
            // The stub for a missing builtin may be the cause of the compile error, so name that builtin.
            link(&mut command).map_err(|fault| match rewritten.refusals.first() {
                Some(refusal) => Fault::error(format!("{}\nnote: {refusal}", fault.message)),
                None => note_missing_names(fault),
            })?;
        }
        let library = std::fs::read(&output).map_err(|error| unwritable(scratch, &error))?;

        // A refusal counts only if its code survives optimisation. The lockstep build keeps dead code, so only the
        // quick build is checked.
        if build == Build::Quick {
            let imports = symbols::imports(&library)?;
            let mut refusals = rewritten.refusals.iter().enumerate();
            if let Some((_, reason)) =
                refusals.find(|(index, _)| imports.contains(&format!("{REFUSAL}{index}")))
            {
                return Err(Fault::error(reason));
            }
            if imports.iter().any(|name| ["malloc", "calloc", "_Znwm", "_Znam"].contains(&name.as_str())) {
                return Err(Fault::error(
                    "the simulator does not implement malloc or new in a kernel; use `scratch`",
                ));
            }
        }
        Ok(library)
    }
}

/// Adds a note to an error about an unknown name or header. The source may be right, and use a part of HIP that the
/// simulator lacks.
fn note_missing_names(fault: Fault) -> Fault {
    const SIGNS: [&str; 10] = [
        "undeclared identifier",
        "unknown type name",
        "no member named",
        "no type named",
        "file not found",
        "not declared",
        "not been declared",
        "not name a type",
        "not a member",
        "No such file",
    ];
    if !SIGNS.iter().any(|sign| fault.message.contains(sign)) {
        return fault;
    }
    Fault::error(format!(
        "{}\nnote: the simulator has only the common part of HIP's device side; if `wavecheck build` accepts this \
         source, {USE_EMULATOR}, or give the simulator other code under `#ifdef WAVECHECK_SIMULATED`",
        fault.message
    ))
}

fn unwritable(folder: &Path, error: &std::io::Error) -> Fault {
    Fault::error(format!(
        "cannot use the cache folder {}: {error}; set WAVECHECK_CACHE to move it",
        folder.display()
    ))
}
