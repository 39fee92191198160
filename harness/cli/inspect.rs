//! `wavecheck inspect`.

use crate::cli::output::{Output, note};
use crate::cli::targets::Installation;
use crate::model::chip::{Target, split_list};
use crate::project::Project;
use crate::report::inspection::{conclude, describe, describe_pool, record};
use crate::support::exit::{Exit, ExitError};
use crate::toolchain::inspect::{FileReport, Kind, audit, walk};
use globset::{Glob, GlobSetBuilder};
use serde_json::json;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// Libraries, programs, archives, bundles, code objects, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Fail unless every bundle has code for each of these targets
    #[arg(long, value_name = "LIST")]
    require: Vec<String>,
    /// In folders, leave out what has this name or relative path
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<Glob>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, project: &Project) -> Result<Exit, ExitError> {
        let required = self.required(project)?;
        let mut excluded = GlobSetBuilder::new();
        self.exclude.iter().for_each(|glob| _ = excluded.add(glob.clone()));
        let files =
            walk(&self.paths, &excluded.build().map_err(ExitError::usage)?).map_err(ExitError::usage)?;
        let reports = audit(&files, &required);

        let mut pools: BTreeMap<&Path, Vec<&FileReport>> = BTreeMap::new();
        for report in &reports {
            match (&report.pool, report.kind) {
                (Some(folder), Kind::DeviceCode) => pools.entry(folder).or_default().push(report),
                (_, Kind::Damaged) => note(format_args!("error: {}", describe(report))),
                _ => self.output.say(describe(report)),
            }
        }
        pools.iter().for_each(|(folder, members)| self.output.say(describe_pool(folder, members)));
        let (exit, conclusion) = conclude(&reports, &required);
        self.output.say(conclusion);
        self.output.json(&json!({ "files": reports.iter().map(record).collect::<Vec<_>>() }))?;
        Ok(exit)
    }

    fn required(&self, project: &Project) -> Result<Vec<Target>, ExitError> {
        if self.require.is_empty() {
            return Ok(Vec::new());
        }
        // An unset shell variable must not turn the check off.
        if self.require.iter().any(|list| split_list(list).next().is_none()) {
            return Err(ExitError::usage("--require names no target; give a list such as gfx90a,gfx1030"));
        }
        Installation::default().targets(&self.require, project)
    }
}
