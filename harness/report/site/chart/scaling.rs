//! The chart of a sweep: the latest times of a test's cases, along one parameter.

use super::content::{Chart, Line, Place, Point, Role, Subject};
use super::quantity::Quantity;
use crate::report::site::sweeps::Sweep;
use crate::report::site::{links, words};
use crate::results::history::{Case, Figures, Time};
use std::collections::BTreeMap;
use std::sync::Arc;

/// What one machine makes of a test.
pub struct Timed {
    pub machine: usize,
    pub name: String,
    /// For each of the test's cases, if it has a present time.
    pub times: Vec<Option<(Time, Figures)>>,
}

/// `None` unless some machine has times for two of its cases.
pub fn scaling(test: &str, cases: &[&Case], sweep: &Sweep, machines: &[Timed]) -> Option<Chart> {
    let is_timed = |(case, _): &&(usize, &str)| machines.iter().any(|machine| machine.times[*case].is_some());
    let shown: Vec<&(usize, &str)> = sweep.cases.iter().filter(is_timed).collect();
    let mut lines = Vec::new();
    for Timed { machine, name, times } in machines {
        for (role, ending) in [(Role::Own, ""), (Role::Vendor, " · vendor"), (Role::Ceiling, " · ceiling")]
        {
            let point = |(x, (case, _)): (usize, &&(usize, &str))| {
                let (own, figures) = times[*case]?;
                let only = |time: f32| Time { median: time.into(), low: time.into(), high: time.into() };
                let time = match role {
                    Role::Own => own,
                    Role::Vendor => only(figures.vendor?),
                    Role::Ceiling => only(figures.ceiling?.0),
                };
                Some(Point::timed(x, time, figures))
            };
            let points: Vec<Point> = shown.iter().enumerate().filter_map(point).collect();
            lines.extend(
                (!points.is_empty())
                    .then(|| Line { role, ..Line::of(*machine, format!("{name}{ending}"), points) }),
            );
        }
    }
    let parameters = sweep.parameters.join(" = ");
    let place = |(case, value): &&(usize, &str)| {
        let (label, name) = (words::brief(value, 20), &cases[*case].name);
        let subject = Subject::Case { label: label.clone(), name: name.to_string(), href: links::case(name) };
        Arc::new(Place { label, day: String::new(), subject })
    };
    lines.iter().any(|line| line.points.len() > 1).then(|| Chart {
        title: format!("{test} by {parameters}"),
        quantity: Quantity::Time,
        places: shown.iter().map(place).collect(),
        lines,
        marks: BTreeMap::new(),
        releases: BTreeMap::new(),
    })
}
