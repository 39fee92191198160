//! The state that the site shows for a case's results on one night.

use crate::model::status::Status;
use crate::results::history::{Outcome, Sample, Track};
use serde::Serialize;

/// How a result is shown, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    /// Timed by another tool, and not verified.
    Imported,
    Skip,
    Pass,
    Fallback,
    Xfail,
    /// It had a result the night before.
    Missing,
    NotRun,
    /// Right, but slower than its baseline.
    Slower,
    /// It used to pass, and its run failed because it is now missing, skipped, xfail or falling back.
    Lost,
    Failed(Status),
}

/// A state as a sign, a word and a colour, so that no reader has to rely on colour alone.
#[derive(Clone, Debug, Serialize)]
pub struct Badge {
    pub sign: &'static str,
    pub word: &'static str,
    pub tone: &'static str,
}

impl State {
    pub fn of(outcome: &Outcome) -> Self {
        match outcome.status {
            _ if outcome.lost => Self::Lost,
            Status::Pass if outcome.regressed => Self::Slower,
            Status::Pass if outcome.is_imported() => Self::Imported,
            Status::Pass if outcome.fallback => Self::Fallback,
            Status::Pass => Self::Pass,
            Status::Skip => Self::Skip,
            Status::Xfail => Self::Xfail,
            Status::NotRun => Self::NotRun,
            status => Self::Failed(status),
        }
    }

    /// Whether someone should act on it.
    pub fn is_problem(self) -> bool {
        self >= Self::NotRun
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed(_))
    }

    pub fn badge(self) -> Badge {
        let (sign, word, tone) = match self {
            Self::Imported => ("·", "imported", "quiet"),
            Self::Skip => ("○", "skip", "quiet"),
            Self::Pass => ("✓", "pass", "good"),
            Self::Fallback => ("↪", "fallback", "note"),
            Self::Xfail => ("≈", "xfail", "note"),
            Self::Missing => ("?", "missing", "warn"),
            Self::Slower => ("▲", "slower", "bad"),
            Self::Lost => ("⊘", "lost", "bad"),
            Self::NotRun => ("!", "not run", "bad"),
            Self::Failed(status) => ("✗", status.name(), "bad"),
        };
        Badge { sign, word, tone }
    }
}

/// The result that stands for `samples`: the first of the worst. Under `--all-variants` a fallback that
/// passes after the chosen variant is no worse than a pass.
pub fn worst(samples: &[Sample]) -> Option<(State, &Sample)> {
    let states = samples.iter().map(|sample| (State::of(&sample.outcome), sample));
    states.rev().max_by_key(|(state, _)| if *state == State::Fallback { State::Pass } else { *state })
}

/// A track's nights up to `night` and their states, latest first.
pub fn looking_back(track: &Track, night: usize) -> impl Iterator<Item = (State, &Sample)> {
    let so_far = &track.samples[..track.samples.partition_point(|sample| sample.night <= night)];
    so_far.chunk_by(|a, b| a.night == b.night).rev().filter_map(worst)
}

/// The night on which the problem of `night` began. Nights that did not reach the case are ignored.
pub fn first_failure(track: &Track, night: usize) -> usize {
    let mut states = looking_back(track, night).take_while(|(state, _)| state.is_problem()).peekable();
    let kind = states.peek().map(|(state, _)| std::mem::discriminant(state));
    let alike = |(state, _): &(State, &Sample)| Some(std::mem::discriminant(state)) == kind;
    let streak = states.take_while(|found| alike(found) || found.0 == State::NotRun);
    streak.filter(alike).last().map_or(night, |(_, sample)| sample.night)
}
