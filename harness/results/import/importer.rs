//! What every importer takes and gives.

use super::dates::DateOrder;
use super::limits::Notes;
use crate::measure::median;
use crate::model::record::{BackendKind, CaseResult, DeviceRecord, Timing, UNKNOWN_TARGET};
use crate::model::status::Status;
use crate::results::history::is_time;
use crate::support::spreadsheet::{Decimal, NumberError, key, parse_number};
use jiff::Timestamp;
use std::collections::HashMap;
use std::error::Error;
use std::hash::{BuildHasher, Hash, RandomState};
use std::rc::Rc;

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
    /// The commit that it ran at, if the file says.
    pub label: Option<String>,
    pub cases: Vec<ImportedCase>,
    pub notes: Notes,
}

/// One case on one device, with its machine, label and date if the file gives them.
/// A file may hold a million, so it is far smaller than the result that it becomes.
#[derive(Debug)]
pub struct ImportedCase {
    pub machine: Option<Rc<str>>,
    pub label: Option<Rc<str>>,
    pub date: Option<Timestamp>,
    pub device: Rc<DeviceRecord>,
    pub name: Box<str>,
    /// The tool's settings, where its name leaves out some that bear on its time.
    pub inputs: Option<Rc<str>>,
    pub outcome: Outcome,
}

#[derive(Debug)]
pub enum Outcome {
    Timed(Time),
    /// With its message.
    Untimed(Status, Option<Box<str>>),
}

/// A time and its interval, in microseconds.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    pub median: f64,
    pub low: f64,
    pub high: f64,
    pub method: &'static str,
}

impl ImportedCase {
    pub fn new(name: impl Into<Box<str>>, device: &Rc<DeviceRecord>, outcome: Outcome) -> Self {
        let (device, name) = (Rc::clone(device), name.into());
        Self { machine: None, label: None, date: None, device, name, inputs: None, outcome }
    }

    /// Its day in UTC, counted from 1970.
    pub fn day(&self) -> Option<i64> {
        self.date.map(|date| date.as_second().div_euclid(24 * 3600))
    }

    /// The bytes of its name and its message.
    pub fn text_size(&self) -> usize {
        match &self.outcome {
            Outcome::Untimed(_, Some(message)) => self.name.len() + message.len(),
            _ => self.name.len(),
        }
    }

    pub fn result(&self) -> CaseResult {
        let result = |status| CaseResult::new(&self.name, &self.device.id, status);
        match self.outcome {
            Outcome::Timed(Time { median: median_us, low: low_us, high: high_us, method }) => {
                let (method, inputs) = (method.into(), self.inputs.as_deref().map(str::to_owned));
                let timing = Timing { median_us, low_us, high_us, method, inputs, ..Default::default() };
                CaseResult { timing: Some(timing), ..result(Status::Pass) }
            }
            Outcome::Untimed(status, ref message) => {
                CaseResult { message: message.as_deref().map(str::to_owned), ..result(status) }
            }
        }
    }
}

/// Keeps apart the rows of a file that would have one name.
#[derive(Default)]
pub struct Twins {
    hasher: RandomState,
    counts: HashMap<u64, u32>,
}

impl Twins {
    /// `name`, with `#2`, `#3` and so on from the second time that it comes within `scope`, and whether it got one.
    pub fn numbered(&mut self, name: String, scope: impl Hash) -> (String, bool) {
        let count = self.counts.entry(self.hasher.hash_one((&name, scope))).or_default();
        *count += 1;
        if *count == 1 { (name, false) } else { (format!("{name}#{count}"), true) }
    }
}

/// The device of a file that does not describe its own.
pub fn unknown_device() -> DeviceRecord {
    let backend = Some(BackendKind::Gpu);
    DeviceRecord { id: "imported".into(), target: UNKNOWN_TARGET.into(), backend, ..Default::default() }
}

/// The median of one or more repetitions, with their range as its interval.
pub fn summarise(times_us: &[f64], method: &'static str) -> Time {
    Time {
        low: times_us.iter().copied().fold(f64::INFINITY, f64::min),
        high: times_us.iter().copied().fold(0.0, f64::max),
        median: median(times_us),
        method,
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
        let time = summarise(&[9.0, 1.0, 2.0, 4.0], "m");
        assert_eq!((time.low, time.median, time.high), (1.0, 3.0, 9.0));
    }
}
