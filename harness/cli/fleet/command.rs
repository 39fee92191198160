//! The flags of `fleet`, and which part of a night they ask for.

use super::conclude::{announce, conclude};
use super::{prepare, submit, wait};
use crate::cli::output::{Output, note};
use crate::cli::project::Project;
use crate::cli::selection::Sources;
use crate::fleet::slurm::{self, Queue};
use crate::fleet::{Night, local, script};
use crate::support::exit::{Exit, ExitError};
use crate::support::process::{interrupted, watch_for_interrupts};
use std::path::PathBuf;

const STARTING: [&str; 9] =
    ["wait", "local", "dry_run", "machine", "label", "suites", "bundled", "history", "out"];

#[derive(clap::Args)]
pub struct Args {
    /// Wait for the night, print its verdict, and exit with its code
    #[arg(long)]
    wait: bool,
    /// Run the night on this box without Slurm, one shard after another
    #[arg(long)]
    pub(super) local: bool,
    /// Print the jobs and their scripts, and start nothing
    #[arg(long)]
    dry_run: bool,
    /// Only this machine of the fleet; may be repeated
    #[arg(long, value_name = "NAME")]
    pub(super) machine: Vec<String>,
    /// The release or commit under test [default: the suites' commit, else the date]
    #[arg(long)]
    pub(super) label: Option<String>,
    /// The seed of the inputs on every machine [default: a new one for each night]
    #[arg(long, env = "WAVECHECK_SEED")]
    pub(super) seed: Option<u64>,
    #[command(flatten)]
    pub(super) sources: Sources,
    /// The history, which every node must reach [default: `history` in wavecheck.toml, else reports/history]
    #[arg(long, value_name = "DIR")]
    pub(super) history: Option<PathBuf>,
    /// The folder to build the site in [default: `site` in wavecheck.toml, else reports/site]
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
    /// Judge the night in this folder on what it has so far, as its last job does
    #[arg(long, value_name = "NIGHT", conflicts_with_all = STARTING)]
    merge: Option<PathBuf>,
    /// Cancel the unfinished shards of the night in this folder, as its deadline does
    #[arg(long, value_name = "NIGHT", conflicts_with_all = STARTING, conflicts_with = "merge")]
    expire: Option<PathBuf>,
    #[command(flatten)]
    pub(super) output: Output,
}

pub fn run(args: &Args, project: &Project) -> Result<Exit, ExitError> {
    let output = &args.output;
    if let Some(folder) = &args.merge {
        return announce(&wait::merge(&Night::open(folder)?, project)?, output);
    }
    if let Some(folder) = &args.expire {
        let night = Night::open(folder)?;
        let cancelled = slurm::expire(&night)?;
        output.say(format_args!("cancelled {cancelled} unfinished shards"));
        output.json(&serde_json::json!({"format": 1, "night": night.id, "cancelled": cancelled}))?;
        return Ok(Exit::Success);
    }
    let night = prepare::night(args, project)?;
    if !args.local {
        slurm::check_folder(&night)?;
    }
    if args.dry_run {
        return submit::rehearse(&night, args).map(|()| Exit::Success);
    }
    night.create()?;
    watch_for_interrupts();
    if args.local {
        local::run(&night, note)?;
        if interrupted() {
            let folder = script::words(&[night.folder().display().to_string()]);
            let message = format!("interrupted; `wavecheck fleet --merge {folder}` judges what did run");
            return Err(ExitError { exit: Exit::Interrupted, message });
        }
        return announce(&conclude(&night, &Queue::default(), project)?, output);
    }
    let submitted = submit::submit(&night, output)?;
    if interrupted() {
        Err(wait::abandon(&night))
    } else if submitted.is_empty() {
        announce(&conclude(&night, &Queue::default(), project)?, output)
    } else if args.wait {
        announce(&wait::wait(&night, project)?, output)
    } else {
        submitted.report(output)
    }
}
