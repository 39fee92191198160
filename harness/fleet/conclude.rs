//! The end of a night: judges it and builds the site.

use crate::fleet::slurm::Queue;
use crate::fleet::{Fleet, Night, NightResult};
use crate::report::site::{self, Expected, Folder, LastNight};
use crate::results::history::Timeline;
use crate::support::exit::ExitError;
use std::path::PathBuf;

/// `configured` is the project's fleet as it is now, if it has one.
pub fn conclude(night: &Night, queue: &Queue, configured: Option<&Fleet>) -> Result<NightResult, ExitError> {
    let mut verdict = NightResult::merge_and_judge(night, queue)?;
    match build_site(night, configured) {
        Ok(site) => verdict.site = Some(site),
        Err(error) => verdict.add_problem(format!("the site was not built: {error}")),
    }
    verdict.save(night)?;
    Ok(verdict)
}

fn build_site(night: &Night, configured: Option<&Fleet>) -> Result<PathBuf, ExitError> {
    let path = night.plan.project.join(&night.plan.site);
    let folder = Folder::open(&path)?;
    let timeline = Timeline::load(&night.history, Some(&night.folder()));
    // The site shows the whole fleet, even where `--machine` ran a part of it.
    let fleet = configured.unwrap_or(&night.plan.fleet);
    let is_retired = |name: &String| fleet.machines.iter().all(|machine| machine.name != *name);
    let retired = timeline.machines.iter().map(|machine| machine.name.clone()).filter(is_retired).collect();
    let last_night =
        LastNight::of(&timeline, &Expected { fleet: fleet.expected(), retired }, &fleet.reporting)?;
    let last_night = last_night.ok_or_else(|| ExitError::machine("the history holds no readable record"))?;
    site::build(&last_night, &site::changes(&timeline), folder).map(|()| path)
}
