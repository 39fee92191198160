//! Release against release. The page holds the latest pair, and `compare.js` shows any other.
//! Each label's times are a script of their own, since a page opened from a file may fetch nothing else.

use super::writer::Writer;
use crate::measure::median;
use crate::report::site::links;
use crate::report::site::timings::{all_series, line_name, size};
use crate::support::exit::ExitError;
use serde_json::json;
use std::collections::{BTreeMap, HashMap};

/// The most rows that the page shows at once.
const ROWS: usize = 300;

pub fn write(writer: &Writer) -> Result<(), ExitError> {
    let timeline = writer.last_night.timeline;
    // A label is known by its first night.
    let mut firsts = HashMap::new();
    let first_of: Vec<usize> = timeline
        .nights
        .iter()
        .enumerate()
        .map(|(index, night)| *firsts.entry(&night.label).or_insert(index))
        .collect();

    let mut lines = Vec::new();
    let mut labels: BTreeMap<usize, Vec<(u32, f32)>> = BTreeMap::new();
    for (case, track, series) in all_series(timeline) {
        let mut times: Vec<_> = series
            .times(&track.samples)
            .iter()
            .map(|(sample, time)| (first_of[sample.night], time.median))
            .collect();
        times.sort_by_key(|(label, _)| *label);
        for nights in times.chunk_by(|a, b| a.0 == b.0) {
            let time = median(&nights.iter().map(|(_, time)| *time).collect::<Vec<_>>());
            labels.entry(nights[0].0).or_default().push((lines.len() as u32, time as f32));
        }
        lines.push((&case.name, line_name(timeline, track, series), links::case(&case.name)));
    }
    let names: Vec<&String> = labels.keys().map(|night| &timeline.nights[*night].label).collect();
    let script = |name: &str, value: serde_json::Result<String>| {
        let value = value.map_err(ExitError::machine)?;
        writer.folder.write(&format!("data/{name}.js"), &format!("received(\"{name}\", {value});\n"))
    };
    script("index", serde_json::to_string(&json!({ "labels": names, "lines": lines })))?;
    labels
        .values()
        .enumerate()
        .try_for_each(|(index, times)| script(&index.to_string(), serde_json::to_string(times)))?;

    let new = labels.range(..=first_of[writer.last_night.night]).count().max(2) - 1;
    let mut rows = Vec::new();
    if let Some((before, after)) = labels.values().nth(new - 1).zip(labels.values().nth(new)) {
        let before: HashMap<u32, f32> = before.iter().copied().collect();
        rows.extend(after.iter().filter_map(|(line, time)| {
            Some((*line as usize, f64::from(*before.get(line)?), f64::from(*time)))
        }));
    }
    rows.sort_by(|a, b| size(b.2 / b.1).total_cmp(&size(a.2 / a.1)));
    let shown = rows.iter().take(ROWS).map(|&(line, old, new)| {
        let (case, line, href) = &lines[line];
        json!({ "case": case, "line": line, "href": href, "old": old, "new": new })
    });
    let page = json!({
        "old": names.get(new - 1), "new": names.get(new), "count": rows.len(), "limit": ROWS,
        "rows": shown.collect::<Vec<_>>(),
    });
    writer.page("compare.html", "compare.html", page)
}
