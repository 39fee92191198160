//! One night's folder, which holds its plan and its shards' records and logs.
//!
//! Every night has a new folder, so that another night's files are never mistaken for this one's.

use super::{Fleet, Machine};
use crate::model::id::CaseId;
use crate::model::record::Record;
use crate::results::history::{NIGHT_MACHINES, NIGHT_PLAN, NIGHTS, write_record};
use crate::support::exit::ExitError;
use crate::support::files;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::fmt::Display;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

const LARGEST_FILE: u64 = 256 << 20;
/// How many nights keep their logs.
const KEPT: usize = 100;

/// One of the commands that a shard runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Run,
    Bench,
    Hunt,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Bench => "bench",
            Self::Hunt => "hunt",
        }
    }

    /// The stages that `machine` runs. A hunt is last, so that a card which it hangs costs no other result.
    pub fn of(machine: &Machine) -> Vec<Self> {
        let optional = [machine.bench.then_some(Self::Bench), machine.hunt.map(|_| Self::Hunt)];
        [Self::Run].into_iter().chain(optional.into_iter().flatten()).collect()
    }
}

/// What a night must run. It is fixed at the start, so that a later edit cannot hide a machine's missing results.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub date: Timestamp,
    pub label: String,
    pub seed: u64,
    /// Only the machines that take part.
    pub fleet: Fleet,
    /// The folder that the night was started in. The other paths are relative to it.
    pub project: PathBuf,
    /// The wavecheck executable that started the night.
    pub program: PathBuf,
    /// The flags that name the suites.
    pub sources: Vec<String>,
    pub site: PathBuf,
    /// The ids of the cases that each machine must report.
    pub run: Vec<CaseId>,
    pub bench: Vec<CaseId>,
}

impl Plan {
    pub fn cases(&self, stage: Stage) -> &[CaseId] {
        match stage {
            Stage::Run | Stage::Hunt => &self.run,
            Stage::Bench => &self.bench,
        }
    }
}

pub struct Night {
    /// Sorts by date, and ends in its [`Night::tag`].
    pub id: String,
    /// An absolute path.
    pub history: PathBuf,
    pub plan: Plan,
}

impl Night {
    /// Names a night. Nothing is written yet.
    pub fn new(history: &Path, plan: Plan) -> Self {
        let tag = RandomState::new().hash_one(()) as u32;
        let id = format!("{}-{tag:08x}", plan.date.strftime("%Y%m%dT%H%M%S%.3fZ"));
        Self { id, history: plan.project.join(history), plan }
    }

    /// Writes the night's folder, with the script that `script` gives for each machine.
    pub fn create(&self, script: impl Fn(&Machine) -> String) -> Result<(), ExitError> {
        // Logs name hosts and users, and a history may be kept in git.
        self.write(&self.history.join(NIGHTS).join(".gitignore"), "*\n")?;
        for machine in &self.plan.fleet.machines {
            self.write(&self.script(machine), &script(machine))?;
        }
        self.save(NIGHT_PLAN, &self.plan)
    }

    pub fn open(folder: &Path) -> Result<Self, ExitError> {
        let odd = |cause: &dyn Display| {
            ExitError::usage(format!("{} is not a night in a history's {NIGHTS}: {cause}", folder.display()))
        };
        let folder = folder.canonicalize().map_err(|error| odd(&error))?;
        let text = files::read_text(&folder.join(NIGHT_PLAN), LARGEST_FILE).map_err(|error| odd(&error))?;
        let plan = serde_json::from_str(&text).map_err(|error| odd(&error))?;
        let history = folder.parent().filter(|nights| nights.ends_with(NIGHTS)).and_then(Path::parent);
        let history = history.ok_or_else(|| odd(&"it has been moved"))?.to_owned();
        Ok(Self { id: folder.file_name().unwrap_or_default().display().to_string(), history, plan })
    }

    /// The end of the id, which tells this night's jobs from those of other nights.
    pub fn tag(&self) -> &str {
        self.id.rsplit('-').next().unwrap_or_default()
    }

    pub fn folder(&self) -> PathBuf {
        self.history.join(NIGHTS).join(&self.id)
    }

    /// A machine's own folder, relative to [`Night::folder`].
    pub fn place(machine: &Machine) -> PathBuf {
        Path::new(NIGHT_MACHINES).join(machine.slug())
    }

    /// `name` in a machine's own folder.
    pub fn file(&self, machine: &Machine, name: impl AsRef<Path>) -> PathBuf {
        self.folder().join(Self::place(machine)).join(name)
    }

    pub fn script(&self, machine: &Machine) -> PathBuf {
        self.file(machine, "shard.sh")
    }

    pub fn log(&self, machine: &Machine, shard: u32) -> PathBuf {
        self.file(machine, format!("{shard}.log"))
    }

    /// Records why a shard will not finish, for the merge to report.
    pub fn record_loss(&self, machine: &Machine, shard: u32, why: &str) -> Result<(), ExitError> {
        self.write(&self.file(machine, format!("{shard}.why")), why)
    }

    pub fn cause_of_loss(&self, machine: &Machine, shard: u32) -> Option<String> {
        files::read_text(&self.file(machine, format!("{shard}.why")), 1 << 20).ok()
    }

    /// Where the history keeps a machine's merged records, one for each night and stage.
    pub fn records_folder(&self, machine: &Machine) -> PathBuf {
        self.history.join("fleet").join(machine.slug())
    }

    /// Writes `value` as JSON, to `name` in the night's folder or to an absolute path.
    pub fn save(&self, name: impl AsRef<Path>, value: &impl Serialize) -> Result<(), ExitError> {
        let text = serde_json::to_string_pretty(value).map_err(ExitError::usage)?;
        self.write(&self.folder().join(name), &(text + "\n"))
    }

    pub fn save_record(&self, path: &Path, record: &Record) -> Result<(), ExitError> {
        write_record(path, record).map_err(|error| self.unwritable(&error))
    }

    pub fn load<T: serde::de::DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(&files::read_text(&self.folder().join(name), LARGEST_FILE).ok()?).ok()
    }

    /// Removes the folders of old nights that were merged, which is shown by a file named `proof`.
    pub fn prune(&self, proof: &str) {
        let folders = fs::read_dir(self.history.join(NIGHTS)).into_iter().flatten().flatten();
        let mut merged: Vec<PathBuf> =
            folders.map(|entry| entry.path()).filter(|folder| folder.join(proof).exists()).collect();
        merged.sort();
        for folder in merged.iter().rev().skip(KEPT).filter(|folder| **folder != self.folder()) {
            let _ = fs::remove_dir_all(folder);
        }
    }

    fn write(&self, path: &Path, text: &str) -> Result<(), ExitError> {
        files::replace(path, text.as_bytes()).map_err(|error| self.unwritable(&error))
    }

    fn unwritable(&self, error: &std::io::Error) -> ExitError {
        ExitError::machine(format!("cannot write to the history {}: {error}", self.history.display()))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// A night of the fleet in `config`, whose machines must report `s/t/n=1` to `s/t/n=4` in each stage.
    pub fn night(config: &str, history: &Path) -> Night {
        let cases: Vec<CaseId> = (1..=4).map(|n| format!("s/t/n={n}").into()).collect();
        let plan = Plan {
            date: Timestamp::now(),
            label: "6.4".into(),
            seed: 7,
            fleet: crate::fleet::config::tests::read(config).unwrap(),
            project: PathBuf::new(),
            program: "wavecheck".into(),
            sources: Vec::new(),
            site: "site".into(),
            run: cases.clone(),
            bench: cases,
        };
        Night::new(history, plan)
    }

    #[test]
    fn prunes_only_old_nights_that_were_merged() {
        let history = tempfile::tempdir().unwrap();
        let nights = history.path().join(NIGHTS);
        for index in 0..KEPT + 3 {
            let folder = nights.join(format!("{index:03}"));
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join(if index == 0 { "other" } else { "proof" }), "").unwrap();
        }
        night("targets = 'gfx90a'", history.path()).prune("proof");
        assert_eq!(
            ["000", "001", "002", "003"].map(|id| nights.join(id).exists()),
            [true, false, false, true]
        );
    }
}
