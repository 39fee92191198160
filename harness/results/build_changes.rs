//! What changed between two build records, and whether it is for the worse.

use crate::model::record::{Build, BuildChange, KernelRecord};
use crate::model::status::Status;

/// The same program for the same target among `builds`.
pub fn counterpart<'a>(builds: &'a [Build], build: &Build) -> Option<&'a Build> {
    counterparts(builds, build).first().copied()
}

/// A program's name changes when its cases are grouped anew, so those that share a case with `build` come before its namesake.
fn counterparts<'a>(builds: &'a [Build], build: &Build) -> Vec<&'a Build> {
    let of_target = || builds.iter().filter(|other| other.target == build.target);
    let shares = |other: &&Build| {
        other.variant == build.variant && other.cases.iter().any(|case| build.cases.contains(case))
    };
    match Vec::from_iter(of_target().filter(shares)) {
        none if none.is_empty() => of_target().filter(|other| other.name == build.name).collect(),
        sharing => sharing,
    }
}

/// With `allow_known`, a failure that `old` has too is not for the worse.
pub fn changes(old: &[Build], new: &[Build], allow_known: bool) -> Vec<BuildChange> {
    let kept = old.iter().flat_map(|before| match counterparts(new, before) {
        none if none.is_empty() => vec![(before, Some(before), None)],
        all => all.into_iter().map(|after| (after, Some(before), Some(after))).collect(),
    });
    let added =
        new.iter().filter(|build| counterpart(old, build).is_none()).map(|build| (build, None, Some(build)));
    let mut changes = Vec::new();
    for (build, before, after) in kept.chain(added) {
        let mut add = |kernel: Option<&KernelRecord>, what, old: String, new: String, worse| {
            let kernel = kernel.map(|kernel| kernel.name.clone());
            changes.push(BuildChange {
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
            let serves = |other: &Build, case| {
                other.target == build.target && other.variant == build.variant && other.cases.contains(case)
            };
            let lost = was == Some(Status::Pass)
                && !before
                    .iter()
                    .flat_map(|before| &before.cases)
                    .all(|case| new.iter().any(|other| serves(other, case)));
            let [old, new] = [was, is].map(|status| status.map_or("absent", Status::name).to_owned());
            add(None, "status", old, new, fails || lost);
        }
        let pairs =
            before.zip(after).into_iter().flat_map(|(before, after)| paired(&before.kernels, &after.kernels));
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

/// Kernels of one name, and then the others in order, since retuning a template changes a kernel's name.
fn paired<'a>(old: &'a [KernelRecord], new: &'a [KernelRecord]) -> Vec<(&'a KernelRecord, &'a KernelRecord)> {
    let namesake = |kernel: &KernelRecord, among: &'a [KernelRecord]| {
        among.iter().find(|other| other.symbol == kernel.symbol)
    };
    let mut renamed = new.iter().filter(|kernel| namesake(kernel, old).is_none());
    old.iter()
        .filter_map(|kernel| Some((kernel, namesake(kernel, new).or_else(|| renamed.next())?)))
        .collect()
}

/// A figure's name, its value, and whether a change from one value to another is for the worse.
type Figure = (&'static str, Option<u32>, fn(u32, u32) -> bool);

fn figures(kernel: &KernelRecord) -> [Figure; 9] {
    let (used, matrix) = (&kernel.resources, kernel.matrix_instructions.as_ref());
    [
        ("vector_registers", Some(used.vector_registers), |_, _| false),
        ("scalar_registers", used.scalar_registers, |_, _| false),
        ("accumulator_registers", used.accumulator_registers, |_, _| false),
        ("shared_bytes", Some(used.shared_bytes), |_, _| false),
        ("occupancy", kernel.occupancy, |old, new| new < old),
        ("scratch_bytes", Some(used.scratch_bytes), |old, new| new > old),
        ("vector_spills", used.vector_spills, |old, new| new > old),
        ("scalar_spills", used.scalar_spills, |old, new| new > old),
        ("matrix_instructions", matrix.map(|counts| counts.values().sum()), |_, new| new == 0),
    ]
}
