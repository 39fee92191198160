//! One figure for a machine's speed on each night.
//!
//! The index moves by the geometric mean of the changes of the cases that were timed before. A case's own size never
//! enters, so one that is added or removed does not move it.

use super::timings::all_series;
use crate::results::history::Timeline;

pub struct Level {
    pub night: usize,
    /// 100 on the machine's first night, and 200 if everything takes half the time.
    pub value: f64,
    pub cases: usize,
}

/// For each machine, its level on each night on which it timed anything.
pub fn levels(timeline: &Timeline) -> Vec<Vec<Level>> {
    let mut times = vec![vec![Vec::new(); timeline.nights.len()]; timeline.machines.len()];
    let mut count = 0;
    for (_, track, series) in all_series(timeline).filter(|(.., series)| series.variant.is_none()) {
        for (sample, time) in series.times(&track.samples) {
            times[track.machine][sample.night].push((count, time.median.ln() as f32));
        }
        count += 1;
    }
    times.iter().map(|nights| chain(nights, count as usize)).collect()
}

/// `nights` holds each series' number and the logarithm of its time.
fn chain(nights: &[Vec<(u32, f32)>], series: usize) -> Vec<Level> {
    // The level at which each series would take one microsecond, as of its last time. So one that comes back
    // after a gap is set against the level at which it left.
    let mut anchors: Vec<Option<f64>> = vec![None; series];
    let (mut level, mut levels) = (0.0, Vec::new());
    for (night, times) in nights.iter().enumerate().filter(|(_, times)| !times.is_empty()) {
        let votes: Vec<f64> = times
            .iter()
            .filter_map(|(series, time)| Some(anchors[*series as usize]? - f64::from(*time)))
            .collect();
        if !votes.is_empty() {
            level = votes.iter().sum::<f64>() / votes.len() as f64;
        }
        times.iter().for_each(|(series, time)| anchors[*series as usize] = Some(level + f64::from(*time)));
        levels.push(Level { night, value: 100.0 * level.exp(), cases: times.len() });
    }
    levels
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_that_come_and_go_do_not_move_it() {
        // A time of 0 stands for none.
        for (nights, expected) in [
            (&[[10.0, 0.0], [10.0, 9000.0], [10.0, 0.0], [0.0, 9000.0]][..], &[100, 100, 100, 100][..]),
            (&[[10.0, 80.0], [10.0, 20.0], [10.0, 0.0]], &[100, 200, 200]),
            (&[[10.0, 80.0], [10.0, 0.0], [10.0, 320.0]], &[100, 100, 50]),
            (&[[40.0, 80.0], [10.0, 0.0], [10.0, 80.0]], &[100, 400, 200]),
        ] {
            let timed = |times: &[f32; 2]| {
                (0..)
                    .zip(times)
                    .filter(|(_, time)| **time > 0.0)
                    .map(|(series, time)| (series, time.ln()))
                    .collect()
            };
            let levels = chain(&Vec::from_iter(nights.iter().map(timed)), 2);
            assert_eq!(
                Vec::from_iter(levels.iter().map(|level| level.value.round() as u32)),
                expected,
                "{nights:?}"
            );
        }
    }
}
