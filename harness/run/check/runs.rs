//! Judges the runs of both versions on one back end.

use super::touched::Versions;
use crate::model::record::{
    CaseResult, CheckRecord, Cost, CostChange, Objection, ObjectionKind, Record, Verdict,
};
use crate::model::status::Status;
use crate::suite::{Body, Test};
use std::collections::{BTreeMap, HashMap};

fn first_line(result: &CaseResult) -> &str {
    result.message.as_deref().and_then(|message| message.lines().next()).unwrap_or_default()
}

fn subject(result: &CaseResult) -> String {
    format!("{} ({})", result.case, result.variant.as_deref().unwrap_or_default())
}

/// `is_stand_in` if the code was not written for these devices. An `error` there counts only if the patch has brought it.
pub fn judge(old: &Record, new: &Record, is_stand_in: bool, record: &mut CheckRecord) {
    let before: HashMap<_, &CaseResult> = old.results.iter().map(|result| (result.key(), result)).collect();
    let mut costs: BTreeMap<_, CostChange> = BTreeMap::new();
    for result in &new.results {
        let (test, device, was) = (result.case.test(), &result.device, before.get(&result.key()));
        let was_right = was.is_some_and(|was| was.status == Status::Pass);
        if result.status == Status::NotRun || (result.status == Status::Error && is_stand_in && !was_right) {
            record.unchecked.push(format!("{test} could not run on {device}: {}", first_line(result)));
            continue;
        }
        if result.status.is_failure() {
            let known = was
                .filter(|was| was.status == result.status)
                .map_or("", |_| "\nthe older sources fail here too");
            record.objections.push(Objection {
                kind: ObjectionKind::Result,
                accepted: false,
                subject: subject(result),
                on: device.clone(),
                message: format!(
                    "{}: {}{known}",
                    result.status,
                    result.message.as_deref().unwrap_or_default()
                ),
                rerun: result.rerun.clone(),
            });
        }
        if !result.unchecked.is_empty() {
            record.unchecked.push(format!("{test} turns off the check for {}", result.unchecked.join(", ")));
        }
        let touched =
            record.tests.iter_mut().find(|touched| touched.test == test && !touched.ran_on.contains(device));
        if let Some(touched) = touched.filter(|_| result.status == Status::Pass || result.status.is_failure())
        {
            touched.ran_on.push(device.clone());
        }
        if let Some((old, new)) = was
            .and_then(|was| was.cost)
            .zip(result.cost)
            .filter(|_| was_right && result.status == Status::Pass)
        {
            let (test, variant, device) =
                (test.to_owned(), result.variant.clone().unwrap_or_default(), device.clone());
            let change = costs.entry((test.clone(), variant.clone(), device.clone()));
            let change = change.or_insert(CostChange {
                test,
                variant,
                device,
                cases: Vec::new(),
                old: Cost::default(),
                new: Cost::default(),
            });
            change.cases.push(result.case.clone());
            change.old += old;
            change.new += new;
        }
    }
    record.costs.extend(costs.into_values());
}

/// Names the variants, and the tuned values, of which no run says anything.
pub fn name_the_untried(versions: &Versions, record: &mut CheckRecord) {
    let classes = Vec::from_iter(
        record.runs.iter().flat_map(|run| &run.devices).map(|device| device.class_or_target()),
    );
    for (test, touched) in versions.touched.iter().map(|one| one.test).zip(&mut record.tests) {
        let (Body::Kernel(kernel), false) = (&test.body, touched.ran_on.is_empty()) else { continue };
        for variant in &kernel.variants {
            let (id, name) = (&test.id, &variant.name);
            let results = record.runs.iter().flat_map(|run| &run.results);
            let own =
                results.filter(|result| result.case.test() == id && result.variant.as_ref() == Some(name));
            let statuses = Vec::from_iter(own.map(|result| result.status));
            if statuses.iter().all(|status| matches!(status, Status::Skip | Status::NotRun | Status::Error)) {
                record.unchecked.push(format!("The variant {name} of {id} was run nowhere"));
                let was_there =
                    |old: &Test| old.id == *id && old.body.variant_names().contains(&name.as_str());
                if statuses.contains(&Status::Error) && !versions.old.tests().any(was_there) {
                    touched.untried.push(name.clone());
                }
            }
            let others = variant.tuned.keys().filter(|own| !classes.contains(&own.as_str()));
            record.unchecked.extend(others.map(|class| {
                format!("The tuned values of {id} ({name}) for {class} need such a card, and were not tried")
            }));
        }
    }
}

/// Adds what the times of both versions show.
pub fn judge_times(timed: &Record, record: &mut CheckRecord) {
    for result in &timed.results {
        let Some(timing) = &result.timing else { continue };
        match (timing.verdict, timing.baseline) {
            (Verdict::Slower, Some(before)) => {
                let message = format!("it takes {:.1}% longer", (before.ratio - 1.0) * 100.0);
                record.objections.push(Objection::new(
                    ObjectionKind::Slower,
                    &subject(result),
                    &result.device,
                    &message,
                ));
            }
            (Verdict::Inconclusive | Verdict::NoBaseline, _) => {
                let why = timing
                    .doubts
                    .iter()
                    .chain(&timing.notes)
                    .next()
                    .map_or("the times are too noisy", String::as_str);
                record.unchecked.push(format!("The speed of {} is not judged: {why}", result.case));
            }
            _ => {}
        }
    }
}
