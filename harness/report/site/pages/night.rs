//! A page for each night at which something moved: what did, what changed then, and what to do about it.

use super::writer::Writer;
use crate::report::site::acceptance::lines_to_paste;
use crate::report::site::event::Event;
use crate::report::site::standing::Kind;
use crate::report::site::timings::{Change, size};
use crate::report::site::{links, words};
use crate::support::exit::ExitError;
use rayon::prelude::*;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// The most rows for one machine.
const ROWS: usize = 500;

struct Moved<'a> {
    event: &'a Event,
    ratio: Option<f64>,
    /// A loss of coverage, in words.
    loss: Option<&'static str>,
    stands: bool,
    remark: String,
}

pub fn write(writer: &Writer, changes: &[Change]) -> Result<(), ExitError> {
    let last_night = writer.last_night;
    let losses = last_night.standing.all().iter().map(|loss| Moved {
        event: &loss.event,
        ratio: loss.ratio,
        loss: (loss.kind != Kind::Slower || loss.ratio.is_none()).then(|| loss.kind.word()),
        stands: loss.accepted.is_none(),
        remark: Vec::from_iter(
            loss.detail.iter().cloned().chain(loss.accepted.iter().map(|why| format!("accepted: {why}"))),
        )
        .join("; "),
    });
    let timed = [(changes, "lasting step"), (&last_night.moves[..], "one night may be a spike")]
        .into_iter()
        .flat_map(|(changes, remark)| {
            changes.iter().map(move |change| Moved {
                event: &change.event,
                ratio: Some(change.ratio),
                loss: None,
                stands: false,
                remark: remark.to_owned(),
            })
        });
    let (mut nights, mut seen) = (BTreeMap::<usize, BTreeMap<usize, Vec<Moved>>>::new(), HashSet::new());
    for moved in losses.chain(timed) {
        let event = moved.event;
        if seen.insert((event.night, &event.case, &event.line)) || moved.stands {
            nights.entry(event.night).or_default().entry(event.place).or_default().push(moved);
        }
    }
    nights.into_par_iter().try_for_each(|(index, machines)| {
        let night = &last_night.timeline.nights[index];
        let machines: Vec<Value> =
            machines.into_iter().map(|(machine, moved)| section(writer, index, machine, moved)).collect();
        let page = json!({ "label": night.label, "day": words::day(night.date), "machines": machines });
        writer.page(&links::night(night), "night.html", page)
    })
}

fn section(writer: &Writer, night: usize, machine: usize, mut moved: Vec<Moved>) -> Value {
    let timeline = writer.last_night.timeline;
    let weight = |moved: &Moved| moved.ratio.map_or(0.0, size);
    moved.sort_by(|a, b| b.stands.cmp(&a.stands).then(weight(b).total_cmp(&weight(a))));
    let causes = || moved.iter().map(|moved| &moved.event.causes);
    let row = |moved: &Moved| json!({ "event": moved.event.row(timeline, moved.ratio), "loss": moved.loss, "stands": moved.stands, "remark": moved.remark });
    // The first row is the largest loss that stands, if any does.
    let accept = moved[0]
        .stands
        .then(|| lines_to_paste(&timeline.machines[machine], &timeline.nights[night], moved[0].ratio));
    json!({
        "column": writer.column(machine),
        "changed": BTreeSet::from_iter(causes().flat_map(|causes| &causes.changed)),
        "commits": BTreeSet::from_iter(causes().filter_map(|causes| causes.commits.as_ref())),
        "rows": Vec::from_iter(moved.iter().take(ROWS).map(row)),
        "more": moved.len().saturating_sub(ROWS),
        "bisect": moved.iter().find_map(|moved| moved.event.bisect.as_ref()),
        "accept": accept,
    })
}
