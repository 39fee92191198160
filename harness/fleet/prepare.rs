//! Plans a night, so that an error in a suite shows now and not tomorrow morning.

use super::{Fleet, Night, Plan, Stage};
use crate::model::chip::{Platform, Table};
use crate::model::id::CaseId;
use crate::plan::{VariantChoice, decide};
use crate::run::Suites;
use crate::suite::Purpose;
use crate::support::exit::ExitError;
use crate::support::git::Repository;
use crate::support::memory;
use jiff::Timestamp;
use std::path::PathBuf;

/// About what one result takes in a merged record, which holds all of a machine's.
const BYTES_PER_RESULT: u64 = 1024;

/// What a user asks of a night.
pub struct NightRequest<'a> {
    /// Only the machines that take part.
    pub fleet: Fleet,
    pub label: Option<&'a str>,
    pub seed: u64,
    /// The folders that `--suites` named, and whether `--bundled` was given. Each shard gets the same flags.
    pub named_suites: (&'a [PathBuf], bool),
    pub history: PathBuf,
    pub site: PathBuf,
}

pub fn plan_night(request: NightRequest<'_>, suites: &Suites, table: &Table) -> Result<Night, ExitError> {
    let NightRequest { fleet, label, seed, named_suites: (folders, bundled), history, site } = request;
    let date = Timestamp::now();
    let label = match label.map(str::trim) {
        Some(label) if label.is_empty() || label.contains(char::is_control) => {
            return Err(ExitError::usage("--label needs one line of text, such as a release"));
        }
        Some(label) => label.to_owned(),
        None => commit(suites).unwrap_or_else(|| date.strftime("%F").to_string()),
    };
    let lost = |error| {
        ExitError::machine(format!("cannot tell the jobs where wavecheck and the project are: {error}"))
    };
    let flags = folders.iter().map(|folder| format!("--suites={}", folder.display()));
    let plan = Plan {
        date,
        label,
        seed,
        project: std::env::current_dir().map_err(lost)?,
        program: std::env::current_exe().map_err(lost)?,
        sources: flags.chain(bundled.then(|| "--bundled".to_owned())).collect(),
        site,
        run: cases(suites, Purpose::Run, &fleet, table)?,
        bench: cases(suites, Purpose::Bench, &fleet, table)?,
        fleet,
    };
    let paths = [&plan.project, &plan.program, &plan.site, &history];
    if let Some(path) = paths.into_iter().chain(folders).find(|path| path.to_str().is_none()) {
        return Err(ExitError::usage(format!(
            "a night's scripts need paths in UTF-8; rename {}",
            path.display()
        )));
    }
    let is_idle = |stages: &[Stage]| stages.iter().all(|stage| plan.cases(*stage).is_empty());
    if let Some(machine) = plan.fleet.machines.iter().find(|machine| is_idle(&Stage::of(machine))) {
        return Err(ExitError::machine(format!(
            "nothing would run on {}: no test has `cases`",
            machine.title()
        )));
    }
    Ok(Night::new(&history, plan))
}

fn cases(suites: &Suites, purpose: Purpose, fleet: &Fleet, table: &Table) -> Result<Vec<CaseId>, ExitError> {
    let cases = || suites.tests().flat_map(|test| test.cases(purpose).iter().map(move |case| (test, case)));
    let count = cases().count();
    memory::check_room(count, count as u64 * BYTES_PER_RESULT)?;
    for target in fleet.targets() {
        let platform = Platform::typical(table.target(&target).map_err(ExitError::usage)?);
        cases()
            .try_for_each(|(test, case)| decide(test, case, &platform, &VariantChoice::First).map(drop))?;
    }
    Ok(cases().map(|(_, case)| case.id.clone()).collect())
}

/// The suites' commit, as short as the site shows it.
fn commit(suites: &Suites) -> Option<String> {
    let folders: Vec<PathBuf> =
        suites.folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    let commit = Repository::containing(folders.first()?).ok()?.describe(&folders)?;
    Some(format!("{commit:.10}{}", if commit.ends_with("-dirty") { "-dirty" } else { "" }))
}
