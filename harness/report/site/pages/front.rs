//! The front page: last night.

use super::matrix::MatrixRow;
use super::writer::Writer;
use crate::report::site::standing::entries;
use crate::report::site::timings::Change;
use crate::support::exit::ExitError;
use serde::Serialize;
use serde_json::{Value, json};

/// How many rows each list shows before it points to the whole.
const SHOWN: usize = 10;

pub fn write(writer: &Writer, tests: &[MatrixRow], changes: &[Change]) -> Result<(), ExitError> {
    let (last_night, timeline) = (writer.last_night, writer.last_night.timeline);
    let moves: Vec<_> = last_night.moves.iter().map(|change| change.row(timeline)).collect();
    let steps: Vec<_> = last_night.recent(changes).iter().map(|change| change.row(timeline)).collect();
    writer.pages(
        "news.html",
        "items.html",
        json!({"title": "Other changes last night", "since": false}),
        (&last_night.news, 4),
    )?;
    writer.pages("moves.html", "changes.html", json!({"lasting": false}), (&moves, 4))?;

    let standing = entries(timeline, &last_night.standing);
    writer.pages("standing.html", "standing.html", (), (&standing, 40))?;

    let (headline, tone) = last_night.headline();
    let page = json!({
        "night": last_night.title(),
        "date": timeline.nights[last_night.night].date,
        "headline": headline,
        "tone": tone,
        "columns": last_night.columns,
        "records": first(&last_night.odd_records()),
        "failures": first(&last_night.failures),
        "standing": first(&standing),
        "news": first(&last_night.news),
        "moves": first(&moves),
        "steps": first(&steps),
    });
    writer.pages("index.html", "front.html", page, (tests, last_night.columns.len() + 1))
}

fn first<T: Serialize>(rows: &[T]) -> Value {
    json!({ "rows": rows[..rows.len().min(SHOWN)], "more": rows.len().saturating_sub(SHOWN) })
}
