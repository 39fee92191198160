//! The lists of benchmarks, of steps and of numerical errors.

use super::writer::Writer;
use crate::report::site::links;
use crate::report::site::timings::{Change, latest_first};
use crate::results::history::{Case, Sample, Timeline, Track};
use crate::support::exit::ExitError;
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub fn write(writer: &Writer, changes: &[Change]) -> Result<(), ExitError> {
    let timeline = writer.last_night.timeline;
    let steps: Vec<_> = latest_first(changes).into_iter().map(|change| change.row(timeline)).collect();
    writer.pages("steps.html", "changes.html", json!({"lasting": true}), (&steps, 5))?;
    benchmarks(writer)?;
    writer.pages("accuracy.html", "accuracy.html", (), (&errors(timeline), 5))
}

fn benchmarks(writer: &Writer) -> Result<(), ExitError> {
    let timeline = writer.last_night.timeline;
    let timed = timeline.tracks().filter(|(_, track)| !track.series.is_empty());
    let machines: BTreeSet<usize> = timed.map(|(_, track)| track.machine).collect();
    let cell = |track: &Track| {
        let lines = track.series.iter().rev().map(|series| (series, series.times(&track.samples)));
        let (series, times) = lines.max_by_key(|(_, times)| times.last().map(|(sample, _)| sample.night))?;
        let (sample, time) = times.last()?;
        let title = |sample: &Sample| &timeline.nights[sample.night].title;
        Some(json!({
            "time": time.median,
            "stale": (sample.night < writer.last_night.night).then(|| title(sample)),
            "step": series.steps.last().map(|step| json!({ "ratio": step.ratio, "night": title(times[step.index].0) })),
        }))
    };
    let row = |case: &Case| {
        let cells = machines
            .iter()
            .map(|machine| case.tracks.iter().find(|track| track.machine == *machine).and_then(cell));
        let cells: Vec<_> = cells.collect();
        cells
            .iter()
            .any(Option::is_some)
            .then(|| json!({ "case": case.name, "href": links::case(&case.name), "cells": cells }))
    };
    let rows: Vec<Value> = timeline.cases.iter().filter_map(row).collect();
    let titles: Vec<Value> =
        machines.iter().map(|machine| json!({ "title": timeline.machines[*machine].title })).collect();
    writer.pages(
        "benchmarks.html",
        "benchmarks.html",
        json!({ "machines": titles }),
        (&rows, titles.len() + 1),
    )
}

/// Each case on the machine where its latest error is nearest to its bound, nearest first.
fn errors(timeline: &Timeline) -> Vec<Value> {
    let mut rows = Vec::new();
    for case in &timeline.cases {
        let tracks = case.tracks.iter().filter_map(|track| Some((track, errors_of(track).next_back()?)));
        let Some((track, (error, used))) = tracks.max_by(|(_, a), (_, b)| a.1.total_cmp(&b.1)) else {
            continue;
        };
        let share = |used: f32| format!("{:.1}%", used * 100.0);
        let row = json!({
            "case": case.name,
            "href": links::case(&case.name),
            "machine": timeline.machines[track.machine].title,
            "error": if error == 0.0 { "exact".to_owned() } else { format!("{error:.2e}") },
            "used": share(used),
            "at_first": errors_of(track).next().map(|(_, used)| share(used)),
        });
        rows.push((used, row));
    }
    rows.sort_by(|a, b| b.0.total_cmp(&a.0));
    rows.into_iter().map(|(_, row)| row).collect()
}

/// Night by night, the error that came nearest to its bound.
fn errors_of(track: &Track) -> impl DoubleEndedIterator<Item = (f32, f32)> {
    let nights = track.samples.chunk_by(|a, b| a.night == b.night);
    nights.filter_map(|run| run.iter().filter_map(|sample| sample.error).max_by(|a, b| a.1.total_cmp(&b.1)))
}
