//! A page for each case, with its charts.

use super::failure::latest_failure;
use super::writer::Writer;
use crate::report::site::chart::{Chart, svg};
use crate::report::site::state::{State, worst};
use crate::report::site::timings::{differences, line_name};
use crate::report::site::{links, words};
use crate::results::history::{Case, Timeline, Track};
use crate::support::exit::ExitError;
use serde_json::{Value, json};
use std::collections::BTreeSet;

const WIDE: i32 = 900;
/// Text in a wide chart would shrink to nothing on a phone.
const NARROW: i32 = 380;
const EVENTS: usize = 100;
const NIGHTS: usize = 20;

pub fn write(writer: &Writer, case: &Case) -> Result<(), ExitError> {
    let timeline = writer.last_night.timeline;
    let time = Chart::time(timeline, case);
    let relative = time.as_ref().and_then(Chart::relative);
    let mut figures = Vec::new();
    for (suffix, chart) in [("", time), ("-relative", relative), ("-error", Chart::error(timeline, case))] {
        let Some(chart) = chart else { continue };
        let draw = |ending: &str, width: i32| {
            let path = format!("charts/{}{suffix}{ending}.svg", links::stem(&case.name));
            let (text, height) = svg(&chart, width)
                .map_err(|error| ExitError::machine(format!("cannot draw {path}: {error}")))?;
            writer
                .folder
                .write(&path, &text)
                .map(|()| json!({ "path": path, "width": width, "height": height }))
        };
        figures.push(json!({ "caption": chart.quantity.caption(), "wide": draw("", WIDE)?, "narrow": draw("-narrow", NARROW)? }));
    }
    let page = json!({
        "name": case.name,
        "figures": figures,
        "machines": case.tracks.iter().map(|track| last_night_state(writer, case, track)).collect::<Vec<_>>(),
        "events": events(timeline, case),
        "nights": nights(timeline, case),
    });
    writer.page(&links::case(&case.name), "case.html", page)
}

/// A track's state, variant and message last night.
fn last_night_state(writer: &Writer, case: &Case, track: &Track) -> Value {
    let machine = &writer.last_night.timeline.machines[track.machine];
    let found = writer.last_night.state(track);
    let outcome = found.filter(|(state, _)| *state != State::Missing).map(|(_, sample)| &sample.outcome);
    let has_page = found.is_some_and(|(state, _)| state.is_problem()) || latest_failure(track).is_some();
    let outcomes = track.on(writer.last_night.night).iter().map(|sample| &sample.outcome);
    let remarks = outcomes.flat_map(|outcome| outcome.unchecked.iter().chain(&outcome.notes));
    json!({
        "title": machine.title,
        "remarks": remarks.map(|remark| words::brief(remark, 300)).collect::<BTreeSet<_>>(),
        "badge": found.map(|(state, _)| state.badge()),
        "variant": outcome.and_then(|outcome| outcome.variant.as_ref()),
        "text": outcome.and_then(|outcome| Some(words::brief(outcome.message.as_ref()?, 300))),
        "failure": has_page.then(|| links::failure(&case.name, machine)),
    })
}

/// The steps and marks of the time chart in words, latest first.
fn events(timeline: &Timeline, case: &Case) -> Vec<Value> {
    let mut events = Vec::new();
    for track in &case.tracks {
        for series in &track.series {
            for (pair, index) in series.times(&track.samples).windows(2).zip(1..) {
                let ratio = series.steps.iter().find(|step| step.index == index).map(|step| step.ratio);
                let causes = differences(&pair[0].0.outcome, &pair[1].0.outcome);
                if ratio.is_some() || !causes.is_empty() {
                    events.push((pair[1].0.night, line_name(timeline, track, series), ratio, causes));
                }
            }
        }
    }
    events.sort_by_key(|event| std::cmp::Reverse(event.0));
    let shown = events.into_iter().take(EVENTS).map(|(night, line, ratio, causes)| {
        let causes: Vec<String> = causes.into_iter().map(|cause| cause.sentence).collect();
        json!({ "night": timeline.nights[night].title, "line": line, "ratio": ratio, "causes": causes.join("; ") })
    });
    shown.collect()
}

/// The figures behind the charts, for the last few nights.
fn nights(timeline: &Timeline, case: &Case) -> Vec<Value> {
    let latest = |track: &'_ Track| {
        track
            .samples
            .chunk_by(|a, b| a.night == b.night)
            .rev()
            .take(NIGHTS)
            .map(|run| run[0].night)
            .collect::<Vec<_>>()
    };
    let nights: BTreeSet<usize> = case.tracks.iter().flat_map(latest).collect();
    let row = |night: usize| {
        let cells = case.tracks.iter().map(|track| {
            let samples = track.on(night);
            let times: Vec<String> = samples.iter().filter_map(|sample| Some(words::time(sample.time?.median))).collect();
            let error = samples.iter().filter_map(|sample| Some(sample.error?.0)).reduce(f32::max);
            let error = error.map(|error| if error == 0.0 { "exact".to_owned() } else { format!("error {error:.1e}") });
            json!({ "badge": worst(samples).map(|(state, _)| state.badge()), "times": times.join(", "), "error": error })
        });
        let night = &timeline.nights[night];
        json!({ "title": night.label, "day": words::day(night.date), "cells": cells.collect::<Vec<_>>() })
    };
    nights.into_iter().rev().take(NIGHTS).map(row).collect()
}
