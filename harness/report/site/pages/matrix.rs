//! Tests by machine, and for each test its cases by machine.

use super::writer::Writer;
use crate::report::site::attendance::Column;
use crate::report::site::last_night::LastNight;
use crate::report::site::standing::Kind;
use crate::report::site::state::{Badge, State};
use crate::report::site::{links, words};
use crate::results::history::{Case, Sample};
use crate::support::exit::ExitError;
use serde::Serialize;
use serde_json::json;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// How many variants or reasons a cell names for each state.
const NOTES: usize = 3;

#[derive(Serialize)]
pub struct MatrixRow<'a> {
    name: &'a str,
    href: String,
    is_problem: bool,
    /// Its worst problem. Rows are sorted by it, so that a failure is not lost among cases that were not run.
    #[serde(skip)]
    problem: Option<State>,
    /// For each column, a count for each state among the row's cases, worst first.
    cells: Vec<Vec<StateCount>>,
}

#[derive(Serialize)]
struct StateCount {
    badge: Badge,
    count: usize,
    /// The variants that ran, or the reasons why none did.
    notes: Vec<String>,
    /// The checks that were turned off, and whether any result has a note.
    remarks: BTreeSet<String>,
    /// How many of them have each kind of standing loss.
    losses: BTreeMap<&'static str, usize>,
    /// The page of its first failure.
    href: Option<String>,
}

/// Writes each test's page, and returns the tests' rows, the worst first.
pub fn write<'a>(writer: &Writer<'a>) -> Result<Vec<MatrixRow<'a>>, ExitError> {
    let last_night = writer.last_night;
    let (mut tests, mut places) = (Vec::<Vec<&Case>>::new(), HashMap::new());
    for case in last_night
        .timeline
        .cases
        .iter()
        .filter(|case| case.tracks.iter().any(|track| last_night.is_current(track)))
    {
        let place = *places.entry(case.name.test()).or_insert(tests.len());
        tests.resize(tests.len().max(place + 1), Vec::new());
        tests[place].push(case);
    }
    let mut rows = Vec::new();
    for cases in tests {
        let name = cases[0].name.test();
        if let [only] = cases[..] {
            rows.push(row(last_night, name, links::case(&only.name), &cases));
            continue;
        }
        let case_row = |case: &&'a Case| row(last_night, &case.name, links::case(&case.name), &[case]);
        let mut case_rows: Vec<MatrixRow> = cases.iter().map(case_row).collect();
        case_rows.sort_by_key(|row| Reverse(row.problem));
        let page = json!({ "name": name, "night": last_night.title(), "columns": last_night.columns });
        writer.pages(&links::test(name), "test.html", page, (&case_rows, last_night.columns.len() + 1))?;
        rows.push(row(last_night, name, links::test(name), &cases));
    }
    rows.sort_by_key(|row| Reverse(row.problem));
    Ok(rows)
}

fn row<'a>(last_night: &LastNight, name: &'a str, href: String, cases: &[&Case]) -> MatrixRow<'a> {
    let cells: Vec<_> = last_night.columns.iter().map(|column| cell(last_night, column, cases)).collect();
    let problem =
        cells.iter().flat_map(BTreeMap::keys).copied().max().filter(|state| *state >= State::Missing);
    MatrixRow {
        name,
        href,
        is_problem: problem.is_some()
            || cells.iter().flat_map(BTreeMap::values).any(|count| !count.losses.is_empty()),
        problem,
        cells: cells.into_iter().map(|cell| cell.into_values().rev().collect()).collect(),
    }
}

fn cell(last_night: &LastNight, column: &Column, cases: &[&Case]) -> BTreeMap<State, StateCount> {
    let mut counts = BTreeMap::new();
    for case in cases {
        let Some(track) = case.tracks.iter().find(|track| Some(track.machine) == column.machine) else {
            continue;
        };
        let Some((state, sample)) = last_night.state(track) else { continue };
        let href = || links::failure(&case.name, &last_night.timeline.machines[track.machine]);
        let tally = counts.entry(state).or_insert_with(|| StateCount {
            badge: state.badge(),
            count: 0,
            notes: Vec::new(),
            remarks: BTreeSet::new(),
            losses: BTreeMap::new(),
            href: state.is_problem().then(href),
        });
        tally.count += 1;
        let losses = last_night.standing.of_track(&case.name, track.machine);
        let kinds = losses.flat_map(|loss| [Some(loss.kind), loss.ratio.map(|_| Kind::Slower)]).flatten();
        BTreeSet::from_iter(kinds)
            .into_iter()
            .for_each(|kind| *tally.losses.entry(kind.word()).or_default() += 1);
        for outcome in track.on(last_night.night).iter().map(|sample| &sample.outcome) {
            tally.remarks.extend(outcome.unchecked.iter().cloned());
            tally.remarks.extend(outcome.notes.first().map(|_| "has a note".to_owned()));
        }
        if let Some(note) =
            note(state, sample).filter(|note| tally.notes.len() <= NOTES && !tally.notes.contains(note))
        {
            tally.notes.push(if tally.notes.len() < NOTES { note } else { "…".to_owned() });
        }
    }
    counts
}

fn note(state: State, sample: &Sample) -> Option<String> {
    let note = match state {
        State::Missing | State::NotRun => None,
        State::Skip | State::Xfail | State::Lost => sample.outcome.message.as_deref(),
        _ => sample.outcome.variant.as_deref(),
    };
    note.map(|note| words::brief(note, 120))
}
