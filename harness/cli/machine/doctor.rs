//! Runs the checks in order, and writes what was asked for.

use crate::cli::machine::devices;
use crate::cli::output::{self, Output};
use crate::cli::project::Project;
use crate::doctor::finding::{Finding, Level};
use crate::doctor::{capture, diagnosis, trials};
use crate::model::chip::Vendor;
use crate::support::exit::{Exit, ExitError};
use crate::toolchain::device::{self, Origin, Search, Survey};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Doctor {
    /// The ROCm installation to use
    #[arg(long, value_name = "PATH")]
    rocm: Option<PathBuf>,
    /// Write one file for a bug report, which WAVECHECK_SYSROOT=FILE replays
    #[arg(long, value_name = "FILE")]
    capture: Option<PathBuf>,
    /// Put these records of `run` or `bench` into the capture
    #[arg(long, value_name = "RECORD", num_args = 1.., requires = "capture")]
    attach: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Doctor {
    pub fn run(self, project: &Project) -> Result<Exit, ExitError> {
        if self.capture.as_ref().is_some_and(|path| path.as_os_str() == "-") {
            return Err(ExitError::usage(
                "--capture needs a file's name, since the findings go to standard output",
            ));
        }
        let records =
            self.attach.iter().map(|path| capture::attachment(path)).collect::<Result<Vec<_>, _>>()?;
        let rocm = self.rocm.as_deref().or(project.rocm.as_deref());
        let mut survey = Survey::take(rocm)?;
        let recorded = match &survey.origin {
            Origin::Capture(_) if self.capture.is_some() => {
                return Err(ExitError::usage(
                    "WAVECHECK_SYSROOT names a capture already; unset it to capture this machine",
                ));
            }
            Origin::Capture(path) => Some(capture::recorded_trials(path)?),
            _ => None,
        };
        let gpus = survey.gpus(&project.table);
        // Which ROCm is installed is worth knowing on a machine that only builds.
        if recorded.is_none() && gpus.is_empty() {
            survey.hip.get_or_insert_with(|| device::ask(Vendor::Amd, rocm, &[]));
        }

        let mut findings = diagnosis::diagnose(&survey, &gpus, &project.table);
        findings.iter().for_each(|finding| self.output.say(finding));
        let diagnosed = findings.len();
        let mut report = |finding: Finding| {
            self.output.say(&finding);
            findings.push(finding);
        };
        match recorded {
            Some(recorded) => recorded.into_iter().for_each(report),
            None => trials::try_all(
                &survey,
                &gpus,
                &Search { table: &project.table, fleet: &project.fleet, rocm },
                &mut report,
            ),
        }

        let count = |level| findings.iter().filter(|finding| finding.status == level).count();
        let [ok, skipped, warnings, errors] =
            [Level::Ok, Level::Skipped, Level::Warning, Level::Error].map(count);
        self.output
            .say(format_args!("\nerrors: {errors}, warnings: {warnings}, skipped: {skipped}, ok: {ok}"));
        if let Some(path) = &self.capture {
            output::write(path, &capture::text(survey, &findings[diagnosed..], &records, &project.table))?;
            self.output
                .say(format_args!("wrote {}, with no user name, host name or serial number", path.display()));
        }
        self.output.json(
            &json!({ "checks": findings, "devices": gpus.iter().map(devices::record).collect::<Vec<_>>() }),
        )?;
        Ok(if errors == 0 { Exit::Success } else { Exit::Machine })
    }
}
