//! Google Benchmark's JSON.

use super::dates::parse_date;
use super::importer::{ImportedCase, Outcome, Reading, ToolResults, summarise, unknown_device};
use super::json::Json;
use super::limits::Budget;
use crate::model::status::Status;
use crate::results::history::is_time;
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

const METHOD: &str = "google-benchmark";

#[derive(Debug, thiserror::Error)]
enum GoogleError {
    #[error("benchmark {0} has no `name`")]
    NoName(usize),
    #[error("the benchmark `{0}` has no number in `real_time`")]
    NoTime(String),
    #[error("the benchmark `{0}` has no `time_unit`")]
    NoUnit(String),
    #[error("the benchmark `{0}` has the unknown `time_unit` `{1}`")]
    UnknownUnit(String, String),
    #[error("the benchmark `{0}` has the impossible time {1}")]
    ImpossibleTime(String, f64),
}

/// Every row about one benchmark.
#[derive(Default)]
struct Benchmark {
    repetitions: Vec<f64>,
    median: Option<f64>,
    mean: Option<f64>,
    error: Option<Box<str>>,
    skip: Option<Box<str>>,
}

pub fn read(json: Json) -> Reading {
    let rows = json.get("benchmarks");
    if !rows.is_list() {
        return Ok(None);
    }
    let (mut names, mut budget) = (HashSet::new(), Budget::default());
    for row in rows.items() {
        let row = row.parse()?;
        let texts = ["name", "run_name", "error_message", "skip_message"].map(|key| row[key].as_str());
        budget.spend(texts.iter().flatten().map(|text| text.len()).sum())?;
        names.extend(texts[0].filter(|name| name.contains('_')).map(Box::from));
    }
    let mut benchmarks: BTreeMap<Box<str>, Benchmark> = BTreeMap::new();
    for (row, number) in rows.items().zip(1..) {
        let row = &row.parse()?;
        let name = row["name"].as_str().ok_or(GoogleError::NoName(number))?;
        let (name, aggregate) = split_aggregate(row, name, &names);
        if !matches!(aggregate, None | Some("median" | "mean")) {
            continue;
        }
        let found = benchmarks.entry(name.into()).or_default();
        if row["error_occurred"] == true {
            found.error =
                Some(row["error_message"].as_str().unwrap_or("the benchmark reported an error").into());
        } else if row["skipped"] == true {
            found.skip = Some(row["skip_message"].as_str().unwrap_or("the benchmark skipped itself").into());
        } else {
            let time = time_us(name, row)?;
            match aggregate {
                None => found.repetitions.push(time),
                Some("median") => found.median = Some(time),
                Some(_) => found.mean = Some(time),
            }
        }
    }
    let date = json.get("context").get("date").parse()?.as_str().and_then(|date| parse_date(date, None).ok());
    let device = Rc::new(unknown_device());
    let cases =
        benchmarks.into_iter().map(|(name, rows)| ImportedCase::new(name, &device, outcome(rows))).collect();
    Ok(Some(ToolResults { tool: "Google Benchmark", date, cases, ..Default::default() }))
}

fn outcome(mut rows: Benchmark) -> Outcome {
    if rows.repetitions.is_empty() {
        rows.repetitions.extend(rows.median.or(rows.mean));
    }
    rows.repetitions.retain(|time| is_time(*time));
    if rows.error.is_some() {
        Outcome::Untimed(Status::Fail, rows.error)
    } else if rows.repetitions.is_empty() {
        Outcome::Untimed(Status::Skip, rows.skip.or(Some("its time is zero".into())))
    } else {
        Outcome::Timed(summarise(&rows.repetitions, METHOD))
    }
}

/// The benchmark that a row is about, and which statistic of its repetitions the row gives, if any.
fn split_aggregate<'a>(
    row: &'a Value,
    name: &'a str,
    names: &HashSet<Box<str>>,
) -> (&'a str, Option<&'a str>) {
    let suffixed = name.rsplit_once('_');
    match (row["run_type"].as_str(), suffixed) {
        (Some("aggregate"), _) => {
            let (base, suffix) = suffixed.unwrap_or((name, ""));
            (row["run_name"].as_str().unwrap_or(base), row["aggregate_name"].as_str().or(Some(suffix)))
        }
        // Old files mark aggregates by name alone, and a benchmark may itself be called `reduce_mean`.
        (None, Some((base, suffix))) => {
            let has = |suffix: &str| names.contains(format!("{base}_{suffix}").as_str());
            let is_aggregate = match suffix {
                "mean" | "median" | "stddev" | "cv" => has("mean") && has("stddev"),
                "BigO" | "RMS" => has("BigO") && has("RMS"),
                _ => false,
            };
            if is_aggregate { (base, Some(suffix)) } else { (name, None) }
        }
        _ => (name, None),
    }
}

/// Reads `real_time`. For GPU work, `cpu_time` counts only waiting, or nothing.
fn time_us(name: &str, row: &Value) -> Result<f64, GoogleError> {
    let time = row["real_time"].as_f64().ok_or_else(|| GoogleError::NoTime(name.into()))?;
    let time_us = match row["time_unit"].as_str() {
        Some("ns") => time / 1e3,
        Some("us") => time,
        Some("ms") => time * 1e3,
        Some("s") => time * 1e6,
        Some(unit) => return Err(GoogleError::UnknownUnit(name.into(), unit.into())),
        None => return Err(GoogleError::NoUnit(name.into())),
    };
    if time == 0.0 || is_time(time_us) {
        Ok(time_us)
    } else {
        Err(GoogleError::ImpossibleTime(name.into(), time))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcomes(rows: &str) -> Vec<(String, Status, Option<f64>)> {
        let json = format!(r#"{{"benchmarks": [{rows}]}}"#);
        let results =
            read(Json::new(&json).unwrap()).unwrap().unwrap().cases.into_iter().map(|case| case.result());
        results
            .map(|result| (result.case.to_string(), result.status, result.timing.map(|t| t.median_us)))
            .collect()
    }

    #[test]
    fn a_name_that_ends_in_mean_is_no_aggregate_by_itself() {
        let rows = r#"{"name": "reduce", "real_time": 1, "time_unit": "ms"},
            {"name": "reduce_mean", "real_time": 2, "time_unit": "s"}"#;
        let expected =
            [("reduce".into(), Status::Pass, Some(1e3)), ("reduce_mean".into(), Status::Pass, Some(2e6))];
        assert_eq!(outcomes(rows), expected);
    }

    #[test]
    fn aggregates_stand_in_for_absent_repetitions() {
        let row = |name: &str, time: &str| {
            format!(
                r#"{{"name": "a_{name}", "run_name": "a", "run_type": "aggregate", "aggregate_name": "{name}",
                "real_time": {time}, "time_unit": "us"}}"#
            )
        };
        let rows = [row("mean", "5"), row("median", "4"), row("stddev", "1"), row("cv", "null")];
        assert_eq!(outcomes(&rows.join(",")), [("a".into(), Status::Pass, Some(4.0))]);
    }

    #[test]
    fn errors_and_skips_have_no_time() {
        let rows = r#"{"name": "a", "real_time": 3, "time_unit": "us"},
            {"name": "a", "error_occurred": true, "real_time": 0, "time_unit": "us"},
            {"name": "b", "skipped": true, "real_time": 0, "time_unit": "us"}"#;
        assert_eq!(outcomes(rows), [("a".into(), Status::Fail, None), ("b".into(), Status::Skip, None)]);
    }
}
