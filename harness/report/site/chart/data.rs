//! A chart's figures, for `chart.js`.

use super::canvas::{COLOURS, marker};
use super::content::{Chart, Line, Role, Subject};
use super::quantity::Quantity;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Serialize)]
struct ChartData<'a> {
    places: Vec<&'a Subject>,
    lines: Vec<LineData<'a>>,
    marks: &'a BTreeMap<usize, BTreeSet<String>>,
    releases: &'a BTreeMap<usize, String>,
    captions: Vec<(Quantity, &'static str)>,
}

#[derive(Serialize)]
struct LineData<'a> {
    name: &'a str,
    machine: usize,
    role: Role,
    colour: usize,
    marker: &'static [(i32, i32)],
    start: f64,
    /// Each point's place and value, and then the ends of its interval if it has one.
    points: Vec<PointData>,
    /// The work at each point, or only at the first if all have the same.
    flops: Vec<Option<f32>>,
    bytes: Vec<Option<f32>>,
    steps: &'a [(usize, f64)],
}

#[derive(Serialize)]
#[serde(untagged)]
enum PointData {
    Exact(usize, f32),
    Ranged(usize, f32, f32, f32),
}

/// JSON that can stand in a `<script>` element.
pub fn data(chart: &Chart) -> serde_json::Result<String> {
    let quantities = [chart.quantity, Quantity::Flops, Quantity::Bytes, Quantity::Relative];
    let data = ChartData {
        places: chart.places.iter().map(|place| &place.subject).collect(),
        lines: chart.lines.iter().map(LineData::of).collect(),
        marks: &chart.marks,
        releases: &chart.releases,
        captions: quantities.map(|quantity| (quantity, quantity.caption())).into(),
    };
    Ok(serde_json::to_string(&data)?.replace('<', "\\u003c"))
}

impl<'a> LineData<'a> {
    fn of(line: &'a Line) -> Self {
        // Five digits of the line's least value are more than any page shows.
        let least =
            line.points.iter().map(|point| point.low).filter(|low| *low > 0.0).fold(f64::MAX, f64::min);
        let grain = 10f64.powf(least.log10().floor().min(30.0) - 4.0);
        let short = |value: f64| ((value / grain).round() * grain) as f32;
        let points = line.points.iter().map(|point| match point.low < point.high {
            true => PointData::Ranged(point.x, short(point.value), short(point.low), short(point.high)),
            false => PointData::Exact(point.x, short(point.value)),
        });
        let work = |rate| {
            let is_same = line.points.iter().all(|point| point.work(rate) == line.points[0].work(rate));
            line.points
                .iter()
                .take(if is_same { 1 } else { usize::MAX })
                .map(|point| point.work(rate))
                .collect()
        };
        Self {
            name: &line.name,
            machine: line.machine,
            role: line.role,
            colour: line.style % COLOURS.len(),
            marker: marker(line.style),
            start: line.start(),
            points: points.collect(),
            flops: work(Quantity::Flops),
            bytes: work(Quantity::Bytes),
            steps: &line.steps,
        }
    }
}
