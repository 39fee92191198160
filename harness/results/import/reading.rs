//! What every importer yields, and which importer a text belongs to.

use super::{Options, blas, google, nvbench, table};
use crate::measure::median;
use crate::model::record::UNKNOWN_TARGET;
use crate::model::record::{CaseResult, DeviceRecord, Timing};
use crate::model::status::Status;
use crate::results::history::sample::is_time;
use crate::support::spreadsheet::{Decimal, NumberError, key, parse_number};
use jiff::Timestamp;
use serde_json::Value;

/// The contents of one file.
#[derive(Debug, Default)]
pub struct ToolResults {
    pub tool: &'static str,
    /// When the tool ran, if the file says.
    pub date: Option<Timestamp>,
    pub entries: Vec<ImportedCase>,
    /// What the user should know about how the file was read.
    pub notes: Vec<String>,
}

/// One case on one device, with whatever the file says of where it belongs.
#[derive(Debug)]
pub struct ImportedCase {
    pub machine: Option<String>,
    pub label: Option<String>,
    pub date: Option<Timestamp>,
    pub device: DeviceRecord,
    pub result: CaseResult,
}

impl ImportedCase {
    pub fn new(case: &str, device: &DeviceRecord, status: Status, message: Option<&str>) -> Self {
        let result =
            CaseResult { message: message.map(str::to_owned), ..CaseResult::new(case, &device.id, status) };
        Self { machine: None, label: None, date: None, device: device.clone(), result }
    }

    pub fn timed(case: &str, device: &DeviceRecord, timing: Timing) -> Self {
        let mut entry = Self::new(case, device, Status::Pass, None);
        entry.result.timing = Some(timing);
        entry
    }
}

pub fn unknown_device() -> DeviceRecord {
    DeviceRecord { id: "imported".into(), target: UNKNOWN_TARGET.into(), ..Default::default() }
}

/// The median of one or more repetitions, with their range as its interval.
pub fn summarise(times_us: Vec<f64>, method: &str) -> Timing {
    Timing {
        low_us: times_us.iter().copied().fold(f64::INFINITY, f64::min),
        high_us: times_us.iter().copied().fold(0.0, f64::max),
        median_us: median(&times_us),
        method: method.to_owned(),
        ..Default::default()
    }
}

/// Recognises `text` by its content and reads it.
pub fn recognise(text: &str, options: &Options) -> Result<ToolResults, String> {
    let text = &unwrapped(text);
    let reading = if text.trim().is_empty() {
        return Err("it is empty".to_owned());
    } else if text.trim_start().starts_with('{') {
        let json = parse_json(text)?;
        match (&json["benchmarks"], &json["devices"]) {
            (Value::Array(_), Value::Array(_)) => nvbench::read(&json)?,
            (Value::Array(_), _) => google::read(&json)?,
            _ if json["results"].is_array() => {
                return Err("it is a wavecheck record already; copy it into the history folder".to_owned());
            }
            _ => return Err("it has no `benchmarks` list, as Google Benchmark and nvbench write".to_owned()),
        }
    } else if let Some(reading) = table::read(text, options)? {
        reading
    } else if let Some(reading) = blas::read(text, options)? {
        reading
    } else {
        return Err(table::why_not(text));
    };
    if reading.entries.is_empty() { Err("it holds no results".to_owned()) } else { Ok(reading) }
}

/// `text` without the colours that it was captured with, or the Markdown fences that it was pasted between.
/// Every line keeps its number.
fn unwrapped(text: &str) -> String {
    let is_fence = |line: &str| ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
    let plain = console::strip_ansi_codes(text);
    plain.lines().flat_map(|line| [if is_fence(line) { "" } else { line }, "\n"]).collect()
}

/// Whether a line under a header holds only rules, dashes or the unit of time.
pub fn is_units_row(line: &str) -> bool {
    ["", "us"].contains(&key(line).as_str())
}

/// Reads a cell that must hold a time.
pub fn parse_time(text: &str, decimal: Option<Decimal>, separator: char) -> Result<f64, String> {
    match parse_number(text, decimal, Decimal::usual_with(separator)) {
        Ok(time) if is_time(time) => Ok(time),
        Ok(_) => Err(format!("`{text}` is no time; one is a positive number of microseconds")),
        Err(error @ NumberError::Malformed(_)) => Err(error.to_string()),
        Err(error) => Err(format!("{error}; say which with `--decimal point` or `--decimal comma`")),
    }
}

/// The results in a program's output, for a run that wraps it. The caller sets their device.
pub fn timings_in(text: &str) -> Result<Vec<CaseResult>, String> {
    Ok(recognise(text, &Options::default())?.entries.into_iter().map(|entry| entry.result).collect())
}

fn parse_json(text: &str) -> Result<Value, String> {
    // Google Benchmark writes counters that are not finite as bare words, which JSON forbids.
    let bare = regex::Regex::new(r#"(?i)("\s*:\s*)-?(nan|inf|infinity)(\s*[,}])"#).expect("a valid pattern");
    serde_json::from_str(text)
        .or_else(|_| serde_json::from_str(&bare.replace_all(text, "${1}null${3}")))
        .map_err(|error| format!("it is not valid JSON: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repetitions_give_their_median_and_range() {
        let timing = summarise(vec![9.0, 1.0, 2.0, 4.0], "m");
        assert_eq!((timing.low_us, timing.median_us, timing.high_us), (1.0, 3.0, 9.0));
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn whatever_is_read_has_a_usable_time(
            header in "(case,time_us|case;date;time_us|\\[0\\]m,rocblas-Gflops,us)",
            rows in "((a|é|1|-|e9|0|nan|\"|\\(|\\.|,|;|/| ){1,9}\n){1,3}",
        ) {
            for entry in recognise(&format!("{header}\n{rows}"), &Options::default()).into_iter().flat_map(|read| read.entries) {
                assert!(is_time(entry.result.timing.unwrap().median_us));
            }
        }
    }
}
