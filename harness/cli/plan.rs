//! `wavecheck plan`.

use super::output::Output;
use super::selection::Selection;
use super::targets::Installation;
use crate::model::chip::Platform;
use crate::model::id::CaseId;
use crate::plan::{Decision, VariantChoice, decide};
use crate::project::Project;
use crate::report::table::Grid;
use crate::suite::{Command, Purpose};
use crate::support::exit::{Exit, ExitError};
use crate::support::memory::MemoryWatch;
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
    let suites = args.selection.sources.load(project)?;
    let targets = args.installation.targets(&args.arch, project)?;
    let (shown, other) =
        if args.bench { (Purpose::Bench, Purpose::Run) } else { (Purpose::Run, Purpose::Bench) };
    let breadth = if args.all_variants { VariantChoice::All } else { VariantChoice::First };
    let platforms: Vec<_> = targets
        .into_iter()
        .map(|target| args.installation.assumed().apply(Platform::typical(target)))
        .collect();
    // Plan the list that is not shown too, or its errors would appear only on a machine with a GPU.
    for test in suites.tests() {
        for case in test.cases(other) {
            platforms.iter().try_for_each(|platform| decide(test, case, platform, &breadth).map(drop))?;
        }
    }
    let cases = suites.cases(&args.selection.filter(), &[shown])?;
    let (mut lines, mut memory) = (Vec::new(), MemoryWatch::new(cases.len()));
    for (test, case) in cases {
        memory.count_one()?;
        for platform in &platforms {
            let line = |variant, fallback, reason| PlanLine {
                case: &case.id,
                target: platform.target.id.to_string(),
                variant,
                fallback,
                reason,
            };
            match decide(test, case, platform, &breadth)? {
                Decision::Skip { reason } => lines.push(line(None, false, reason)),
                Decision::Command(invocation) => {
                    lines.push(line(Some(Command::VARIANT.to_owned()), false, invocation.reason))
                }
                Decision::Run(choices) => lines.extend(choices.into_iter().map(|choice| {
                    let known = choice
                        .expected
                        .iter()
                        .map(|known| format!("; expected to {}: {}", known.status, known.reason));
                    line(Some(choice.variant), choice.fallback, choice.reason + &known.collect::<String>())
                })),
            }
        }
    }
    args.output.say(format_args!("suites: {}\n\n{}", suites.origins().join(", "), summary(&lines)));
    args.output.json(&Plan { format: 1, plan: &lines })?;
    Ok(Exit::Success)
}

/// One row for all of a test's cases that get the same answer on a target.
fn summary(lines: &[PlanLine<'_>]) -> Grid {
    let mut grid = Grid::new(["test", "target", "cases", "variant", "why"]).right_aligned([2]);
    for test in lines.chunk_by(|a, b| a.case.test() == b.case.test()) {
        let mut answers: Vec<(&PlanLine<'_>, usize)> = Vec::new();
        for line in test {
            let alike = |other: &PlanLine<'_>| {
                (&other.target, &other.variant, &other.reason) == (&line.target, &line.variant, &line.reason)
            };
            match answers.iter_mut().find(|(other, _)| alike(other)) {
                Some((_, count)) => *count += 1,
                None => answers.push((line, 1)),
            }
        }
        answers.sort_by_key(|(line, _)| test.iter().position(|other| other.target == line.target));
        for (line, count) in answers {
            let variant = match (&line.variant, line.fallback) {
                (None, _) => "skip".to_owned(),
                (Some(name), true) => format!("{name} (fallback)"),
                (Some(name), false) => name.clone(),
            };
            grid.row([
                line.case.test().to_owned(),
                line.target.clone(),
                count.to_string(),
                variant,
                line.reason.clone(),
            ]);
        }
    }
    grid
}
