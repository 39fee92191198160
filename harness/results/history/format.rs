//! A record as JSON on disk.

use crate::model::id::CaseId;
use crate::model::record::{BackendKind, FORMAT, Record};
use crate::support::files;
use serde::Deserialize;
use std::io;
use std::path::Path;

/// The largest record that is opened: some hundreds of thousands of results.
pub const SIZE_LIMIT: u64 = 256 << 20;

/// Why a record or a journal cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is larger than the limit of {} MiB", SIZE_LIMIT >> 20)]
    TooLarge,
    #[error("it is damaged: {0}")]
    NotUtf8(#[from] std::str::Utf8Error),
    #[error("it is damaged, or no run record: {0}")]
    Json(#[from] serde_json::Error),
    #[error("line {0} is damaged")]
    DamagedLine(usize),
    #[error("it has no `format`, so it is no run record; `wavecheck import` reads other tools' results")]
    NoFormat,
    #[error("it has format {0}, and this wavecheck reads up to format {FORMAT}; upgrade wavecheck")]
    NewerFormat(u64),
    #[error("{0} ran on `{1}`, which is not among its devices")]
    UnlistedDevice(CaseId, String),
    #[error("{0} has a negative time")]
    NegativeTime(CaseId),
}

/// Parses JSON that has a `format`. The format is checked first, since a newer one may differ in any way.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, RecordError> {
    #[derive(Deserialize)]
    struct Versioned {
        format: Option<u64>,
    }
    match serde_json::from_str::<Versioned>(text)?.format {
        None | Some(0) => Err(RecordError::NoFormat),
        Some(format) if format > u64::from(FORMAT) => Err(RecordError::NewerFormat(format)),
        Some(_) => Ok(serde_json::from_str(text)?),
    }
}

/// A record that names no back end is from a release whose only simulated one was `sim`.
pub fn fill_in_backends(record: &mut Record) {
    for device in &mut record.devices {
        device.backend.get_or_insert(if device.simulated { BackendKind::Sim } else { BackendKind::Gpu });
    }
}

/// Writes `record` as `--json` does. One that would be too large to read is written in less room.
pub fn write_record(path: &Path, record: &Record) -> io::Result<()> {
    files::replace(path, within(SIZE_LIMIT as usize, record)?.as_bytes())
}

/// `record` as JSON of at most `limit` bytes. It first loses its indentation, and then the ends of long messages.
fn within(limit: usize, record: &Record) -> io::Result<String> {
    let fitting = |text: String| (text.len() < limit).then(|| text + "\n");
    if let Some(text) = fitting(serde_json::to_string_pretty(record)?) {
        return Ok(text);
    }
    let mut record = record.clone();
    for length in [usize::MAX, 2000, 200] {
        for message in record.results.iter_mut().filter_map(|result| result.message.as_mut()) {
            if message.len() > length {
                message.replace_range(message.floor_char_boundary(length).., "…");
            }
        }
        if let Some(text) = fitting(serde_json::to_string(&record)?) {
            return Ok(text);
        }
    }
    Err(io::Error::other(format!(
        "its {} results need more than a record's limit of {} MiB; split the run with --shard",
        record.results.len(),
        limit >> 20
    )))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::record::CaseResult;
    use crate::model::status::Status;

    #[test]
    fn a_record_is_written_small_enough_to_read_or_not_at_all() {
        let failed =
            CaseResult { message: Some("é".repeat(5000)), ..CaseResult::new("a", "d", Status::Fail) };
        let record = Record { format: FORMAT, results: vec![failed; 10], ..Record::default() };
        let whole = within(usize::MAX, &record).unwrap().len();
        for (limit, kept) in [(whole, 10_000), (whole - 1, 10_000), (50_000, 2003), (5000, 203)] {
            let text = within(limit, &record).unwrap();
            let results = parse::<Record>(&text).unwrap().results;
            assert!(text.len() <= limit);
            assert_eq!((results.len(), results[9].message.as_ref().unwrap().len()), (10, kept));
        }
        assert!(within(1000, &record).unwrap_err().to_string().contains("--shard"));
    }
}
