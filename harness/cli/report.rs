//! `wavecheck report`.

use super::history_folder::HistoryFolder;
use crate::cli::output::{self, Output};
use crate::cli::project::Project;
use crate::fleet::Fleet;
use crate::report::site::{self, Expected, Folder, LastNight};
use crate::results::history::Timeline;
use crate::support::exit::{Exit, ExitError};
use crate::support::shell;
use serde_json::json;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    history: HistoryFolder,
    /// The folder to build the site in [default: `site` in wavecheck.toml]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write a summary of last night in Markdown, to standard output for `-`
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write last night's times in the Bencher Metric Format, to standard output for `-`
    #[arg(long, value_name = "FILE")]
    bencher: Option<PathBuf>,
    /// A machine of the history that is no longer expected to report; may be repeated
    #[arg(long, value_name = "NAME")]
    retired: Vec<String>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args, project: &Project) -> Result<Exit, ExitError> {
    let history = args.history.resolve(project)?;
    if !history.is_dir() {
        let history = history.display();
        return Err(ExitError::usage(format!(
            "there is no history at {history}; `run`, `bench` and `import` start one"
        )));
    }
    let out = args.out.or_else(|| project.site.clone());
    let files = [&args.markdown, &args.bencher, &args.output.json];
    if out.is_none() && files.iter().all(|file| file.is_none()) {
        return Err(ExitError::usage("nothing to write; give --out DIR, --markdown, --bencher or --json"));
    }

    let folder = out.as_deref().map(Folder::open).transpose()?;
    let timeline = Timeline::load(&history, None);
    for problem in &timeline.unreadable {
        output::note(format_args!("warning: {problem}; passing over it"));
    }
    for record in &timeline.misdated {
        output::note(format_args!("warning: {}: {}", record.path.display(), record.cause));
    }
    for night in &timeline.unjudged {
        let (label, folder) = (&night.label, shell::quoted(&night.folder.to_string_lossy()));
        output::note(format_args!(
            "warning: night {label} has no verdict; if it has stopped, `wavecheck fleet --merge {folder}` judges it"
        ));
    }
    let fleet = project.nightly.as_ref().map(Fleet::expected).unwrap_or_default();
    let mut retired = args.retired;
    retired.extend(project.nightly.iter().flat_map(|fleet| fleet.manual_run_names(&timeline)));
    let last_night = LastNight::of(&timeline, &Expected { fleet, retired })?
        .ok_or_else(|| ExitError::machine(format!("{} holds no readable record", history.display())))?;
    let changes = site::changes(&timeline);
    let mut said = format!("{}: {}", last_night.title(), last_night.headline().0);
    if let Some((out, folder)) = out.zip(folder) {
        site::build(&last_night, &changes, folder)?;
        said += &format!("\nthe site is at {}", out.join("index.html").display());
    }
    if let Some(path) = &args.markdown {
        output::write(path, &site::markdown(&last_night, &changes))?;
    }
    if let Some(path) = &args.bencher {
        output::write(path, &format!("{:#}\n", site::bencher(&last_night)))?;
    }
    args.output.say(said);
    let problem = |path: &Path, cause: &str| json!({"path": path.to_string_lossy(), "cause": cause});
    let unreadable = timeline.unreadable.iter().map(|record| problem(&record.path, &record.cause));
    let misdated = timeline.misdated.iter().map(|record| problem(&record.path, &record.cause));
    let unjudged = timeline.unjudged.iter().map(
        |night| json!({"label": night.label, "date": night.date, "folder": night.folder.to_string_lossy()}),
    );
    args.output.json(&json!({
        "changes": changes,
        "last_night": last_night.title(),
        "concerns": last_night.concerns(),
        "silent": last_night.silent().collect::<Vec<_>>(),
        "unreadable": unreadable.collect::<Vec<_>>(),
        "misdated": misdated.collect::<Vec<_>>(),
        "unjudged": unjudged.collect::<Vec<_>>(),
    }))?;
    Ok(Exit::Success)
}
