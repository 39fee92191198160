//! `wavecheck fleet`.

use crate::cli::output::{Output, note};
use crate::cli::selection::Sources;
use crate::fleet::slurm::{self, Queue};
use crate::fleet::{self, Fleet, Night, NightRequest, NightResult, local};
use crate::project::Project;
use crate::run::new_seed;
use crate::support::exit::{Exit, ExitError};
use crate::support::process::{interrupted, watch_for_interrupts};
use crate::support::{shell, wording};
use crate::toolchain::compile::Cache;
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
    local: bool,
    /// Print the jobs and their scripts, and start nothing
    #[arg(long)]
    dry_run: bool,
    /// Only this machine of the fleet; may be repeated
    #[arg(long, value_name = "NAME")]
    machine: Vec<String>,
    /// The release or commit under test [default: the suites' commit, else the date]
    #[arg(long)]
    label: Option<String>,
    /// The seed of the inputs on every machine [default: a new one for each night]
    #[arg(long, env = "WAVECHECK_SEED")]
    seed: Option<u64>,
    #[command(flatten)]
    sources: Sources,
    /// The history, which every node must reach [default: `history` in wavecheck.toml, else reports/history]
    #[arg(long, value_name = "DIR")]
    history: Option<PathBuf>,
    /// The folder to build the site in [default: `site` in wavecheck.toml, else reports/site]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Judge the night in this folder on what it has so far, as its last job does
    #[arg(long, value_name = "NIGHT", conflicts_with_all = STARTING)]
    merge: Option<PathBuf>,
    /// Cancel the unfinished shards of the night in this folder, as its deadline does
    #[arg(long, value_name = "NIGHT", conflicts_with_all = STARTING, conflicts_with = "merge")]
    expire: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: &Args, project: &Project) -> Result<Exit, ExitError> {
    let (output, configured) = (&args.output, project.nightly.as_ref());
    let say = |text| output.say(text);
    if let Some(folder) = &args.merge {
        return announce(&fleet::merge_now(&Night::open(folder)?, configured, &note)?, output);
    }
    if let Some(folder) = &args.expire {
        let night = Night::open(folder)?;
        let cancelled = slurm::expire(&night)?;
        output.say(format_args!("cancelled {cancelled} unfinished shards"));
        output.json(&serde_json::json!({"format": 1, "night": night.id, "cancelled": cancelled}))?;
        return Ok(Exit::Success);
    }
    Cache::check_limit()?;
    let night = plan(args, project)?;
    if !args.local {
        slurm::check_folder(&night)?;
    }
    if args.dry_run {
        return output.json(&fleet::dry_run_jobs(&night, args.local, &say)).map(|()| Exit::Success);
    }
    fleet::create_folder(&night)?;
    watch_for_interrupts();
    if args.local {
        local::run(&night, note)?;
        if interrupted() {
            let folder = shell::quoted(&night.folder().to_string_lossy());
            let message = format!("interrupted; `wavecheck fleet --merge {folder}` judges what did run");
            return Err(ExitError { exit: Exit::Interrupted, message });
        }
        return announce(&fleet::conclude(&night, &Queue::default(), configured)?, output);
    }
    let submitted = fleet::submit(&night, &say, &note)?;
    if interrupted() {
        Err(fleet::abandon(&night))
    } else if submitted.is_empty() {
        announce(&fleet::conclude(&night, &Queue::default(), configured)?, output)
    } else if args.wait {
        announce(&fleet::wait(&night, configured, &note)?, output)
    } else {
        let log = night.folder().join("merge.log");
        output.say(format_args!("submitted, and not yet judged; the verdict will be in {}", log.display()));
        output.json(&submitted)?;
        Ok(if submitted.has_refusal() { Exit::Failed } else { Exit::Success })
    }
}

fn plan(args: &Args, project: &Project) -> Result<Night, ExitError> {
    let folder = |given: &Option<PathBuf>, configured: &Option<PathBuf>, usual: &str| {
        given
            .clone()
            .or(configured.clone())
            .unwrap_or_else(|| project.root.clone().unwrap_or_default().join(usual))
    };
    let request = NightRequest {
        fleet: chosen(args, project)?,
        label: args.label.as_deref(),
        seed: args.seed.unwrap_or_else(new_seed),
        named_suites: (&args.sources.suites, args.sources.bundled),
        history: folder(&args.history, &project.history, "reports/history"),
        site: folder(&args.out, &project.site, "reports/site"),
    };
    fleet::plan_night(request, &args.sources.load(project)?, &project.table)
}

/// The fleet, less the machines that `--machine` leaves out.
fn chosen(args: &Args, project: &Project) -> Result<Fleet, ExitError> {
    let mut fleet = project.nightly.clone().ok_or_else(|| {
        ExitError::usage(
            "no fleet is described here; write a wavecheck.toml that has\n\n[fleet]\ntargets = [\"gfx90a\"]",
        )
    })?;
    let names = || fleet.machines.iter().map(|machine| &machine.name);
    if let Some(odd) = args.machine.iter().find(|wanted| !names().any(|name| name == *wanted)) {
        return Err(ExitError::usage(wording::unknown("machine", odd, names())));
    }
    fleet.machines.retain(|machine| args.machine.is_empty() || args.machine.contains(&machine.name));
    Ok(fleet)
}

fn announce(verdict: &NightResult, output: &Output) -> Result<Exit, ExitError> {
    output.say(verdict);
    output.json(verdict).map(|()| verdict.exit())
}
