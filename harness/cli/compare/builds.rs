//! `compare` on two build records, which shows what a patch does to the compiled kernels with no card present.

use super::Args;
use crate::model::record::{BuildChange, BuildRecord};
use crate::model::status::Status;
use crate::report::table::Grid;
use crate::results::build_changes::{changes, counterpart};
use crate::results::history;
use crate::support::exit::{Exit, ExitError};
use crate::support::files;
use serde::Serialize;
use std::path::Path;

#[derive(Serialize)]
struct Summary<'a> {
    format: u32,
    changes: &'a [BuildChange],
}

/// `None` if the file is not a build's record, or cannot be read: the reader of run records then says why.
pub fn read(path: &Path) -> Result<Option<BuildRecord>, ExitError> {
    #[derive(serde::Deserialize)]
    struct Kind {
        command: String,
    }
    let text = files::read_text(path, history::SIZE_LIMIT).unwrap_or_default();
    let is_build = serde_json::from_str::<Kind>(&text).is_ok_and(|kind| kind.command == "build");
    is_build
        .then(|| history::parse(&text))
        .transpose()
        .map_err(|cause| ExitError::usage(format!("{}: {cause}", path.display())))
}

pub fn run(args: &Args, old: &BuildRecord, new: &BuildRecord) -> Result<Exit, ExitError> {
    let changes = changes(&old.builds, &new.builds, args.allow_known);
    let mut grid = Grid::new(["program", "target", "kernel", "what", "old", "new", ""]).right_aligned([4, 5]);
    for BuildChange { name, target, kernel, what, old, new, worse } in &changes {
        grid.row([
            name.as_str(),
            target,
            kernel.as_deref().unwrap_or_default(),
            what,
            old,
            new,
            if *worse { "worse" } else { "" },
        ]);
    }
    let shared = new
        .builds
        .iter()
        .filter(|build| build.status == Status::Pass && counterpart(&old.builds, build).is_some())
        .count();
    let worse = changes.iter().filter(|change| change.worse).count();
    if !grid.is_empty() {
        args.output.say(format_args!("{grid}\n"));
    }
    args.output
        .say(format_args!("{shared} programs in common: {} changes, {worse} for the worse", changes.len()));
    args.output.json(&Summary { format: 1, changes: &changes })?;
    match (worse, shared) {
        (0, 0) => {
            Err(ExitError::machine("nothing was compared: the records have no built program in common"))
        }
        (0, _) => Ok(Exit::Success),
        _ => Ok(Exit::Failed),
    }
}
