//! Hands a night to Slurm, or shows what would be handed over.

use crate::fleet::Night;
use crate::fleet::slurm::{self, Job, Role, SlurmError};
use crate::support::exit::ExitError;
use crate::support::shell;
use serde::Serialize;
use std::path::PathBuf;

/// A night's jobs.
#[derive(Serialize)]
pub struct Submitted {
    format: u32,
    night: String,
    label: String,
    folder: PathBuf,
    jobs: Vec<SubmittedJob>,
}

#[derive(Serialize)]
struct SubmittedJob {
    role: &'static str,
    machine: Option<String>,
    simulated: bool,
    /// `None` in a dry run, and where Slurm refused it.
    id: Option<String>,
    refusal: Option<String>,
    sbatch: Vec<String>,
    script: String,
}

impl Submitted {
    fn new(night: &Night) -> Self {
        Self {
            format: 1,
            night: night.id.clone(),
            label: night.plan.label.clone(),
            folder: night.folder(),
            jobs: Vec::new(),
        }
    }

    fn add(&mut self, role: Role<'_>, job: Job) -> &mut SubmittedJob {
        let (role, machine) = match role {
            Role::Shards(machine) => ("shards", Some(machine)),
            Role::Deadline => ("deadline", None),
            Role::Merge => ("merge", None),
        };
        self.jobs.push_mut(SubmittedJob {
            role,
            machine: machine.map(|machine| machine.name.clone()),
            simulated: machine.is_some_and(|machine| !machine.backend().is_hardware()),
            id: None,
            refusal: None,
            sbatch: job.options,
            script: job.script,
        })
    }

    /// Whether Slurm took no job at all.
    pub fn is_empty(&self) -> bool {
        self.jobs.iter().all(|job| job.id.is_none())
    }

    /// A machine whose shards Slurm refused has failed the night already.
    pub fn has_refusal(&self) -> bool {
        self.jobs.iter().any(|job| job.refusal.is_some())
    }
}

/// Submits the arrays, then the jobs that follow them. One machine's refusal does not stop the others.
pub fn submit(night: &Night, say: &dyn Fn(String), note: &dyn Fn(String)) -> Result<Submitted, ExitError> {
    let (mut submitted, mut arrays) = (Submitted::new(night), Vec::new());
    for machine in &night.plan.fleet.machines {
        let job = Job::new(night, Role::Shards(machine), &[]);
        let answer = job.submit();
        let listed = submitted.add(Role::Shards(machine), job);
        match answer {
            Ok(id) => {
                say(format!("{}: job {id}, shards 1 to {}", machine.title(), machine.shards));
                arrays.push(listed.id.insert(id).clone());
            }
            Err(missing @ SlurmError::Missing(..)) if arrays.is_empty() => {
                let _ = std::fs::remove_dir_all(night.folder());
                return Err(missing.into());
            }
            Err(refusal) => {
                let why = match shell::words(&machine.sbatch) {
                    options if options.is_empty() => format!("Slurm refused its shards: {refusal}"),
                    options => format!("Slurm refused `{options}`: {refusal}"),
                };
                note(format!("error: {}: {why}", machine.title()));
                // A write error is ignored, since the merge reports the machine as absent anyway.
                let _ = (1..=machine.shards).try_for_each(|shard| night.record_loss(machine, shard, &why));
                listed.refusal = Some(refusal.to_string());
            }
        }
    }
    for role in [Role::Deadline, Role::Merge].into_iter().filter(|_| !arrays.is_empty()) {
        let job = Job::new(night, role, &arrays);
        let answer = job.submit();
        let listed = submitted.add(role, job);
        let id = answer.map_err(|refusal| {
            // With no merge job to judge them, the shards would only keep the cards busy.
            let rest = slurm::abandon(night);
            ExitError::machine(format!(
                "Slurm refused the {} job: {refusal}\n{rest}; \
                 [fleet.merge] takes a `partition` and `sbatch` options for it",
                listed.role
            ))
        })?;
        say(format!("{}: job {id}", listed.role));
        listed.id = Some(id);
    }
    Ok(submitted)
}

/// Gives `say` each job that the night would start, and starts none.
pub fn dry_run_jobs(night: &Night, is_local: bool, say: &dyn Fn(String)) -> Submitted {
    let machines = &night.plan.fleet.machines;
    let arrays: Vec<String> = machines.iter().map(|machine| format!("JOB_OF_{}", machine.slug())).collect();
    let followers = [Role::Deadline, Role::Merge].into_iter().filter(|_| !is_local);
    let mut rehearsed = Submitted::new(night);
    for role in machines.iter().map(Role::Shards).chain(followers) {
        let listed = rehearsed.add(role, Job::new(night, role, &arrays));
        let heading = if let Role::Shards(machine) = role { machine.title() } else { listed.role.to_owned() };
        if is_local {
            listed.sbatch.clear();
            say(format!("# {heading}\n{}", listed.script));
        } else {
            say(format!("# {heading}\n# sbatch {}\n{}", shell::words(&listed.sbatch), listed.script));
        }
    }
    rehearsed
}
