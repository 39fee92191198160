//! What `build` prints.

use crate::model::record::{Build, KernelRecord};
use crate::model::status::Status;
use crate::report::table::Grid;

/// A row for each kernel, then what did not build in full, then the totals.
pub fn listing(builds: &[Build]) -> String {
    let heading = [
        "program",
        "target",
        "kernel",
        "vgprs",
        "sgprs",
        "shared",
        "scratch",
        "spills",
        "occupancy",
        "matrix instructions",
    ];
    let mut grid = Grid::new(heading).right_aligned(3..9);
    for build in builds {
        for kernel in &build.kernels {
            grid.row([build.name.clone(), build.target.clone()].into_iter().chain(cells(kernel)));
        }
    }
    let mut parts = Vec::from_iter((!grid.is_empty()).then(|| grid.to_string()));
    let skips: Vec<String> =
        builds.iter().filter(|build| build.status == Status::Skip).map(outcome).collect();
    parts.extend((!skips.is_empty()).then(|| skips.join("\n")));
    parts.extend(
        builds
            .iter()
            .filter(|build| ![Status::Skip, Status::NotRun].contains(&build.status))
            .filter(|build| build.status != Status::Pass || build.message.is_some())
            .map(outcome),
    );

    let count = |wanted: fn(&Build) -> bool| builds.iter().filter(|build| wanted(build)).count();
    let mut totals = format!(
        "{} built ({} from the cache)",
        count(|build| build.status == Status::Pass),
        count(|build| build.cached)
    );
    for (number, what) in [
        (count(|build| build.status.is_failure()), "failed"),
        (count(|build| build.status == Status::Xfail), "failed as expected"),
        (skips.len(), "skipped"),
        (count(|build| build.status == Status::NotRun), "not started"),
    ] {
        if number > 0 {
            totals += &format!(", {number} {what}");
        }
    }
    parts.push(totals);
    parts.join("\n\n")
}

fn outcome(build: &Build) -> String {
    let message = build.message.as_deref().unwrap_or_default().replace('\n', "\n    ");
    format!("{} {} on {}: {message}", build.status, build.name, build.target)
}

fn cells(kernel: &KernelRecord) -> [String; 8] {
    let resources = &kernel.resources;
    let known = |count: Option<u32>| count.map_or("-".to_owned(), |count| count.to_string());
    let matrix = kernel.matrix_instructions.as_ref().map_or("not disassembled".to_owned(), |counts| {
        counts.iter().map(|(name, count)| format!("{count} × {name}")).collect::<Vec<_>>().join(", ")
    });
    [
        kernel.name.clone(),
        resources.vector_registers.to_string(),
        known(resources.scalar_registers),
        resources.shared_bytes.to_string(),
        resources.scratch_bytes.to_string(),
        known(
            resources
                .vector_spills
                .zip(resources.scalar_spills)
                .map(|(vector, scalar)| vector.saturating_add(scalar)),
        ),
        known(kernel.occupancy),
        matrix,
    ]
}
