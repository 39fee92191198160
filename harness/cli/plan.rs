//! `wavecheck plan`.

use super::output::Output;
use super::project::Project;
use super::selection::Selection;
use super::targets::Installation;
use crate::model::chip::Platform;
use crate::model::id::CaseId;
use crate::plan::{Breadth, Decision, decide};
use crate::report::table::Grid;
use crate::suite::{Command, Purpose};
use crate::support::exit::{Exit, ExitError};
use serde::Serialize;

#[derive(clap::Args)]
pub struct Args {
    /// Target ids or `native`, separated by commas, semicolons or spaces [default: the fleet]
    #[arg(long, value_name = "LIST")]
    arch: Vec<String>,
    /// List every eligible variant, not only the first
    #[arg(long)]
    all_variants: bool,
    /// Plan the `bench` cases
    #[arg(long)]
    bench: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    installation: Installation,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Plan<'a> {
    format: u32,
    plan: &'a [PlanLine<'a>],
}

#[derive(Serialize)]
struct PlanLine<'a> {
    case: &'a CaseId,
    target: String,
    variant: Option<String>,
    fallback: bool,
    reason: String,
}

pub fn run(args: &Args, project: &Project) -> Result<Exit, ExitError> {
    let loaded = args.selection.sources.load(project)?;
    let targets = args.installation.targets(&args.arch, project)?;
    let (shown, other) =
        if args.bench { (Purpose::Bench, Purpose::Run) } else { (Purpose::Run, Purpose::Bench) };
    let breadth = if args.all_variants { Breadth::All } else { Breadth::First };
    let platforms: Vec<_> =
        targets.into_iter().map(|target| args.installation.assumed(Platform::typical(target))).collect();
    // Mistakes in the list that is not shown would otherwise wait for a machine with a GPU.
    for test in loaded.tests() {
        for case in test.cases(other) {
            platforms.iter().try_for_each(|platform| decide(test, case, platform, &breadth).map(drop))?;
        }
    }
    let mut entries = Vec::new();
    for (test, case) in args.selection.cases(&loaded, &[shown])? {
        for platform in &platforms {
            let entry = |variant, fallback, reason| PlanLine {
                case: &case.id,
                target: platform.target.id.to_string(),
                variant,
                fallback,
                reason,
            };
            match decide(test, case, platform, &breadth)? {
                Decision::Skip { reason } => entries.push(entry(None, false, reason)),
                Decision::Command(invocation) => {
                    entries.push(entry(Some(Command::VARIANT.to_owned()), false, invocation.reason))
                }
                Decision::Run(choices) => entries.extend(choices.into_iter().map(|choice| {
                    let known = choice
                        .expected
                        .iter()
                        .map(|known| format!("; expected to {}: {}", known.status, known.reason));
                    entry(Some(choice.variant), choice.fallback, choice.reason + &known.collect::<String>())
                })),
            }
        }
    }
    args.output.say(format_args!("suites: {}\n\n{}", loaded.origins().join(", "), summary(&entries)));
    args.output.json(&Plan { format: 1, plan: &entries })?;
    Ok(Exit::Success)
}

/// One row for all of a test's cases that get the same answer on a target.
fn summary(entries: &[PlanLine<'_>]) -> Grid {
    let mut grid = Grid::new(["test", "target", "cases", "variant", "why"]).right_aligned([2]);
    for test in entries.chunk_by(|a, b| a.case.test() == b.case.test()) {
        let mut answers: Vec<(&PlanLine<'_>, usize)> = Vec::new();
        for entry in test {
            let alike = |other: &PlanLine<'_>| {
                (&other.target, &other.variant, &other.reason)
                    == (&entry.target, &entry.variant, &entry.reason)
            };
            match answers.iter_mut().find(|(other, _)| alike(other)) {
                Some((_, count)) => *count += 1,
                None => answers.push((entry, 1)),
            }
        }
        answers.sort_by_key(|(entry, _)| test.iter().position(|other| other.target == entry.target));
        for (entry, count) in answers {
            let variant = match (&entry.variant, entry.fallback) {
                (None, _) => "skip".to_owned(),
                (Some(name), true) => format!("{name} (fallback)"),
                (Some(name), false) => name.clone(),
            };
            grid.row([
                entry.case.test().to_owned(),
                entry.target.clone(),
                count.to_string(),
                variant,
                entry.reason.clone(),
            ]);
        }
    }
    grid
}
