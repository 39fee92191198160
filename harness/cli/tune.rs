//! `wavecheck tune`.

use super::output::note;
use super::run::{self, Progress, seconds};
use crate::project::Project;
use crate::report::{terminal, tuning};
use crate::run::{Run, TuneEvent, TuneOptions};
use crate::suite::Purpose;
use crate::support::exit::{Exit, ExitError};
use std::cell::RefCell;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// Substrings or globs of case ids
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Keep the best for this class of machine, in the suite's tuned.toml
    #[arg(long)]
    save: bool,
    /// Start nothing new after this long, and choose among those tried
    #[arg(long, value_name = "N", value_parser = seconds)]
    seconds: Option<Duration>,
    /// Verify and time every combination in full, not only the fastest
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    common: run::Common,
}

pub fn run(args: &Args, project: &Project) -> Result<Exit, ExitError> {
    let (flags, progress) = (args.common.as_run(&args.filters), RefCell::new(None));
    let options = TuneOptions { budget: args.seconds, is_full: args.full, save: args.save };
    let (request, suites) = (flags.request(project, Purpose::Run), flags.selection.sources.load(project)?);
    let (record, exit) =
        Run::tune(request, suites, &flags.installation.search(project), &options, &|event| match event {
            TuneEvent::Note(text) => note(text),
            TuneEvent::Started(name, count) => {
                note(format_args!("tuning {name}: building and trying {count} combinations"));
                progress.replace(Some(Progress::new(count)));
            }
            TuneEvent::Tried(nth, one) => progress
                .borrow_mut()
                .iter_mut()
                .for_each(|bar| bar.reached(nth as u64 + 1, tuning::values(one))),
        })?;
    drop(progress);
    flags.output.say(format_args!(
        "device: {}\nseed:   {}\n",
        terminal::describe(&record.device),
        record.seed
    ));
    record.tunings.iter().for_each(|one| flags.output.say(tuning::listing(one)));
    flags.output.json(&record).map(|()| exit)
}
