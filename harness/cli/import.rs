//! `wavecheck import`.

use super::history_folder::HistoryFolder;
use crate::cli::output::{self, Output};
use crate::project::Project;
use crate::results::import::{self, DateOrder, Options};
use crate::support::exit::{Exit, ExitError};
use crate::support::spreadsheet::Decimal;
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The output of Google Benchmark, nvbench, pytest-benchmark, rocblas-bench, hipblaslt-bench, llama-bench or
    /// rocprofv3, or a CSV with machine,label,date,case,time_us
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    history: HistoryFolder,
    /// The machine that took the times, where a file does not say
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// The release or commit that was timed, where a file does not say
    #[arg(long)]
    label: Option<String>,
    /// When the times were taken [default: the date in the file, else when it was last changed]
    #[arg(long)]
    date: Option<String>,
    /// Put `TEXT/` before each case, to keep files with the same case names apart
    #[arg(long, value_name = "TEXT")]
    prefix: Option<String>,
    /// The decimal mark, for a CSV that leaves it open
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// How to read 01/02/2026, for a CSV that leaves it open
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args, project: &Project) -> Result<Exit, ExitError> {
    let history = args.history.resolve(project)?;
    let date = args.date.map(|date| import::parse_date(&date, args.date_order)).transpose();
    let options = Options {
        date: date.map_err(|cause| ExitError::usage(format!("--date: {cause}")))?,
        machine: args.machine,
        label: args.label,
        prefix: args.prefix,
        decimal: args.decimal,
        date_order: args.date_order,
    };
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for path in &args.files {
        match import::read(path, &options) {
            Ok(file) => files.push(file),
            Err(cause) => errors.push(format!("cannot import {}: {cause}", path.display())),
        }
    }
    if !errors.is_empty() {
        return Err(ExitError::usage(errors.join("\n") + "\nnothing was imported"));
    }
    import::note_overlaps(&history, &mut files);
    let added = import::add_to_history(&history, &files)
        .map_err(|cause| ExitError::machine(format!("{cause}\nnothing was imported")))?;

    let mut summaries = Vec::new();
    for (file, added) in files.iter().zip(added) {
        let (path, tool) = (file.path.display(), file.tool);
        let results = file.result_count();
        let present = file.record_count() - added.len();
        args.output.say(format_args!(
            "{path} ({tool}): results {results}, records added {}, already there {present}",
            added.len()
        ));
        for note in &file.notes {
            output::note(format_args!("note: {path}: {note}"));
        }
        let added: Vec<_> = added.iter().map(|path| path.to_string_lossy()).collect();
        summaries.push(json!({
            "path": path.to_string(), "tool": tool, "results": results,
            "added": added, "already_present": present, "notes": file.notes,
        }));
    }
    args.output.json(&json!({ "files": summaries }))?;
    Ok(Exit::Success)
}
