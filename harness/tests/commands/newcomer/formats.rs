//! Files of format 1, which every later release must open. The fixtures are never edited.

use crate::support::{Sandbox, column, packaged};

fn fixture(name: &str) -> String {
    packaged("harness/tests/format-1").join(name).into_os_string().into_string().unwrap()
}

#[test]
fn the_suite_still_passes() {
    let json = Sandbox::new()
        .run_json(&["run", "--device", "sim:gfx90a,sim:gfx1030", "--suites", &fixture("kept")])
        .exits(0)
        .json();
    assert_eq!(column(&json["results"], "case")[0], "kept/sum/T=f32,n=100,rows=3,scale=0.5");
    assert_eq!(column(&json["results"], "variant"), ["staged", "plain", "-", "-"]);
    assert_eq!(column(&json["results"], "status"), ["pass", "pass", "skip", "skip"]);
}

#[test]
fn the_record_opens_with_every_field() {
    let record = fixture("record.json");
    let stored: serde_json::Value = serde_json::from_str(&std::fs::read_to_string(&record).unwrap()).unwrap();
    let read = Sandbox::new().run_json(&["compare", &record, &record]).exits(0).json();
    let (stored, read) = (&stored["results"][0], &read["timed"][0]);
    for (field, value) in stored.as_object().unwrap().iter().filter(|(field, _)| *field != "timing") {
        assert_eq!(&read[field], value, "{field}");
    }
    for (field, value) in
        stored["timing"].as_object().unwrap().iter().filter(|(field, _)| *field != "verdict")
    {
        assert_eq!(&read["timing"][field], value, "{field}");
    }
}

#[test]
fn a_newer_record_is_refused_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("new.json", r#"{"format": 2, "runs": []}"#);
    sandbox.run(&["compare", &fixture("record.json"), "new.json"]).exits(2).says("has format 2");
}
