//! The older version of each case, for `--against`.

use crate::measure::inputs_digest;
use crate::model::status::Status;
use crate::plan::{Job, VariantChoice};
use crate::results::baseline::Covered;
use crate::run::Run;
use crate::run::planned::{RunMatrix, plan_cases};
use crate::run::revision::Revision;
use crate::run::{Executor, PlannedCase};
use crate::suite::Purpose;
use crate::support::exit::ExitError;

/// Why a case is not timed against its older version. Each variant holds the git ref.
#[derive(Debug, thiserror::Error)]
pub enum NoOlderJob {
    #[error("{0} does not run this case")]
    Absent(String),
    #[error("at {0} the buffers had other types, shapes or fills, so it is not compared")]
    OtherInputs(String),
    #[error("at {reference} it does not pass ({status}: {cause}), so it is not timed")]
    Failed { reference: String, status: Status, cause: String },
}

/// The jobs that the older version of the suites would run.
pub struct OlderJobs {
    reference: String,
    cases: Vec<PlannedCase>,
}

impl OlderJobs {
    pub fn plan(run: &Run, revision: &Revision) -> Result<Self, ExitError> {
        let cases: Vec<_> = revision
            .tests()
            .flat_map(|test| test.cases(Purpose::Bench).iter().map(move |case| (test, case)))
            .collect();
        let matrix =
            RunMatrix { devices: &run.devices, builds: &run.request.builds, breadth: &VariantChoice::All };
        let cases = plan_cases(&cases, &matrix)
            .map_err(|error| ExitError::usage(format!("at {}: {error}", revision.reference)))?;
        Ok(Self { reference: revision.reference.clone(), cases })
    }

    /// Verifies the older version of `planned`, and returns its job to time against, or why there is none.
    pub fn verified(&self, executor: &mut Executor<'_>, planned: &PlannedCase) -> Result<Job, NoOlderJob> {
        let (reference, ours) = (&self.reference, &planned.result);
        let stands_for = |old: &&PlannedCase| {
            let same_variant =
                if ours.alternative { old.result.variant == ours.variant } else { !old.result.alternative };
            let same_build = old.work().zip(planned.work()).is_some_and(|(old, new)| old.build == new.build);
            old.result.case == ours.case && old.device == planned.device && same_variant && same_build
        };
        let old = self.cases.iter().find(stands_for).ok_or_else(|| NoOlderJob::Absent(reference.clone()))?;
        let [Some(before), Some(now)] =
            [old, planned].map(|planned| planned.work().map(|work| &work.choice.job))
        else {
            return Err(NoOlderJob::Absent(reference.clone()));
        };
        if inputs_digest(&before.problem) != inputs_digest(&now.problem) {
            return Err(NoOlderJob::OtherInputs(reference.clone()));
        }
        match executor.run_kernel(old, None).0 {
            result if result.status == Status::Pass => Ok(before.clone()),
            result => {
                let cause =
                    result.message.as_deref().and_then(|message| message.lines().next()).unwrap_or_default();
                Err(NoOlderJob::Failed {
                    reference: reference.clone(),
                    status: result.status,
                    cause: cause.to_owned(),
                })
            }
        }
    }

    pub fn covered(&self, device: usize) -> Vec<Covered> {
        let ran = self
            .cases
            .iter()
            .filter(|old| old.device == device)
            .filter_map(|old| Some((old, &old.work()?.choice)));
        let expected_to_pass = ran.filter(|(_, choice)| choice.first && choice.expected.is_empty());
        expected_to_pass
            .map(|(old, choice)| Covered {
                case: old.result.case.clone(),
                variant: choice.variant.clone(),
                fallback: choice.fallback,
            })
            .collect()
    }
}
