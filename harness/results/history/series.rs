//! The times of a case on a machine that can be compared with each other.

use super::changes::{Step, steps};
use super::sample::{Outcome, Sample, Time};
use super::slowdowns::slowdowns;

/// One time a night, all by one method, on the same inputs and from one kind of build.
#[derive(Debug)]
pub struct Series {
    pub method: String,
    pub inputs: Option<String>,
    pub compiler: Option<String>,
    pub profile: Option<String>,
    /// `None` follows whichever variant was chosen. A variant that was timed beside it has a series of its own.
    pub variant: Option<String>,
    /// Indexes into the track's samples.
    points: Vec<usize>,
    pub steps: Vec<Step>,
}

impl Series {
    /// Sorts a track's `samples`, which are in the order of their nights, into series.
    pub(super) fn all(samples: &[Sample]) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for (index, sample) in samples.iter().enumerate().filter(|(_, sample)| sample.time.is_some()) {
            let outcome = &sample.outcome;
            // The chosen variant comes first in its night, and keeps its place even when it fails.
            let tonight = samples[..=index].iter().rev().take_while(|other| other.night == sample.night);
            let alike =
                |other: &&Sample| build(&other.outcome) == build(outcome) && other.outcome.variant.is_some();
            let chosen =
                tonight.filter(alike).last().map_or(&outcome.variant, |first| &first.outcome.variant);
            let variant = outcome.variant.as_ref().filter(|_| outcome.variant != *chosen);
            let method = outcome.method.as_deref().unwrap_or_default();
            let holds = |series: &Self| {
                (series.method.as_str(), series.variant.as_ref()) == (method, variant)
                    && series.inputs == outcome.inputs
                    && (&series.compiler, &series.profile) == (&outcome.compiler, &outcome.profile)
            };
            let place = all.iter().position(holds).unwrap_or_else(|| {
                all.push(Self {
                    method: method.to_owned(),
                    inputs: outcome.inputs.clone(),
                    compiler: outcome.compiler.clone(),
                    profile: outcome.profile.clone(),
                    variant: variant.cloned(),
                    points: Vec::new(),
                    steps: Vec::new(),
                });
                all.len() - 1
            });
            // Of two times in one night, the later is kept.
            all[place].points.pop_if(|last| samples[*last].night == sample.night);
            all[place].points.push(index);
        }
        for series in &mut all {
            series.steps =
                steps(&series.times(samples).iter().map(|(_, time)| time.median).collect::<Vec<_>>());
        }
        all
    }

    /// The slowdowns that nothing has made up for since, given the samples of its track and the night of its last `--save`.
    pub fn slowdowns(&self, samples: &[Sample], saved: Option<usize>) -> Vec<Step> {
        let (samples, times): (Vec<&Sample>, Vec<Time>) = self.times(samples).into_iter().unzip();
        let has_cause = |index: usize| samples[index - 1].outcome.variant != samples[index].outcome.variant;
        let mut found = slowdowns(&times, &self.steps, has_cause);
        // A rise that began before the save may have gone on after it.
        let from = samples.iter().rposition(|sample| Some(sample.night) <= saved);
        if let Some(from) = from.filter(|from| found.first().is_some_and(|step| step.index <= *from)) {
            let medians = Vec::from_iter(times[from..].iter().map(|time| time.median));
            let later = slowdowns(&times[from..], &steps(&medians), |index| has_cause(from + index));
            found.retain(|step| step.index <= from || later.is_empty());
            found.extend(later.iter().map(|step| Step { index: from + step.index, ratio: step.ratio }));
        }
        found
    }

    /// Its last point, given the samples of its track.
    pub fn latest<'a>(&self, samples: &'a [Sample]) -> Option<(&'a Sample, Time)> {
        let sample = &samples[*self.points.last()?];
        Some((sample, sample.time?))
    }

    /// Each point's sample and time, given the samples of its track.
    pub fn times<'a>(&self, samples: &'a [Sample]) -> Vec<(&'a Sample, Time)> {
        self.points.iter().filter_map(|index| Some((&samples[*index], samples[*index].time?))).collect()
    }
}

fn build(outcome: &Outcome) -> (&str, &Option<String>, &Option<String>) {
    (&outcome.command, &outcome.compiler, &outcome.profile)
}
