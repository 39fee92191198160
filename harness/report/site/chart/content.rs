//! What each chart of a case shows.

use crate::measure::median;
use crate::report::site::timings::{differences, line_name};
use crate::report::site::words;
use crate::results::history::{Case, Timeline};
use std::collections::{BTreeMap, BTreeSet};

/// How many of a line's first times give the level that it is shown relative to.
const FIRST_TIMES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Time,
    /// Percent above or below a line's first level.
    Relative,
    /// Percent of the error bound.
    Error,
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// An index into the chart's labels.
    pub x: usize,
    pub low: f64,
    pub value: f64,
    pub high: f64,
}

#[derive(Clone)]
pub struct Line {
    pub name: String,
    /// Picks its colour, dashes and marker.
    pub style: usize,
    pub points: Vec<Point>,
    /// The first point after each lasting step, and the step's ratio.
    pub steps: Vec<(usize, f64)>,
}

#[derive(Clone)]
pub struct Chart {
    pub title: String,
    pub quantity: Quantity,
    /// Each night's label and day.
    pub labels: Vec<[String; 2]>,
    pub lines: Vec<Line>,
    /// Where the toolchain, driver or variant changed, and to what.
    pub marks: BTreeMap<usize, BTreeSet<String>>,
}

impl Chart {
    /// The times of `case`, if it has any.
    pub fn time(timeline: &Timeline, case: &Case) -> Option<Self> {
        let (mut lines, mut marks) = (Vec::new(), BTreeMap::<usize, BTreeSet<String>>::new());
        let mut spare_styles = timeline.machines.len()..;
        for track in &case.tracks {
            for (index, series) in track.series.iter().enumerate() {
                let times = series.times(&track.samples);
                for pair in times.windows(2) {
                    for difference in differences(&pair[0].0.outcome, &pair[1].0.outcome) {
                        marks.entry(pair[1].0.night).or_default().insert(difference.now);
                    }
                }
                let points = times.iter().map(|(sample, time)| Point {
                    x: sample.night,
                    low: time.low,
                    value: time.median,
                    high: time.high,
                });
                lines.push(Line {
                    name: line_name(timeline, track, series),
                    // A machine looks the same in every chart.
                    style: if index == 0 { track.machine } else { spare_styles.next().unwrap_or_default() },
                    points: points.collect(),
                    steps: series.steps.iter().map(|step| (step.index, step.ratio)).collect(),
                });
            }
        }
        Self::new(timeline, case, Quantity::Time, lines, marks)
    }

    /// The same times, each line against its own start, so that a small step shows beside a far slower machine.
    pub fn relative(&self) -> Option<Self> {
        if self.lines.len() < 2 || self.labels.len() < 2 {
            return None;
        }
        let mut chart = Self { quantity: Quantity::Relative, ..self.clone() };
        for line in &mut chart.lines {
            let first = if line.points.len() > 4 * FIRST_TIMES { FIRST_TIMES } else { 1 };
            let start = median_of(&line.points[..first]);
            for point in &mut line.points {
                for value in [&mut point.low, &mut point.value, &mut point.high] {
                    *value = (*value / start - 1.0) * 100.0;
                }
            }
        }
        Some(chart)
    }

    /// The numerical error of `case`, if it ever had any.
    pub fn error(timeline: &Timeline, case: &Case) -> Option<Self> {
        let lines = case.tracks.iter().map(|track| {
            let points = track.samples.chunk_by(|a, b| a.night == b.night).filter_map(|night| {
                let used = night.iter().filter_map(|sample| Some(sample.error?.1)).reduce(f32::max)?;
                let value = f64::from(used) * 100.0;
                Some(Point { x: night[0].night, low: value, value, high: value })
            });
            let name = timeline.machines[track.machine].title.clone();
            Line { name, style: track.machine, points: points.collect(), steps: Vec::new() }
        });
        let lines: Vec<Line> = lines.filter(|line| !line.points.is_empty()).collect();
        let is_exact = lines.iter().flat_map(|line| &line.points).all(|point| point.value == 0.0);
        Self::new(timeline, case, Quantity::Error, lines, BTreeMap::new()).filter(|_| !is_exact)
    }

    /// Takes points and marks by night, and leaves out the nights on which no line has a point.
    fn new(
        timeline: &Timeline,
        case: &Case,
        quantity: Quantity,
        mut lines: Vec<Line>,
        marks: BTreeMap<usize, BTreeSet<String>>,
    ) -> Option<Self> {
        let mut nights: Vec<usize> =
            lines.iter().flat_map(|line| &line.points).map(|point| point.x).collect();
        nights.sort();
        nights.dedup();
        let place = |night: usize| nights.partition_point(|other| *other < night);
        for point in lines.iter_mut().flat_map(|line| &mut line.points) {
            point.x = place(point.x);
        }
        let label = |night: &usize| {
            let night = &timeline.nights[*night];
            [words::brief(&night.label, 20), words::day(night.date)]
        };
        (!lines.is_empty()).then(|| Self {
            title: case.name.to_string(),
            quantity,
            labels: nights.iter().map(label).collect(),
            lines,
            marks: marks.into_iter().map(|(night, texts)| (place(night), texts)).collect(),
        })
    }
}

fn median_of(points: &[Point]) -> f64 {
    median(&points.iter().map(|point| point.value).collect::<Vec<_>>())
}

impl Quantity {
    pub fn caption(self) -> &'static str {
        match self {
            Self::Time => "Median time and its interval; lower is better",
            Self::Relative => "Time against each line's start; lower is better",
            Self::Error => "Largest error, as a share of its bound",
        }
    }
}

impl Line {
    /// At most about `limit` points: each run of neighbours becomes its median, in a band that spans them all.
    pub fn thinned(&self, nights: usize, limit: usize) -> Vec<Point> {
        let size = nights.div_ceil(limit);
        let merged = |run: &[Point]| {
            Some(Point {
                x: run[run.len() / 2].x,
                low: run.iter().map(|point| point.low).reduce(f64::min)?,
                value: median_of(run),
                high: run.iter().map(|point| point.high).reduce(f64::max)?,
            })
        };
        self.points.chunk_by(|a, b| a.x / size == b.x / size).filter_map(merged).collect()
    }
}
