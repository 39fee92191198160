//! Last night's times in the Bencher Metric Format.

use super::last_night::LastNight;
use super::timings::all_series;
use serde_json::{Map, Value, json};

/// One benchmark for each series that has a time last night. Bencher's `latency` is in nanoseconds.
pub fn bencher(last_night: &LastNight) -> Value {
    let mut benchmarks = Map::new();
    for (case, track, series) in all_series(last_night.timeline) {
        let times = series.times(&track.samples);
        let Some((_, time)) = times.iter().rfind(|(sample, _)| sample.night == last_night.night) else {
            continue;
        };
        // The name holds all that sets a series apart, so that Bencher never joins times that do not compare.
        let machine = &last_night.timeline.machines[track.machine].title;
        let optional =
            [&series.compiler, &series.profile, &series.variant, &series.inputs].into_iter().flatten();
        let parts: Vec<&str> =
            [machine, &series.method].into_iter().chain(optional).map(String::as_str).collect();
        let latency = json!({"value": time.median * 1e3, "lower_value": time.low * 1e3, "upper_value": time.high * 1e3});
        benchmarks.insert(format!("{} [{}]", case.name, parts.join(", ")), json!({ "latency": latency }));
    }
    benchmarks.into()
}
