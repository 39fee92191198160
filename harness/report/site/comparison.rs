//! One label against another. `compare.js` does the same for any pair that a reader chooses.

use super::event::line_name;
use super::links;
use super::timings::{all_series, size};
use crate::measure::median;
use crate::results::history::{Timeline, noise};
use crate::support::exit::ExitError;
use crate::support::wording;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};

/// A time is uncertain by half its interval, by this many deviations of its series, and at least by this much.
const DEVIATIONS: f64 = 2.0;
const LEAST_MARGIN: f64 = 0.005;
/// A shorter series says too little of its noise.
const NOISE_NIGHTS: usize = 6;

/// A line's index, its time, and that time's margin as a logarithm.
pub type Entry = (u32, f32, f32);

/// The times of every label that has any.
pub struct Labels<'a> {
    timeline: &'a Timeline,
    pub(super) names: Vec<&'a str>,
    pub(super) lines: Vec<Line<'a>>,
    /// For each name, in the order of the lines.
    pub(super) times: Vec<Vec<Entry>>,
}

#[derive(Serialize)]
pub struct Line<'a> {
    pub case: &'a str,
    pub line: String,
    href: String,
    machine: usize,
}

#[derive(Serialize)]
pub struct Comparison<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub machines: Vec<Summary<'a>>,
    /// The largest changes come first.
    pub changed: Vec<Row<'a>>,
    pub within_noise: Vec<Row<'a>>,
    pub only_old: Vec<Row<'a>>,
    pub only_new: Vec<Row<'a>>,
}

#[derive(Default, Serialize)]
pub struct Summary<'a> {
    pub machine: &'a str,
    /// The geometric mean, over all that both labels timed, of the new time over the old.
    pub ratio: Option<f64>,
    pub slower: usize,
    pub faster: usize,
    pub within_noise: usize,
    pub only_old: usize,
    pub only_new: usize,
}

#[derive(Serialize)]
pub struct Row<'a> {
    pub case: &'a str,
    pub machine: &'a str,
    pub old_us: Option<f64>,
    pub new_us: Option<f64>,
    pub ratio: Option<f64>,
}

impl<'a> Labels<'a> {
    /// A label that ran on several nights counts by its median.
    pub fn of(timeline: &'a Timeline) -> Self {
        let mut firsts = HashMap::new();
        let nights = timeline.nights.iter().enumerate();
        let first_of: Vec<usize> =
            nights.map(|(index, night)| *firsts.entry(&night.label).or_insert(index)).collect();
        let (mut lines, mut labels) = (Vec::new(), vec![Vec::new(); first_of.len()]);
        for (case, track, series) in all_series(timeline) {
            let mut times: Vec<_> = series
                .times(&track.samples)
                .iter()
                .map(|(sample, time)| (first_of[sample.night], *time))
                .collect();
            let medians: Vec<f64> = times.iter().map(|(_, time)| time.median).collect();
            let least = LEAST_MARGIN.max(if medians.len() < NOISE_NIGHTS {
                0.0
            } else {
                DEVIATIONS * noise(&medians)
            });
            times.sort_by_key(|(label, _)| *label);
            for nights in times.chunk_by(|a, b| a.0 == b.0) {
                let (time, width) = match nights {
                    [(_, only)] => (only.median, only.high / only.low),
                    _ => (
                        median(&Vec::from_iter(nights.iter().map(|(_, time)| time.median))),
                        median(&Vec::from_iter(nights.iter().map(|(_, time)| time.high / time.low))),
                    ),
                };
                let margin = (least.max(width.ln() / 2.0) * 1e4).round() / 1e4;
                labels[nights[0].0].push((lines.len() as u32, time as f32, margin as f32));
            }
            let (line, href) = (line_name(timeline, track, series), links::case(&case.name));
            lines.push(Line { case: &case.name, line, href, machine: track.machine });
        }
        let timed = timeline.nights.iter().zip(labels).filter(|(_, times)| !times.is_empty());
        let (names, times) = timed.map(|(night, times)| (night.label.as_str(), times)).unzip();
        Self { timeline, names, lines, times }
    }

    /// The label of `night`, or the last before it with times, against the one before that.
    pub(super) fn latest(&self, night: usize) -> Option<Comparison<'_>> {
        let mut so_far = self.timeline.nights[..=night].iter().rev();
        let new = so_far
            .find_map(|night| self.names.iter().position(|name| *name == night.label))
            .unwrap_or(0)
            .max(1);
        (new < self.names.len()).then(|| self.pair(new - 1, new))
    }

    pub fn compare(&self, old: &str, new: &str) -> Result<Comparison<'_>, ExitError> {
        let find = |label: &str| {
            self.names.iter().position(|name| *name == label).ok_or_else(|| {
                ExitError::usage(match self.timeline.nights.iter().any(|night| night.label == label) {
                    true => format!("nothing was timed under the label `{label}`"),
                    false => wording::unknown("label", label, &self.names),
                })
            })
        };
        Ok(self.pair(find(old)?, find(new)?))
    }

    fn pair(&self, old: usize, new: usize) -> Comparison<'_> {
        let mut sides: BTreeMap<u32, [Option<(f64, f64)>; 2]> = BTreeMap::new();
        for (side, label) in [old, new].into_iter().enumerate() {
            for (line, time, margin) in &self.times[label] {
                sides.entry(*line).or_default()[side] = Some((f64::from(*time), f64::from(*margin)));
            }
        }
        let [mut changed, mut within_noise, mut only_old, mut only_new] = [const { Vec::new() }; 4];
        let mut machines: BTreeMap<usize, (Summary, Vec<f64>)> = BTreeMap::new();
        for (line, [before, after]) in sides {
            let line = &self.lines[line as usize];
            let (summary, logs) = machines.entry(line.machine).or_default();
            let both = before.zip(after).map(|(before, after)| (after.0 / before.0, before.1 + after.1));
            logs.extend(both.map(|(ratio, _)| ratio.ln()));
            let (count, rows) = match both {
                None if after.is_none() => (&mut summary.only_old, &mut only_old),
                None => (&mut summary.only_new, &mut only_new),
                Some((ratio, margin)) if size(ratio) <= margin => {
                    (&mut summary.within_noise, &mut within_noise)
                }
                Some((ratio, _)) if ratio > 1.0 => (&mut summary.slower, &mut changed),
                Some(_) => (&mut summary.faster, &mut changed),
            };
            *count += 1;
            let [old_us, new_us] = [before, after].map(|side| side.map(|(time, _)| time));
            rows.push(Row {
                case: line.case,
                machine: &line.line,
                old_us,
                new_us,
                ratio: both.map(|both| both.0),
            });
        }
        for rows in [&mut changed, &mut within_noise] {
            rows.sort_by(|a: &Row, b| size(b.ratio.unwrap_or(1.0)).total_cmp(&size(a.ratio.unwrap_or(1.0))));
        }
        let summary = |(machine, (counts, logs)): (usize, (Summary<'a>, Vec<f64>))| Summary {
            machine: &self.timeline.machines[machine].title,
            ratio: (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp()),
            ..counts
        };
        let (old, new, machines) =
            (self.names[old], self.names[new], machines.into_iter().map(summary).collect());
        Comparison { old, new, machines, changed, within_noise, only_old, only_new }
    }
}
