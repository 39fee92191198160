//! The older version of each case, for `--against`.

use crate::cli::revision::Revision;
use crate::cli::run::Run;
use crate::measure::inputs_digest;
use crate::model::status::Status;
use crate::plan::{Breadth, Job};
use crate::results::baseline::Covered;
use crate::run::{Executor, PlannedCase, Scope, agenda};
use crate::suite::Purpose;
use crate::support::exit::ExitError;

/// What the older version would run.
pub struct Rivals {
    reference: String,
    entries: Vec<PlannedCase>,
}

impl Rivals {
    pub fn plan(run: &Run<'_>, revision: &Revision) -> Result<Self, ExitError> {
        let cases: Vec<_> = revision
            .tests()
            .flat_map(|test| test.cases(Purpose::Bench).iter().map(move |case| (test, case)))
            .collect();
        let scope = Scope { devices: &run.devices, builds: &run.builds, breadth: &Breadth::All };
        let entries = agenda(&cases, &scope)
            .map_err(|error| ExitError::usage(format!("at {}: {error}", revision.reference)))?;
        Ok(Self { reference: revision.reference.clone(), entries })
    }

    /// The older job that `entry` is timed against, once it too has passed; or why there is none.
    pub fn verified(&self, executor: &mut Executor<'_>, entry: &PlannedCase) -> Result<Job, String> {
        let (reference, ours) = (&self.reference, &entry.planned);
        let stands_for = |old: &&PlannedCase| {
            let same_variant =
                if ours.alternative { old.planned.variant == ours.variant } else { !old.planned.alternative };
            let same_build = old.work().zip(entry.work()).is_some_and(|(old, new)| old.build == new.build);
            old.planned.case == ours.case && old.device == entry.device && same_variant && same_build
        };
        let old = self
            .entries
            .iter()
            .find(stands_for)
            .ok_or_else(|| format!("{reference} does not run this case"))?;
        let [Some(before), Some(now)] = [old, entry].map(|entry| entry.work().map(|work| &work.choice.job))
        else {
            return Err(format!("{reference} does not run this case"));
        };
        if inputs_digest(&before.problem) != inputs_digest(&now.problem) {
            return Err(format!(
                "at {reference} the buffers had other types, shapes or fills, so it is not compared"
            ));
        }
        match executor.run_kernel(old, None).0 {
            result if result.status == Status::Pass => Ok(before.clone()),
            result => {
                let cause =
                    result.message.as_deref().and_then(|message| message.lines().next()).unwrap_or_default();
                Err(format!(
                    "at {reference} it does not pass ({}: {cause}), so it is not timed",
                    result.status
                ))
            }
        }
    }

    pub fn covered(&self, device: usize) -> Vec<Covered> {
        let ran = self
            .entries
            .iter()
            .filter(|old| old.device == device)
            .filter_map(|old| Some((old, &old.work()?.choice)));
        let expected_to_pass = ran.filter(|(_, choice)| choice.first && choice.expected.is_empty());
        expected_to_pass
            .map(|(old, choice)| Covered {
                case: old.planned.case.clone(),
                variant: choice.variant.clone(),
                fallback: choice.fallback,
            })
            .collect()
    }
}
