//! `wavecheck bisect`.

use super::bench;
use super::output::Output;
use crate::project::Project;
use crate::run::{BisectRequest, bisect};
use crate::support::exit::{Exit, ExitError};
use clap::{Arg, ArgMatches, Args as _, Command, parser::ValueSource};

#[derive(clap::Args)]
#[command(args = passed_on())]
pub struct Args {
    /// A commit at which the case is right
    good: String,
    /// A later one at which it fails, is lost, or takes another time
    bad: String,
    /// The case's id
    #[arg(value_name = "CASE")]
    id: String,
    /// A shell command that builds each commit first, for a `command` test or a prebuilt binary
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    #[command(flatten)]
    output: Output,
}

fn passed_on() -> Vec<Arg> {
    let is_passed = |id| BisectRequest::FLAGS.contains(&id) || BisectRequest::TIMING_FLAGS.contains(&id);
    let bench = bench::Args::augment_args(Command::new("bench"));
    let flags = bench.get_arguments().filter(|flag| is_passed(flag.get_id().as_str()));
    flags.map(|flag| flag.clone().conflicts_with(clap::builder::Resettable::Reset)).collect()
}

pub fn run(args: Args, matches: &ArgMatches, project: &Project) -> Result<Exit, ExitError> {
    let mut flags = Vec::new();
    for flag in passed_on() {
        let (id, has_value) = (flag.get_id().as_str(), flag.get_action().takes_values());
        let values =
            matches.get_raw(id).filter(|_| matches.value_source(id) != Some(ValueSource::DefaultValue));
        flags.extend(
            values.into_iter().flatten().map(|value| (id.to_owned(), has_value.then(|| value.to_owned()))),
        );
    }
    let borrowed =
        [project.file(), project.python.clone(), project.rocm.clone()].into_iter().flatten().collect();
    let Args { good, bad, id: case, build, output } = args;
    let found = bisect(&BisectRequest { good, bad, case, build, flags, borrowed }, &|line| output.say(line))?;
    output.say(format_args!("\n{found}"));
    output.json(&found).map(|()| found.exit())
}
