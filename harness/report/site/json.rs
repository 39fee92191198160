//! What `report --json` writes.

use super::last_night::LastNight;
use super::timings::Change;
use serde_json::{Value, json};
use std::path::Path;

pub fn json(last_night: &LastNight, changes: &[Change]) -> Value {
    let timeline = last_night.timeline;
    let problem = |path: &Path, cause: &str| json!({"path": path.to_string_lossy(), "cause": cause});
    let unreadable = timeline.unreadable.iter().map(|record| problem(&record.path, &record.cause));
    let misdated = timeline.misdated.iter().map(|record| problem(&record.path, &record.cause));
    let unjudged = timeline.unjudged.iter().map(
        |night| json!({"label": night.label, "date": night.date, "folder": night.folder.to_string_lossy()}),
    );
    json!({
        "changes": changes,
        "standing": last_night.standing.open().collect::<Vec<_>>(),
        "last_night": last_night.title(),
        "concerns": last_night.concerns(),
        "silent": last_night.silent().collect::<Vec<_>>(),
        "unreadable": unreadable.collect::<Vec<_>>(),
        "misdated": misdated.collect::<Vec<_>>(),
        "unjudged": unjudged.collect::<Vec<_>>(),
    })
}
