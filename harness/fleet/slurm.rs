//! A night's jobs, and the three Slurm commands that start, watch and end them.

use super::{Machine, Night, script};
use crate::support::exit::ExitError;
use std::io::{self, Write};
use std::process::{Command, Stdio};

/// The states of a job that will do nothing more.
const ENDED: [&str; 9] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
];

/// What a job is for.
#[derive(Clone, Copy)]
pub enum Role<'a> {
    /// The array of a machine's shards.
    Shards(&'a Machine),
    /// Cancels the shards at the deadline, since those of a node that is down would stay pending for ever.
    Deadline,
    /// Waits for the arrays, however they end.
    Merge,
}

impl Role<'_> {
    /// Jobs are found by name, because a stored id may one day be another job's.
    pub fn name(self, night: &Night) -> String {
        match self {
            Self::Shards(machine) => format!("wavecheck-{}-{}", night.tag(), machine.slug()),
            Self::Deadline => format!("wavecheck-deadline-{}", night.tag()),
            Self::Merge => format!("wavecheck-merge-{}", night.tag()),
        }
    }
}

/// One call of sbatch.
pub struct Job {
    pub options: Vec<String>,
    pub script: String,
}

impl Job {
    /// `arrays` are the ids that the merge waits for. Of an option given twice, sbatch takes the later.
    pub fn new(night: &Night, role: Role<'_>, arrays: &[String]) -> Self {
        let fleet = &night.plan.fleet;
        let (mut options, log, script) = match role {
            Role::Shards(machine) => (
                [machine.sbatch.clone(), vec![format!("--array=1-{}", machine.shards)]].concat(),
                format!("{}/%a.log", Night::place(machine).display()),
                script::shard(night, machine),
            ),
            Role::Deadline => {
                // The deadline job is cancelled whenever a night finishes in time,
                // so Slurm should send no mail about it.
                let mut options: Vec<String> =
                    fleet.sbatch.iter().filter(|option| !option.starts_with("--mail-")).cloned().collect();
                options.extend(["--time=5".to_owned(), format!("--begin=now+{}", fleet.deadline.as_secs())]);
                (options, "deadline.log".to_owned(), script::fleet(night, "--expire"))
            }
            Role::Merge => {
                let after = format!("--dependency=afterany:{}", arrays.join(":"));
                let options = [vec!["--time=30".to_owned()], fleet.sbatch.clone(), vec![after]].concat();
                (options, "merge.log".to_owned(), script::fleet(night, "--merge"))
            }
        };
        options.extend([
            format!("--job-name={}", role.name(night)),
            format!("--chdir={}", night.folder().display()),
            format!("--output={}/{log}", night.folder().to_string_lossy().replace('%', "%%")),
            "--nodes=1".to_owned(),
            // If a kernel takes its node down, a second try must not hide that.
            "--no-requeue".to_owned(),
            "--parsable".to_owned(),
        ]);
        Self { options, script }
    }

    /// Returns the job's id.
    pub fn submit(&self) -> Result<String, SlurmError> {
        let said = call("sbatch", &self.options, &self.script)?;
        // A site's wrapper may print a banner first, and a cluster's name may follow a semicolon.
        let id =
            said.lines().rev().filter_map(|line| line.trim().split(';').next()?.parse::<u32>().ok()).next();
        id.map(|id| id.to_string())
            .ok_or_else(|| SlurmError::Said(format!("sbatch gave no job id: {}", said.trim())))
    }
}

/// Refuses a night whose logs Slurm could not name: after a backslash it no longer fills in a shard's number.
pub fn check_folder(night: &Night) -> Result<(), ExitError> {
    if night.history.to_string_lossy().contains('\\') {
        let history = night.history.display();
        return Err(ExitError::usage(format!(
            "Slurm cannot keep logs in {history}; choose a history with no backslash in its path"
        )));
    }
    Ok(())
}

/// Why a Slurm command did not do its work.
#[derive(Debug, thiserror::Error)]
pub enum SlurmError {
    #[error("cannot run {0}: {1}; `wavecheck fleet --local` runs the night on this box without Slurm")]
    Missing(&'static str, io::Error),
    #[error("{0}")]
    Said(String),
}

impl From<SlurmError> for ExitError {
    fn from(refusal: SlurmError) -> Self {
        Self::machine(refusal)
    }
}

/// One job, or one element of an array, as squeue shows it.
#[derive(Debug, PartialEq)]
pub struct QueuedJob {
    id: String,
    name: String,
    pub shard: Option<u32>,
    pub state: String,
    reason: String,
}

impl QueuedJob {
    fn parse(line: &str) -> Option<Self> {
        let [id, name, shard, state, reason] = line.trim().splitn(5, '|').collect::<Vec<_>>()[..] else {
            return None;
        };
        let [id, name, state, reason] = [id, name, state, reason].map(str::to_owned);
        Some(Self { id, name, shard: shard.parse().ok(), state, reason })
    }

    pub fn has_ended(&self) -> bool {
        ENDED.contains(&self.state.as_str())
    }

    /// Its state, with Slurm's reason for one that waits.
    pub fn describe(&self) -> String {
        if self.state == "PENDING" { format!("PENDING ({})", self.reason) } else { self.state.clone() }
    }
}

/// The jobs of one night that Slurm still remembers.
#[derive(Default)]
pub struct Queue(Vec<QueuedJob>);

impl Queue {
    pub fn read(night: &Night) -> Result<Self, SlurmError> {
        let names: Vec<String> = roles(night).map(|role| role.name(night)).collect();
        let flags = ["--noheader", "--all", "--array", "--states=all", "--format=%F|%j|%K|%T|%r"];
        let options =
            [flags.map(str::to_owned).to_vec(), vec![format!("--name={}", names.join(","))]].concat();
        Ok(Self(call("squeue", &options, "")?.lines().filter_map(QueuedJob::parse).collect()))
    }

    pub fn of(&self, night: &Night, role: Role<'_>) -> impl Iterator<Item = &QueuedJob> + use<'_> {
        let name = role.name(night);
        self.0.iter().filter(move |job| job.name == name)
    }

    /// Whether any shard has yet to end.
    pub fn is_busy(&self, night: &Night) -> bool {
        let shards =
            night.plan.fleet.machines.iter().flat_map(|machine| self.of(night, Role::Shards(machine)));
        shards.into_iter().any(|shard| !shard.has_ended())
    }

    /// Cancels whatever is left of these jobs.
    pub fn cancel<'a>(
        &self,
        night: &Night,
        roles: impl IntoIterator<Item = Role<'a>>,
    ) -> Result<(), SlurmError> {
        let left = roles.into_iter().flat_map(|role| self.of(night, role)).filter(|job| !job.has_ended());
        let mut ids: Vec<String> = left.map(|job| job.id.clone()).collect();
        ids.dedup();
        if ids.is_empty() {
            return Ok(());
        }
        call("scancel", &[vec!["--quiet".to_owned()], ids].concat(), "").map(drop)
    }
}

/// Every job of a night. The merge is first, since cancelling the shards before it would let it start.
fn roles(night: &Night) -> impl Iterator<Item = Role<'_>> {
    [Role::Merge, Role::Deadline].into_iter().chain(night.plan.fleet.machines.iter().map(Role::Shards))
}

/// Cancels every job of the night, and says how that went.
pub fn abandon(night: &Night) -> String {
    match Queue::read(night).and_then(|queue| queue.cancel(night, roles(night))) {
        Ok(()) => "the night's jobs are cancelled".to_owned(),
        Err(refusal) => format!("the night's jobs could not be cancelled: {refusal}"),
    }
}

/// Records the state of each shard that has not ended and cancels it, which lets the merge start.
pub fn expire(night: &Night) -> Result<usize, ExitError> {
    let (queue, machines) = (Queue::read(night)?, &night.plan.fleet.machines);
    let mut count = 0;
    for machine in machines {
        for job in queue.of(night, Role::Shards(machine)).filter(|job| !job.has_ended()) {
            let Some(shard) = job.shard.filter(|shard| night.cause_of_loss(machine, *shard).is_none()) else {
                continue;
            };
            // A write error is ignored, so that a full disk cannot block the merge. The shard still counts as lost.
            let _ = night.record_loss(
                machine,
                shard,
                &format!("it was still {} at the deadline", job.describe()),
            );
            count += 1;
        }
    }
    queue.cancel(night, machines.iter().map(Role::Shards))?;
    Ok(count)
}

fn call(program: &'static str, options: &[String], input: &str) -> Result<String, SlurmError> {
    let mut command = Command::new(program);
    // Remove the variables that would hide a job, or make sbatch wait or start an array.
    // `SLURM_CLUSTERS` stays, since all three commands follow it.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        let is_filter = text.starts_with("SQUEUE_") || text.starts_with("SCANCEL_");
        if is_filter
            || ["SBATCH_WAIT", "SBATCH_ARRAY_INX", "SBATCH_ERROR", "SBATCH_CLUSTERS"].contains(&&*text)
        {
            command.env_remove(&name);
        }
    }
    command.args(options).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| SlurmError::Missing(program, error))?;
    // A command that rejects its options reads no input, so a write error is ignored. Its own error is reported below.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output().map_err(|error| SlurmError::Missing(program, error))?;
    match String::from_utf8_lossy(&output.stderr).trim() {
        _ if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        "" => Err(SlurmError::Said(format!("{program} ended with {}", output.status))),
        said => Err(SlurmError::Said(said.lines().collect::<Vec<_>>().join("; "))),
    }
}
