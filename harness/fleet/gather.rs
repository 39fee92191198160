//! What each shard left behind: its record, or what is known of why there is none.

use super::slurm::{Queue, Role};
use super::{Machine, Night, Stage};
use crate::model::record::Record;
use crate::results::history::read_record;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

/// How much of the end of a log is searched, and how many lines of an error are quoted.
const LOG_TAIL: u64 = 256 << 10;
const QUOTED_LINES: usize = 4;

/// What one shard produced in one stage.
pub struct ShardOutput {
    /// Its record, which may be incomplete.
    pub record: Option<Record>,
    /// Why it did not finish.
    pub cause: Option<String>,
}

/// A delivery for each shard, in order.
pub fn gather(night: &Night, machine: &Machine, stage: Stage, queue: &Queue) -> Vec<ShardOutput> {
    let deliver = |shard| {
        let path = record_in(&night.file(machine, format!("{shard}-{}", stage.name())));
        let finished = path.as_deref().is_some_and(is_finished);
        match path.map(|path| read_record(&path)).transpose() {
            Err(unreadable) => ShardOutput { record: None, cause: Some(unreadable.to_string()) },
            Ok(record) => {
                ShardOutput { record, cause: (!finished).then(|| cause(night, machine, shard, stage, queue)) }
            }
        }
    };
    (1..=machine.shards).map(deliver).collect()
}

fn is_finished(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

/// If a shard was run again by hand, the first record that finished counts, so that a retry hides no failure.
fn record_in(folder: &Path) -> Option<PathBuf> {
    let files = fs::read_dir(folder).ok()?.flatten();
    let files = files.filter(|file| !file.file_name().as_encoded_bytes().starts_with(b"."));
    files.map(|file| file.path()).min_by_key(|path| (!is_finished(path), path.clone()))
}

fn cause(night: &Night, machine: &Machine, shard: u32, stage: Stage, queue: &Queue) -> String {
    if let Some(cause) = night.cause_of_loss(machine, shard) {
        return cause;
    }
    let job = queue.of(night, Role::Shards(machine)).find(|job| job.shard == Some(shard));
    // The state FAILED only means a nonzero exit code, which the log explains better.
    let state = job.filter(|job| job.state != "FAILED").map(|job| format!("its job is {}", job.describe()));
    let logged = match tail(&night.log(machine, shard)) {
        Ok(log) => ending_from_log(&log, stage),
        Err(_) => "it left no log, so it never started or its node cannot write to the history".to_owned(),
    };
    state.map_or(logged.clone(), |state| format!("{state}; {logged}"))
}

fn tail(path: &Path) -> io::Result<String> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LOG_TAIL)))?;
    file.take(LOG_TAIL).read_to_end(&mut bytes)?;
    Ok(console::strip_ansi_codes(&String::from_utf8_lossy(&bytes)).into_owned())
}

/// What a log says of how `stage` ended, going by the lines that the shard's script prints around it.
fn ending_from_log(log: &str, stage: Stage) -> String {
    let (start, end) = (format!("== {}", stage.name()), format!("== {} exited with ", stage.name()));
    let lines: Vec<&str> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    let to = lines.iter().rposition(|line| line.starts_with(&end));
    let from = lines.iter().rposition(|line| *line == start || (to.is_none() && line.starts_with("== ")));
    let own = lines.get(from.map_or(0, |from| from + 1)..to.unwrap_or(lines.len())).unwrap_or_default();
    let quote = |lines: &[&str]| {
        let lines = lines.iter().take(QUOTED_LINES).map(|line| line.trim().trim_start_matches("error: "));
        lines.collect::<Vec<_>>().join("; ").replace(char::is_control, " ")
    };
    let code = to.and_then(|to| lines[to][end.len()..].parse::<u32>().ok());
    match (own.iter().rposition(|line| line.starts_with("error: ")), code, own.last()) {
        (_, Some(code @ 129..), _) => format!("it was ended by signal {}", code - 128),
        (Some(error), ..) => quote(&own[error..]),
        (None, Some(code), last) => format!("it exited with {code}: {}", quote(last.copied().as_slice())),
        (None, None, Some(last)) => format!("its log ends with: {}", quote(&[last])),
        (None, None, None) => "its log stops with no error".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_only_the_stage_that_was_lost() {
        let both = "== run\nerror: no case passed\n== run exited with 3\n== bench\nseed: 7\n";
        for (log, stage, expected) in [
            (both, Stage::Run, "no case passed"),
            (both, Stage::Bench, "its log ends with: seed: 7"),
            (
                "== run\nerror: no usable gfx90a\n  hip:0\n== run exited with 3\n",
                Stage::Run,
                "no usable gfx90a; hip:0",
            ),
            ("== run\nKilled\n== run exited with 137\n== bench\n", Stage::Run, "it was ended by signal 9"),
            (
                "== run\nx: not found\n== run exited with 127\n",
                Stage::Run,
                "it exited with 127: x: not found",
            ),
            ("error: the setup failed at: false\n", Stage::Bench, "the setup failed at: false"),
            ("== run exited with 3\n== run\n", Stage::Run, "it exited with 3: "),
            ("", Stage::Run, "its log stops with no error"),
        ] {
            assert_eq!(ending_from_log(log, stage), expected);
        }
    }
}
