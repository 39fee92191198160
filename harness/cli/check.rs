//! `wavecheck check`.

use super::output;
use super::run::{self, Console};
use crate::model::record::ObjectionKind;
use crate::project::Project;
use crate::run::{BenchOptions, Check};
use crate::suite::Purpose;
use crate::support::exit::ExitError;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The version to compare with [default: the merge base with the upstream or default branch]
    #[arg(long, value_name = "GIT_REF")]
    against: Option<String>,
    /// Report these as intended trades, and do not fail on them
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    accept: Vec<ObjectionKind>,
    /// The targets to build and emulate [default: the fleet]
    #[arg(long, value_name = "LIST")]
    arch: Vec<String>,
    /// Leave this machine's card alone
    #[arg(long)]
    no_card: bool,
    /// Also write the report to FILE
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    #[command(flatten)]
    common: run::Common,
}

/// Gives the exit code.
pub fn run(args: &Args, project: &Project) -> Result<u8, ExitError> {
    let flags = args.common.as_run(&[]);
    let check = Check {
        request: flags.request(project, Purpose::Run),
        search: flags.installation.search(project),
        targets: flags.installation.targets(&args.arch, project)?,
        against: args.against.clone(),
        accept: args.accept.clone(),
        timing: (!args.no_card).then(BenchOptions::default),
        read_scope: Project::scope_in,
    };
    let record =
        check.run(flags.selection.sources.load(project)?, &mut Console::new(&flags).without_heading())?;
    let text = crate::report::check::markdown(&record);
    flags.output.say(&text);
    args.markdown.iter().try_for_each(|path| output::write(path, &format!("{text}\n")))?;
    flags.output.json(&record).map(|()| record.exit)
}
