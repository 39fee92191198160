//! What a target used to be tested for, and no longer is. The plans show that, so nothing has to run.

use super::files::Patch;
use super::touched::Versions;
use super::weakened;
use crate::model::record::{CaseResult, CheckRecord, Objection, ObjectionKind};
use crate::model::status::Status;
use crate::plan::VariantChoice;
use crate::results::baseline::{self, Covered};
use crate::run::planned::{RunMatrix, plan_cases};
use crate::run::{Action, PlannedCase, Request, Suites};
use crate::suite::{Filter, Purpose};
use crate::support::exit::ExitError;
use crate::toolchain::device::Device;
use std::collections::{BTreeMap, HashMap};

pub fn judge(
    patch: &Patch,
    versions: &Versions,
    device: &Device,
    request: &Request,
    record: &mut CheckRecord,
) -> Result<(), ExitError> {
    let target = device.platform.target.id.to_string();
    let matrix = RunMatrix {
        devices: std::slice::from_ref(device),
        builds: &request.builds[..1],
        breadth: &VariantChoice::All,
    };
    let mut lost = BTreeMap::new();
    for purpose in [Purpose::Run, Purpose::Bench] {
        let plan = |suites: &Suites| {
            plan_cases(&suites.cases(&Filter::default(), &[purpose]).unwrap_or_default(), &matrix)
        };
        let (mut old, new) = (plan(&versions.old).unwrap_or_default(), plan(&versions.new)?);
        old.retain(|planned| expected_result(planned).status == Status::Pass);
        let chosen = old.iter().map(|planned| &planned.result).filter(|result| !result.alternative);
        let covered = chosen.map(|result| Covered {
            variant: result.variant.clone().unwrap_or_default(),
            case: result.case.clone(),
            fallback: result.fallback,
        });
        let results = Vec::from_iter(new.iter().map(expected_result));
        for case in baseline::lost(&Vec::from_iter(covered), &target, results.iter()) {
            lost.insert(case.case, case.reason.replacen("passed with", "ran with", 1));
        }

        let key = |planned: &PlannedCase| (planned.result.case.clone(), planned.result.variant.clone());
        let now: HashMap<_, _> = new.iter().zip(&results).map(|both| (key(both.0), both)).collect();
        for was in &old {
            let (case, variant) = (&was.result.case, was.result.variant.as_deref().unwrap_or_default());
            let change = match now.get(&key(was)) {
                None => Some(format!("its variant {variant} no longer takes it")),
                Some((_, is)) if is.status != Status::Pass => Some(format!(
                    "its variant {variant} is now {}: {}",
                    is.status,
                    is.message.as_deref().unwrap_or_default()
                )),
                Some((is, _)) => was.work().zip(is.work()).and_then(|(was, is)| {
                    if weakened::has_other_answers(patch, &was.choice.job, &is.choice.job) {
                        record
                            .unchecked
                            .push(format!("The patch changes what {} takes for right", case.test()));
                    }
                    weakened::check(&was.choice.job, &is.choice.job).map(str::to_owned)
                }),
            };
            if let Some(change) = change {
                lost.entry(case.clone()).or_insert(change);
            }
        }
    }
    record
        .objections
        .extend(lost.iter().map(|(case, why)| Objection::new(ObjectionKind::Coverage, case, &target, why)));
    Ok(())
}

fn expected_result(planned: &PlannedCase) -> CaseResult {
    let expected = match &planned.action {
        Action::Skip => return planned.result.clone(),
        Action::Kernel(work) => work.choice.expected.first(),
        Action::Command(invocation) => invocation.expected.first(),
    };
    let status = if expected.is_some() { Status::Xfail } else { Status::Pass };
    CaseResult { status, message: expected.map(|known| known.reason.clone()), ..planned.result.clone() }
}
