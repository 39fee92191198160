//! The kernel statistics that `rocprofv3 --kernel-trace --stats` writes as CSV.

use super::columns::{ColumnError, Table};
use super::importer::{ImportedCase, Options, Outcome, Reading, Time, ToolResults, Twins, unknown_device};
use crate::results::history::is_time;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const TOOL: &str = "rocprofv3";
const OWN: [&str; 2] = ["Name", "AverageNs"];
const FILE_ENDING: &str = "kernel_stats.csv";
/// The name of a template's instance can run to many pages.
const LONGEST_NAME: usize = 1000;

#[derive(Debug, thiserror::Error)]
enum RocprofError {
    #[error("line {0} has no `Name`")]
    NoName(usize),
    #[error("line {0} has no positive `AverageNs`")]
    NoTime(usize),
    #[error("line {0}: `AverageNs` does not lie between `MinNs` and `MaxNs`; was a decimal mark lost?")]
    OutsideRange(usize),
    #[error(transparent)]
    Column(#[from] ColumnError),
}

pub fn read(text: &str, options: &Options) -> Reading {
    let Some(table) = Table::find(text, OWN, options.decimal) else { return Ok(None) };
    let (device, mut twins, mut cases) = (Rc::new(unknown_device()), Twins::default(), Vec::new());
    let mut reading = ToolResults { tool: TOOL, ..Default::default() };
    table.each_row(OWN, &mut reading.notes, |row| {
        let name = row.text(OWN[0]).ok_or(RocprofError::NoName(row.line))?;
        let microseconds = |column| row.number(column).map(|time| time.map(|nanoseconds| nanoseconds / 1e3));
        let mean =
            microseconds(OWN[1])?.filter(|time| is_time(*time)).ok_or(RocprofError::NoTime(row.line))?;
        let [low, high] = [microseconds("MinNs")?, microseconds("MaxNs")?].map(|end| end.unwrap_or(mean));
        // A spreadsheet may have rounded each to three digits.
        if low > mean * 1.01 || high < mean * 0.99 {
            return Err(RocprofError::OutsideRange(row.line));
        }
        let time = Time { median: mean, low: low.min(mean), high: high.max(mean), method: TOOL };
        cases.push(ImportedCase::new(twins.numbered(shortened(name), ()).0, &device, Outcome::Timed(time)));
        Ok(())
    })?;
    Ok(Some(ToolResults { cases, ..reading }))
}

fn shortened(name: &str) -> String {
    if name.len() <= LONGEST_NAME {
        return name.to_owned();
    }
    let hash = blake3::hash(name.as_bytes()).to_hex();
    format!("{}… {}", &name[..name.floor_char_boundary(LONGEST_NAME)], &hash[..10])
}

/// The file to read for `path`. rocprofv3 is given a folder, and names the files in it by itself.
pub fn file_at(path: &Path) -> io::Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.to_owned());
    }
    let files = walkdir::WalkDir::new(path).into_iter().flatten().map(|entry| entry.into_path());
    let mut found: Vec<PathBuf> =
        files.filter(|file| file.to_string_lossy().ends_with(FILE_ENDING)).collect();
    match found.len() {
        1 => Ok(found.remove(0)),
        count => Err(io::Error::other(format!(
            "it is a folder with {count} files named *{FILE_ENDING}, and rocprofv3's folder for one process has one"
        ))),
    }
}
