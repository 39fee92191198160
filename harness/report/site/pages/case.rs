//! A page for each case, with its charts.

use super::failure::latest_failure;
use super::figures::{Figures, figure};
use super::scaling::Swept;
use super::writer::Writer;
use crate::report::site::causes::differences;
use crate::report::site::chart::Calendar;
use crate::report::site::event::Event;
use crate::report::site::state::{State, worst};
use crate::report::site::{links, sweeps, words};
use crate::results::history::{Case, Timeline, Track};
use crate::support::exit::ExitError;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::sync::Arc;

const EVENTS: usize = 100;
const NIGHTS: usize = 20;

pub fn write(writer: &Writer, calendar: &Calendar, swept: &Swept, case: &Case) -> Result<(), ExitError> {
    let (timeline, stem) = (writer.last_night.timeline, links::stem(&case.name));
    let (mut figures, mut shown) = (Figures::default(), Vec::new());
    if let Some(time) = calendar.time(case) {
        let source = figures.source(&time)?;
        shown.push(figure(writer, &stem, &time, source)?);
        shown.extend(
            time.relative()
                .map(|chart| figure(writer, &format!("{stem}-relative"), &chart, source))
                .transpose()?,
        );
    }
    if let Some(error) = calendar.error(case) {
        shown.push(figure(writer, &format!("{stem}-error"), &error, figures.source(&error)?)?);
    }
    let test = sweeps::split(&case.name).map(|(test, _)| test).filter(|test| swept.contains_key(test));
    let page = json!({
        "name": case.name,
        "shown": shown,
        "figures": figures,
        "scaling": test.map(|test| json!({ "test": test, "href": links::scaling(test) })),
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
        "losses": writer.losses(case, track),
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
                let (before, after) = (&pair[0].0.outcome, &pair[1].0.outcome);
                if ratio.is_some() || !(Arc::ptr_eq(before, after) || differences(before, after).is_empty()) {
                    events.push((pair[1].0.night, (case, track, series), index, ratio));
                }
            }
        }
    }
    events.sort_by_key(|event| std::cmp::Reverse(event.0));
    let shown = events.into_iter().take(EVENTS);
    shown
        .map(|(_, found, index, ratio)| json!(Event::in_series(timeline, found, index).row(timeline, ratio)))
        .collect()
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
