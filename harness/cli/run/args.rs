//! The flags of `run` and `bench`.

use crate::cli::output::Output;
use crate::cli::selection::Selection;
use crate::cli::targets::Installation;
use crate::toolchain::compile::{Compiler, Profile};
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

pub const DEFAULT_TIMEOUT: &str = "120";

#[derive(clap::Args, Clone, Debug)]
pub struct Args {
    #[command(flatten)]
    pub selection: Selection,
    /// gpu, all, any, hip:N, cuda:N, a target such as gfx90a, sim, or sim:TARGET; a list takes several
    #[arg(long, value_name = "LIST", default_value = "gpu")]
    pub device: Vec<String>,
    /// Run every eligible variant, not only the first
    #[arg(long)]
    pub all_variants: bool,
    /// Run only the variant of this name
    #[arg(long, value_name = "NAME", conflicts_with = "all_variants")]
    pub variant: Option<String>,
    /// Only tests whose sources or declarations differ from a git ref [default: that of --against, else HEAD]
    #[arg(long, value_name = "GIT_REF", num_args = 0..=1)]
    pub changed: Option<Option<String>>,
    /// Run part I of N, counting from 1
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<(usize, usize)>,

    /// One compiler, or a list to cover each
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "rtc",
        help_heading = "Building"
    )]
    pub compiler: Vec<Compiler>,
    /// One profile, or a list to cover each
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "release",
        help_heading = "Building"
    )]
    pub profile: Vec<Profile>,
    /// Let a prebuilt binary supply the code of another chip in the device's family
    #[arg(long, help_heading = "Building")]
    pub allow_sibling: bool,
    #[command(flatten, next_help_heading = "Building")]
    pub installation: Installation,

    /// The seed of the inputs [default: a new one for each run]
    #[arg(long, env = "WAVECHECK_SEED", help_heading = "Checking")]
    pub seed: Option<u64>,
    /// Verify each case N times, and fail on any bad one
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..), help_heading = "Checking")]
    pub repeat: u32,
    /// Write the inputs, output and reference as .npy, with a picture of the errors
    #[arg(long, value_name = "DIR", help_heading = "Checking")]
    pub dump: Option<PathBuf>,
    /// Seconds for a case whose test sets no timeout
    #[arg(long, value_name = "SECONDS", default_value = DEFAULT_TIMEOUT, value_parser = seconds, help_heading = "Checking")]
    pub timeout: Duration,
    /// How many compilers or simulated cases run at once [default: the number of cores]
    #[arg(long, short, value_name = "N", help_heading = "Checking")]
    pub jobs: Option<NonZeroUsize>,

    #[command(flatten, next_help_heading = "Recording")]
    pub output: Output,
    /// Write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Add the run to this history, each result as it finishes
    #[arg(long, value_name = "DIR")]
    pub history: Option<PathBuf>,
    /// Go on with the interrupted run in the history
    #[arg(long)]
    pub resume: bool,
    /// The release or commit under test [default: the suites' commit]
    #[arg(long)]
    pub label: Option<String>,
    /// The name under which the history files this machine [default: its class]
    #[arg(long, value_name = "NAME")]
    pub machine: Option<String>,
}

impl Args {
    /// Whether it tries a few cases, as a failure's rerun does. In a history it would pass for a night.
    pub fn is_a_trial(&self) -> bool {
        let is_narrowed =
            !self.selection.filters.is_empty() || self.variant.is_some() || self.changed.is_some();
        is_narrowed && self.label.is_none() && self.machine.is_none() && !self.resume
    }
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let numbers = text
        .split_once('/')
        .and_then(|(part, of)| Some((part.trim().parse().ok()?, of.trim().parse().ok()?)));
    numbers
        .filter(|(part, of)| (1..=*of).contains(part))
        .ok_or_else(|| "expected I/N with I from 1 to N, such as 1/4".to_owned())
}

/// Short enough to type, and to survive a reader that takes JSON numbers for floats.
pub fn new_seed() -> u64 {
    RandomState::new().hash_one(()) % 1_000_000_000
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 1e6);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "expected seconds, above 0 and at most 1000000".to_owned())
}
