//! Plans a night, so that a mistake in a suite shows now and not tomorrow morning.

use super::Args;
use crate::cli::project::Project;
use crate::cli::run::new_seed;
use crate::cli::selection::Loaded;
use crate::fleet::{Fleet, Night, Plan, Stage};
use crate::model::chip::Platform;
use crate::model::id::CaseId;
use crate::plan::{Breadth, decide};
use crate::suite::Purpose;
use crate::support::exit::ExitError;
use crate::support::git::Repository;
use crate::support::wording;
use jiff::Timestamp;
use std::path::PathBuf;

pub fn night(args: &Args, project: &Project) -> Result<Night, ExitError> {
    let fleet = chosen(args, project)?;
    let loaded = args.sources.load(project)?;
    let date = Timestamp::now();
    let label = match args.label.as_deref().map(str::trim) {
        Some(label) if label.is_empty() || label.contains(char::is_control) => {
            return Err(ExitError::usage("--label needs one line of text, such as a release"));
        }
        Some(label) => label.to_owned(),
        None => commit(&loaded).unwrap_or_else(|| date.strftime("%F").to_string()),
    };
    let folder = |given: &Option<PathBuf>, configured: &Option<PathBuf>, usual: &str| {
        given
            .clone()
            .or(configured.clone())
            .unwrap_or_else(|| project.root.clone().unwrap_or_default().join(usual))
    };
    let history = folder(&args.history, &project.history, "reports/history");
    let lost = |error| {
        ExitError::machine(format!("cannot tell the jobs where wavecheck and the project are: {error}"))
    };
    let suites = args.sources.suites.iter().map(|folder| format!("--suites={}", folder.display()));
    let plan = Plan {
        date,
        label,
        seed: args.seed.unwrap_or_else(new_seed),
        project: std::env::current_dir().map_err(lost)?,
        program: std::env::current_exe().map_err(lost)?,
        sources: suites.chain(args.sources.bundled.then(|| "--bundled".to_owned())).collect(),
        site: folder(&args.out, &project.site, "reports/site"),
        run: cases(&loaded, Purpose::Run, &fleet, project)?,
        bench: cases(&loaded, Purpose::Bench, &fleet, project)?,
        fleet,
    };
    let paths = [&plan.project, &plan.program, &plan.site, &history];
    if let Some(path) = paths.into_iter().chain(&args.sources.suites).find(|path| path.to_str().is_none()) {
        return Err(ExitError::usage(format!(
            "a night's scripts need paths in UTF-8; rename {}",
            path.display()
        )));
    }
    let is_idle = |stages: &[Stage]| stages.iter().all(|stage| plan.cases(*stage).is_empty());
    if let Some(machine) = plan.fleet.machines.iter().find(|machine| is_idle(Stage::of(machine))) {
        return Err(ExitError::machine(format!(
            "nothing would run on {}: no test has `cases`",
            machine.title()
        )));
    }
    Ok(Night::new(&history, plan))
}

/// The fleet, less the machines that `--machine` leaves out.
fn chosen(args: &Args, project: &Project) -> Result<Fleet, ExitError> {
    let mut fleet = project.nightly.clone().ok_or_else(|| {
        ExitError::usage(
            "no fleet is described here; write a wavecheck.toml that has\n\n[fleet]\ntargets = [\"gfx90a\"]",
        )
    })?;
    let names = || fleet.machines.iter().map(|machine| &machine.name);
    if let Some(odd) = args.machine.iter().find(|wanted| !names().any(|name| name == *wanted)) {
        return Err(ExitError::usage(wording::unknown("machine", odd, names())));
    }
    fleet.machines.retain(|machine| args.machine.is_empty() || args.machine.contains(&machine.name));
    Ok(fleet)
}

fn cases(
    loaded: &Loaded,
    purpose: Purpose,
    fleet: &Fleet,
    project: &Project,
) -> Result<Vec<CaseId>, ExitError> {
    let cases = || loaded.tests().flat_map(|test| test.cases(purpose).iter().map(move |case| (test, case)));
    for target in fleet.targets() {
        let platform = Platform::typical(project.table.target(&target).map_err(ExitError::usage)?);
        cases().try_for_each(|(test, case)| decide(test, case, &platform, &Breadth::First).map(drop))?;
    }
    Ok(cases().map(|(_, case)| case.id.clone()).collect())
}

/// The suites' commit, as short as the site shows it.
fn commit(loaded: &Loaded) -> Option<String> {
    let folders: Vec<PathBuf> =
        loaded.folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    let commit = Repository::holding(folders.first()?).ok()?.describe(&folders)?;
    Some(format!("{commit:.10}{}", if commit.ends_with("-dirty") { "-dirty" } else { "" }))
}
