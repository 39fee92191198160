//! Judges a night by its merged records, and adds them to the history.

use super::gather::gather;
use super::merge::{Merged, merge};
use super::slurm::Queue;
use super::{Machine, Night, Stage, previous};
use crate::model::id::CaseId;
use crate::model::record::{self, CaseResult, Record};
use crate::model::status::Status;
use crate::results::baseline::{Change, Difference, STORED_THRESHOLD};
use crate::results::history::NIGHT_VERDICT;
use crate::run::{NOT_BUILT, exit_for, is_cut_short, unmet_requirement};
use crate::support::exit::{Exit, ExitError};
use crate::support::wording;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

/// How a night went.
#[derive(Debug, Serialize, Deserialize)]
pub struct NightResult {
    pub format: u32,
    pub night: String,
    pub label: String,
    pub folder: PathBuf,
    pub exit: u8,
    pub machines: Vec<MachineResult>,
    /// `None` until it has been built.
    pub site: Option<PathBuf>,
    /// Errors that are not specific to one machine.
    pub problems: Vec<String>,
    /// Warnings that do not fail the night, such as a damaged older record.
    pub notes: Vec<String>,
}

/// How one machine's night went.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct MachineResult {
    pub name: String,
    pub target: String,
    pub simulated: bool,
    pub exit: u8,
    /// No shard produced a record from the expected device.
    pub absent: bool,
    pub shards: u32,
    pub lost_shards: Vec<LostShard>,
    pub counts: BTreeMap<Status, usize>,
    pub new_failures: Vec<Finding>,
    pub known_failures: Vec<Finding>,
    pub fixed: Vec<Finding>,
    /// Lost coverage.
    pub lost: Vec<Finding>,
    pub slower: Vec<Finding>,
    /// Reasons that it failed which no shard or case shows.
    pub problems: Vec<String>,
    pub records: Vec<PathBuf>,
    /// What fails nothing, such as a hunt that was too short.
    #[serde(default)]
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct LostShard {
    pub shard: u32,
    pub command: Stage,
    pub cause: String,
    /// `None` where it never started.
    pub log: Option<PathBuf>,
}

/// A message about one case.
#[derive(Debug, Serialize, Deserialize)]
pub struct Finding {
    pub case: CaseId,
    pub command: Stage,
    pub variant: Option<String>,
    pub message: String,
    pub rerun: Option<String>,
    /// The lines for its test with which `run` shows what a hunt found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paste: Vec<String>,
}

impl NightResult {
    /// Merges and judges whatever the shards have left, and puts the merged records in the history.
    pub fn merge_and_judge(night: &Night, queue: &Queue) -> Result<Self, ExitError> {
        let (plan, mut notes, mut machines) = (&night.plan, Vec::new(), Vec::new());
        for machine in &plan.fleet.machines {
            let mut outcome = MachineResult::new(machine);
            for stage in Stage::of(machine) {
                let before = previous::read(night, machine, stage, &mut notes);
                let is_owed = !plan.cases(stage).is_empty();
                let outputs = if is_owed { gather(night, machine, stage, queue) } else { Vec::new() };
                let Merged { mut record, lost, reported } = merge(plan, machine, stage, outputs);
                outcome.absent &= !reported;
                outcome.lost_shards.extend(lost.into_iter().map(|(shard, cause)| {
                    let log = Some(night.log(machine, shard)).filter(|log| log.exists());
                    LostShard { shard, command: stage, cause, log }
                }));
                match stage {
                    Stage::Run | Stage::Bench => {
                        outcome.compare(stage, &before.unwrap_or_default(), &mut record)
                    }
                    Stage::Hunt => outcome.list_finds(&before.unwrap_or_default(), &record),
                }
                // If the suites no longer have cases for a stage, it is recorded once more, to list the lost coverage.
                if is_owed || !record.lost.is_empty() {
                    outcome.judge(stage, &record, machine.require_baseline);
                    let path = previous::path(night, machine, stage);
                    night.save_record(&path, &record)?;
                    outcome.records.push(path);
                }
            }
            machines.push(outcome);
        }
        Ok(Self {
            format: 1,
            night: night.id.clone(),
            label: plan.label.clone(),
            folder: night.folder(),
            exit: worst(machines.iter().map(|machine| machine.exit)),
            machines,
            site: None,
            problems: Vec::new(),
            notes,
        })
    }

    /// Fails the night, for a reason that is not specific to one machine.
    pub fn add_problem(&mut self, problem: String) {
        self.exit = worst([self.exit, Exit::Machine as u8]);
        self.problems.push(problem);
    }

    pub fn exit(&self) -> Exit {
        [Exit::Success, Exit::Failed]
            .into_iter()
            .find(|exit| *exit as u8 == self.exit)
            .unwrap_or(Exit::Machine)
    }

    /// Saves this result for `fleet --wait` to read.
    pub fn save(&self, night: &Night) -> Result<(), ExitError> {
        night.save(NIGHT_VERDICT, self).map(|()| night.prune(NIGHT_VERDICT))
    }

    pub fn load(night: &Night) -> Option<Self> {
        night.load(NIGHT_VERDICT)
    }
}

/// The combined exit code. A failed test takes precedence over a machine error.
fn worst(exits: impl IntoIterator<Item = u8>) -> u8 {
    exits.into_iter().filter(|exit| *exit != 0).min().unwrap_or(0)
}

impl MachineResult {
    fn new(machine: &Machine) -> Self {
        Self {
            name: machine.name.clone(),
            target: machine.target.to_string(),
            simulated: !machine.backend().is_hardware(),
            absent: true,
            shards: machine.shards,
            ..Self::default()
        }
    }

    /// Sorts cases into new failures, known failures and fixed, and adds to `record` the coverage lost since `before`.
    fn compare(&mut self, stage: Stage, before: &Record, record: &mut Record) {
        // The timing verdicts of this comparison are ignored,
        // since only a shard can measure again to confirm a slowdown.
        let difference = Difference::between(before, record, STORED_THRESHOLD);
        for (findings, changes) in [
            (&mut self.new_failures, difference.new_failures),
            (&mut self.known_failures, difference.known_failures),
            (&mut self.fixed, difference.fixed),
        ] {
            let ran = changes.into_iter().filter(|change| change.result.status != Status::NotRun);
            findings.extend(ran.map(|Change { result, was }| {
                let was = was.filter(|was| *was != result.status).map(|was| format!(" (was {was})"));
                let cause = result.message.as_ref().map(|message| format!(": {message}"));
                let message =
                    format!("{}{}{}", result.status, was.unwrap_or_default(), cause.unwrap_or_default());
                Finding::of(stage, &result, message)
            }));
        }
        // If a command was not run or is already listed as lost, do not also list each of its tests as lost.
        let unrun = record.results.iter().filter(|result| result.status == Status::NotRun);
        let told: HashSet<&str> =
            unrun.map(|result| &*result.case).chain(record.lost.iter().map(|lost| &*lost.case)).collect();
        let mut lost = difference.judged.lost;
        lost.retain(|lost| !lost.case.lineage().any(|id| told.contains(id)));
        record.lost.append(&mut lost);
    }

    /// Lists what a hunt found. It draws other cases each night, so one that it misses is neither fixed nor lost.
    fn list_finds(&mut self, before: &Record, record: &Record) {
        let failed = |result: &&CaseResult| result.status.is_failure();
        let known: HashSet<_> = before
            .results
            .iter()
            .filter(failed)
            .map(|result| (result.case.test(), &result.variant))
            .collect();
        for result in record.results.iter().filter(failed) {
            let is_known = known.contains(&(result.case.test(), &result.variant));
            let message = format!("{}: {}", result.status, result.message.as_deref().unwrap_or_default());
            let list = if is_known { &mut self.known_failures } else { &mut self.new_failures };
            list.push(Finding::of(Stage::Hunt, result, message));
        }
        let cut_short = record.results.iter().filter(|result| is_cut_short(result)).count();
        self.warnings.extend((cut_short > 0).then(|| {
            let cases = wording::count(cut_short, "listed case");
            format!("its hunt ran out of time before every family was tried on {cases}; give `hunt` longer")
        }));
    }

    /// Judges the merged record, and not the shards' exit codes: a shard whose cases all skip is not a failure.
    fn judge(&mut self, stage: Stage, record: &Record, require_baseline: bool) {
        let unbuilt =
            record.results.iter().flat_map(|result| &result.notes).find(|note| note.starts_with(NOT_BUILT));
        self.warnings.extend(unbuilt.map(|note| format!("its code was only simulated, and {note}")));
        // The counts show coverage, so a hunt adds only what went wrong.
        for result in record.results.iter().filter(|result| stage != Stage::Hunt || !result.status.is_ok()) {
            *self.counts.entry(result.status).or_default() += 1;
            let Some(timing) =
                result.timing.as_ref().filter(|timing| timing.verdict == record::Verdict::Slower)
            else {
                continue;
            };
            let against = timing.baseline.map(|old| format!(", against a baseline of {} µs", old.median_us));
            self.slower.push(Finding::of(
                stage,
                result,
                format!("{} µs{}", timing.median_us, against.unwrap_or_default()),
            ));
        }
        self.lost.extend(record.lost.iter().map(|lost| Finding {
            case: lost.case.clone(),
            command: stage,
            variant: None,
            message: lost.reason.clone(),
            rerun: None,
            paste: Vec::new(),
        }));
        let (exit, problem) = match exit_for(record) {
            _ if self.lost_shards.iter().any(|lost| lost.command == stage) => (Exit::Failed, None),
            (Exit::Success, _) if stage == Stage::Bench && require_baseline => unmet_requirement(record)
                .map_or((Exit::Success, None), |error| (error.exit, Some(error.message))),
            judged => judged,
        };
        let failed = [&self.new_failures, &self.known_failures, &self.lost, &self.slower]
            .iter()
            .any(|list| !list.is_empty());
        self.exit = worst([self.exit, exit as u8, if failed { Exit::Failed as u8 } else { 0 }]);
        self.problems.extend(problem.map(|problem| format!("{}: {problem}", stage.name())));
    }
}

impl Finding {
    fn of(command: Stage, result: &CaseResult, message: String) -> Self {
        Self {
            case: result.case.clone(),
            command,
            variant: result.variant.clone(),
            message,
            rerun: result.rerun.clone(),
            paste: result.paste.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::night::tests::night;
    use crate::model::record::{DeviceRecord, Timing};
    use record::Verdict::*;

    #[test]
    fn times_are_judged_across_shards() {
        for (verdicts, required, exit) in [
            ([Same, Inconclusive], true, Exit::Success),
            ([Inconclusive, Inconclusive], true, Exit::Machine),
            ([Same, NoBaseline], true, Exit::Machine),
            ([NoBaseline, NoBaseline], false, Exit::Success),
            ([NoBaseline, Slower], true, Exit::Failed),
        ] {
            let history = tempfile::tempdir().unwrap();
            let mut night = night(
                &format!("targets = 'gfx90a'\nshards = 2\nrequire_baseline = {required}"),
                history.path(),
            );
            night.plan.run.clear();
            for (verdict, shard) in verdicts.into_iter().zip(1..) {
                let timed = |n| CaseResult {
                    timing: Some(Timing { verdict, ..Timing::default() }),
                    ..CaseResult::new(&format!("s/t/n={n}"), "hip:0", Status::Pass)
                };
                let record = Record {
                    shard: Some(format!("{shard}/2")),
                    devices: vec![DeviceRecord {
                        id: "hip:0".into(),
                        target: "gfx90a".into(),
                        physical_target: Some("gfx90a".into()),
                        ..Default::default()
                    }],
                    results: [shard, shard + 2].map(timed).into(),
                    ..merge(&night.plan, &night.plan.fleet.machines[0], Stage::Bench, Vec::new()).record
                };
                night.save(format!("machines/gfx90a/{shard}-bench/record.json"), &record).unwrap();
            }
            let verdict = NightResult::merge_and_judge(&night, &Queue::default()).unwrap();
            assert_eq!(verdict.exit(), exit, "{verdict:?}");
            assert_eq!(verdict.machines[0].slower.len(), if exit == Exit::Failed { 2 } else { 0 });
        }
    }
}
