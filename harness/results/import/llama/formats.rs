//! Finds llama-bench's rows in JSON, JSON Lines, CSV or Markdown. Its log may stand around them.

use super::settings::Settings;
use super::trial::{LlamaError, Place, TOOL, Trial};
use crate::results::history::is_time;
use crate::results::import::columns::Table;
use crate::results::import::dates::parse_date;
use crate::results::import::importer::{Options, Time};
use crate::results::import::json::Json;
use crate::results::import::limits::{Budget, LARGEST_ENTRY, Notes, OverLimit};
use crate::results::import::totals;
use crate::support::spreadsheet::{Splitter, key};
use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Map, Value};
use std::sync::LazyLock;

const OWN: [&str; 2] = ["model_type", "avg_ns"];

static TEST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:pp ?([0-9]+))?\+?(?:tg ?([0-9]+))?(?: @ d([0-9]+))?$").expect("a valid pattern")
});
static RATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^([0-9.]+)(?:\s+[^0-9\s]+\s+([0-9.]+))?$").expect("a valid pattern"));

/// `None` if the text is in none of the formats.
pub fn trials(text: &str, options: &Options, notes: &mut Notes) -> Result<Option<Vec<Trial>>, LlamaError> {
    if OWN.iter().all(|name| text.contains(&format!("\"{name}\":"))) {
        return json(text, options).map(Some);
    }
    if text.trim_start().starts_with('{') {
        return Ok(None);
    }
    let Some(table) = Table::find(text, OWN, options.decimal) else { return markdown(text, notes) };
    let mut trials = Vec::new();
    table.each_row(OWN, notes, |row| {
        let fields =
            table.header.names.iter().zip(&row.cells).map(|(name, cell)| (name.as_str(), cell.clone()));
        let (text, number) =
            (|name: &str| row.text(name).map(str::to_owned), |name: &str| Ok(row.number(name)?));
        trials.push(trial(Place::Line(row.line), text, number, Settings::of(fields), options)?);
        Ok::<_, LlamaError>(())
    })?;
    Ok(Some(trials))
}

/// Reads each list, and each object, that starts a line.
fn json(text: &str, options: &Options) -> Result<Vec<Trial>, LlamaError> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)^\s*(\[\s*)?\{\s*""#).expect("a valid pattern"));
    let (mut trials, mut rest, mut budget) = (Vec::new(), text, Budget::default());
    while let Some(start) = START.find(rest) {
        let mut values = Deserializer::from_str(&rest[start.start()..]).into_iter::<IgnoredAny>();
        values.next().transpose()?;
        let value;
        (value, rest) = rest[start.start()..].split_at(values.byte_offset());
        let value = Json::new(value)?;
        let alone = (!value.is_list()).then_some(value);
        for entry in value.items().chain(alone).map(|entry| entry.text()) {
            if entry.len() > LARGEST_ENTRY {
                return Err(OverLimit::entry(entry).into());
            }
            budget.spend(entry.len())?;
            let fields: Map<String, Value> = serde_json::from_str(entry)?;
            let shown = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let settings = Settings::of(fields.iter().map(|(name, value)| (name.as_str(), shown(value))));
            let text =
                |name: &str| Some(fields.get(name)?.as_str()?.to_owned()).filter(|text| !text.is_empty());
            let number = |name: &str| Ok(fields.get(name).and_then(Value::as_f64));
            let mut trial = trial(Place::Result(trials.len() + 1), text, number, settings, options)?;
            let samples = fields.get("samples_ns").and_then(Value::as_array).into_iter().flatten();
            let samples: Vec<f64> = samples.filter_map(Value::as_f64).map(|time| time / 1e3).collect();
            if !samples.is_empty() {
                let Time { median, low, high, .. } = &mut trial.time;
                *low = samples.iter().copied().fold(*median, f64::min);
                *high = samples.iter().copied().fold(*median, f64::max);
            }
            trials.push(trial);
        }
    }
    Ok(trials)
}

/// A row of JSON or CSV, which have the same fields.
fn trial(
    place: Place,
    text: impl Fn(&str) -> Option<String>,
    number: impl Fn(&str) -> Result<Option<f64>, LlamaError>,
    settings: Settings,
    options: &Options,
) -> Result<Trial, LlamaError> {
    let count = |name| number(name).map(|count| count.unwrap_or(0.0) as u64);
    let tokens = [count("n_prompt")?, count("n_gen")?, count("n_depth")?];
    if tokens[..2] == [0, 0] {
        return Err(LlamaError::Field(place, "n_prompt` or `n_gen"));
    }
    let mean = number("avg_ns")?.unwrap_or(0.0);
    let time = spread(mean / 1e3, number("stddev_ns")?.unwrap_or(0.0) / mean);
    let date = text("test_time").map(|date| parse_date(&date, options.date_order)).transpose();
    Ok(Trial {
        model: text("model_type").ok_or(LlamaError::Field(place, "model_type"))?,
        tokens,
        settings,
        time: time.ok_or(LlamaError::Field(place, "avg_ns"))?,
        commit: text("build_commit"),
        card: text("gpu_info"),
        date: date.map_err(|error| LlamaError::Date(place, error))?,
    })
}

/// A mean, with one relative standard `deviation` to either side.
fn spread(mean: f64, deviation: f64) -> Option<Time> {
    let deviation = if (0.0..1.0).contains(&deviation) { deviation } else { 0.0 };
    let (low, high) = (mean * (1.0 - deviation), mean * (1.0 + deviation));
    is_time(mean).then_some(Time { median: mean, low, high, method: TOOL })
}

/// Each table has a header of its own, and the commit follows it.
fn markdown(text: &str, notes: &mut Notes) -> Result<Option<Vec<Trial>>, LlamaError> {
    let (mut splitter, mut budget) = (Splitter::new('|'), Budget::default());
    let (mut trials, mut header, mut unlabelled) = (Vec::<Trial>::new(), None::<Vec<String>>, 0);
    // A log has bars in it too, but starts no line with one.
    let mut is_framed = false;
    for (row, line) in text.lines().map(str::trim).zip(1..) {
        if let Some(build) = row.strip_prefix("build:") {
            let commit = build.split_whitespace().next().map(str::to_owned);
            trials[unlabelled..].iter_mut().for_each(|trial| trial.commit.clone_from(&commit));
            unlabelled = trials.len();
        }
        if !row.contains('|') || key(row).is_empty() {
            continue;
        }
        let cells = splitter.cells(row.trim_start_matches('|').trim_end_matches('|'));
        let names: Vec<String> = cells.iter().map(|cell| cell.to_lowercase()).collect();
        if ["model", "test", "t/s"].iter().all(|name| names.iter().any(|own| own == name)) {
            (header, is_framed) = (Some(names), row.starts_with('|'));
        } else if let Some(names) = header.as_ref().filter(|_| row.starts_with('|') || !is_framed) {
            if totals::is_total(&cells[0]) {
                notes.push(totals::note(line));
            } else if cells.len() != names.len() {
                return Err(LlamaError::CellCount(line, cells.len(), names.len()));
            } else {
                budget.spend(row.len())?;
                trials.push(markdown_row(Place::Line(line), names, &cells)?);
            }
        }
    }
    Ok(header.map(|_| trials))
}

fn markdown_row(place: Place, names: &[String], cells: &[String]) -> Result<Trial, LlamaError> {
    let fields = || names.iter().map(String::as_str).zip(cells);
    let cell =
        |wanted| fields().find(|(name, _)| *name == wanted).map_or("", |(_, cell)| cell.trim_matches('*'));
    let test = TEST.captures(cell("test")).ok_or(LlamaError::Field(place, "test"))?;
    let tokens =
        [1, 2, 3].map(|group| test.get(group).and_then(|count| count.as_str().parse().ok()).unwrap_or(0));
    let rate = RATE.captures(cell("t/s")).ok_or(LlamaError::Field(place, "t/s"))?;
    let [rate, deviation] =
        [1, 2].map(|group| rate.get(group).and_then(|figure| figure.as_str().parse().ok()).unwrap_or(0.0));
    let time = spread((tokens[0] as f64 + tokens[1] as f64) / rate * 1e6, deviation / rate);
    Ok(Trial {
        model: Some(cell("model"))
            .filter(|model| !model.is_empty())
            .ok_or(LlamaError::Field(place, "model"))?
            .into(),
        tokens,
        settings: Settings::of(
            fields().filter(|(name, _)| *name != "t/s").map(|(name, cell)| (name, cell.clone())),
        ),
        time: time.ok_or(LlamaError::Field(place, "t/s"))?,
        commit: None,
        card: None,
        date: None,
    })
}
