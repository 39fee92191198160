//! Builds a code object from AMD's assembly language, with clang.

use super::host::{on_path, versions_on_path};
use super::surroundings::stamp;
use super::{Artifact, Cache, Key, Surroundings, run_compiler};
use crate::model::chip::{Target, Vendor};
use crate::model::status::Fault;
use crate::plan::Program;
use crate::toolchain::driver::Installation;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The installation's own clang, else the newest on `PATH`. Any clang has AMD's assembler.
pub fn find(rocm: Option<&Path>) -> Result<PathBuf, Fault> {
    let root = Installation::find(Vendor::Amd, rocm).root;
    let inside = ["llvm/bin/clang++", "lib/llvm/bin/clang++", "bin/amdclang++"].into_iter();
    let own = inside.filter_map(|name| Some(root.as_ref()?.join(name))).find(|path| path.is_file());
    own.or_else(|| on_path("amdclang++"))
        .or_else(|| versions_on_path("clang++").next())
        .ok_or_else(|| Fault::error("no clang was found to assemble it; run `sudo apt install clang lld`"))
}

pub fn assemble(
    program: &Program,
    target: &Target,
    rocm: Option<&Path>,
    cache: &Cache,
) -> Result<Artifact, Fault> {
    let source = program.code.file();
    if target.processor.vendor != Vendor::Amd {
        return Err(Fault::error(format!(
            "{} is AMD's assembly, and {} is NVIDIA's chip; give the variant `requires = [\"amd\"]`",
            source.display(),
            target.id
        )));
    }
    let is_preprocessed = source.extension().is_some_and(|ending| ending == "S");
    let language = if is_preprocessed { "assembler-with-cpp" } else { "assembler" };
    let mut flags = ["--target=amdgcn-amd-amdhsa", "-nostdlib", "-x", language].map(str::to_owned).to_vec();
    flags.push(format!("-mcpu={}", target.id));
    let folders = source.parent().into_iter().chain(program.include.iter().map(PathBuf::as_path));
    flags.extend(folders.map(|folder| format!("-I{}", folder.display())));
    let define = if is_preprocessed { "-D" } else { "-Wa,-defsym," };
    flags.extend(program.defines.iter().map(|(name, value)| format!("{define}{name}={value}")));
    flags.extend_from_slice(&program.flags);
    let clang = find(rocm)?;
    let key = Key::new("assembly").with(&(stamp(&clang), &flags));
    cache.get_or_build(
        &key.with_source(source, &program.include, &program.words(), &Surroundings::default()),
        |scratch| {
            let output = scratch.join("kernel.co");
            run_compiler(
                Command::new(&clang).env("TMPDIR", scratch).args(&flags).arg(source).arg("-o").arg(&output),
            )?;
            std::fs::read(output).map_err(Fault::error)
        },
    )
}
