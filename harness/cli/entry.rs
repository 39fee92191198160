//! Parses the command line and hands over to a command.

use super::output::finish;
use super::worker::serve_if_worker;
use super::{
    bench, bisect, build, check, compare, crosscheck, devices, doctor, exec, fleet, hunt, import, inspect,
    output, plan, report, run, starter, tune,
};
use crate::project::Project;
use crate::support::exit::ExitError;
use crate::verify::Closures;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};
use std::path::PathBuf;
use std::process::ExitCode;

/// Tests and benchmarks GPU kernels on real GPUs.
#[derive(Parser)]
#[command(name = "wavecheck", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Verify kernels against their CPU references
    Run(Box<run::Args>),
    /// Search for values and shapes on which a kernel fails, and shrink what is found
    Hunt(Box<hunt::Args>),
    /// Verify, time, and compare with the baseline
    #[command(mut_arg("case", |flag| flag.hide(true)))]
    Bench(Box<bench::Args>),
    /// Check a patch: build, emulate and time the tests that it touches, before and after
    Check(Box<check::Args>),
    /// Verify and time the combinations of a variant's `tune`, and find the fastest
    Tune(Box<tune::Args>),
    /// Find the commit that broke, lost or slowed a case
    Bisect(bisect::Args),
    /// Run the bundled suites on an AMD card and on the emulator, and report every difference in bits
    Crosscheck(Box<run::Args>),
    /// Run any ROCm program, unchanged, on an emulated card
    Exec(exec::Args),
    /// Show which variant each test gets on each target, and why
    Plan(plan::Args),
    /// Build code objects for chosen targets, and report what each kernel uses. Needs no GPU
    Build(build::Args),
    /// List this machine's GPUs, and why any cannot be used
    Devices(devices::Args),
    /// Say what is wrong with this machine's GPUs and toolchains, and how to mend it
    Doctor(doctor::Args),
    /// List the GPU targets inside libraries, bundles and install trees
    Inspect(inspect::Args),
    /// Show what changed between two records
    Compare(compare::Args),
    /// Add other tools' results, or a CSV of times, to a history
    Import(import::Args),
    /// Build a static site, or a summary, from a history
    Report(report::Args),
    /// Run the night across machines, on Slurm or on this box
    Fleet(Box<fleet::Args>),
    #[command(flatten)]
    Starter(starter::Command),
}

/// Runs the `wavecheck` command with this process's arguments.
pub fn main() -> ExitCode {
    let flags =
        || Cli::command().try_get_matches().unwrap_or_else(|error| output::exit_for_arguments(&error));
    serve_if_worker(&Closures::default()).unwrap_or_else(|| finish(dispatch(&flags())))
}

fn dispatch(matches: &ArgMatches) -> Result<ExitCode, ExitError> {
    let cli = Cli::from_arg_matches(matches).unwrap_or_else(|error| error.exit());
    // This comes before anything that can fail, including reading wavecheck.toml.
    matches.subcommand().map_or(Ok(()), |(name, flags)| prepare_files(name, flags))?;
    // Read lazily, so that an error in wavecheck.toml stops only the commands that use it.
    let project = Project::find;
    let exit = match cli.command {
        Command::Exec(args) => return args.run(&project()?).map(ExitCode::from),
        Command::Check(args) => return check::run(&args, &project()?).map(ExitCode::from),
        Command::Tune(args) => tune::run(&args, &project()?),
        Command::Run(args) => run::run(&args, &project()?),
        Command::Hunt(args) => hunt::run(&args, &project()?),
        Command::Bench(args) => bench::run(&args, &project()?),
        Command::Bisect(args) => {
            bisect::run(args, matches.subcommand().map_or(matches, |own| own.1), &project()?)
        }
        Command::Crosscheck(args) => crosscheck::run(*args, &project()?),
        Command::Compare(args) => compare::run(&args, &project()?),
        Command::Plan(args) => plan::run(&args, &project()?),
        Command::Build(args) => build::run(&args, &project()?),
        Command::Devices(args) => args.run(&project()?),
        Command::Doctor(args) => args.run(&project()?),
        Command::Inspect(args) => args.run(&project()?),
        Command::Import(args) => import::run(args, &project()?),
        Command::Report(args) => report::run(args, &project()?),
        Command::Starter(command) => command.run(Cli::command()),
        Command::Fleet(args) => fleet::run(&args, &project()?),
    };
    exit.map(ExitCode::from)
}

/// Ensures that a command which stops early, or is killed, leaves no older result in its output files.
fn prepare_files(command: &str, flags: &ArgMatches) -> Result<(), ExitError> {
    let named = |flag| Some((flag, flags.try_get_one::<PathBuf>(flag).ok()??.as_path()));
    let files: Vec<_> = ["json", "junit", "markdown", "bencher"].into_iter().filter_map(named).collect();
    output::reserve(&files)?;
    if !["run", "hunt", "bench", "build", "fleet", "exec", "check", "tune", "bisect", "crosscheck"]
        .contains(&command)
    {
        return Ok(());
    }
    files.iter().filter(|(flag, _)| *flag != "junit").for_each(|(_, path)| output::move_aside(path));
    named("junit").map_or(Ok(()), |(_, path)| run::mark_unfinished(path))
}
