//! Makes every check in order.

use super::{Finding, capture, diagnosis, trials};
use crate::model::chip::{Table, Vendor};
use crate::support::exit::ExitError;
use crate::toolchain::device::{self, Gpu, Origin, Search, Survey};
use serde_json::Value;

/// What was found on a machine.
pub struct Examination {
    pub gpus: Vec<Gpu>,
    pub findings: Vec<Finding>,
    survey: Survey,
    /// How many of the findings follow from the survey alone. The rest come from trials.
    diagnosed: usize,
}

impl Examination {
    /// Examines this machine, or replays a capture of one, and gives each finding to `show` as it is made.
    pub fn make(search: &Search, will_capture: bool, show: &dyn Fn(&Finding)) -> Result<Self, ExitError> {
        let mut survey = Survey::take(search.rocm)?;
        let recorded = match &survey.origin {
            Origin::Capture(_) if will_capture => {
                return Err(ExitError::usage(
                    "WAVECHECK_SYSROOT names a capture already; unset it to capture this machine",
                ));
            }
            Origin::Capture(path) => Some(capture::recorded_trials(path)?),
            _ => None,
        };
        let gpus = survey.gpus(search.table);
        // Which ROCm is installed is worth knowing on a machine that only builds.
        if recorded.is_none() && gpus.is_empty() {
            survey.hip.get_or_insert_with(|| device::ask(Vendor::Amd, search.rocm, &[]));
        }

        let mut findings = diagnosis::diagnose(&survey, &gpus, search.table);
        findings.iter().for_each(show);
        let diagnosed = findings.len();
        let mut report = |finding: Finding| {
            show(&finding);
            findings.push(finding);
        };
        match recorded {
            Some(recorded) => recorded.into_iter().for_each(report),
            None => trials::try_all(&survey, &gpus, search, &mut report),
        }

        Ok(Self { gpus, findings, survey, diagnosed })
    }

    /// The text of a capture, with `records` attached.
    pub fn capture(&self, records: &[Value], table: &Table) -> String {
        capture::text(self.survey.clone(), &self.findings[self.diagnosed..], records, table)
    }
}
