//! The records that the manual's figures come from.

use crate::repository;
use crate::support::Sandbox;
use serde_json::json;

#[test]
fn the_projects_own_history_opens() {
    let history = repository("reports/history");
    let json = Sandbox::new().run_json(&["report", "--history", history.to_str().unwrap()]).exits(0).json();
    assert_eq!(json["unreadable"], json!([]));
}
