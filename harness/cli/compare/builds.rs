//! `compare` on two build records: what a patch does to cards that are not here.

use super::Args;
use crate::model::record::{Build, BuildRecord, KernelRecord};
use crate::model::status::Status;
use crate::report::table::Grid;
use crate::results::history;
use crate::support::exit::{Exit, ExitError};
use crate::support::files;
use serde::Serialize;
use std::path::Path;

#[derive(Serialize)]
struct Summary<'a> {
    format: u32,
    changes: &'a [Change],
}

#[derive(Debug, Serialize)]
struct Change {
    name: String,
    target: String,
    /// `None` for a change to the program as a whole.
    kernel: Option<String>,
    what: &'static str,
    old: String,
    new: String,
    worse: bool,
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
    for Change { name, target, kernel, what, old, new, worse } in &changes {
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

fn counterpart<'a>(builds: &'a [Build], build: &Build) -> Option<&'a Build> {
    builds.iter().find(|other| (&other.name, &other.target) == (&build.name, &build.target))
}

fn changes(old: &[Build], new: &[Build], allow_known: bool) -> Vec<Change> {
    let kept = old.iter().map(|build| (build, Some(build), counterpart(new, build)));
    let added =
        new.iter().filter(|build| counterpart(old, build).is_none()).map(|build| (build, None, Some(build)));
    let mut changes = Vec::new();
    for (build, before, after) in kept.chain(added) {
        let mut add = |kernel: Option<&KernelRecord>, what, old: String, new: String, worse| {
            let kernel = kernel.map(|kernel| kernel.name.clone());
            changes.push(Change {
                name: build.name.clone(),
                target: build.target.clone(),
                kernel,
                what,
                old,
                new,
                worse,
            });
        };
        let [was, is] = [before, after].map(|build| build.map(|build| build.status));
        let fails = is.is_some_and(|status| !status.is_ok()) && !(allow_known && was == is);
        if was != is || fails {
            // A program's name changes when its cases are grouped anew, and then nothing is lost.
            let serves = |other: &Build, case| {
                other.target == build.target && other.variant == build.variant && other.cases.contains(case)
            };
            let lost = was == Some(Status::Pass)
                && !build.cases.iter().all(|case| new.iter().any(|other| serves(other, case)));
            let [old, new] = [was, is].map(|status| status.map_or("absent", Status::name).to_owned());
            add(None, "status", old, new, fails || lost);
        }
        // By position, since retuning a template changes a kernel's name.
        let pairs = before
            .zip(after)
            .into_iter()
            .flat_map(|(before, after)| before.kernels.iter().zip(&after.kernels));
        for (before, after) in pairs {
            for ((what, old, is_worse), (_, new, _)) in figures(before).into_iter().zip(figures(after)) {
                if let Some((old, new)) = old.zip(new).filter(|(old, new)| old != new) {
                    add(Some(after), what, old.to_string(), new.to_string(), is_worse(old, new));
                }
            }
        }
    }
    changes
}

/// A figure's name, its value, and whether a change from one value to another is for the worse.
type Figure = (&'static str, Option<u32>, fn(u32, u32) -> bool);

fn figures(kernel: &KernelRecord) -> [Figure; 8] {
    let (used, matrix) = (&kernel.resources, kernel.matrix_instructions.as_ref());
    [
        ("vector_registers", Some(used.vector_registers), |_, _| false),
        ("scalar_registers", used.scalar_registers, |_, _| false),
        ("accumulator_registers", used.accumulator_registers, |_, _| false),
        ("shared_bytes", Some(used.shared_bytes), |_, _| false),
        ("scratch_bytes", Some(used.scratch_bytes), |old, new| new > old),
        ("vector_spills", used.vector_spills, |old, new| new > old),
        ("scalar_spills", used.scalar_spills, |old, new| new > old),
        ("matrix_instructions", matrix.map(|counts| counts.values().sum()), |_, new| new == 0),
    ]
}
