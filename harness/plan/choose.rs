//! The decision for one case on one platform: run these variants, or skip, and why.

use super::conditions::{Conditions, expectations};
use super::evaluator::Evaluator;
use super::{Invocation, Job};
use crate::model::chip::{Platform, Processor};
use crate::model::problem::{Arithmetic, MatrixUnit};
use crate::suite::{Body, Case, Command, Expectation, Kernel, Params, Test, Variant};
use crate::support::document::FileError;

/// Which of the eligible variants are wanted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum VariantChoice {
    #[default]
    First,
    /// The first, and those that are the vendor's library.
    FirstAndVendor,
    All,
    Named(String),
}

#[derive(Clone, Debug)]
pub enum Decision {
    /// Never empty.
    Run(Vec<Choice>),
    Command(Invocation),
    Skip {
        reason: String,
    },
}

/// A variant that will run.
#[derive(Clone, Debug)]
pub struct Choice {
    pub variant: String,
    pub fallback: bool,
    pub vendor: bool,
    /// It is the first eligible variant, which a plain run takes.
    pub first: bool,
    /// The values of `tuned.toml` that it runs with.
    pub tuned: Option<Params>,
    /// Why it is eligible, and why those before it are not.
    pub reason: String,
    /// The failures that `xfail` rules expect.
    pub expected: Vec<Expectation>,
    /// The memory traffic of one iteration.
    pub bytes: u64,
    pub job: Job,
}

/// Plans one case. An error means that the suite is wrong for this case on this platform.
pub fn decide(
    test: &Test,
    case: &Case,
    platform: &Platform,
    breadth: &VariantChoice,
) -> Result<Decision, FileError> {
    decide_for_class(test, case, platform, breadth, None)
}

/// The same on a machine of `class`, for which variants may have been tuned.
pub fn decide_for_class(
    test: &Test,
    case: &Case,
    platform: &Platform,
    breadth: &VariantChoice,
    class: Option<&str>,
) -> Result<Decision, FileError> {
    match &test.body {
        Body::Kernel(kernel) => choose_variants(test, kernel, case, platform, breadth, class),
        Body::Command(command) => {
            let evaluator = Evaluator::new(case, platform);
            let conditions = Conditions {
                variant: Command::VARIANT,
                requires: &command.requires,
                when: command.when.as_ref(),
            };
            Ok(match conditions.obstacle(&test.rules, platform, &evaluator)? {
                Some(reason) => Decision::Skip { reason },
                None => Decision::Command(Invocation {
                    reason: conditions.reason(&[]),
                    expected: expectations(Command::VARIANT, &test.rules, platform),
                    on_simulator: command.on_simulator,
                    on_emulator: command.on_emulator,
                    call: evaluator.call(command, &test.include[0], platform)?,
                }),
            })
        }
    }
}

fn choose_variants(
    test: &Test,
    kernel: &Kernel,
    case: &Case,
    platform: &Platform,
    breadth: &VariantChoice,
    class: Option<&str>,
) -> Result<Decision, FileError> {
    let mut shared = Evaluator::new(case, platform);
    let problem = shared.problem(kernel, &test.include)?;
    // An empty case shows nothing of a kernel's results, so it runs only beside one that does.
    let list = if problem.has_output_elements() {
        &[][..]
    } else if test.bench.iter().any(|other| other.id == case.id) {
        &test.bench
    } else {
        &test.cases
    };
    let full_cases = || {
        list.iter().filter_map(|other| {
            let mut evaluator = Evaluator::new(other, platform);
            // A case that cannot be evaluated has an error of its own.
            let is_full =
                evaluator.problem(kernel, &test.include).ok().is_none_or(|other| other.has_output_elements());
            is_full.then_some(evaluator)
        })
    };
    if !problem.has_output_elements() && full_cases().next().is_none() {
        return Err(
            shared.error(case.place(), "there is no output element to check, in this case or any beside it")
        );
    }
    let (mut chosen, mut passed_over) = (Vec::new(), Vec::new());
    let mut none_eligible = true;
    let (vendors, own): (Vec<_>, Vec<_>) = kernel.variants.iter().partition(|variant| variant.vendor);
    for variant in own.into_iter().chain(vendors) {
        let wanted = match breadth {
            VariantChoice::Named(name) => *name == variant.name,
            // The library must not pass a case that none of the test's own variants takes.
            _ if none_eligible => !variant.vendor,
            VariantChoice::All => true,
            VariantChoice::First | VariantChoice::FirstAndVendor => variant.vendor,
        };
        let conditions =
            Conditions { variant: &variant.name, requires: &variant.requires, when: variant.when.as_ref() };
        // A case that the tuned values do not suit keeps the declared ones.
        let tuned = class.and_then(|class| variant.tuned.get(class));
        let tuned = tuned.map(|values| (values, shared.clone().with_params(&variant.with_values(values))));
        let tuned = tuned.filter(|(_, evaluator)| {
            matches!(conditions.obstacle(&test.rules, platform, evaluator), Ok(None))
        });
        let (tuned, evaluator) = tuned.map_or_else(
            || (None, shared.clone().with_params(variant)),
            |(values, evaluator)| (Some(values.clone()), evaluator),
        );
        if let Some(obstacle) = conditions.obstacle(&test.rules, platform, &evaluator)? {
            passed_over.extend(wanted.then_some(obstacle));
            continue;
        }
        let takes = |other: Evaluator| {
            !matches!(conditions.obstacle(&test.rules, platform, &other.with_params(variant)), Ok(Some(_)))
        };
        if !problem.has_output_elements() && !full_cases().any(takes) {
            passed_over.extend(
                wanted.then(|| format!("{} takes only empty cases, which check no result", variant.name)),
            );
            continue;
        }
        let first = !variant.vendor && std::mem::take(&mut none_eligible);
        if !wanted {
            continue;
        }
        let mut problem = problem.clone();
        problem.arithmetic = arithmetic(variant, &platform.target.processor);
        let moved = problem.buffers().map(|buffer| {
            let trips = usize::from(buffer.role.is_input()) + usize::from(buffer.role.is_output());
            (trips * buffer.touched_bytes()) as u64
        });
        chosen.push(Choice {
            variant: variant.name.clone(),
            fallback: variant.fallback,
            vendor: variant.vendor,
            first,
            tuned,
            reason: conditions.reason(&passed_over),
            expected: expectations(&variant.name, &test.rules, platform),
            bytes: evaluator.amount("`bytes`", kernel.bytes.as_ref())?.unwrap_or_else(|| moved.sum()),
            job: evaluator.job(kernel, &test.include, variant, problem)?,
        });
        if *breadth == VariantChoice::First {
            break;
        }
    }
    if none_eligible && passed_over.is_empty() {
        passed_over.push("a `vendor` variant runs only beside another".to_owned());
    }
    Ok(if chosen.is_empty() {
        Decision::Skip { reason: passed_over.join("; ") }
    } else {
        Decision::Run(chosen)
    })
}

fn arithmetic(variant: &Variant, processor: &Processor) -> Arithmetic {
    let mut met = variant.requires.iter().flat_map(|need| need.met_by(&processor.capabilities));
    let matrix_unit = met.find_map(|capability| match capability.split('.').next() {
        Some("mfma") => Some(MatrixUnit::Mfma),
        Some("wmma") => Some(MatrixUnit::Wmma),
        Some("mma") => Some(MatrixUnit::Mma),
        _ => None,
    });
    let flushes_subnormals = processor.flushes_subnormals && matrix_unit.is_some();
    Arithmetic { accumulator: variant.accumulator, matrix_unit, flushes_subnormals }
}
