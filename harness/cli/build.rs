//! `wavecheck build`.

use super::output::{Output, note};
use super::selection::Selection;
use super::targets::Installation;
use crate::project::Project;
use crate::report::builds::listing;
use crate::run::{BuildRequest, exit_for_build};
use crate::suite::Purpose;
use crate::support::exit::{Exit, ExitError};
use crate::toolchain::compile::{Compiler, Options, Profile};
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Target ids or `native`, separated by commas, semicolons or spaces [default: the fleet]
    #[arg(long, value_name = "LIST")]
    arch: Vec<String>,
    /// The folder for the code objects
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Which of the vendor's compilers to use
    #[arg(long, value_enum, default_value_t)]
    compiler: Compiler,
    /// How much to optimise
    #[arg(long, value_enum, default_value_t)]
    profile: Profile,
    /// Let a prebuilt binary supply the code of another chip in the target's family
    #[arg(long)]
    allow_sibling: bool,
    /// How many compilers run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    installation: Installation,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args, project: &Project) -> Result<Exit, ExitError> {
    let suites = args.selection.sources.load(project)?;
    let rocm = args.installation.rocm(project).map(PathBuf::from);
    let request = BuildRequest {
        targets: args.installation.targets(&args.arch, project)?,
        cases: suites.cases(&args.selection.filter(), &[Purpose::Run, Purpose::Bench])?,
        options: Options {
            compiler: args.compiler,
            profile: args.profile,
            rocm,
            allow_sibling: args.allow_sibling,
        },
        assumed: args.installation.assumed(),
        out: &args.out,
        goes_on_without_compiler: false,
    };
    let plan = request.plan()?;
    let workers =
        args.jobs.unwrap_or_else(|| std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN));
    let progress = indicatif::ProgressBar::new(plan.programs() as u64);
    let record = plan.build(workers, || progress.inc(1));
    progress.finish_and_clear();

    args.output.say(format_args!("suites: {}", suites.origins().join(", ")));
    for compiler in plan.compilers() {
        args.output.say(format_args!("compiler: {} ({})", compiler.display(), args.profile.name()));
    }
    args.output.say(format_args!("\n{}", listing(&record.builds)));
    if let [first, others @ ..] = &record.other_files[..] {
        let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        note(format_args!(
            "warning: {} also holds code that this build did not make: {first}{more}",
            args.out.display()
        ));
    }
    args.output.json(&record)?;
    exit_for_build(&record)
}
