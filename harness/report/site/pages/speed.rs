//! The views across cases: each machine's index of speed, and the tests whose scaling can be seen.

use super::figures::{Figures, figure};
use super::scaling::Swept;
use super::writer::Writer;
use crate::report::site::chart::Calendar;
use crate::report::site::speed_index::{Level, levels};
use crate::report::site::{links, words};
use crate::support::exit::ExitError;
use crate::support::wording;
use serde_json::json;
use std::collections::BTreeSet;

const ROWS: usize = 40;
/// With no releases, the table has this many of the latest nights.
const NIGHTS: usize = 10;

pub fn write(writer: &Writer, calendar: &Calendar, swept: &Swept) -> Result<(), ExitError> {
    let timeline = writer.last_night.timeline;
    let (levels, mut figures) = (levels(timeline), Figures::default());
    let chart = calendar.index(&levels);
    let shown =
        chart.map(|chart| figure(writer, "index-of-speed", &chart, figures.source(&chart)?)).transpose()?;

    let machines: Vec<usize> = (0..levels.len()).filter(|machine| !levels[*machine].is_empty()).collect();
    let timed: BTreeSet<usize> = levels.iter().flatten().map(|level| level.night).collect();
    let mut nights: BTreeSet<usize> =
        calendar.releases.iter().copied().filter(|night| timed.contains(night)).collect();
    nights.extend(timed.iter().rev().take(if nights.is_empty() { NIGHTS } else { 1 }).chain(timed.first()));
    let row = |night: &usize| {
        let cell = |machine: &usize| {
            let Level { value, cases, .. } = levels[*machine].iter().find(|level| level.night == *night)?;
            Some(json!({ "value": format!("{value:.1}"), "cases": wording::count(*cases, "case") }))
        };
        let night = &timeline.nights[*night];
        json!({ "title": night.label, "day": words::day(night.date), "cells": Vec::from_iter(machines.iter().map(cell)) })
    };
    let test = |(test, parameters): (&&str, &Vec<String>)| json!({ "name": test, "href": links::scaling(test), "parameters": parameters });
    let page = json!({
        "figure": shown,
        "figures": figures,
        "machines": Vec::from_iter(machines.iter().map(|machine| writer.column(*machine))),
        "rows": Vec::from_iter(nights.iter().rev().take(ROWS).map(row)),
        "tests": Vec::from_iter(swept.iter().map(test)),
    });
    writer.page("speed.html", "speed.html", page)
}
