//! Joins a machine's shards into one record. A planned case that no shard reported is `not-run`.

use super::gather::ShardOutput;
use super::{Machine, Plan, Stage};
use crate::model::chip::TargetId;
use crate::model::id::CaseId;
use crate::model::record::{BackendKind, CaseResult, DeviceRecord, FORMAT, LostCase, Record};
use crate::model::status::Status;
use crate::toolchain::device::backend_named;
use std::collections::{BTreeMap, HashMap, HashSet};

pub struct Merged {
    pub record: Record,
    /// The shards that did not report all of their cases, and why.
    pub lost: BTreeMap<u32, String>,
    /// At least one shard produced a record from the expected device.
    pub reported: bool,
}

pub fn merge(plan: &Plan, machine: &Machine, stage: Stage, outputs: Vec<ShardOutput>) -> Merged {
    let mut lost = BTreeMap::new();
    let mut parts: Vec<Record> = Vec::new();
    for (ShardOutput { record, cause }, shard) in outputs.into_iter().zip(1..) {
        let objection = record.as_ref().and_then(|record| {
            plan_mismatch(plan, machine, stage, shard, record)
                .or_else(|| shard_mismatch(parts.first()?, record))
        });
        let record = record.filter(|_| objection.is_none());
        lost.extend(objection.or(cause).map(|cause| (shard, cause)));
        parts.extend(record);
    }
    let mut record = Record {
        date: Some(plan.date),
        shard: None,
        results: Vec::new(),
        lost: Vec::new(),
        ..parts.first().cloned().unwrap_or_else(|| blank(plan, machine, stage))
    };
    let reported = !parts.is_empty();
    // Cards of one kind may have another ordinal in each job.
    let device = record.devices[0].id.clone();
    for part in parts {
        record
            .results
            .extend(part.results.into_iter().map(|result| CaseResult { device: device.clone(), ..result }));
        record.lost.extend(part.lost.into_iter().map(|lost| LostCase { device: device.clone(), ..lost }));
    }
    if stage == Stage::Hunt {
        keep_the_worst_of_each(&mut record.results);
        // A hunt that ended owes no case. It puts a smaller case in the place of a listed one that fails.
        if lost.is_empty() {
            return Merged { record, lost, reported };
        }
    }
    let why = match lost.is_empty() {
        true => "no shard ran this case; the suites may have changed during the night".to_owned(),
        false if reported => "its shard was lost".to_owned(),
        false => format!("{} did not report", machine.name),
    };
    let ran: HashSet<&str> = record.results.iter().flat_map(|result| result.case.lineage()).collect();
    let missing =
        plan.cases(stage).iter().filter(|case| !ran.contains(case.as_str())).map(|case| CaseResult {
            simulated: !machine.backend().is_hardware(),
            message: Some(why.clone()),
            ad_hoc: stage == Stage::Hunt,
            ..CaseResult::new(case, &device, Status::NotRun)
        });
    record.results.extend(missing.collect::<Vec<_>>());
    let places: HashMap<&str, usize> = plan.cases(stage).iter().map(CaseId::as_str).zip(0..).collect();
    record.results.sort_by_cached_key(|result| result.case.lineage().find_map(|id| places.get(id).copied()));
    Merged { record, lost, reported }
}

/// Two shards may draw one shape, or shrink their failures to it.
fn keep_the_worst_of_each(results: &mut Vec<CaseResult>) {
    let order = |result: &CaseResult| (result.status.is_ok(), result.status);
    results.sort_by(|a, b| a.key().parts().cmp(b.key().parts()).then(order(a).cmp(&order(b))));
    results.dedup_by(|a, b| a.key() == b.key());
}

/// Why `record` is not what this shard was asked for.
fn plan_mismatch(
    plan: &Plan,
    machine: &Machine,
    stage: Stage,
    shard: u32,
    record: &Record,
) -> Option<String> {
    let is_ours = record.command == stage.name()
        && record.seed == Some(plan.seed)
        && record.label.as_ref() == Some(&plan.label)
        && record.machine.as_ref() == Some(&machine.name)
        && record.shard == Some(format!("{shard}/{}", machine.shards));
    let ([device], true) = (&record.devices[..], is_ours && !record.saved) else {
        return Some("the record in its folder is of another run".to_owned());
    };
    let Some(chip) = device.physical_target.as_deref().or(device.simulated.then_some(&device.target)) else {
        return Some("an override hides which chip it ran on, so its results do not count".to_owned());
    };
    let found = device.target.parse::<TargetId>().ok().zip(chip.parse::<TargetId>().ok());
    // An override changes the target and not the card, so the card's own name is what counts.
    let found = found.map(|(target, chip)| TargetId { processor: chip.processor, ..target });
    let fits = found.is_some_and(|found| machine.target.fit(&found, None).is_some());
    let (ran, wanted) = (device.backend.unwrap_or(BackendKind::Gpu), backend_named(&machine.device));
    if ran != wanted && [ran, wanted].contains(&BackendKind::Emu) {
        return Some(format!(
            "it ran on {}, not on {}, so its results do not count",
            device.id, machine.device
        ));
    }
    let kind = |simulated| if simulated { "simulated" } else { "real" };
    (!fits || device.simulated == machine.backend().is_hardware()).then(|| {
        let (ran, wanted) = (kind(device.simulated), kind(!machine.backend().is_hardware()));
        format!("it ran on a {ran} {chip}, not on a {wanted} {}, so its results do not count", machine.target)
    })
}

/// Why two shards cannot be merged: they differ in a field that the merged record holds only once.
fn shard_mismatch(first: &Record, record: &Record) -> Option<String> {
    let facts = |record: &Record| {
        let DeviceRecord { class, toolchain, .. } = record.devices[0].clone();
        [class, toolchain, record.commit.clone(), record.sources.clone()]
            .map(|fact| fact.unwrap_or_else(|| "unknown".to_owned()))
    };
    let cures = [
        ("card", "narrow the constraint, or give each kind of card a [[fleet.machine]]"),
        ("toolchain", "give the nodes of one machine the same"),
        ("commit", "leave the work tree alone during a night"),
        ("digest of the suites", "leave their files alone during a night"),
    ];
    let ((ours, theirs), (what, cure)) =
        facts(record).into_iter().zip(facts(first)).zip(cures).find(|((ours, theirs), _)| ours != theirs)?;
    Some(format!(
        "its {what} is {ours} and an earlier shard's is {theirs}, so its results do not count; {cure}"
    ))
}

fn blank(plan: &Plan, machine: &Machine, stage: Stage) -> Record {
    let device = DeviceRecord {
        id: machine.device.clone(),
        backend: Some(backend_named(&machine.device)),
        target: machine.target.to_string(),
        simulated: !machine.backend().is_hardware(),
        ..DeviceRecord::default()
    };
    Record {
        format: FORMAT,
        command: stage.name().to_owned(),
        wavecheck: env!("CARGO_PKG_VERSION").to_owned(),
        label: Some(plan.label.clone()),
        machine: Some(machine.name.clone()),
        seed: Some(plan.seed),
        devices: vec![device],
        ..Record::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fleet::night::tests::night;

    /// Merges two good shards, after applying `change` to the second.
    fn merged(change: fn(&mut Record)) -> Merged {
        let plan = night("targets = 'gfx90a:xnack-'\nshards = 2", "history".as_ref()).plan;
        let machine = &plan.fleet.machines[0];
        let mut records = [1, 2].map(|shard| {
            let id = format!("hip:{shard}");
            let results =
                [shard, shard + 2].map(|n| CaseResult::new(&format!("s/t/n={n}"), &id, Status::Pass));
            Record {
                shard: Some(format!("{shard}/2")),
                devices: vec![DeviceRecord {
                    id,
                    target: "gfx90a:sramecc+:xnack-".into(),
                    physical_target: Some("gfx90a".into()),
                    ..Default::default()
                }],
                results: results.into(),
                ..blank(&plan, machine, Stage::Run)
            }
        });
        change(&mut records[1]);
        merge(
            &plan,
            machine,
            Stage::Run,
            records.map(|record| ShardOutput { record: Some(record), cause: None }).into(),
        )
    }

    fn statuses(merged: &Merged) -> Vec<Status> {
        merged.record.results.iter().map(|result| result.status).collect()
    }

    #[test]
    fn shards_join_in_the_order_of_the_suites_on_one_device() {
        let merged = merged(|record| record.results[0].case = record.results[0].case.part("Wrapped.Case"));
        let results = merged.record.results.iter().map(|result| (&*result.case, &*result.device));
        let cases = ["s/t/n=1", "s/t/n=2/Wrapped.Case", "s/t/n=3", "s/t/n=4"];
        assert_eq!(results.collect::<Vec<_>>(), cases.map(|case| (case, "hip:1")));
        assert!(merged.lost.is_empty());
    }

    #[test]
    fn a_case_that_no_shard_ran_is_not_run() {
        let merged = merged(|record| record.results[1].case = format!("{}0", record.results[1].case).into());
        assert_eq!(
            merged.record.results.last().map(|result| (&*result.case, result.status)),
            Some(("s/t/n=4", Status::NotRun))
        );
    }

    #[test]
    fn a_hunt_whose_shard_was_lost_leaves_a_trace_in_its_record() {
        let plan = night("targets = 'gfx90a'\nhunt = '1m'", "history".as_ref()).plan;
        let output = ShardOutput { record: None, cause: Some("it never started".into()) };
        let merged = merge(&plan, &plan.fleet.machines[0], Stage::Hunt, vec![output]);
        assert_eq!(statuses(&merged), [Status::NotRun; 4]);
    }

    #[test]
    fn passes_from_the_wrong_place_do_not_count() {
        type Change = fn(&mut Record);
        let changes: [(Change, &str); 11] = [
            (|record| record.seed = Some(8), "another run"),
            (|record| record.shard = Some("1/2".into()), "another run"),
            (|record| record.devices.clear(), "another run"),
            (|record| record.devices[0].simulated = true, "a simulated gfx90a"),
            (|record| record.devices[0].target = "gfx90a:xnack+".into(), "not on a real gfx90a:xnack-"),
            (|record| record.devices[0].physical_target = Some("gfx908".into()), "a real gfx908"),
            (|record| record.devices[0].physical_target = None, "hides which chip"),
            (|record| record.devices[0].class = Some("mi250".into()), "its card is mi250"),
            (|record| record.devices[0].toolchain = Some("HIP 7".into()), "its toolchain is HIP 7"),
            (|record| record.commit = Some("abc".into()), "its commit is abc"),
            (|record| record.sources = Some("abc".into()), "its digest of the suites is abc"),
        ];
        for (change, cause) in changes {
            let merged = merged(change);
            assert!(merged.lost[&2].contains(cause), "{:?}", merged.lost);
            assert_eq!(statuses(&merged), [Status::Pass, Status::NotRun, Status::Pass, Status::NotRun]);
        }
    }
}
