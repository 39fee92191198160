//! The case, machine and night at which something changed.

use super::causes::Causes;
use super::links;
use crate::model::id::CaseId;
use crate::results::history::{Case, Outcome, Sample, Series, Timeline, Track};
use serde::Serialize;

/// What is not skipped here is in `report --json`.
#[derive(Clone, Debug, Serialize)]
pub struct Event {
    pub machine: String,
    pub case: CaseId,
    /// The first night after the change.
    pub label: String,
    pub date: Option<jiff::Timestamp>,
    pub target: Option<String>,
    pub simulated: bool,
    #[serde(flatten)]
    pub causes: Causes,
    #[serde(skip)]
    pub night: usize,
    /// An index into the timeline's machines.
    #[serde(skip)]
    pub place: usize,
    /// Its machine, with whatever tells its series from the others there.
    #[serde(skip)]
    pub line: String,
    #[serde(skip)]
    pub bisect: Option<String>,
}

/// An event as a row of a table.
#[derive(Serialize)]
pub struct EventRow<'a> {
    case: &'a str,
    href: String,
    line: &'a str,
    target: &'a Option<String>,
    night: &'a str,
    night_href: String,
    ratio: Option<f64>,
    causes: &'a Causes,
}

impl Event {
    /// `before` is the case's last result before the change, and `after` its result on `night`.
    pub fn new(
        timeline: &Timeline,
        (case, track, series): (&Case, &Track, Option<&Series>),
        before: Option<&Sample>,
        (night, after): (usize, Option<&Outcome>),
    ) -> Self {
        let (machine, first) = (&timeline.machines[track.machine], &timeline.nights[night]);
        let causes = before
            .map(|before| Causes::between(timeline, track.machine, before, night, after))
            .unwrap_or_default();
        let bisect = causes.commits.as_ref().zip(before).and_then(|(commits, before)| {
            let variant = series.and_then(|series| series.variant.as_deref());
            commits.bisect_case(
                &case.name,
                &before.outcome,
                variant,
                &first.reports.get(&track.machine)?.suites,
            )
        });
        Self {
            machine: machine.name.clone(),
            case: case.name.clone(),
            label: first.label.clone(),
            date: first.date,
            target: machine.processor.clone(),
            simulated: machine.simulated,
            causes,
            night,
            place: track.machine,
            line: series.map_or_else(|| machine.title.clone(), |series| line_name(timeline, track, series)),
            bisect,
        }
    }

    /// The change that comes before point `index` of a series.
    pub fn in_series(
        timeline: &Timeline,
        (case, track, series): (&Case, &Track, &Series),
        index: usize,
    ) -> Self {
        let times = series.times(&track.samples);
        let (before, after) = (times[index - 1].0, times[index].0);
        Self::new(timeline, (case, track, Some(series)), Some(before), (after.night, Some(&after.outcome)))
    }

    pub fn row<'a>(&'a self, timeline: &'a Timeline, ratio: Option<f64>) -> EventRow<'a> {
        let night = &timeline.nights[self.night];
        EventRow {
            case: &self.case,
            href: links::case(&self.case),
            line: &self.line,
            target: &self.target,
            night: &night.title,
            night_href: links::night(night),
            ratio,
            causes: &self.causes,
        }
    }
}

/// A series' machine, with whatever tells it from the other series of its track.
pub fn line_name(timeline: &Timeline, track: &Track, series: &Series) -> String {
    let differs = |field: fn(&Series) -> Option<&str>| {
        field(series).filter(|_| track.series.iter().any(|other| field(other) != field(series)))
    };
    let parts = [
        Some(timeline.machines[track.machine].title.as_str()),
        series.variant.as_deref(),
        differs(|series| Some(&series.method)),
        differs(|series| series.compiler.as_deref()),
        differs(|series| series.profile.as_deref()),
        differs(|series| series.inputs.as_deref()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
