//! `wavecheck hunt`.

use super::output::note;
use super::run::{self, Console, Progress, seconds};
use crate::model::problem::Probe;
use crate::model::record::Record;
use crate::project::Project;
use crate::report::table::Grid;
use crate::report::terminal;
use crate::run::{DrawCounts, HuntEvent, HuntOptions, HuntOutcome, is_cut_short};
use crate::support::exit::{Exit, ExitError};
use crate::support::wording;
use std::sync::Mutex;
use std::time::Duration;

#[derive(clap::Args)]
#[group(id = "hunt")]
#[command(mut_args(|flag| match flag.get_id().as_str() {
    "resume" | "also_build" | "printf" | "trace" | "trace_wave" => flag.hide(true),
    _ => flag,
}))]
pub struct Args {
    #[command(flatten)]
    run: run::Args,
    /// How long to search, over all the chosen tests
    #[arg(long, value_name = "N", default_value = "60", value_parser = seconds, help_heading = "Hunting")]
    seconds: Duration,
    /// Try only this family of values, such as 'large magnitudes'
    #[arg(long, value_name = "NAME", help_heading = "Hunting")]
    family: Option<String>,
    /// How far that family strays from ordinary values, from 0 to 16 [default: 16]
    #[arg(long, value_name = "N", requires = "family", value_parser = clap::value_parser!(u8).range(..=i64::from(Probe::FULL)), help_heading = "Hunting")]
    strength: Option<u8>,
    /// Give that family to this input alone
    #[arg(long, value_name = "INPUT", requires = "family", help_heading = "Hunting")]
    only: Option<String>,
}

pub fn run(args: &Args, project: &Project) -> Result<Exit, ExitError> {
    let mut run = args.run.prepare_hunt(project)?;
    let options = HuntOptions {
        budget: args.seconds,
        family: args.family.clone(),
        strength: args.strength.unwrap_or(Probe::FULL),
        only: args.only.clone(),
    };
    let (console, shown) = (Console::new(&args.run), Mutex::new((None, 0)));
    let HuntOutcome { finished, counts } = run.hunt(&options, &console, &|event| {
        let (progress, draws) = &mut *shown.lock().expect("printing does not panic");
        let progress =
            progress.get_or_insert_with(|| Progress::new(args.seconds.as_secs_f64().ceil() as usize));
        match event {
            HuntEvent::Drew(elapsed) => {
                *draws += 1;
                progress.reached(elapsed.as_secs(), format!("seconds, {}", wording::count(*draws, "draw")));
            }
            HuntEvent::Found(result) => {
                progress.note(&format!("{} {}", terminal::painted(result.status), terminal::title(result)))
            }
            HuntEvent::Shrinking(count) => {
                progress.note(&format!("shrinking {}", wording::count(count, "failure")))
            }
        }
    })?;
    drop(shown);
    let conclusion = run.conclude(finished);
    let exit = console.report(&conclusion, (!counts.is_empty()).then(|| table(&counts).to_string()))?;
    if exit != Exit::Interrupted {
        warn_of_gaps(&conclusion.record, &counts);
    }
    Ok(exit)
}

fn table(counts: &[DrawCounts]) -> Grid {
    let mut grid =
        Grid::new(["hunted", "device", "draws", "shapes", "shapes passed over"]).right_aligned([2, 3, 4]);
    for DrawCounts { test, device, draws, shapes, passed_over, .. } in counts {
        grid.row(
            [test, device]
                .map(String::clone)
                .into_iter()
                .chain([draws, shapes, passed_over].map(usize::to_string)),
        );
    }
    grid
}

fn warn_of_gaps(record: &Record, counts: &[DrawCounts]) {
    let cut_short = record.results.iter().filter(|result| is_cut_short(result)).count();
    if cut_short > 0 {
        let cases = wording::count(cut_short, "listed case");
        note(format_args!(
            "warning: the time ran out before every family was tried on {cases}; give more --seconds"
        ));
        return;
    }
    for DrawCounts { test, device, .. } in counts.iter().filter(|counts| counts.drew_no_shape) {
        note(format_args!("warning: no new shape from the `vary` of {test} ran on {device}"));
    }
}
