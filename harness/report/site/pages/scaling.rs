//! A page for each test whose timed cases differ in a parameter.

use super::figures::{Figures, figure};
use super::writer::Writer;
use crate::report::site::chart::{Quantity, Timed, scaling};
use crate::report::site::state::looking_back;
use crate::report::site::{links, sweeps, words};
use crate::results::history::{Case, Sample, Time, Timeline};
use crate::support::exit::ExitError;
use rayon::prelude::*;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// The most charts for one parameter, and on one page.
const CHARTS_OF_A_PARAMETER: usize = 12;
const CHARTS: usize = 60;
const ROWS: usize = 1000;

/// The parameters of each test that has a page.
pub type Swept<'a> = BTreeMap<&'a str, Vec<String>>;

pub fn write<'a>(writer: &Writer<'a>) -> Result<Swept<'a>, ExitError> {
    let tests = sweeps::tests(writer.last_night.timeline).into_par_iter();
    let pages: Swept = tests
        .map(|(test, cases)| Ok((test, page(writer, test, &cases)?)))
        .collect::<Result<_, ExitError>>()?;
    Ok(pages.into_iter().filter(|(_, parameters)| !parameters.is_empty()).collect())
}

/// Returns the parameters that it has charts for. With none, it writes nothing.
fn page(writer: &Writer, test: &str, cases: &[&Case]) -> Result<Vec<String>, ExitError> {
    let timeline = writer.last_night.timeline;
    let reporting = writer.last_night.columns.iter().filter_map(|column| column.machine);
    let machines: Vec<Timed> = reporting.filter_map(|machine| timed(writer, machine, cases)).collect();
    let (mut figures, mut sections, mut left_out) =
        (Figures::default(), BTreeMap::<String, Vec<Value>>::new(), 0);
    for sweep in sweeps::sweeps(&Vec::from_iter(cases.iter().map(|case| case.name.as_str()))) {
        let Some(chart) = scaling(test, cases, &sweep, &machines) else { continue };
        let parameter = sweep.parameters.join(" = ");
        let counts =
            (sections.get(&parameter).map_or(0, Vec::len), sections.values().map(Vec::len).sum::<usize>());
        if counts.0 == CHARTS_OF_A_PARAMETER || counts.1 == CHARTS {
            left_out += 1;
            continue;
        }
        let name = links::stem(&format!("{test} by {parameter} at {:?}", sweep.fixed));
        let shown = figure(writer, &name, chart.rate().as_ref().unwrap_or(&chart), figures.source(&chart)?)?;
        sections.entry(parameter).or_default().push(json!({ "fixed": sweep.fixed, "figure": shown }));
    }
    if !sections.is_empty() {
        let row = |(index, case): (usize, &&Case)| {
            let cells: Vec<_> = machines.iter().map(|machine| cell(machine, index)).collect();
            cells
                .iter()
                .any(Option::is_some)
                .then(|| json!({ "case": case.name, "href": links::case(&case.name), "cells": cells }))
        };
        let column = |machine: &Timed| json!({ "title": machine.name, "processor": timeline.machines[machine.machine].processor });
        let page = json!({
            "name": test,
            "sections": Vec::from_iter(&sections),
            "left_out": left_out,
            "figures": figures,
            "machines": Vec::from_iter(machines.iter().map(column)),
            "rows": Vec::from_iter(cases.iter().enumerate().filter_map(row).take(ROWS)),
        });
        writer.page(&links::scaling(test), "scaling.html", page)?;
    }
    Ok(sections.into_keys().collect())
}

/// The times of the last night on which `machine` timed any of `cases`. A case that has failed since has none.
fn timed(writer: &Writer, machine: usize, cases: &[&Case]) -> Option<Timed> {
    let timeline: &Timeline = writer.last_night.timeline;
    let latest = |case: &&'_ Case| -> Option<(Sample, Time)> {
        let track = case.tracks.iter().find(|track| track.machine == machine)?;
        let (sample, time) = track.latest_series()?.latest(&track.samples)?;
        let (state, _) = looking_back(track, usize::MAX).next()?;
        (!state.is_failure()).then(|| (sample.clone(), time))
    };
    let found: Vec<_> = cases.iter().map(latest).collect();
    let nights: BTreeSet<usize> = found.iter().flatten().map(|(sample, _)| sample.night).collect();
    let night = *nights.last()?;
    let age = (night < writer.last_night.night).then(|| format!(" as of {}", timeline.nights[night].title));
    let present = |found: Option<(Sample, Time)>| {
        found.filter(|(sample, _)| sample.night == night).map(|(sample, time)| (time, sample.figures()))
    };
    let name = format!("{}{}", timeline.machines[machine].title, age.unwrap_or_default());
    Some(Timed { machine, name, times: found.into_iter().map(present).collect() })
}

fn cell(machine: &Timed, case: usize) -> Option<Value> {
    let (time, figures) = machine.times[case]?;
    let share = |other: f32| format!("{:.0}%", f64::from(other) / time.median * 100.0);
    let remarks = [
        figures.flops.map(|work| Quantity::Flops.text(f64::from(work) / time.median * 1e6)),
        figures.bytes.map(|work| Quantity::Bytes.text(f64::from(work) / time.median * 1e6)),
        figures.vendor.map(|vendor| format!("{} of the vendor's rate", share(vendor))),
        figures.ceiling.map(|(least, limit)| format!("{} of the {} ceiling", share(least), limit.name())),
    ];
    Some(
        json!({ "time": words::time(time.median), "remarks": Vec::from_iter(remarks.into_iter().flatten()) }),
    )
}
