//! Finds out what the gtest programs of a command did, even if they were told to write their XML somewhere else.

use crate::model::record::CaseResult;
use crate::model::status::{Fault, Status};
use crate::plan::Call;
use regex::Regex;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;
use std::{fs, io};

const NOT_STARTED: &str = "not started";
const USAGE: &str = "This program contains tests written using Google Test";
/// A total at the end of a run, such as `[  PASSED  ] 3 tests.`
static TOTAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[(==========|  PASSED  |  SKIPPED |  FAILED  )\] (\d+) tests?(?:[.,]| from .* ran\.)")
        .expect("a valid pattern")
});
static OWN_REPORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i)gtest_output=xml:([^\s'";&|<>]+)"#).expect("a valid pattern"));

/// The files in which gtest leaves its traces. Variables name them, so they reach a program behind a script too.
pub struct Traces {
    /// Given a folder, every program writes an XML file of its own there.
    reports: PathBuf,
    /// A program overwrites this file when it starts, and removes it when it ends normally.
    running: PathBuf,
    /// A program creates this file once it has accepted its flags.
    accepted: PathBuf,
    prepared: SystemTime,
}

/// What gtest printed about its own runs.
#[derive(Default)]
pub struct Printed {
    usage: bool,
    /// Some lines have the form of `--gtest_list_tests`.
    listing: bool,
    after_suite_name: bool,
    in_global_set_up: bool,
    skipped_in_set_up: bool,
    /// How many tests the latest run counted.
    ran: Option<u64>,
    passed: u64,
    skipped: u64,
    failed: u64,
}

impl Traces {
    pub fn prepare(folder: &Path) -> io::Result<Self> {
        let [reports, running, accepted] = ["gtest/", "running", "accepted"].map(|name| folder.join(name));
        fs::write(&running, NOT_STARTED)?;
        let prepared = fs::metadata(&running)?.modified()?;
        Ok(Self { reports, running, accepted, prepared })
    }

    pub fn variables(&self) -> [(&str, OsString); 3] {
        [
            ("GTEST_OUTPUT", OsString::from_iter(["xml:".as_ref(), self.reports.as_os_str()])),
            ("TEST_PREMATURE_EXIT_FILE", self.running.clone().into()),
            ("GTEST_SHARD_STATUS_FILE", self.accepted.clone().into()),
        ]
    }

    /// The XML files to read. One that the command names for itself is needed only if the totals were hidden too.
    pub fn reports(&self, call: &Call, printed: &Printed) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.reports).into_iter().flatten().flatten();
        let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        if files.is_empty() && printed.ran.is_none() && self.accepted.exists() {
            let is_new = |found: fs::Metadata| {
                found.is_file() && found.modified().is_ok_and(|time| time >= self.prepared)
            };
            for text in settings(call) {
                let named = OWN_REPORT.captures_iter(&text).map(|found| call.folder.join(&found[1]));
                files.extend(named.filter(|file| fs::metadata(file).is_ok_and(is_new)));
            }
        }
        files.sort();
        files.dedup();
        files
    }

    /// Checks the tests in [`Self::reports`] against the other traces.
    /// `None` means that nothing is known against the command, and an empty list that gtest ran no test.
    pub fn check(
        &self,
        call: &Call,
        printed: &Printed,
        reported: Option<Vec<CaseResult>>,
    ) -> Result<Option<Vec<CaseResult>>, Fault> {
        let running = fs::read_to_string(&self.running).ok();
        let ended = running.is_none();
        let left_no_result = ended && reported.is_none() && printed.ran.is_none();
        let accepted = self.accepted.exists() || sets(call, "GTEST_SHARD_STATUS_FILE");
        let has_failure = reported.iter().flatten().any(|part| !part.status.is_ok());
        let fault = if running.is_some_and(|text| text != NOT_STARTED) {
            Some(Fault::error("a gtest program exited in the middle of its tests"))
        } else if printed.usage || (left_no_result && !accepted) {
            Some(Fault::error("a gtest program printed its usage and ran no test; is a flag misspelt?"))
        } else if printed.failed > 0 && !has_failure {
            Some(Fault::fail(format!("gtest printed that {} of its tests failed", printed.failed)))
        } else {
            None
        };
        let runs_nothing = printed.listing || sets(call, "gtest_list_tests") || sets(call, "gtest_repeat=0");
        match (fault, reported) {
            // As a result of its own, the fault cannot hide behind a failure that a rule expects.
            (Some(Fault { status, message }), Some(mut parts)) if has_failure => {
                parts.push(CaseResult {
                    message: Some(message),
                    ..CaseResult::new(super::xml::OUTSIDE, "", status)
                });
                Ok(Some(parts))
            }
            (Some(fault), _) => Err(fault),
            (None, Some(parts)) => Ok(Some(parts)),
            (None, None) if printed.passed > 0 => Ok(None),
            (None, None) if printed.skipped > 0 => Err(all_skipped(printed.skipped)),
            (None, None) => Ok((printed.ran.is_some() || (left_no_result && runs_nothing)).then(Vec::new)),
        }
    }
}

pub fn all_skipped(count: u64) -> Fault {
    Fault { status: Status::Skip, message: format!("the program skipped all {count} of its tests") }
}

/// The command's words, and its variables as `NAME=value`.
fn settings(call: &Call) -> impl Iterator<Item = String> {
    call.words.iter().cloned().chain(call.env.iter().map(|(name, value)| format!("{name}={value}")))
}

/// Whether they hold `setting`, in any letter case.
fn sets(call: &Call, setting: &str) -> bool {
    settings(call).any(|text| text.to_lowercase().contains(&setting.to_lowercase()))
}

impl Printed {
    pub fn see(&mut self, line: &str) {
        self.usage |= line.contains(USAGE);
        // A listing has lines such as `Gemm.`, each followed by indented names. Either may end in a comment.
        let name = line.split_once("  # ").map_or(line, |(name, _)| name);
        self.listing |=
            self.after_suite_name && name.strip_prefix("  ").is_some_and(|name| !name.contains(' '));
        self.after_suite_name = name.ends_with('.') && !name.contains(' ');

        self.skipped_in_set_up |= self.in_global_set_up && line.ends_with(": Skipped");
        if line.contains("[----------]") || line.contains("[ RUN      ]") {
            self.in_global_set_up = line.ends_with("Global test environment set-up.");
        }
        let Some(total) = line.contains(" test").then(|| TOTAL.captures(line)).flatten() else { return };
        let count: u32 = total[2].parse().unwrap_or(u32::MAX);
        let count = u64::from(count);
        match total[1].trim() {
            // After a skip in the global set-up no test runs, and yet gtest counts them all as passed.
            "PASSED" if std::mem::take(&mut self.skipped_in_set_up) && self.ran == Some(count) => {
                self.skipped += count
            }
            "PASSED" => self.passed += count,
            "SKIPPED" => self.skipped += count,
            "FAILED" => self.failed += count,
            _ => self.ran = Some(count),
        }
    }
}
