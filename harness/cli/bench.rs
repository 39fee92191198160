//! `wavecheck bench`.

use super::output::{self, note};
use super::run::{self, Console, seconds};
use crate::project::Project;
use crate::report::timings;
use crate::run::{Bench, BenchOptions, rehearse};
use crate::suite::Purpose;
use crate::support::exit::{Exit, ExitError};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[group(id = "bench")]
pub struct Args {
    #[command(flatten)]
    run: run::Args,
    /// Make these times the baseline
    #[arg(long, help_heading = "Timing")]
    save: bool,
    /// Time that ref's version of each case in turns with this one, and print a Markdown table
    #[arg(long, value_name = "GIT_REF", conflicts_with = "save", help_heading = "Timing")]
    against: Option<String>,
    /// The folder of baselines [default: baselines]
    #[arg(long, value_name = "DIR", help_heading = "Timing")]
    baselines: Option<PathBuf>,
    /// Exit 3 if a case has no baseline, or if no verdict is conclusive
    #[arg(long, conflicts_with = "save", help_heading = "Timing")]
    require_baseline: bool,
    /// The change that counts, for tests that set none [default: 3, or 0.5 with --against]
    #[arg(long, value_name = "PERCENT", value_parser = percent, help_heading = "Timing")]
    threshold: Option<f64>,
    /// Leave the inputs in the caches between iterations
    #[arg(long, help_heading = "Timing")]
    hot: bool,
    /// Time each case under a load that lasts for seconds, and say where its burst speed does not hold
    #[arg(long, conflicts_with = "rehearse", help_heading = "Timing")]
    sustained: bool,
    /// Trust times taken at the card's power limit, for kernels that always reach it
    #[arg(long, help_heading = "Timing")]
    allow_power_limit: bool,
    /// The longest that a case is sampled while its interval is still wide
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds, help_heading = "Timing")]
    budget: Duration,
    /// Go through every way of timing, on a simulated card too, and keep no time
    #[arg(long, help_heading = "Timing")]
    #[arg(conflicts_with_all = ["save", "against", "require_baseline", "history", "markdown", "case"])]
    rehearse: bool,
    /// Write the table of times as Markdown
    #[arg(long, value_name = "FILE", help_heading = "Recording")]
    markdown: Option<PathBuf>,
}

pub fn percent(text: &str) -> Result<f64, &'static str> {
    let value =
        text.trim_end_matches('%').parse().ok().filter(|value: &f64| *value > 0.0 && value.is_finite());
    value.ok_or("expected a percentage above 0")
}

pub fn run(args: &Args, project: &Project) -> Result<Exit, ExitError> {
    if args.rehearse {
        return rehearsal(args, project);
    }
    let mut run = args.run.prepare(project, Purpose::Bench, args.against.as_deref())?;
    let options = BenchOptions {
        baselines: args.baselines.as_ref().unwrap_or(&project.baselines).clone(),
        save: args.save,
        require_baseline: args.require_baseline,
        // The project's threshold is meant for stored baselines, which are noisier than times taken in turns.
        threshold: args.threshold.or(project.threshold.filter(|_| args.against.is_none())),
        hot: args.hot,
        sustained: args.sustained,
        allow_power_limit: args.allow_power_limit,
        budget: args.budget,
    };
    let bench = Bench::new(options, &mut run)?;
    let mut console = Console::new(&args.run);
    let mut finished = run.execute(&mut console, &|executor, case| bench.perform(executor, case))?;
    console.clear_progress();
    bench.finish(&mut finished, &run, &note);
    let conclusion = run.conclude(finished);
    let record = &conclusion.record;

    let older = args.against.as_deref().unwrap_or("baseline");
    let markdown = timings::markdown(record, older);
    let table =
        if args.against.is_some() { Some(markdown.clone()) } else { timings::for_terminal(record, older) };
    let exit = console.report(&conclusion, table)?;
    args.markdown.iter().try_for_each(|path| output::write(path, &format!("{markdown}\n")))?;
    Ok(exit)
}

fn rehearsal(args: &Args, project: &Project) -> Result<Exit, ExitError> {
    let (mut run, mut console) = (args.run.prepare_rehearsal(project)?, Console::new(&args.run));
    let devices = run.devices.clone();
    let finished = run
        .execute(&mut console, &|executor, case| rehearse(executor, case, &devices[case.device], args.hot))?;
    console.clear_progress();
    console.report(&run.conclude(finished), None)
}
