//! The flags of `run`, `hunt` and `bench`.

use crate::backend::WaveChoice;
use crate::cli::output::{Output, note};
use crate::cli::selection::Selection;
use crate::cli::targets::Installation;
use crate::plan::VariantChoice;
use crate::project::Project;
use crate::run::{Request, Run, Settings, new_seed};
use crate::suite::{Overrides, Purpose};
use crate::support::exit::ExitError;
use crate::toolchain::compile::{self, Compiler, Profile};
use crate::verify::Harshness;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

pub const DEFAULT_TIMEOUT: &str = "120";

#[derive(clap::Args, Clone, Debug, Default)]
pub struct Args {
    #[command(flatten)]
    pub selection: Selection,
    /// Run these parameters in place of the listed ones, such as m=3,n=5
    #[arg(long, value_name = "NAME=VALUE,...")]
    pub case: Option<Overrides>,
    /// gpu, all, any, hip:N, cuda:N, a target such as gfx90a, emu[:TARGET] or sim[:TARGET]; a list takes several
    #[arg(long, value_name = "LIST", default_value = "gpu")]
    pub device: Vec<String>,
    /// Run every eligible variant, not only the first
    #[arg(long)]
    pub all_variants: bool,
    /// Also run each test's `vendor` variant; `bench` then gives the share of its rate
    #[arg(long, conflicts_with = "variant")]
    pub vendor: bool,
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
    /// On sim, also build each variant with AMD's compiler, and fail the cases of one that it rejects
    #[arg(long, help_heading = "Building")]
    pub also_build: bool,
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
    /// Show what each kernel prints, even if it passes (on emu and sim)
    #[arg(long, help_heading = "Checking")]
    pub printf: bool,
    /// Write one wave's instructions and registers, in a file for each result (on emu)
    #[arg(long, value_name = "DIR", help_heading = "Checking")]
    pub trace: Option<PathBuf>,
    /// The block, and the wave in it, that --trace follows [default: 0,0,0:0]
    #[arg(long, value_name = "X,Y,Z:WAVE", requires = "trace", help_heading = "Checking")]
    pub trace_wave: Option<WaveChoice>,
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
    /// Reads the suites, finds the devices, and plans the run that these flags ask for.
    pub fn prepare(
        &self,
        project: &Project,
        purpose: Purpose,
        against: Option<&str>,
    ) -> Result<Run, ExitError> {
        if purpose == Purpose::Bench && self.case.is_some() {
            return Err(ExitError::usage(
                "--case is for `run` and `hunt`; to time a shape, add it to the test's `bench`",
            ));
        }
        if purpose == Purpose::Bench && self.also_build {
            return Err(ExitError::usage("--also-build is for `run` on the simulator"));
        }
        let history =
            self.history.clone().or_else(|| project.history.clone().filter(|_| !self.is_a_spot_check()));
        self.prepare_with(project, purpose, against, history, false)
    }

    /// The same for a rehearsal of timing, which is never kept.
    pub fn prepare_rehearsal(&self, project: &Project) -> Result<Run, ExitError> {
        self.prepare_with(project, Purpose::Bench, None, None, true)
    }

    /// The same for a hunt, which is no night and so is kept only where `--history` asks.
    pub fn prepare_hunt(&self, project: &Project) -> Result<Run, ExitError> {
        if self.resume {
            return Err(ExitError::usage("a hunt cannot be resumed; start another, which draws new values"));
        }
        if self.printf || self.trace.is_some() || self.also_build {
            return Err(ExitError::usage(
                "--printf, --trace and --also-build are for `run`; add them to a failure's rerun command",
            ));
        }
        self.prepare_with(project, Purpose::Run, None, self.history.clone(), false)
    }

    fn prepare_with(
        &self,
        project: &Project,
        purpose: Purpose,
        against: Option<&str>,
        history: Option<PathBuf>,
        is_rehearsal: bool,
    ) -> Result<Run, ExitError> {
        if self.resume && history.is_none() {
            return Err(ExitError::usage(
                "--resume needs the history that the run was written to; add --history DIR",
            ));
        }
        let request = Request {
            against: against.map(str::to_owned),
            history,
            is_rehearsal,
            ..self.request(project, purpose)
        };
        Run::prepare(
            request,
            self.selection.sources.load(project)?,
            &self.installation.search(project),
            &note,
        )
    }

    /// What these flags ask for, with no history.
    pub fn request(&self, project: &Project, purpose: Purpose) -> Request {
        let rocm = self.installation.rocm(project).map(PathBuf::from);
        Request {
            purpose,
            is_rehearsal: false,
            filter: self.selection.filter(),
            case: self.case.clone(),
            devices: self.device.join(","),
            breadth: match &self.variant {
                Some(name) => VariantChoice::Named(name.clone()),
                None if self.all_variants => VariantChoice::All,
                None if self.vendor => VariantChoice::FirstAndVendor,
                None => VariantChoice::First,
            },
            changed: self.changed.clone(),
            against: None,
            shard: self.shard,
            builds: self.builds(&rocm),
            assumed: self.installation.assumed(),
            settings: Settings {
                seed: self.seed.unwrap_or_else(new_seed),
                repeat: self.repeat,
                dump: self.dump.clone(),
                printf: self.printf,
                trace: self.trace.clone().map(|folder| (folder, self.trace_wave.unwrap_or_default())),
                timeout: self.timeout,
                jobs: self
                    .jobs
                    .or_else(|| std::thread::available_parallelism().ok())
                    .map_or(1, NonZeroUsize::get),
                rocm,
                python: project.python.clone(),
                harshness: (purpose == Purpose::Run).then_some(if project.harsh {
                    Harshness::Usual
                } else {
                    Harshness::SpecialOnly
                }),
            },
            history: None,
            resume: self.resume,
            seed_is_chosen: self.seed.is_some(),
            project_file: project.file(),
            label: self.label.clone(),
            machine: self.machine.clone(),
        }
    }

    /// Each compiler with each profile, once.
    fn builds(&self, rocm: &Option<PathBuf>) -> Vec<compile::Options> {
        let mut builds = Vec::new();
        for (&compiler, &profile) in
            self.compiler.iter().flat_map(|compiler| std::iter::repeat(compiler).zip(&self.profile))
        {
            let build =
                compile::Options { compiler, profile, rocm: rocm.clone(), allow_sibling: self.allow_sibling };
            if !builds.contains(&build) {
                builds.push(build);
            }
        }
        builds
    }

    /// Whether it runs only a few cases, as a failure's rerun does.
    /// Such a run stays out of the project's history, where it would look like a whole night.
    fn is_a_spot_check(&self) -> bool {
        let is_narrowed =
            !self.selection.filters.is_empty() || self.variant.is_some() || self.changed.is_some();
        self.case.is_some() || (is_narrowed && self.label.is_none() && self.machine.is_none() && !self.resume)
    }
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(part, of)| Some((part.trim().parse().ok()?, of.trim().parse().ok()?)));
    numbers
        .filter(|(part, of)| (1..=*of).contains(part))
        .ok_or("expected I/N with I from 1 to N, such as 1/4")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 1e6);
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds, above 0 and at most 1000000")
}
