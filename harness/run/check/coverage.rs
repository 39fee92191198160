//! The cases that a target used to get, and no longer does. The plans show that, so nothing has to run.

use crate::model::record::{CaseResult, LostCase};
use crate::model::status::Status;
use crate::plan::VariantChoice;
use crate::results::baseline::{self, Covered};
use crate::run::planned::{RunMatrix, plan_cases};
use crate::run::{Action, PlannedCase, Request, Suites};
use crate::suite::{Filter, Purpose};
use crate::support::exit::ExitError;
use crate::toolchain::device::Device;

pub fn lost(
    old: &Suites,
    new: &Suites,
    device: &Device,
    request: &Request,
) -> Result<Vec<LostCase>, ExitError> {
    let matrix = RunMatrix {
        devices: std::slice::from_ref(device),
        builds: &request.builds[..1],
        breadth: &VariantChoice::First,
    };
    let mut lost = Vec::new();
    for purpose in [Purpose::Run, Purpose::Bench] {
        let plan = |suites: &Suites| -> Result<Vec<CaseResult>, ExitError> {
            let cases = suites.cases(&Filter::default(), &[purpose]).unwrap_or_default();
            Ok(plan_cases(&cases, &matrix)?.into_iter().map(expected_result).collect())
        };
        let covered =
            plan(old).unwrap_or_default().into_iter().filter(|result| result.status == Status::Pass);
        let covered = covered.map(|result| Covered {
            variant: result.variant.unwrap_or_default(),
            case: result.case,
            fallback: result.fallback,
        });
        let found = baseline::lost(
            &Vec::from_iter(covered),
            &device.platform.target.id.to_string(),
            plan(new)?.iter(),
        );
        lost.extend(
            found
                .into_iter()
                .map(|case| LostCase { reason: case.reason.replacen("passed with", "ran with", 1), ..case }),
        );
    }
    Ok(lost)
}

fn expected_result(planned: PlannedCase) -> CaseResult {
    let expected = match &planned.action {
        Action::Skip => return planned.result,
        Action::Kernel(work) => work.choice.expected.first(),
        Action::Command(invocation) => invocation.expected.first(),
    };
    let status = if expected.is_some() { Status::Xfail } else { Status::Pass };
    CaseResult { status, message: expected.map(|known| known.reason.clone()), ..planned.result }
}
