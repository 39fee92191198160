//! The JSON of pytest-benchmark.

use super::dates::parse_date;
use super::importer::{ImportedCase, Outcome, Reading, Time, ToolResults, Twins, unknown_device};
use super::json::Json;
use super::limits::Budget;
use crate::results::history::is_time;
use std::rc::Rc;

const TOOL: &str = "pytest-benchmark";
/// A median's 95% interval reaches this many interquartile ranges, over the root of the count, to either side.
const NOTCH: f64 = 1.58;

#[derive(Debug, thiserror::Error)]
enum PytestError {
    #[error("benchmark {0} has no `fullname` or `name`")]
    NoName(usize),
    #[error("the benchmark `{0}` has no positive `median` in its `stats`")]
    NoTime(String),
}

pub fn read(json: Json) -> Reading {
    let benchmarks = json.get("benchmarks");
    if !benchmarks.items().next().is_some_and(|first| first.get("stats").is_object()) {
        return Ok(None);
    }
    let (device, mut twins, mut budget) = (Rc::new(unknown_device()), Twins::default(), Budget::default());
    let mut cases = Vec::new();
    for (benchmark, number) in benchmarks.items().zip(1..) {
        let (full, short) = (benchmark.get("fullname").parse()?, benchmark.get("name").parse()?);
        let name = full.as_str().or(short.as_str()).ok_or(PytestError::NoName(number))?;
        budget.spend(name.len())?;
        let time = time(benchmark.get("stats")).ok_or_else(|| PytestError::NoTime(name.to_owned()))?;
        cases.push(ImportedCase::new(twins.numbered(name.to_owned(), ()).0, &device, Outcome::Timed(time)));
    }
    let date = json.get("datetime").parse()?.as_str().and_then(|date| parse_date(date, None).ok());
    // Outside a repository, the id is a word such as `unversioned`.
    let commit = json.get("commit_info").parse()?;
    let id =
        commit["id"].as_str().filter(|id| id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let label = id.map(|id| format!("{id:.10}{}", if commit["dirty"] == true { "-dirty" } else { "" }));
    Ok(Some(ToolResults { tool: TOOL, date, label, cases, ..Default::default() }))
}

/// `stats` is not parsed whole, since it may hold the time of every round.
fn time(stats: Json) -> Option<Time> {
    let figure = |name| stats.get(name).parse().ok()?.as_f64();
    let median = figure("median").map(|seconds| seconds * 1e6).filter(|time| is_time(*time))?;
    let reach =
        figure("iqr").zip(figure("rounds")).map(|(range, rounds)| NOTCH * range * 1e6 / rounds.sqrt());
    let reach = reach.filter(|reach| reach.is_finite() && *reach > 0.0).unwrap_or(0.0);
    let [least, most] = ["min", "max"].map(|end| figure(end).map_or(median, |seconds| seconds * 1e6));
    let (low, high) = ((median - reach).max(least).min(median), (median + reach).min(most).max(median));
    Some(Time { median, low, high, method: TOOL })
}
