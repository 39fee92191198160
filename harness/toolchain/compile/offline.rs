//! hipcc, amdclang++ or clang, and nvcc.

use super::host::{on_path, versions_on_path};
use super::run_compiler;
use crate::model::chip::{TargetId, Vendor};
use crate::model::status::Fault;
use crate::toolchain::driver::{Installation, Output, restore_library_path};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A compiler that runs as a program.
#[derive(Clone, Debug)]
pub struct OfflineCompiler {
    path: PathBuf,
    installation: Installation,
}

impl OfflineCompiler {
    /// `HIPCXX` or `CUDACXX` if set, else the installation's own compiler. `PATH` is searched only if no installation was chosen.
    pub fn find(vendor: Vendor, rocm: Option<&Path>) -> Result<Self, Fault> {
        let installation = Installation::find(vendor, rocm);
        let (variable, inside, wanted): (_, &[&str], _) = match vendor {
            Vendor::Amd => (
                "HIPCXX",
                &["bin/hipcc", "bin/amdclang++", "llvm/bin/clang++", "lib/llvm/bin/clang++", "bin/clang++"],
                "hipcc, amdclang++ or clang++",
            ),
            Vendor::Nvidia => ("CUDACXX", &["bin/nvcc"], "nvcc"),
        };
        let path = if let Some(named) = std::env::var(variable).ok().filter(|named| !named.is_empty()) {
            let path = if named.contains('/') { std::path::absolute(&named).ok() } else { on_path(&named) };
            path.filter(|path| path.is_file())
                .ok_or_else(|| Fault::error(format!("{variable} names {named}, which is no program")))?
        } else {
            let own = inside
                .iter()
                .filter_map(|name| Some(installation.root.as_ref()?.join(name)))
                .find(|path| path.is_file());
            let elsewhere = || match (installation.chosen_by, vendor) {
                (Some(_), _) => None,
                (None, Vendor::Amd) => on_path("hipcc")
                    .or_else(|| on_path("amdclang++"))
                    .or_else(|| versions_on_path("clang++").next()),
                (None, Vendor::Nvidia) => on_path("nvcc"),
            };
            own.or_else(elsewhere).ok_or_else(|| {
                Fault::error(format!("{}; {variable} can name the compiler", installation.lacks(wanted)))
            })?
        };
        Ok(Self { path, installation })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The compiler, told which installation to use.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        restore_library_path(&mut command);
        if self.installation.vendor == Vendor::Amd {
            // Beside a CUDA toolkit, hipcc may otherwise hand the source to nvcc.
            command.env("HIP_PLATFORM", "amd");
            if let (false, Some(root)) = (self.is_hipcc(), &self.installation.root) {
                command.arg(format!("--rocm-path={}", root.display()));
                // clang looks there last, so it would take the system's HIP headers if there are any.
                if root != Path::new("/usr") && root.join("include/hip").is_dir() {
                    command.arg("-isystem").arg(root.join("include"));
                }
            }
        }
        command
    }

    /// What the compiler says of its version. For hipcc that covers the clang behind it.
    pub(super) fn version(&self) -> Vec<u8> {
        let mut command = self.command();
        if self.is_hipcc() {
            // With no target, hipcc would ask the machine for its GPUs.
            command.arg("--offload-arch=gfx900");
        }
        command.arg("--version").output().map(|output| output.stdout).unwrap_or_default()
    }

    fn is_hipcc(&self) -> bool {
        self.path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"hipcc"))
    }

    /// The folder of the vendor's libraries.
    pub(super) fn libraries(&self) -> Option<&Path> {
        self.installation.libraries.as_deref()
    }

    /// Writes `text` to the file `input` in the folder `scratch`, and gives what the compiler makes of it.
    fn run(
        &self,
        before: &[String],
        (input, text): (&str, &str),
        after: &[String],
        scratch: &Path,
    ) -> Result<Vec<u8>, Fault> {
        let failed = |error| Fault::error(format!("cannot use a file in {}: {error}", scratch.display()));
        let (input, output) = (scratch.join(input), scratch.join("output"));
        fs::write(&input, text).map_err(failed)?;
        // A compiler that is killed leaves its temporary files where they are removed with the rest.
        run_compiler(
            self.command().env("TMPDIR", scratch).args(before).arg(input).args(after).arg("-o").arg(&output),
        )?;
        fs::read(output).map_err(failed)
    }

    /// Builds `unit` into a shared library for the host, which holds the code for `target` and links `libraries`.
    pub(super) fn link(
        &self,
        unit: &str,
        target: &TargetId,
        flags: &[String],
        libraries: &[PathBuf],
        scratch: &Path,
    ) -> Result<Vec<u8>, Fault> {
        let (own, input, to_linker) = match self.installation.vendor {
            // With lines, the virtual card can say where a finding is.
            Vendor::Amd => {
                (format!("-shared -fPIC -gline-tables-only --offload-arch={target}"), "unit.hip", "-Wl,")
            }
            Vendor::Nvidia => (format!("-shared -Xcompiler=-fPIC -arch={target}"), "unit.cu", "-Xlinker="),
        };
        // Each library is then sure to run its own functions, whatever was loaded before it.
        let mut after = vec![format!("{to_linker}--no-undefined,-Bsymbolic")];
        for (folder, name) in libraries.iter().filter_map(|file| file.parent().zip(file.file_name())) {
            let folder = folder.display();
            after.extend([
                format!("-L{folder}"),
                format!("-l:{}", name.display()),
                format!("{to_linker}-rpath={folder}"),
            ]);
        }
        after.extend(self.libraries().map(|folder| format!("-L{}", folder.display())));
        after.extend((self.installation.vendor == Vendor::Amd).then(|| "-lamdhip64".to_owned()));
        let before: Vec<String> = own.split(' ').map(str::to_owned).chain(flags.iter().cloned()).collect();
        self.run(&before, (input, unit), &after, scratch)
    }

    /// The rule for `make` that lists what AMD's compiler reads for `unit`.
    pub(super) fn rule(
        &self,
        unit: &str,
        target: &TargetId,
        flags: &[String],
        scratch: &Path,
    ) -> Result<Vec<u8>, Fault> {
        let own = ["-M".to_owned(), "--cuda-device-only".to_owned(), format!("--offload-arch={target}")];
        self.run(&[&own, flags].concat(), ("unit.hip", unit), &[], scratch)
    }

    /// Compiles `unit`, which ends with the address of each of its `kernels`, in the folder `scratch`.
    pub(super) fn compile(
        &self,
        unit: &str,
        target: &TargetId,
        flags: &[String],
        kernels: usize,
        scratch: &Path,
    ) -> Result<Output, Fault> {
        let run = |options: &[&str], input: &str, text: &str| {
            let options = options.iter().map(|option| option.to_string()).chain(flags.iter().cloned());
            self.run(&Vec::from_iter(options), (input, text), &[], scratch)
        };
        if self.installation.vendor == Vendor::Amd {
            let mode = if self.is_hipcc() { "--genco" } else { "--cuda-device-only" };
            let bundle = run(&[mode, &format!("--offload-arch={target}")], "unit.hip", unit)?;
            let unreadable =
                |cause| Fault::error(format!("cannot read what {} wrote: {cause}", self.path.display()));
            let objects =
                crate::binary::code_objects(&bundle).map_err(|error| unreadable(error.to_string()))?;
            let found = objects.into_iter().find(|(built, _)| built == target);
            let (_, code) = found.ok_or_else(|| unreadable(format!("it holds no code for {target}")))?;
            return Ok(Output { code, ..Output::default() });
        }
        let arch = format!("-arch={target}");
        let ptx = run(&["-ptx", &arch], "unit.cu", unit)?;
        let (ptx, symbols) = take_addresses(&String::from_utf8_lossy(&ptx), kernels)
            .ok_or_else(|| Fault::error("nvcc left out a kernel; is each `kernel` a __global__ function?"))?;
        let code = run(&["-cubin", &arch], "unit.ptx", &ptx)?;
        Ok(Output { code, ptx, symbols })
    }
}

/// Reads each kernel's mangled name from the variable that holds its address, and removes those
/// variables, so that the driver loads no more than NVRTC would have made.
fn take_addresses(ptx: &str, kernels: usize) -> Option<(String, Vec<String>)> {
    let (mut kept, mut symbols) = (String::new(), vec![None; kernels]);
    for line in ptx.lines() {
        let variable =
            line.split_once(" wavecheck_address_").filter(|(before, _)| before.contains(".global"));
        match variable.and_then(|(_, rest)| rest.split_once(" = ")) {
            Some((index, symbol)) => {
                *symbols.get_mut(index.parse::<usize>().ok()?)? =
                    Some(symbol.trim_end_matches(';').to_owned())
            }
            None => kept.extend([line, "\n"]),
        }
    }
    Some((kept, symbols.into_iter().collect::<Option<_>>()?))
}
