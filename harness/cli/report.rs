//! `wavecheck report`.

use super::history_folder::HistoryFolder;
use crate::cli::output::{self, Output};
use crate::fleet::Fleet;
use crate::project::Project;
use crate::report::site::{self, Expected, Folder, Labels, LastNight};
use crate::results::history::Timeline;
use crate::support::exit::{Exit, ExitError};
use crate::support::shell;
use serde_json::json;
use std::path::PathBuf;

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
    /// Set these two labels against each other in --markdown, as for release notes, and in --json
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], action = clap::ArgAction::Set)]
    compare: Vec<String>,
    /// Write last night's times in the Bencher Metric Format, to standard output for `-`
    #[arg(long, value_name = "FILE")]
    bencher: Option<PathBuf>,
    /// A machine that need report no more, beside `retired` in wavecheck.toml; may be repeated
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

    if !args.compare.is_empty() && args.markdown.is_none() && args.output.json.is_none() {
        return Err(ExitError::usage("--compare needs --markdown FILE or --json FILE to write to"));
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
    let last_night = LastNight::of(&timeline, &Expected { fleet, retired }, &project.reporting)?
        .ok_or_else(|| ExitError::machine(format!("{} holds no readable record", history.display())))?;
    last_night.warnings().for_each(|warning| output::note(format_args!("warning: {warning}")));
    let labels = (!args.compare.is_empty()).then(|| Labels::of(&timeline));
    let comparison =
        labels.as_ref().map(|labels| labels.compare(&args.compare[0], &args.compare[1])).transpose()?;
    let changes = site::changes(&timeline);
    let mut said = format!("{}: {}", last_night.title(), last_night.headline().0);
    if let Some((out, folder)) = out.zip(folder) {
        site::build(&last_night, &changes, folder)?;
        said += &format!("\nthe site is at {}", out.join("index.html").display());
    }
    if let Some(path) = &args.markdown {
        output::write(
            path,
            &comparison.as_ref().map_or_else(|| site::markdown(&last_night, &changes), site::release_notes),
        )?;
    }
    if let Some(path) = &args.bencher {
        output::write(path, &format!("{:#}\n", site::bencher(&last_night)))?;
    }
    args.output.say(said);
    let mut json = site::json(&last_night, &changes);
    comparison.iter().for_each(|comparison| json["comparison"] = json!(comparison));
    args.output.json(&json)?;
    Ok(Exit::Success)
}
