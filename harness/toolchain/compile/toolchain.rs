//! One GPU compiler, and the cached builds that it makes.

use super::diagnostics::run_time_failure;
use super::flags::{flags, project_flags, take_architecture};
use super::surroundings::{stamp, steering_flags};
use super::unit::{for_each_kernel, header_root};
use super::{
    Artifact, Cache, Compiler, Key, OfflineCompiler, Options, Surroundings, library_files, steering,
    translation_unit,
};
use crate::model::chip::{Target, TargetId, Vendor};
use crate::model::status::Fault;
use crate::plan::{Code, Program};
use crate::suite::Link;
use crate::toolchain::driver::{Installation, Output, Rtc};
use std::path::{Path, PathBuf};

/// A compiler that was found, and loaded if it is a library.
pub(super) struct Toolchain {
    vendor: Vendor,
    tool: Tool,
    /// The toolkit's headers, which a run-time compiler does not find itself.
    headers: Option<PathBuf>,
    around: Surroundings,
    /// Identifies this compiler. Every cache key of its builds starts from this one.
    key: Key,
}

enum Tool {
    Rtc(Rtc),
    Offline(OfflineCompiler),
}

impl Toolchain {
    pub fn find(vendor: Vendor, options: &Options) -> Result<Self, Fault> {
        let rocm = options.rocm.as_deref();
        let installation = Installation::find(vendor, rocm);
        // hipRTC is a thin layer over comgr, which is upgraded on its own.
        let libraries =
            ["libamd_comgr", "libamdhip64"].map(|stem| installation.library(stem).as_deref().map(stamp));
        let bitcode = installation.root.as_ref().map(|root| stamp(&root.join("amdgcn/bitcode")));
        let key = Key::new("gpu").with(&(steering(), libraries, bitcode));
        let installed = installation.root.as_ref().map(|root| root.join("include"));
        if options.compiler == Compiler::Offline {
            let compiler = OfflineCompiler::find(vendor, rocm)?;
            let beside = compiler.path().ancestors().nth(2).map(|root| root.join("include"));
            let (around, toolkit) = surroundings(vendor, [installed, beside]);
            let key = key.with(&(stamp(compiler.path()), compiler.version(), toolkit));
            return Ok(Self { vendor, tool: Tool::Offline(compiler), headers: None, around, key });
        }
        let rtc = Rtc::load(vendor, rocm)?;
        let marker = if vendor == Vendor::Amd { "hip/hip_version.h" } else { "cuda_fp16.h" };
        // The headers that match a library lie beside its folder, one or two levels up.
        let beside = rtc.file().ancestors().skip(2).take(2).map(Path::to_owned);
        let usual = (vendor == Vendor::Nvidia && installation.chosen_by.is_none())
            .then(|| PathBuf::from("/usr/local/cuda"));
        let mut folders =
            beside.chain(installation.root.clone()).chain(usual).map(|root| root.join("include"));
        let headers = folders.find(|folder| folder.join(marker).is_file());
        if vendor == Vendor::Nvidia && headers.is_none() {
            return Err(Fault::error(installation.lacks("include/cuda_fp16.h")));
        }
        let (around, toolkit) = surroundings(vendor, [installed, headers.clone()]);
        let key = key.with(&(stamp(rtc.file()), rtc.version(), toolkit));
        Ok(Self { vendor, tool: Tool::Rtc(rtc), headers, around, key })
    }

    /// The compiler's file.
    pub fn path(&self) -> &Path {
        match &self.tool {
            Tool::Rtc(rtc) => rtc.file(),
            Tool::Offline(compiler) => compiler.path(),
        }
    }

    /// What the compiler is given for `program`.
    fn input(
        &self,
        program: &Program,
        target: &Target,
        options: &Options,
        cache: &Cache,
    ) -> Result<Input, Fault> {
        let mut unit = translation_unit(program, target.processor.wave)?;
        // NVRTC gives mangled names itself.
        let names_kernels = self.vendor == Vendor::Nvidia && options.compiler == Compiler::Rtc;
        if !names_kernels && matches!(program.code, Code::Source(_)) {
            unit += &for_each_kernel(program, "WAVECHECK_ADDRESS");
        }
        let headers = header_root(cache)?;
        let own =
            [project_flags(self.vendor, options.profile, &program.project_flags), program.flags.clone()]
                .concat();
        let mut flags =
            flags(self.vendor, options.compiler, options.profile, &headers, &program.include, &own);
        if target.id.processor.ends_with("-generic") {
            // Generic targets exist from version 6 on, and LLVM 19 defaults to 5.
            flags.insert(0, "-mcode-object-version=6".to_owned());
        }
        // From CUDA 13 on, libcu++ has a folder of its own.
        let toolkit = self.headers.iter().flat_map(|folder| [folder.clone(), folder.join("cccl")]);
        flags
            .extend(toolkit.filter(|folder| folder.is_dir()).map(|folder| format!("-I{}", folder.display())));
        let key = self.key.clone().with(&(&target.id, &unit, &flags));
        let key = key.with_source(program.code.file(), &program.include, &program.words(), &self.around);
        let architecture = take_architecture(&mut flags, &target.id);
        Ok(Input { unit, architecture, flags, key })
    }

    /// Compiles the kernels of `program`. The flag is true if the result came from the cache.
    pub fn compile(
        &self,
        program: &Program,
        target: &Target,
        options: &Options,
        cache: &Cache,
    ) -> Result<(Output, bool), Fault> {
        let Input { unit, architecture, flags, key } = self.input(program, target, options, cache)?;
        let artifact = cache.get_or_build(&key, |scratch| {
            let Output { mut code, ptx, symbols } = match &self.tool {
                Tool::Offline(compiler) => {
                    compiler.compile(&unit, &architecture, &flags, program.kernels.len(), scratch)?
                }
                Tool::Rtc(rtc) => self.compile_at_run_time(rtc, &unit, &flags, program, &architecture)?,
            };
            let mut bytes = rmp_serde::to_vec(&(ptx, symbols)).map_err(Fault::error)?;
            bytes.append(&mut code);
            Ok(bytes)
        })?;
        let mut code = &artifact.bytes[..];
        let (ptx, symbols) = rmp_serde::from_read(&mut code).map_err(Fault::error)?;
        Ok((Output { code: code.to_vec(), ptx, symbols }, artifact.cached))
    }

    fn compile_at_run_time(
        &self,
        rtc: &Rtc,
        unit: &str,
        flags: &[String],
        program: &Program,
        architecture: &TargetId,
    ) -> Result<Output, Fault> {
        let modern = self.vendor == Vendor::Amd && rtc.version().0[0] >= 6;
        let option = if modern { "--offload-arch" } else { "--gpu-architecture" };
        let flags = [&[format!("{option}={architecture}")], flags].concat();
        rtc.compile(unit, &flags, &program.kernels).map_err(|log| run_time_failure(&log.to_string()))
    }

    /// Builds the host functions of `program` into a shared library.
    pub fn link(
        &self,
        program: &Program,
        link: &Link,
        target: &Target,
        options: &Options,
        cache: &Cache,
    ) -> Result<Artifact, Fault> {
        let Tool::Offline(compiler) = &self.tool else {
            unreachable!("a call is planned for the offline compiler")
        };
        let Input { unit, architecture, flags, key } = self.input(program, target, options, cache)?;
        let libraries =
            library_files(link, compiler.libraries()).into_iter().collect::<Result<Vec<_>, _>>()?;
        let stamps: Vec<_> = libraries.iter().map(|file| (file.as_os_str(), stamp(file))).collect();
        cache.get_or_build(&key.with(&stamps), |scratch| {
            compiler.link(&unit, &architecture, &flags, &libraries, scratch)
        })
    }

    /// The files that AMD's compiler reads for `program`, as it lists them itself.
    pub fn dependencies(
        &self,
        program: &Program,
        target: &Target,
        options: &Options,
        cache: &Cache,
    ) -> Result<Vec<PathBuf>, Fault> {
        let Input { unit, architecture, mut flags, key } = self.input(program, target, options, cache)?;
        let rule = cache.get_or_build(&key.with("dependencies"), |scratch| match &self.tool {
            Tool::Offline(compiler) => compiler.rule(&unit, &architecture, &flags, scratch),
            Tool::Rtc(rtc) => {
                let file = scratch.join("rule");
                flags.extend(["-MD".to_owned(), format!("-MF{}", file.display())]);
                self.compile_at_run_time(rtc, &unit, &flags, program, &architecture)?;
                std::fs::read(file).map_err(Fault::error)
            }
        })?;
        // `make` escapes a space as a shell does, and knows no quotes.
        let rule = String::from_utf8_lossy(&rule.bytes).replace("\\\n", " ").replace("$$", "$");
        let words = shlex::split(&rule.replace('\'', "\\'").replace('"', "\\\"")).unwrap_or_default();
        Ok(words.iter().filter_map(|word| Path::new(word).canonicalize().ok()).collect())
    }
}

struct Input {
    unit: String,
    architecture: TargetId,
    flags: Vec<String>,
    key: Key,
}

/// What surrounds a compiler with these toolkit header folders, and the stamps of the headers that any build may read.
fn surroundings(vendor: Vendor, toolkit: [Option<PathBuf>; 2]) -> (Surroundings, Vec<String>) {
    let system = ["/usr/local/include", "/usr/include"].map(PathBuf::from);
    let mut toolkit: Vec<PathBuf> = toolkit.into_iter().flatten().collect();
    toolkit.dedup();
    match vendor {
        Vendor::Amd => {
            let stamps = toolkit.iter().map(|folder| stamp(&folder.join("hip"))).collect();
            (Surroundings::new(steering_flags(), toolkit.into_iter().chain(system)), stamps)
        }
        // CUDA's headers have no folder of their own, and are too large to read for each program.
        Vendor::Nvidia => {
            let stamps = toolkit.iter().filter(|folder| !system.contains(folder)).map(|folder| stamp(folder));
            let stamps = stamps.collect();
            (Surroundings::new(steering_flags(), system), stamps)
        }
    }
}
