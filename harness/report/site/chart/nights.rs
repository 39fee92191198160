//! The charts that run along the nights.

use super::content::{Chart, Line, Place, Point, Subject};
use super::quantity::Quantity;
use crate::report::site::causes::differences;
use crate::report::site::event::line_name;
use crate::report::site::speed_index::Level;
use crate::report::site::words;
use crate::results::history::{Case, Timeline, is_release};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A history's nights, as its charts name them.
pub struct Calendar<'a> {
    timeline: &'a Timeline,
    places: Vec<Arc<Place>>,
    /// The first night of each release.
    pub releases: Vec<usize>,
}

impl<'a> Calendar<'a> {
    pub fn of(timeline: &'a Timeline) -> Self {
        let nights = || timeline.nights.iter().enumerate();
        let places = nights().map(|(index, night)| {
            let (label, day) = (words::brief(&night.label, 20), words::day(night.date));
            Arc::new(Place { label, day, subject: Subject::Night(index) })
        });
        let mut seen = BTreeSet::new();
        let releases = nights().filter(|(_, night)| is_release(&night.label) && seen.insert(&night.label));
        Self { timeline, places: places.collect(), releases: releases.map(|(index, _)| index).collect() }
    }

    /// The times of `case`, if it has any.
    pub fn time(&self, case: &Case) -> Option<Chart> {
        let (mut lines, mut marks) = (Vec::new(), BTreeMap::<usize, BTreeSet<String>>::new());
        let mut spare_styles = self.timeline.machines.len()..;
        for track in &case.tracks {
            for (index, series) in track.series.iter().enumerate() {
                let times = series.times(&track.samples);
                for pair in
                    times.windows(2).filter(|pair| !Arc::ptr_eq(&pair[0].0.outcome, &pair[1].0.outcome))
                {
                    for difference in differences(&pair[0].0.outcome, &pair[1].0.outcome) {
                        marks.entry(pair[1].0.night).or_default().insert(difference.now);
                    }
                }
                // A series has one set of inputs, and so one amount of work.
                let work = times.last().map(|(sample, _)| sample.figures()).unwrap_or_default();
                let points = times.iter().map(|(sample, time)| Point::timed(sample.night, *time, work));
                lines.push(Line {
                    style: if index == 0 { track.machine } else { spare_styles.next().unwrap_or_default() },
                    steps: series.steps.iter().map(|step| (step.index, step.ratio)).collect(),
                    ..Line::of(track.machine, line_name(self.timeline, track, series), points.collect())
                });
            }
        }
        self.chart(&case.name, Quantity::Time, lines, marks)
    }

    /// The numerical error of `case`, if it ever had any.
    pub fn error(&self, case: &Case) -> Option<Chart> {
        let lines = case.tracks.iter().map(|track| {
            let points = track.samples.chunk_by(|a, b| a.night == b.night).filter_map(|night| {
                let used = night.iter().filter_map(|sample| Some(sample.error?.1)).reduce(f32::max)?;
                Some(Point::exact(night[0].night, f64::from(used) * 100.0))
            });
            self.line(track.machine, points.collect())
        });
        let lines: Vec<Line> = lines.collect();
        let is_exact = lines.iter().flat_map(|line| &line.points).all(|point| point.value == 0.0);
        self.chart(&case.name, Quantity::Error, lines, BTreeMap::new()).filter(|_| !is_exact)
    }

    /// `levels` has a list for each machine.
    pub fn index(&self, levels: &[Vec<Level>]) -> Option<Chart> {
        let lines = levels.iter().enumerate().map(|(machine, levels)| {
            self.line(machine, levels.iter().map(|level| Point::exact(level.night, level.value)).collect())
        });
        self.chart("Index of speed", Quantity::Index, lines.collect(), BTreeMap::new())
    }

    fn line(&self, machine: usize, points: Vec<Point>) -> Line {
        Line::of(machine, self.timeline.machines[machine].title.clone(), points)
    }

    /// Takes points and marks by night, and leaves out the nights on which no line has a point.
    fn chart(
        &self,
        title: &str,
        quantity: Quantity,
        mut lines: Vec<Line>,
        marks: BTreeMap<usize, BTreeSet<String>>,
    ) -> Option<Chart> {
        lines.retain(|line| !line.points.is_empty());
        let mut is_shown = vec![false; self.places.len()];
        lines.iter().flat_map(|line| &line.points).for_each(|point| is_shown[point.x] = true);
        let (mut places, mut place_of) = (Vec::new(), Vec::new());
        for (place, is_shown) in self.places.iter().zip(&is_shown) {
            place_of.push(places.len());
            places.extend(is_shown.then(|| Arc::clone(place)));
        }
        for point in lines.iter_mut().flat_map(|line| &mut line.points) {
            point.x = place_of[point.x];
        }
        let releases = self.releases.iter().filter(|night| is_shown[**night]);
        let mut releases: BTreeMap<_, _> =
            releases.map(|night| (place_of[*night], self.places[*night].label.clone())).collect();
        // Where every night is a release, the axis says so.
        if releases.len() == places.len() {
            releases.clear();
        }
        let marks = marks.into_iter().map(|(night, texts)| (place_of[night], texts)).collect();
        (!lines.is_empty()).then(|| Chart {
            title: title.to_owned(),
            quantity,
            places,
            lines,
            marks,
            releases,
        })
    }
}
