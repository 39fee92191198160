//! The lists of benchmarks, of steps and of numerical errors.

use super::writer::Writer;
use crate::report::site::links;
use crate::report::site::state::{State, looking_back};
use crate::report::site::timings::{Change, latest_first};
use crate::results::history::{Case, Sample, Track};
use crate::support::exit::ExitError;
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub fn write(writer: &Writer, changes: &[Change]) -> Result<(), ExitError> {
    let timeline = writer.last_night.timeline;
    let steps: Vec<_> = latest_first(changes).into_iter().map(|change| change.row(timeline)).collect();
    writer.pages("steps.html", "changes.html", json!({"lasting": true}), (&steps, 5))?;
    benchmarks(writer)?;
    writer.pages("accuracy.html", "accuracy.html", (), (&errors(writer), 5))
}

fn benchmarks(writer: &Writer) -> Result<(), ExitError> {
    let timeline = writer.last_night.timeline;
    let timed = timeline.tracks().filter(|(_, track)| !track.series.is_empty());
    let machines: BTreeSet<usize> = timed.map(|(_, track)| track.machine).collect();
    let cell = |case: &Case, track: &Track| {
        let latest = track.latest_series().map(|series| (series, series.times(&track.samples)));
        let title = |sample: &Sample| &timeline.nights[sample.night].title;
        let time = latest.and_then(|(series, times)| {
            let (sample, time) = times.last()?;
            Some(json!({
                "median": time.median,
                "stale": (sample.night < writer.last_night.night).then(|| title(sample)),
                "step": series.steps.last().map(|step| json!({ "ratio": step.ratio, "night": title(times[step.index].0) })),
            }))
        });
        json!({ "time": time, "sign": sign(writer, case, track), "losses": writer.losses(case, track) })
    };
    let row = |case: &Case| {
        let track = |machine: &usize| case.tracks.iter().find(|track| track.machine == *machine);
        let cells: Vec<_> =
            machines.iter().map(|machine| track(machine).map(|track| cell(case, track))).collect();
        let is_problem = |cell: &Value| cell["sign"]["is_problem"] == true || cell["losses"] != json!([]);
        case.tracks.iter().any(|track| !track.series.is_empty()).then(|| {
            json!({ "case": case.name, "href": links::case(&case.name), "is_problem": cells.iter().flatten().any(is_problem), "cells": cells })
        })
    };
    let rows: Vec<Value> = timeline.cases.iter().filter_map(row).collect();
    let titles: Vec<Value> = machines.iter().map(|machine| writer.column(*machine)).collect();
    writer.pages(
        "benchmarks.html",
        "benchmarks.html",
        json!({ "machines": titles }),
        (&rows, titles.len() + 1),
    )
}

/// How a case did last night, unless it plainly passed. An older figure must not stand in for a case that now fails.
fn sign(writer: &Writer, case: &Case, track: &Track) -> Option<Value> {
    let last_night = writer.last_night;
    // A machine that did not report is as it was last seen.
    let is_silent = !last_night.timeline.nights[last_night.night].reports.contains_key(&track.machine);
    let (state, _) =
        last_night.state(track).or_else(|| looking_back(track, usize::MAX).next().filter(|_| is_silent))?;
    let has_page = state.is_problem() && (state != State::NotRun || !is_silent);
    let href = has_page.then(|| links::failure(&case.name, &last_night.timeline.machines[track.machine]));
    (![State::Pass, State::Imported].contains(&state))
        .then(|| json!({ "badge": state.badge(), "href": href, "is_problem": state >= State::Missing }))
}

/// Each case on the machine where its latest error is nearest to its bound, nearest first.
fn errors(writer: &Writer) -> Vec<Value> {
    let (timeline, mut rows) = (writer.last_night.timeline, Vec::new());
    for case in &timeline.cases {
        let tracks = case.tracks.iter().filter_map(|track| Some((track, errors_of(track).next_back()?)));
        let Some((track, (error, used))) = tracks.max_by(|(_, a), (_, b)| a.1.total_cmp(&b.1)) else {
            continue;
        };
        let failing = |track: &Track| {
            let sign = sign(writer, case, track).filter(|sign| sign["is_problem"] == true)?;
            Some(json!({ "sign": sign, "machine": timeline.machines[track.machine].title }))
        };
        let share = |used: f32| format!("{:.1}%", used * 100.0);
        let row = json!({
            "case": case.name,
            "href": links::case(&case.name),
            "machine": writer.column(track.machine),
            "failing": Vec::from_iter(case.tracks.iter().filter_map(failing)),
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
