//! nvbench's JSON.

use super::importer::{ImportedCase, Outcome, Reading, Time, ToolResults, unknown_device};
use super::json::Json;
use super::limits::Budget;
use crate::model::record::{DeviceRecord, UNKNOWN_TARGET};
use crate::model::status::Status;
use crate::results::history::is_time;
use serde_json::Value;
use std::collections::HashMap;
use std::rc::Rc;

/// The method, tag prefix and clock of each measurement, best first. Every release of nvbench gives the mean.
const MEASUREMENTS: [(&str, &str, &str); 3] = [
    ("nvbench-cold", "nv/cold", "gpu"),
    ("nvbench-batch", "nv/batch", "gpu"),
    ("nvbench-cpu", "nv/cpu_only", "cpu"),
];

/// Standard errors on either side of a 95% interval.
const Z_95: f64 = 1.96;

#[derive(Debug, thiserror::Error)]
enum NvbenchError {
    #[error("it is version {0} of nvbench's JSON, and only version 1 is known")]
    Version(u64),
    #[error("a benchmark has no `name`")]
    NoName,
    #[error("the benchmark `{0}` has no list of `states`; write it with a newer nvbench")]
    NoStates(String),
    #[error("`{0}` ran on device {1}, which is not among `devices`")]
    UnlistedDevice(String, Value),
    #[error("`{0}` has no usable mean time")]
    NoTime(String),
}

pub fn read(json: Json) -> Reading {
    let devices = json.get("devices");
    let Some(benchmarks) = devices.is_list().then(|| json.get("benchmarks")).filter(|list| list.is_list())
    else {
        return Ok(None);
    };
    let major = json.get("meta").get("version").get("json").get("major").parse()?;
    if let Some(major) = major.as_u64().filter(|major| *major != 1) {
        return Err(NvbenchError::Version(major).into());
    }
    let devices = by_id(&devices.parse()?);
    let (mut cases, mut budget) = (Vec::new(), Budget::default());
    for benchmark in benchmarks.items() {
        let (name, states) = (benchmark.get("name").parse()?, benchmark.get("states"));
        let name = name.as_str().ok_or(NvbenchError::NoName)?;
        if !states.is_list() {
            return Err(NvbenchError::NoStates(name.to_owned()).into());
        }
        for state in states.items() {
            let state = &state.parse()?;
            let (case, id) = (case(name, state), &state["device"]);
            let device =
                devices.get(id).ok_or_else(|| NvbenchError::UnlistedDevice(case.clone(), id.clone()))?;
            let outcome = if state["is_skipped"] == true {
                let reason = state["skip_reason"].as_str();
                Outcome::Untimed(status_of_skipped(reason.unwrap_or_default()), reason.map(Box::from))
            } else {
                Outcome::Timed(time(state).ok_or_else(|| NvbenchError::NoTime(case.clone()))?)
            };
            budget.spend(cases.push_mut(ImportedCase::new(case, device, outcome)).text_size())?;
        }
    }
    Ok(Some(ToolResults { tool: "nvbench", cases, ..Default::default() }))
}

/// nvbench files a benchmark that threw as skipped, and only the reason tells the two apart.
fn status_of_skipped(reason: &str) -> Status {
    if reason.starts_with("Unexpected error") { Status::Fail } else { Status::Skip }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// nvbench writes numbers as strings, to keep all 64 bits.
fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn case(benchmark: &str, state: &Value) -> String {
    let mut axes: Vec<_> =
        list(&state["axis_values"]).map(|axis| (text(&axis["name"]), text(&axis["value"]))).collect();
    axes.sort();
    let axes: Vec<String> = axes.iter().map(|(name, value)| format!("{name}={value}")).collect();
    if axes.is_empty() { benchmark.to_owned() } else { format!("{benchmark}/{}", axes.join(",")) }
}

/// The devices that a state may name. One that names none has `null`.
fn by_id(devices: &Value) -> HashMap<Value, Rc<DeviceRecord>> {
    let mut by_id = HashMap::from([(Value::Null, Rc::new(unknown_device()))]);
    for found in list(devices) {
        by_id.entry(found["id"].clone()).or_insert_with(|| Rc::new(device(found)));
    }
    by_id
}

fn device(found: &Value) -> DeviceRecord {
    let name = found["name"].as_str().map(str::to_owned);
    let whole = |key: &str| text(&found[key]).parse::<f64>().ok().map(|number| number as u32);
    DeviceRecord {
        id: format!("cuda:{}", text(&found["id"])),
        target: whole("sm_version").map_or(UNKNOWN_TARGET.into(), |sm| format!("sm_{}", sm / 10)),
        cus: whole("number_of_sms"),
        class: name.clone(),
        name,
        ..unknown_device()
    }
}

fn time(state: &Value) -> Option<Time> {
    let summary = |tag: String| {
        let summary = list(&state["summaries"]).find(|summary| summary["tag"] == tag)?;
        let value = list(&summary["data"]).find(|datum| datum["name"] == "value")?;
        text(&value["value"]).parse::<f64>().ok()
    };
    MEASUREMENTS.iter().find_map(|(method, prefix, clock)| {
        let mean = summary(format!("{prefix}/time/{clock}/mean"))? * 1e6;
        let noise = summary(format!("{prefix}/time/{clock}/stdev/relative"));
        let samples = summary(format!("{prefix}/sample_size"));
        let margin = noise.zip(samples).map(|(noise, samples)| Z_95 * noise / samples.sqrt());
        let margin = margin.filter(|margin| (0.0..1.0).contains(margin)).unwrap_or(0.0);
        is_time(mean).then_some(Time {
            median: mean,
            low: mean * (1.0 - margin),
            high: mean * (1.0 + margin),
            method,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_benchmark_that_threw_fails() {
        let states = ["Unexpected error: an illegal address", "not for this type"]
            .map(|reason| serde_json::json!({"is_skipped": true, "skip_reason": reason}));
        let text =
            serde_json::json!({"benchmarks": [{"name": "a", "states": states}], "devices": []}).to_string();
        let reading = read(Json::new(&text).unwrap()).unwrap().unwrap();
        let statuses: Vec<Status> = reading.cases.iter().map(|case| case.result().status).collect();
        assert_eq!(statuses, [Status::Fail, Status::Skip]);
    }
}
