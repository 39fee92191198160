//! A page for each case that fails on a machine, or once did.

use super::writer::Writer;
use crate::model::status::Status;
use crate::report::site::causes::{Causes, commit_of};
use crate::report::site::last_night::Item;
use crate::report::site::state::{State, first_failure, looking_back};
use crate::report::site::{links, words};
use crate::results::history::{Case, Outcome, Sample, Track};
use crate::support::exit::ExitError;
use rayon::prelude::*;
use serde_json::json;

/// How many nights a page looks back over.
const NIGHTS: usize = 30;

pub fn write(writer: &Writer) -> Result<(), ExitError> {
    let last_night = writer.last_night;
    let (mut failures, mut earlier) = (Vec::new(), Vec::new());
    for (case, track) in last_night.timeline.tracks() {
        if let Some((state, sample)) = last_night.state(track).filter(|(state, _)| state.is_problem()) {
            failures.push((case, track, state, sample));
        } else if let Some((state, sample)) = latest_failure(track) {
            failures.push((case, track, state, sample));
            let mut item = Item::failure(last_night.timeline, case, track, state, sample);
            item.is_new = false;
            earlier.push((sample.night, item));
        }
    }
    failures
        .into_par_iter()
        .try_for_each(|(case, track, state, sample)| page(writer, case, track, state, sample))?;
    earlier.sort_by_key(|(night, _)| std::cmp::Reverse(*night));
    let earlier: Vec<Item> = earlier.into_iter().map(|(_, item)| item).collect();
    writer.pages(
        "earlier.html",
        "items.html",
        json!({"title": "Earlier failures", "since": true}),
        (&earlier, 5),
    )?;
    writer.pages(
        "failures.html",
        "items.html",
        json!({"title": "Failing last night", "since": true}),
        (&last_night.failures, 5),
    )
}

/// The last time that a track failed. A case that a run did not reach does not count.
pub fn latest_failure(track: &Track) -> Option<(State, &Sample)> {
    looking_back(track, usize::MAX).find(|(state, _)| state.is_problem() && *state != State::NotRun)
}

fn page(writer: &Writer, case: &Case, track: &Track, state: State, sample: &Sample) -> Result<(), ExitError> {
    let (timeline, machine) =
        (writer.last_night.timeline, &writer.last_night.timeline.machines[track.machine]);
    let night = |index: usize| {
        let (night, commit) = (&timeline.nights[index], commit_of(timeline, track.machine, index));
        json!({ "title": night.title, "day": words::day(night.date), "commit": commit })
    };
    let since = first_failure(track, sample.night);
    let first = looking_back(track, since).next().map_or(sample, |(_, first)| first);
    let good = looking_back(track, since).find(|(state, _)| [State::Pass, State::Fallback].contains(state));
    let causes =
        good.map(|(_, good)| Causes::between(timeline, track.machine, good, since, Some(&first.outcome)));
    let bisect = |bad: &Outcome| {
        let (commits, good) = (causes.as_ref()?.commits.as_ref()?, &good?.1.outcome);
        let suites = &timeline.nights[since].reports.get(&track.machine)?.suites;
        let exact = bad.rerun.as_ref().and_then(|rerun| commits.bisect_failure(rerun, good, bad));
        exact
            .or_else(|| commits.bisect_case(&case.name, good, None, suites))
            .filter(|_| bad.status != Status::NotRun)
    };
    let results = track.on(sample.night).iter().filter(|result| State::of(&result.outcome).is_problem()).map(
        |result| {
            let outcome = &result.outcome;
            let facts = [&outcome.variant, &outcome.compiler, &outcome.profile, &outcome.toolchain];
            json!({
                "badge": State::of(outcome).badge(),
                "facts": std::iter::once(&outcome.device).chain(facts.into_iter().flatten()).collect::<Vec<_>>(),
                "message": outcome.message,
                "remarks": outcome.unchecked.iter().chain(&outcome.notes).collect::<Vec<_>>(),
                "time": result.time.map(|time| time.median),
                "evidence": outcome.evidence,
                "rerun": rerun(&case.name, outcome),
                "bisect": bisect(outcome),
            })
        },
    );
    let recent = looking_back(track, usize::MAX).take(NIGHTS).map(|(state, sample)| {
        let text = words::brief(sample.outcome.message.as_deref().unwrap_or_default(), 160);
        json!({ "night": night(sample.night), "badge": state.badge(), "variant": sample.outcome.variant, "text": text })
    });
    let page = json!({
        "case": case.name,
        "href": links::case(&case.name),
        "machine": machine.title,
        "badge": state.badge(),
        "is_current": sample.night == writer.last_night.night,
        "seen": night(sample.night),
        "since": night(since),
        "good": good.map(|(_, good)| night(good.night)),
        "causes": causes,
        "results": results.take(NIGHTS).collect::<Vec<_>>(),
        "recent": recent.collect::<Vec<_>>(),
    });
    writer.page(&links::failure(&case.name, machine), "failure.html", page)
}

/// The record's own command, which has its seed and suites, or failing that a plain one.
fn rerun(case: &str, outcome: &Outcome) -> Option<String> {
    let quoted = |word: &str| format!("'{}'", word.replace('\'', r"'\''"));
    let command = if outcome.command == "bench" { "bench" } else { "run" };
    let plain = || format!("wavecheck {command} --device {} -- {}", quoted(&outcome.device), quoted(case));
    outcome.rerun.clone().or_else(|| (!outcome.is_imported() && !outcome.ad_hoc).then(plain))
}
