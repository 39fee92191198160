//! Trials of the GPU compilers. They run in a worker.

use super::finding::Finding;
use crate::model::chip::Vendor;
use crate::toolchain::compile::{Compiler, OfflineCompiler, run_compiler};
use crate::toolchain::device::Gpu;
use crate::toolchain::driver::{Installation, Rtc, restore_library_path};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const ANY_TARGET: &str = "--offload-arch=gfx900";
/// An empty device compilation, which needs no headers.
const EMPTY_UNIT: [&str; 6] = ["-x", "hip", "--cuda-device-only", "-nogpuinc", "-c", "/dev/null"];

/// Why a trial of a compiler failed.
#[derive(Debug, thiserror::Error)]
pub enum TrialError {
    #[error("cannot start {}: {cause}", .program.display())]
    Unstarted { program: PathBuf, cause: io::Error },
    #[error("{}", first_error(.log))]
    Refused { log: String },
    #[error("hipcc does not say which clang it runs")]
    HiddenClang,
    #[error(transparent)]
    ScratchFolder(#[from] io::Error),
}

pub fn rtc(check: &str, vendor: Vendor, target: &str, rocm: Option<&Path>) -> Finding {
    let compiler = match Rtc::load(vendor, rocm) {
        Ok(compiler) => compiler,
        Err(error) => {
            let cause = format!("cannot build for {target}: {error}");
            return Finding::warning(
                check,
                cause,
                "install hipRTC or NVRTC, or run with `--compiler offline`",
            );
        }
    };
    let flag = if vendor == Vendor::Amd { "--offload-arch" } else { "--gpu-architecture" };
    match compiler.compile(include_str!("square_root.hip"), &[format!("{flag}={target}")], &[]) {
        Ok(_) => Finding::ok(check, format!("builds for {target}")),
        Err(log) => Finding::warning(
            check,
            format!("cannot build for {target}: {}", first_error(&log.to_string())),
            "use a release of the toolkit that supports the chip, with its device libraries",
        ),
    }
}

pub fn emulator(check: &str, rocm: Option<&Path>) -> Finding {
    match Rtc::load(Vendor::Amd, rocm) {
        Ok(compiler) => Finding::ok(check, format!("builds with HIP {}", compiler.version())),
        Err(_) => Finding::warning(
            check,
            "with no hipRTC, `--device emu` runs only prebuilt code and `--compiler offline`",
            Compiler::Rtc.how_to_install(),
        ),
    }
}

pub fn offline(check: &str, vendor: Vendor, rocm: Option<&Path>) -> Finding {
    let describe = |found: OfflineCompiler| {
        // With no target, hipcc would ask the machine for its GPUs.
        let target = (vendor == Vendor::Amd).then_some(ANY_TARGET);
        let version =
            run_compiler(found.command().args(target).arg("--version")).map_err(|fault| fault.message)?;
        let version = String::from_utf8_lossy(&version);
        let line = version.lines().find(|line| line.contains("clang version") || line.contains("release"));
        Ok(format!("{}: {}", found.path().display(), line.unwrap_or("of an unknown version")))
    };
    match OfflineCompiler::find(vendor, rocm).map_err(|fault| fault.message).and_then(describe) {
        Ok(description) => Finding::ok(check, description),
        Err(cause) => Finding::warning(check, cause, "only `--compiler offline` and OpenMP need one"),
    }
}

/// The driver looks for `ocml.bc` and the chip's own bitcode while it plans a compilation.
pub fn device_libraries(check: &str, compiler: &OfflineCompiler, targets: &[String]) -> Finding {
    if targets.is_empty() {
        return Finding::skipped(check, "no AMD GPU is visible, and the fleet has no AMD target");
    }
    let refusal = |target: &String| {
        Some((target.clone(), plan(compiler, &[&format!("--offload-arch={target}")]).err()?.to_string()))
    };
    let refused: Vec<(String, String)> = targets.iter().filter_map(refusal).collect();
    let Some((_, cause)) = refused.first() else {
        return Finding::ok(check, format!("found for {}", targets.join(", ")));
    };
    let cure = if cause.contains("device library") {
        "install the rocm-device-libs of this compiler's release, or point HIP_DEVICE_LIB_PATH at the folder of ocml.bc"
    } else {
        "use a compiler that knows the chip (--rocm PATH)"
    };
    let names: Vec<&str> = refused.iter().map(|(target, _)| target.as_str()).collect();
    Finding::warning(check, format!("cannot build for {}: {cause}", names.join(", ")), cure)
}

pub fn linker_wrapper(check: &str, compiler: &OfflineCompiler) -> Finding {
    // A driver that does not find a program prints the bare name.
    let arguments = [ANY_TARGET, "-print-prog-name=clang-linker-wrapper"];
    let printed = run_compiler(compiler.command().args(arguments)).unwrap_or_default();
    let printed = String::from_utf8_lossy(&printed);
    match printed.lines().next_back().map(Path::new).filter(|path| path.is_absolute() && path.is_file()) {
        Some(path) => Finding::ok(check, path.display()),
        None => Finding::warning(
            check,
            "the compiler has no clang-linker-wrapper, with which OpenMP offloading and the new offload driver link",
            "install it: it is in clang-tools-NN on Debian and Ubuntu, and in rocm-llvm from AMD",
        ),
    }
}

/// The chips that the result of `--offload-arch=native` is compared with.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Chips {
    /// Each visible GPU's real chip, and the one that the runtime takes it for.
    visible: BTreeSet<(String, String)>,
    /// All chips, masked ones included. Newer compilers read the topology themselves, and so name those too.
    present: BTreeSet<String>,
}

impl Chips {
    pub fn of(gpus: &[Gpu]) -> Self {
        let amd = || gpus.iter().filter(|gpu| gpu.vendor == Vendor::Amd);
        let both = |gpu: &Gpu| Some((gpu.physical_target.clone()?, gpu.processor()?.to_owned()));
        Self {
            visible: amd().filter(|gpu| gpu.ordinal.is_some()).filter_map(both).collect(),
            present: amd().filter_map(both).flat_map(<[String; 2]>::from).collect(),
        }
    }
}

pub fn native(check: &str, compiler: &OfflineCompiler, chips: &Chips) -> Finding {
    if chips.visible.is_empty() {
        return Finding::skipped(check, "no AMD GPU is visible");
    }
    judge_native(
        check,
        plan(compiler, &["-nogpulib", "--offload-arch=native"]).map(|plan| processors(&plan)),
        chips,
    )
}

fn judge_native(check: &str, resolved: Result<BTreeSet<String>, TrialError>, chips: &Chips) -> Finding {
    let real: BTreeSet<&str> = chips.visible.iter().map(|(real, _)| real.as_str()).collect();
    let claimed: BTreeSet<&str> = chips.visible.iter().map(|(_, claim)| claim.as_str()).collect();
    let list = |chips: &BTreeSet<&str>| Vec::from_iter(chips.iter().copied()).join(",");
    let cure =
        format!("pass --offload-arch={}, and check what the compiler's amdgpu-arch prints", list(&claimed));
    let resolved: BTreeSet<&str> = match &resolved {
        Ok(resolved) => resolved.iter().map(String::as_str).collect(),
        Err(cause) => {
            return Finding::warning(check, format!("--offload-arch=native is refused: {cause}"), cure);
        }
    };
    let found = format!(
        "--offload-arch=native means {}",
        if resolved.is_empty() { "nothing".to_owned() } else { list(&resolved) }
    );
    let foreign = resolved.iter().any(|chip| !chips.present.contains(*chip));
    match (real.is_subset(&resolved), claimed.is_subset(&resolved)) {
        (true, true) if !foreign => Finding::ok(check, found),
        (false, true) if !foreign => Finding::warning(
            check,
            format!("{found}, as the override claims, and the real chip is {}", list(&real)),
            "unset HSA_OVERRIDE_GFX_VERSION to build for the real chip",
        ),
        (true, false) if !foreign => Finding::warning(
            check,
            format!("{found}, and under the override the runtime loads only {}", list(&claimed)),
            cure,
        ),
        _ => Finding::error(check, format!("{found}, but the GPU is {}", list(&real)), cure),
    }
}

/// The compiler as a plain clang. hipcc passes `--offload-arch` on for HIP source only, so for it this is the clang behind it.
pub fn clang(compiler: &OfflineCompiler, rocm: Option<&Path>) -> Result<Command, TrialError> {
    if !compiler.path().file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"hipcc")) {
        return Ok(compiler.command());
    }
    let plan = plan(compiler, &["-nogpulib", ANY_TARGET])?;
    let program =
        plan.lines().find_map(|line| Some(line.split_once("\" \"-cc1\"")?.0.trim_start_matches([' ', '"'])));
    let mut command = Command::new(program.ok_or(TrialError::HiddenClang)?);
    restore_library_path(&mut command);
    command.args(
        Installation::find(Vendor::Amd, rocm).root.map(|root| format!("--rocm-path={}", root.display())),
    );
    Ok(command)
}

/// The commands that the driver would run for an empty unit, or its first error.
fn plan(compiler: &OfflineCompiler, flags: &[&str]) -> Result<String, TrialError> {
    let (succeeded, log) = outcome(compiler.command().args(flags).args(EMPTY_UNIT).arg("-###"))?;
    // With `-###`, older drivers print their errors and still exit 0.
    if succeeded && !log.contains(": error: ") { Ok(log) } else { Err(TrialError::Refused { log }) }
}

fn processors(plan: &str) -> BTreeSet<String> {
    let after = plan.split("\"-target-cpu\" \"").skip(1);
    after
        .filter_map(|rest| rest.split('"').next())
        .filter(|cpu| cpu.starts_with("gfx"))
        .map(str::to_owned)
        .collect()
}

/// Whether a command succeeded, and all that it printed.
pub fn outcome(command: &mut Command) -> Result<(bool, String), TrialError> {
    let output = command.env("LC_ALL", "C").stdin(Stdio::null()).output();
    let output =
        output.map_err(|cause| TrialError::Unstarted { program: command.get_program().into(), cause })?;
    Ok((
        output.status.success(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    ))
}

pub fn first_error(log: &str) -> String {
    let line = log.lines().find(|line| line.contains("error")).or_else(|| log.lines().next());
    line.unwrap_or("it printed nothing").trim().chars().take(300).collect()
}

#[cfg(test)]
mod tests {
    use super::super::finding::Level;
    use super::*;

    #[test]
    fn holds_native_against_the_real_chip() {
        for (real, claim, resolved, level) in [
            ("gfx1101", "gfx1101", "gfx1101", Level::Ok),
            ("gfx1101", "gfx1101", "gfx1101 gfx1036", Level::Ok),
            ("gfx1101", "gfx1101", "gfx1036", Level::Error),
            ("gfx1101", "gfx1101", "gfx906", Level::Error),
            ("gfx1101", "gfx1101", "gfx1101 gfx906", Level::Error),
            ("gfx1101", "gfx1101", "", Level::Error),
            ("gfx1031", "gfx1030", "gfx1030", Level::Warning),
            ("gfx1031", "gfx1030", "gfx1031", Level::Warning),
        ] {
            let chips = Chips {
                visible: [(real.to_owned(), claim.to_owned())].into(),
                present: [real, claim, "gfx1036"].map(str::to_owned).into(),
            };
            let found = resolved.split_whitespace().map(str::to_owned).collect();
            assert_eq!(judge_native("", Ok(found), &chips).status, level, "{resolved} for {real} as {claim}");
        }
    }
}
