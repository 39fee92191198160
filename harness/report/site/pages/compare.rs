//! Release against release. The page holds the latest pair, and `compare.js` shows any other.
//! Each label's times are a script of their own, since a page opened from a file may fetch nothing else.

use super::writer::Writer;
use crate::report::site::comparison::{Labels, Row};
use crate::report::site::links;
use crate::support::exit::ExitError;
use rayon::prelude::*;
use serde_json::json;

/// The most rows that one of the page's tables shows at once.
const ROWS: usize = 300;

pub fn write(writer: &Writer) -> Result<(), ExitError> {
    let timeline = writer.last_night.timeline;
    let labels = Labels::of(timeline);
    let script = |name: &str, value: serde_json::Result<String>| {
        let value = value.map_err(ExitError::machine)?;
        writer.folder.write(&format!("data/{name}.js"), &format!("received(\"{name}\", {value});\n"))
    };
    let machines = Vec::from_iter((0..timeline.machines.len()).map(|machine| writer.column(machine)));
    script(
        "index",
        serde_json::to_string(
            &json!({ "labels": labels.names, "lines": labels.lines, "machines": machines }),
        ),
    )?;
    labels
        .times
        .par_iter()
        .enumerate()
        .try_for_each(|(index, times)| script(&index.to_string(), serde_json::to_string(times)))?;

    let page = labels.latest(writer.last_night.night).map(|pair| {
        let shown = |rows: &[Row]| {
            let row = |row: &Row| json!({ "href": links::case(&row.case.into()), "times": row });
            json!({ "count": rows.len(), "rows": Vec::from_iter(rows.iter().take(ROWS).map(row)) })
        };
        json!({
            "old": pair.old, "new": pair.new, "limit": ROWS, "machines": pair.machines,
            "changed": shown(&pair.changed), "within_noise": shown(&pair.within_noise),
            "only_old": shown(&pair.only_old), "only_new": shown(&pair.only_new),
        })
    });
    writer.page("compare.html", "compare.html", page)
}
