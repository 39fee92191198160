//! What every importer takes and gives.

use super::dates::DateOrder;
use crate::measure::median;
use crate::model::record::{BackendKind, CaseResult, DeviceRecord, Timing, UNKNOWN_TARGET};
use crate::model::status::Status;
use crate::results::history::is_time;
use crate::support::spreadsheet::{Decimal, NumberError, key, parse_number};
use jiff::Timestamp;
use std::error::Error;

/// An importer's answer: `None` for a file of another format. Each importer has its own type of error.
pub type Reading = Result<Option<ToolResults>, Box<dyn Error + Send + Sync>>;

/// What the user says about the files.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub machine: Option<String>,
    pub label: Option<String>,
    pub date: Option<Timestamp>,
    /// Put before each case's name.
    pub prefix: Option<String>,
    pub decimal: Option<Decimal>,
    pub date_order: Option<DateOrder>,
}

/// What an importer found in one file.
#[derive(Debug, Default)]
pub struct ToolResults {
    pub tool: &'static str,
    /// When the tool ran, if the file says.
    pub date: Option<Timestamp>,
    pub cases: Vec<ImportedCase>,
    /// What the user should know about how the file was read.
    pub notes: Vec<String>,
}

/// One case on one device, with its machine, label and date if the file gives them.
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
        let mut timed = Self::new(case, device, Status::Pass, None);
        timed.result.timing = Some(timing);
        timed
    }
}

/// The device of a file that does not describe its own.
pub fn unknown_device() -> DeviceRecord {
    let backend = Some(BackendKind::Gpu);
    DeviceRecord { id: "imported".into(), target: UNKNOWN_TARGET.into(), backend, ..Default::default() }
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

/// Whether a line under a header holds only rules, dashes or the unit of time.
pub fn is_units_row(line: &str) -> bool {
    ["", "us"].contains(&key(line).as_str())
}

#[derive(Debug, thiserror::Error)]
pub enum TimeError {
    #[error("`{0}` is no time; one is a positive number of microseconds")]
    OutOfRange(String),
    #[error(transparent)]
    Malformed(NumberError),
    #[error("{0}; say which with `--decimal point` or `--decimal comma`")]
    Ambiguous(NumberError),
}

/// Reads a cell that must hold a time.
pub fn parse_time(text: &str, decimal: Option<Decimal>, separator: char) -> Result<f64, TimeError> {
    match parse_number(text, decimal, Decimal::usual_with(separator)) {
        Ok(time) if is_time(time) => Ok(time),
        Ok(_) => Err(TimeError::OutOfRange(text.to_owned())),
        Err(error @ NumberError::Malformed(_)) => Err(TimeError::Malformed(error)),
        Err(error) => Err(TimeError::Ambiguous(error)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repetitions_give_their_median_and_range() {
        let timing = summarise(vec![9.0, 1.0, 2.0, 4.0], "m");
        assert_eq!((timing.low_us, timing.median_us, timing.high_us), (1.0, 3.0, 9.0));
    }
}
