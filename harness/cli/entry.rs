//! Parses the command line and hands over to a command.

use super::project::Project;
use super::{archive, bench, compare, fleet, machine, output, plan, run, starter, toolchain};
use crate::support::exit::{Exit, ExitError};
use crate::support::process::{self, Channel};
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
    /// Verify, time, and compare with the baseline
    Bench(Box<bench::Args>),
    /// Show which variant each test gets on each target, and why
    Plan(plan::Args),
    #[command(flatten)]
    Toolchain(toolchain::Command),
    #[command(flatten)]
    Machine(machine::Command),
    /// Show what changed between two records
    Compare(compare::Args),
    #[command(flatten)]
    Archive(archive::Command),
    /// Run the night across machines, on Slurm or on this box
    Fleet(Box<fleet::Args>),
    #[command(flatten)]
    Starter(starter::Command),
}

/// Runs the `wavecheck` command with this process's arguments.
pub fn main() -> ExitCode {
    serve_if_worker(&Closures::default()).unwrap_or_else(|| finish(dispatch(&Cli::command().get_matches())))
}

/// Prints why a command stopped, if it did, and gives its exit code.
pub(super) fn finish(outcome: Result<Exit, ExitError>) -> ExitCode {
    outcome
        .inspect_err(|error| output::note(format_args!("error: {error}")))
        .unwrap_or_else(|error| error.exit)
        .into()
}

/// Does a worker's work, if this process was started as one.
pub(super) fn serve_if_worker(closures: &Closures) -> Option<ExitCode> {
    process::role().map(|role| finish(serve(&role, closures)))
}

fn dispatch(matches: &ArgMatches) -> Result<Exit, ExitError> {
    let cli = Cli::from_arg_matches(matches).unwrap_or_else(|error| error.exit());
    // Before anything can stop the command, a mistake in wavecheck.toml included.
    matches.subcommand().map_or(Ok(()), |(name, flags)| prepare_files(name, flags))?;
    // Only the commands that use wavecheck.toml can be stopped by a mistake in it.
    let project = Project::find;
    match cli.command {
        Command::Run(args) => run::run(&args, &project()?),
        Command::Bench(args) => bench::run(&args, &project()?),
        Command::Compare(args) => compare::run(&args, &project()?),
        Command::Plan(args) => plan::run(&args, &project()?),
        Command::Toolchain(command) => command.run(&project()?),
        Command::Machine(command) => command.run(&project()?),
        Command::Archive(command) => command.run(&project()?),
        Command::Starter(command) => command.run(Cli::command()),
        Command::Fleet(args) => fleet::run(&args, &project()?),
    }
}

/// Sees that a command which stops early, or is killed, leaves no older result where its own belongs.
fn prepare_files(command: &str, flags: &ArgMatches) -> Result<(), ExitError> {
    let named = |flag| Some((flag, flags.try_get_one::<PathBuf>(flag).ok()??.as_path()));
    let files: Vec<_> = ["json", "junit", "markdown", "bencher"].into_iter().filter_map(named).collect();
    output::reserve(&files)?;
    if !["run", "bench", "build", "fleet"].contains(&command) {
        return Ok(());
    }
    files.iter().filter(|(flag, _)| *flag != "junit").for_each(|(_, path)| output::withdraw(path));
    named("junit").map_or(Ok(()), |(_, path)| run::mark_unfinished(path))
}

fn serve(role: &str, closures: &Closures) -> Result<Exit, ExitError> {
    let channel = Channel::open()
        .map_err(|error| ExitError::usage(format!("only wavecheck starts workers: {error}")))?;
    crate::run::serve(role, &channel, closures.clone());
    machine::serve(role, &channel);
    toolchain::serve(role, &channel);
    Ok(Exit::Success)
}
