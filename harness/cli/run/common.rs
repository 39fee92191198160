//! The flags of `run` that `check` and `tune` take too.

use super::Args;
use super::args::{DEFAULT_TIMEOUT, seconds};
use crate::cli::output::Output;
use crate::cli::selection::{Selection, Sources};
use crate::cli::targets::Installation;
use crate::toolchain::compile::{Compiler, Profile};
use std::num::NonZeroUsize;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Common {
    /// The device, as for `run`
    #[arg(long, default_value = "gpu")]
    device: String,
    /// Which of the vendor's compilers to use
    #[arg(long, value_enum, default_value_t)]
    compiler: Compiler,
    /// The seed of the inputs [default: a new one for each run]
    #[arg(long, env = "WAVECHECK_SEED")]
    seed: Option<u64>,
    /// Seconds for a case whose test sets no timeout
    #[arg(long, value_name = "SECONDS", default_value = DEFAULT_TIMEOUT, value_parser = seconds)]
    timeout: Duration,
    /// How many compilers or emulated cases run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    installation: Installation,
    #[command(flatten)]
    output: Output,
}

impl Common {
    pub fn as_run(&self, filters: &[String]) -> Args {
        Args {
            selection: Selection { filters: filters.to_vec(), exact: false, sources: self.sources.clone() },
            device: vec![self.device.clone()],
            compiler: vec![self.compiler],
            profile: vec![Profile::Release],
            seed: self.seed,
            repeat: 1,
            timeout: self.timeout,
            jobs: self.jobs,
            installation: self.installation.clone(),
            output: self.output.clone(),
            ..Args::default()
        }
    }
}
