//! nvbench's JSON.

use super::importer::{ImportedCase, Reading, ToolResults, unknown_device};
use crate::model::record::{DeviceRecord, Timing, UNKNOWN_TARGET};
use crate::model::status::Status;
use crate::results::history::is_time;
use serde_json::Value;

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

pub fn read(json: &Value) -> Reading {
    if !(json["benchmarks"].is_array() && json["devices"].is_array()) {
        return Ok(None);
    }
    if let Some(major) = json["meta"]["version"]["json"]["major"].as_u64().filter(|major| *major != 1) {
        return Err(NvbenchError::Version(major).into());
    }
    let mut cases = Vec::new();
    for benchmark in list(&json["benchmarks"]) {
        let name = benchmark["name"].as_str().ok_or(NvbenchError::NoName)?;
        if !benchmark["states"].is_array() {
            return Err(NvbenchError::NoStates(name.to_owned()).into());
        }
        for state in list(&benchmark["states"]) {
            let case = case(name, state);
            let id = &state["device"];
            let device =
                device(json, id).ok_or_else(|| NvbenchError::UnlistedDevice(case.clone(), id.clone()))?;
            cases.push(if state["is_skipped"] == true {
                let reason = state["skip_reason"].as_str();
                ImportedCase::new(&case, &device, status_of_skipped(reason.unwrap_or_default()), reason)
            } else {
                let timing = timing(state).ok_or_else(|| NvbenchError::NoTime(case.clone()))?;
                ImportedCase::timed(&case, &device, timing)
            });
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

fn device(json: &Value, id: &Value) -> Option<DeviceRecord> {
    if id.is_null() {
        return Some(unknown_device());
    }
    let found = list(&json["devices"]).find(|device| device["id"] == *id)?;
    let name = found["name"].as_str().map(str::to_owned);
    let whole = |key: &str| text(&found[key]).parse::<f64>().ok().map(|number| number as u32);
    Some(DeviceRecord {
        id: format!("cuda:{}", text(id)),
        target: whole("sm_version").map_or(UNKNOWN_TARGET.into(), |sm| format!("sm_{}", sm / 10)),
        cus: whole("number_of_sms"),
        class: name.clone(),
        name,
        ..unknown_device()
    })
}

fn timing(state: &Value) -> Option<Timing> {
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
        is_time(mean).then(|| Timing {
            median_us: mean,
            low_us: mean * (1.0 - margin),
            high_us: mean * (1.0 + margin),
            method: (*method).to_owned(),
            ..Default::default()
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
        let reading =
            read(&serde_json::json!({"benchmarks": [{"name": "a", "states": states}], "devices": []}))
                .unwrap()
                .unwrap();
        let statuses: Vec<Status> = reading.cases.iter().map(|case| case.result.status).collect();
        assert_eq!(statuses, [Status::Fail, Status::Skip]);
    }
}
