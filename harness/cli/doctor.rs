//! `wavecheck doctor`.

use super::output::{self, Output};
use crate::doctor::{self, Examination, Level};
use crate::project::Project;
use crate::report::devices;
use crate::support::exit::{Exit, ExitError};
use crate::toolchain::device::Search;
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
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

impl Args {
    pub fn run(self, project: &Project) -> Result<Exit, ExitError> {
        if self.capture.as_ref().is_some_and(|path| path.as_os_str() == "-") {
            return Err(ExitError::usage(
                "--capture needs a file's name, since the findings go to standard output",
            ));
        }
        let records =
            self.attach.iter().map(|path| doctor::attachment(path)).collect::<Result<Vec<_>, _>>()?;
        let rocm = self.rocm.as_deref().or(project.rocm.as_deref());
        let search = Search { table: &project.table, fleet: &project.fleet, rocm };
        let examination =
            Examination::make(&search, self.capture.is_some(), &|finding| self.output.say(finding))?;
        let Examination { gpus, findings, .. } = &examination;

        let count = |level| findings.iter().filter(|finding| finding.status == level).count();
        let [ok, skipped, warnings, errors] =
            [Level::Ok, Level::Skipped, Level::Warning, Level::Error].map(count);
        self.output
            .say(format_args!("\nerrors: {errors}, warnings: {warnings}, skipped: {skipped}, ok: {ok}"));
        if let Some(path) = &self.capture {
            output::write(path, &examination.capture(&records, &project.table))?;
            self.output
                .say(format_args!("wrote {}, with no user name, host name or serial number", path.display()));
        }
        self.output.json(
            &json!({ "checks": findings, "devices": gpus.iter().map(devices::record).collect::<Vec<_>>() }),
        )?;
        Ok(if errors == 0 { Exit::Success } else { Exit::Machine })
    }
}
