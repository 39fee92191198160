//! Tries the case at one commit, by starting `run` or `bench` in the clone.

use super::checkout::Checkout;
use super::request::BisectRequest;
use crate::model::record::CaseResult;
use crate::model::status::Status;
use crate::results::history::read_record;
use crate::run::request::new_seed;
use crate::support::exit::{Exit, ExitError};
use crate::support::process::interrupted;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// How `run` and `bench` begin their complaint that no case has the id.
const NO_SUCH_CASE: &str = "nothing ran";

/// Why a commit gave no record.
#[derive(Debug, thiserror::Error)]
pub enum NoRecord {
    #[error("{0}")]
    Absent(String),
    /// It does not build, its suites cannot be read, or the machine cannot run it.
    #[error("{0}")]
    Broken(String),
}

pub type Results = Result<Vec<CaseResult>, NoRecord>;

pub struct Trials<'a> {
    pub checkout: Checkout,
    request: &'a BisectRequest,
    /// Every commit gets the same inputs.
    pub seed: OsString,
    /// The words that choose the case.
    pub filter: Vec<String>,
    /// The one device that shows the symptom, once that is known.
    pub device: Option<String>,
}

impl<'a> Trials<'a> {
    pub fn new(checkout: Checkout, request: &'a BisectRequest) -> Self {
        let seed = request.value("seed").cloned().unwrap_or_else(|| new_seed().to_string().into());
        Self { checkout, request, seed, filter: Vec::new(), device: None }
    }

    /// Verifies the case at `commit`, and times it too if there is a commit to time it `against`.
    pub fn run(&self, commit: &str, against: Option<&str>) -> Result<Results, ExitError> {
        self.checkout.switch_to(commit).map_err(ExitError::machine)?;
        self.request.borrowed.iter().for_each(|path| self.checkout.borrow(path));
        let folder = self.checkout.place_of(Path::new(".")).filter(|folder| folder.is_dir());
        let folder = folder.unwrap_or_else(|| self.checkout.root.clone());
        if let Some(build) = &self.request.build {
            let built = finish(Command::new("sh").args(["-c", build]).current_dir(&folder))?;
            if !built.status.success() {
                let said = String::from_utf8_lossy(&built.stderr);
                let last = said.trim_end().lines().last().map(|line| format!(": {line}")).unwrap_or_default();
                return Ok(Err(NoRecord::Broken(format!("--build failed{last}"))));
            }
        }
        let record = self.checkout.scratch.path().join("record.json");
        let _ = std::fs::remove_file(&record);
        let mut command = Command::new(std::env::current_exe().map_err(ExitError::machine)?);
        match against {
            None => command.arg("run"),
            Some(older) => command.args(["bench", "--against", older]),
        };
        command.args(self.flags(against.is_some())).arg("--json").arg(&record).args(&self.filter);
        // Only the status matters here, and not who is to blame for it.
        let ran = finish(command.current_dir(folder).env("WAVECHECK_EMULATE_FAILURES", "0"))?;
        if !record.exists() {
            let said = String::from_utf8_lossy(&ran.stderr)
                .replace(&format!("{}/", self.checkout.root.display()), "");
            let cause = said.split_once("error: ").map_or(&*said, |(_, cause)| cause).trim().to_owned();
            let is_absent = cause.starts_with(NO_SUCH_CASE);
            return Ok(Err(if is_absent { NoRecord::Absent(cause) } else { NoRecord::Broken(cause) }));
        }
        let results = read_record(&record).map_err(ExitError::machine)?.results;
        match results.iter().find(|result| result.status == Status::NotRun) {
            Some(unrun) => Err(ExitError::machine(format!(
                "{} cannot run the case at {commit:.10}: {}",
                unrun.device,
                unrun.message.as_deref().unwrap_or_default()
            ))),
            None => Ok(Ok(results)),
        }
    }

    fn flags(&self, is_timed: bool) -> Vec<OsString> {
        let mut words = vec!["--seed".into(), self.seed.clone()];
        words.extend(self.device.iter().map(|device| format!("--device={device}").into()));
        for (name, value) in &self.request.flags {
            let whole = |path| std::path::absolute(path).unwrap_or_else(|_| PathBuf::from(path));
            let value = match (name.as_str(), value) {
                ("seed", _) => continue,
                ("device", _) if self.device.is_some() => continue,
                (name, _) if !is_timed && BisectRequest::TIMING_FLAGS.contains(&name) => continue,
                ("suites", Some(path)) => {
                    Some(self.checkout.place_of(path.as_ref()).unwrap_or_else(|| whole(path)).into())
                }
                ("rocm", Some(path)) => Some(whole(path).into()),
                _ => value.clone(),
            };
            let mut word = OsString::from(format!("--{}", name.replace('_', "-")));
            value.iter().for_each(|value| word.extend(["=".as_ref(), value.as_os_str()]));
            words.push(word);
        }
        words
    }
}

fn finish(command: &mut Command) -> Result<Output, ExitError> {
    // Git sets these for a hook, and they would lead a build back to the user's repository.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let output = command.stdin(Stdio::null()).output();
    if interrupted() {
        return Err(ExitError { exit: Exit::Interrupted, message: "interrupted".to_owned() });
    }
    output.map_err(|error| {
        ExitError::machine(format!("cannot start {}: {error}", command.get_program().display()))
    })
}
