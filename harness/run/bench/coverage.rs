//! The cases that a device used to cover, and no longer does.

use crate::model::id::CaseId;
use crate::model::record::{LostCase, Record};
use crate::plan::VariantChoice;
use crate::results::baseline::{self, Covered};
use crate::run::Run;
use crate::toolchain::device::Device;
use std::collections::HashSet;

/// What each device used to cover within the run's filters, and `record` does not.
pub fn lost(run: &Run, record: &Record, covered: impl Fn(usize) -> Vec<Covered>) -> Vec<LostCase> {
    if let VariantChoice::Named(_) = run.request.breadth {
        return Vec::new();
    }
    let filter = &run.request.filter;
    let declared: HashSet<&str> =
        run.suites.tests().flat_map(|test| &test.bench).map(|case| case.id.as_str()).collect();
    let ran: HashSet<&str> = record.results.iter().map(|result| result.case.as_str()).collect();
    // A case that `--changed` or `--shard` left out is not missing.
    // Only shard 1 reports cases that are no longer declared.
    let reports_missing = run.request.shard.is_none_or(|(part, _)| part == 1);
    let owed = |id: &CaseId| {
        // The tests that a command reports are expected whenever the command's own case ran.
        let case = id.lineage().find(|case| declared.contains(case));
        case.map_or(reports_missing && filter.chooses(id), |case| ran.contains(case))
    };
    let on_device = |(index, device): (usize, &Device)| {
        let covered: Vec<Covered> =
            covered(index).into_iter().filter(|covered| owed(&covered.case)).collect();
        baseline::lost(
            &covered,
            &device.id,
            record.results.iter().filter(|result| result.device == device.id),
        )
    };
    run.devices.iter().enumerate().flat_map(on_device).collect()
}
