//! Finds every loss that has not been mended, and sets the accepted ones apart.

use super::coverage::{Lapse, lapse};
use crate::model::id::CaseId;
use crate::model::status::Status;
use crate::report::site::acceptance::Acceptance;
use crate::report::site::event::Event;
use crate::report::site::state::{State, first_failure, looking_back};
use crate::report::site::words;
use crate::results::history::{Case, Sample, Timeline, Track};
use rayon::prelude::*;
use serde::Serialize;

const FAR_SLOWER: f64 = 1.5;
const UNTIMED_NIGHTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Slower,
    Fallback,
    Skipped,
    Xfail,
    Missing,
    Untimed,
}

/// What is not skipped here is in `standing` of `report --json`.
#[derive(Clone, Debug, Serialize)]
pub struct Loss {
    #[serde(flatten)]
    pub event: Event,
    pub kind: Kind,
    /// What is left of the slowdown, as the new time over the old. `None` where only coverage is lost.
    pub ratio: Option<f64>,
    /// The reason for a skip or an expected failure.
    pub detail: Option<String>,
    /// Why it was accepted.
    #[serde(skip)]
    pub accepted: Option<String>,
}

pub struct Standing {
    /// By case and machine.
    all: Vec<Loss>,
    /// The labels of the `[[accept]]` tables that cover nothing.
    pub idle: Vec<String>,
}

impl Standing {
    /// The losses of the machines that `counts` takes.
    pub fn of(
        timeline: &Timeline,
        acceptances: &[Acceptance],
        counts: impl Fn(usize) -> bool + Sync,
    ) -> Self {
        let ran = |machine| {
            let did_run = |night: &usize| {
                timeline.nights[*night].reports.get(&machine).is_some_and(|report| report.verified)
            };
            Vec::from_iter((0..timeline.nights.len()).filter(did_run))
        };
        let nights: Vec<Vec<usize>> = (0..timeline.machines.len()).map(ran).collect();
        let of_case = |case: &Case| {
            let tracks = case.tracks.iter().filter(|track| counts(track.machine));
            Vec::from_iter(tracks.flat_map(|track| losses(timeline, case, track, &nights[track.machine])))
        };
        let mut all: Vec<Loss> = timeline.cases.par_iter().flat_map_iter(of_case).collect();
        all.sort_by(|a, b| a.key().cmp(&b.key()));
        let mut idle = Vec::new();
        for acceptance in acceptances {
            let (night, mut is_used) = (acceptance.night(timeline), false);
            let distance = |Loss { event, ratio, .. }: &Loss| {
                let distance = night?.abs_diff(event.night);
                acceptance
                    .covers(&timeline.machines[event.place], &event.case, distance, *ratio)
                    .then_some(distance)
            };
            // It follows a loss that has moved, and takes in no neighbour beside it.
            let nearest = all.iter().filter_map(distance).min();
            for loss in all.iter_mut().filter(|loss| nearest.is_some() && distance(loss) == nearest) {
                (loss.accepted, is_used) = (Some(acceptance.reason.clone()), true);
            }
            idle.extend((!is_used).then(|| acceptance.label.clone()));
        }
        Self { all, idle }
    }

    /// With the accepted ones.
    pub fn all(&self) -> &[Loss] {
        &self.all
    }

    pub fn open(&self) -> impl Iterator<Item = &Loss> {
        self.all.iter().filter(|loss| loss.accepted.is_none())
    }

    /// The open losses of one case on one machine.
    pub fn of_track(&self, case: &CaseId, machine: usize) -> impl Iterator<Item = &Loss> {
        let from = &self.all[self.all.partition_point(|loss| loss.key() < (case, machine))..];
        from[..from.partition_point(|loss| loss.key() == (case, machine))]
            .iter()
            .filter(|loss| loss.accepted.is_none())
    }
}

impl Loss {
    fn new(event: Event, kind: Kind, ratio: Option<f64>) -> Self {
        Self { event, kind, ratio, detail: None, accepted: None }
    }

    fn key(&self) -> (&CaseId, usize) {
        (&self.event.case, self.event.place)
    }

    /// Such as `falls back, +200.0% slower`.
    pub fn words(&self) -> String {
        match (self.kind, self.ratio.map(words::percent)) {
            (Kind::Slower, Some(size)) => format!("{size} slower"),
            (kind, Some(size)) => format!("{}, {size} slower", kind.word()),
            (kind, None) => kind.word().to_owned(),
        }
    }
}

impl Kind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Slower => "slower",
            Self::Fallback => "on a fallback",
            Self::Skipped => "skipped",
            Self::Xfail => "expected to fail",
            Self::Missing => "missing",
            Self::Untimed => "without a sure time",
        }
    }

    /// The loss of coverage that `result` shows.
    fn of(result: Option<&Sample>) -> Self {
        match result.map(|sample| sample.outcome.status) {
            None => Self::Missing,
            Some(Status::Skip) => Self::Skipped,
            Some(Status::Xfail) => Self::Xfail,
            Some(_) => Self::Fallback,
        }
    }
}

fn losses(timeline: &Timeline, case: &Case, track: &Track, nights: &[usize]) -> Vec<Loss> {
    let mut losses = Vec::new();
    if let Some(Lapse { night, before, first, latest }) = lapse(track, nights) {
        let event = Event::new(
            timeline,
            (case, track, None),
            Some(before),
            (night, first.map(|first| &*first.outcome)),
        );
        let kind = Kind::of(latest);
        let reason =
            latest.filter(|_| kind != Kind::Fallback).and_then(|sample| sample.outcome.message.as_deref());
        losses.push(Loss {
            detail: reason.map(|reason| words::brief(reason, 160)),
            ..Loss::new(event, kind, None)
        });
    }
    // A case that no longer runs has no speed to mend.
    let still_runs = losses.iter().all(|loss| loss.kind == Kind::Fallback);
    for series in track.series.iter().filter(|_| still_runs) {
        for step in series.slowdowns(&track.samples, track.saved) {
            let event = Event::in_series(timeline, (case, track, series), step.index);
            match losses.iter_mut().find(|loss| loss.event.night == event.night && loss.ratio.is_none()) {
                Some(fallback) => fallback.ratio = Some(step.ratio),
                None => losses.push(Loss::new(event, Kind::Slower, Some(step.ratio))),
            }
        }
    }
    if still_runs {
        losses.extend(across_series(timeline, case, track).into_iter().chain(untimed(timeline, case, track)));
    }
    if losses.iter().all(|loss| track.saved >= Some(loss.event.night)) {
        losses.extend(against_baseline(timeline, case, track, nights));
    }
    for loss in losses.iter_mut().filter(|loss| track.saved >= Some(loss.event.night)) {
        loss.accepted = Some("`bench --save` made it the baseline".to_owned());
    }
    losses
}

/// Times by two methods, or on other inputs, are not compared. But a new variant that is far slower must not hide there.
fn across_series(timeline: &Timeline, case: &Case, track: &Track) -> Option<Loss> {
    let series = track.latest_series()?;
    let times = series.times(&track.samples);
    let ((first, _), (_, now)) = (times.first()?, times.last()?);
    let others = track.series.iter().filter(|other| other.variant.is_none() && !std::ptr::eq(*other, series));
    let (before, then) =
        others.filter_map(|other| other.latest(&track.samples)).max_by_key(|(sample, _)| sample.night)?;
    let ratio = now.median / then.median;
    (before.night < first.night && before.outcome.variant != first.outcome.variant && ratio >= FAR_SLOWER)
        .then(|| {
            let event =
                Event::new(timeline, (case, track, None), Some(before), (first.night, Some(&first.outcome)));
            Loss {
                detail: Some("the way of timing it changed too".to_owned()),
                ..Loss::new(event, Kind::Slower, Some(ratio))
            }
        })
}

/// A case that `bench` passes night after night with no time to trust could be any speed.
fn untimed(timeline: &Timeline, case: &Case, track: &Track) -> Option<Loss> {
    let last = track.samples.iter().rposition(|sample| sample.time.is_some())?;
    let before = &track.samples[last];
    let is_bench = |sample: &&Sample| {
        sample.night > before.night
            && sample.outcome.status == Status::Pass
            && sample.outcome.command == "bench"
    };
    let mut since = Vec::from_iter(track.samples[last..].iter().filter(is_bench));
    since.dedup_by_key(|sample| sample.night);
    let first = since.first().filter(|_| since.len() >= UNTIMED_NIGHTS)?;
    let event = Event::new(timeline, (case, track, None), Some(before), (first.night, Some(&first.outcome)));
    Some(Loss::new(event, Kind::Untimed, None))
}

/// A loss that `bench` found against its baseline, and that is older than the history or too fresh to show in it.
fn against_baseline(timeline: &Timeline, case: &Case, track: &Track, nights: &[usize]) -> Option<Loss> {
    let last = *nights.last()?;
    let (state, sample) = looking_back(track, last).next().filter(|(_, sample)| sample.night == last)?;
    let (kind, ratio) = match state {
        State::Slower => (Kind::Slower, sample.figures().over_baseline.map(f64::from)),
        State::Lost => (Kind::of(track.on(last).iter().find(|sample| !sample.outcome.lost)), None),
        _ => return None,
    };
    let night = first_failure(track, last);
    let before =
        track.samples.iter().rfind(|sample| sample.night < night && sample.outcome.status == Status::Pass);
    let event = Event::new(timeline, (case, track, None), before, (night, Some(&sample.outcome)));
    Some(Loss { detail: Some("against the baseline".to_owned()), ..Loss::new(event, kind, ratio) })
}
