//! Whether an OpenMP target region runs on the GPU. Falling back to the host is silent, and gives right results.

use super::compilers::{TrialError, clang, first_error, outcome};
use super::finding::Finding;
use crate::model::chip::Vendor;
use crate::toolchain::compile::{Cache, OfflineCompiler};
use crate::toolchain::device::{Gpu, masks};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::process::Command;

/// The GPU to try. Left to itself, OpenMP takes ROCr's first, even one that HIP's mask hides.
#[derive(Serialize, Deserialize)]
pub struct TrialGpu {
    target: String,
    rocr_index: Option<usize>,
}

impl TrialGpu {
    pub fn among(gpus: &[Gpu]) -> Option<Self> {
        let visible = gpus.iter().filter(|gpu| gpu.vendor == Vendor::Amd && gpu.ordinal.is_some());
        let safe = visible.filter(|gpu| gpu.override_problem().is_none());
        let gpu = safe.min_by_key(|gpu| (gpu.device.is_none(), gpu.integrated))?;
        Some(Self { target: gpu.processor()?.to_owned(), rocr_index: gpu.rocr_index })
    }
}

pub fn trial(
    check: &str,
    compiler: &OfflineCompiler,
    rocm: Option<&Path>,
    gpu: Option<&TrialGpu>,
) -> Finding {
    let Some(gpu) = gpu else {
        return Finding::skipped(check, "no AMD GPU that could run it is visible");
    };
    // The number to send to the GPU. It is odd and small, so that it never equals its own bits reversed.
    let question = std::process::id() << 1 | 1;
    match clang(compiler, rocm).and_then(|clang| build_and_run(clang, gpu, question)) {
        Ok((succeeded, output)) => judge(check, question, succeeded, &output),
        Err(cause) => Finding::warning(
            check,
            format!("an OpenMP target region does not build: {cause}"),
            "install the OpenMP offloading runtime: openmp-extras from AMD, or the libomp and liboffload of this clang",
        ),
    }
}

fn build_and_run(mut command: Command, gpu: &TrialGpu, question: u32) -> Result<(bool, String), TrialError> {
    // Some machines mount /tmp so that no program runs from it.
    let cache = Cache::open();
    let folder = tempfile::tempdir_in(cache.root())?;
    let (source, program) = (folder.path().join("openmp.cpp"), folder.path().join("openmp"));
    std::fs::write(&source, include_str!("openmp.cpp"))?;

    command.args(["-O1", "-fopenmp"]).arg(format!("--offload-arch={}", gpu.target));
    let alone = gpu.rocr_index.map(masks::only).unwrap_or_default();
    match outcome(command.args(["-x", "c++"]).arg(&source).arg("-o").arg(&program))? {
        (true, _) => outcome(Command::new(&program).arg(question.to_string()).envs(alone)),
        (false, log) => Err(TrialError::Refused { log }),
    }
}

fn judge(check: &str, question: u32, succeeded: bool, output: &str) -> Finding {
    let answer = output.lines().find_map(|line| line.strip_prefix("answer ")?.parse::<u32>().ok());
    let cure = "run an OpenMP program with OMP_TARGET_OFFLOAD=mandatory LIBOMPTARGET_INFO=-1 to see why, and mend what is reported above";
    match answer.filter(|_| succeeded) {
        Some(answer) if answer == question.reverse_bits() => {
            Finding::ok(check, "a target region executed a GPU instruction")
        }
        Some(answer) if answer == question => {
            let disabled =
                std::env::var("OMP_TARGET_OFFLOAD").is_ok_and(|value| value.eq_ignore_ascii_case("disabled"));
            let cure = if disabled { "unset OMP_TARGET_OFFLOAD, which is set to `disabled`" } else { cure };
            Finding::error(check, "a target region ran on the host, in silence", cure)
        }
        Some(_) => Finding::error(check, "a target region gave a wrong answer", cure),
        None => Finding::warning(
            check,
            format!("a program with a target region fails: {}", first_error(output)),
            cure,
        ),
    }
}
