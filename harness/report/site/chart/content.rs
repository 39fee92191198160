//! What a chart shows.

use super::quantity::Quantity;
use crate::measure::median;
use crate::results::history::{Figures, Time};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// How many of a line's first times give the level that it is shown relative to.
const FIRST_TIMES: usize = 5;

#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// An index into the chart's places.
    pub x: usize,
    pub low: f64,
    pub value: f64,
    pub high: f64,
    /// The work of one iteration, which turns a time into a rate.
    pub flops: Option<f32>,
    pub bytes: Option<f32>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Own,
    /// What the vendor's library, and what the card at its best, makes of the same cases.
    Vendor,
    Ceiling,
}

#[derive(Clone)]
pub struct Line {
    pub name: String,
    pub machine: usize,
    /// Picks its colour, dashes and marker.
    pub style: usize,
    pub role: Role,
    /// Never empty.
    pub points: Vec<Point>,
    /// The first point after each lasting step, and the step's ratio.
    pub steps: Vec<(usize, f64)>,
}

/// A position along a chart: a night, or a case.
pub struct Place {
    pub label: String,
    /// Empty for a case.
    pub day: String,
    pub subject: Subject,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Subject {
    Night(usize),
    Case { label: String, name: String, href: String },
}

#[derive(Clone)]
pub struct Chart {
    pub title: String,
    pub quantity: Quantity,
    pub places: Vec<Arc<Place>>,
    pub lines: Vec<Line>,
    /// Where the toolchain, driver or variant changed, and to what.
    pub marks: BTreeMap<usize, BTreeSet<String>>,
    /// The releases among nights that are none.
    pub releases: BTreeMap<usize, String>,
}

impl Point {
    pub fn exact(x: usize, value: f64) -> Self {
        Self { x, low: value, value, high: value, flops: None, bytes: None }
    }

    pub fn timed(x: usize, time: Time, work: Figures) -> Self {
        Self { x, low: time.low, value: time.median, high: time.high, flops: work.flops, bytes: work.bytes }
    }

    pub fn work(&self, rate: Quantity) -> Option<f32> {
        if rate == Quantity::Flops { self.flops } else { self.bytes }
    }
}

impl Chart {
    /// The same times, each line against its own start, so that a small step shows beside a far slower machine.
    pub fn relative(&self) -> Option<Self> {
        if self.lines.len() < 2 || self.places.len() < 2 {
            return None;
        }
        let mut chart = Self { quantity: Quantity::Relative, ..self.clone() };
        for line in &mut chart.lines {
            let start = line.start();
            for point in &mut line.points {
                for value in [&mut point.low, &mut point.value, &mut point.high] {
                    *value = (*value / start - 1.0) * 100.0;
                }
            }
        }
        Some(chart)
    }

    /// The same times as operations a second, or else as bytes, if every point says how many it has.
    pub fn rate(&self) -> Option<Self> {
        let is_known = |rate: &Quantity| {
            self.lines.iter().flat_map(|line| &line.points).all(|point| point.work(*rate).is_some())
        };
        let mut chart =
            Self { quantity: [Quantity::Flops, Quantity::Bytes].into_iter().find(is_known)?, ..self.clone() };
        for point in chart.lines.iter_mut().flat_map(|line| &mut line.points) {
            let work = f64::from(point.work(chart.quantity)?) * 1e6;
            [point.low, point.value, point.high] =
                [point.high, point.value, point.low].map(|time| work / time);
        }
        Some(chart)
    }

    /// Each lasting step's first point, and its ratio.
    pub fn steps(&self) -> impl Iterator<Item = (Point, f64)> {
        self.lines
            .iter()
            .flat_map(|line| line.steps.iter().map(|(index, ratio)| (line.points[*index], *ratio)))
    }
}

fn median_of(points: &[Point]) -> f64 {
    median(&points.iter().map(|point| point.value).collect::<Vec<_>>())
}

impl Line {
    /// A machine looks the same in every chart.
    pub fn of(machine: usize, name: String, points: Vec<Point>) -> Self {
        Self { name, machine, style: machine, role: Role::Own, points, steps: Vec::new() }
    }

    /// The level that it starts at.
    pub fn start(&self) -> f64 {
        median_of(&self.points[..if self.points.len() > 4 * FIRST_TIMES { FIRST_TIMES } else { 1 }])
    }

    /// At most about `limit` points: each run of neighbours becomes its median, in a band that spans them all.
    pub fn thinned(&self, places: usize, limit: usize) -> Vec<Point> {
        let size = places.div_ceil(limit);
        if size == 1 {
            return self.points.clone();
        }
        let merged = |run: &[Point]| {
            Some(Point {
                low: run.iter().map(|point| point.low).reduce(f64::min)?,
                value: median_of(run),
                high: run.iter().map(|point| point.high).reduce(f64::max)?,
                ..run[run.len() / 2]
            })
        };
        self.points.chunk_by(|a, b| a.x / size == b.x / size).filter_map(merged).collect()
    }
}
