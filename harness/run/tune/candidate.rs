//! One combination of a variant's `params`, planned for each of its cases.

use crate::backend;
use crate::model::id::CaseId;
use crate::model::problem::Value;
use crate::model::record::{CaseResult, Combination, Outcome};
use crate::model::status::{Fault, Status};
use crate::plan::{Job, VariantChoice};
use crate::run::build::kernel_records;
use crate::run::planned::{RunMatrix, plan_cases};
use crate::run::{PlannedCase, Run};
use crate::suite::{Body, Case, Params, Test, Variant};
use crate::toolchain::compile::batch::{self, Task};
use std::num::NonZeroUsize;

pub struct Candidate {
    pub values: Params,
    /// The test's `cases` that it takes.
    pub small: Vec<PlannedCase>,
    /// The cases to time.
    pub large: Vec<PlannedCase>,
    pub result: Combination,
}

/// What went wrong with a combination.
pub struct Mishap {
    pub case: CaseId,
    pub fault: Fault,
    /// Two combinations were being timed, and either may be at fault.
    pub was_in_turns: bool,
}

impl Mishap {
    pub fn of(result: CaseResult) -> Self {
        let fault = Fault { status: result.status, message: result.message.unwrap_or_default() };
        Self { case: result.case, fault, was_in_turns: false }
    }
}

impl Candidate {
    /// `timed` are the cases that it must take.
    pub fn plan(run: &Run, test: &Test, variant: &Variant, values: Params, timed: &[&Case]) -> Self {
        let mut test = test.clone();
        if let Body::Kernel(kernel) = &mut test.body {
            kernel.variants = vec![variant.with_values(&values)];
        }
        let matrix = RunMatrix {
            devices: &run.devices[..1],
            builds: &run.request.builds[..1],
            breadth: &VariantChoice::First,
        };
        let plan = |cases: Vec<&Case>| {
            plan_cases(&Vec::from_iter(cases.into_iter().map(|case| (&test, case))), &matrix)
        };
        let json = |(name, value): (&String, &Value)| match value {
            Value::Int(number) => (name.clone(), (*number).into()),
            Value::Float(number) => (name.clone(), (*number).into()),
            Value::Text(text) => (name.clone(), text.as_str().into()),
        };
        let result = Combination { params: values.iter().map(json).collect(), ..Combination::default() };
        let mut candidate = Self { values, small: Vec::new(), large: Vec::new(), result };
        match plan(test.cases.iter().collect()).and_then(|small| Ok((small, plan(timed.to_vec())?))) {
            Err(error) => candidate.end(Outcome::Refused, error.message),
            Ok((small, large)) => {
                let skipped = |planned: &&PlannedCase| planned.work().is_none();
                let takes_none = small.iter().chain(&large).all(|planned| skipped(&planned));
                match large.iter().find(skipped).or(small.first().filter(|_| takes_none)) {
                    Some(skip) => {
                        candidate.end(Outcome::Excluded, skip.result.message.clone().unwrap_or_default())
                    }
                    None => {
                        (candidate.small, candidate.large) =
                            (small.into_iter().filter(|planned| planned.work().is_some()).collect(), large)
                    }
                }
            }
        }
        candidate
    }

    /// Nothing has ruled it out so far.
    pub fn is_open(&self) -> bool {
        self.result.message.is_none()
    }

    pub fn note(&mut self, outcome: Outcome, median_us: Option<f64>, ratio: Option<f64>) {
        (self.result.outcome, self.result.median_us, self.result.ratio) = (outcome, median_us, ratio);
    }

    pub fn reopen(&mut self) {
        self.note(Outcome::NotReached, None, None);
        self.result.message = None;
    }

    pub fn end(&mut self, outcome: Outcome, message: String) {
        self.note(outcome, None, None);
        self.result.message = Some(message);
    }

    pub fn reject(&mut self, Mishap { case, fault: Fault { status, message }, .. }: Mishap) {
        let outcome = match status {
            Status::NotRun => Outcome::NotReached,
            Status::Error => Outcome::Refused,
            _ => Outcome::Wrong,
        };
        self.end(outcome, format!("{message}\n{status} in {case}"));
    }
}

/// Whether a combination goes on after this status in a case that is not timed. An expected failure lets it.
pub fn goes_on(status: Status) -> bool {
    matches!(status, Status::Pass | Status::Xfail | Status::Xpass)
}

pub fn geometric_mean<T>(items: &[T], value: impl Fn(&T) -> f64) -> f64 {
    (items.iter().map(|item| value(item).ln()).sum::<f64>() / items.len() as f64).exp()
}

/// Compiles the open ones of `candidates` side by side, and notes the resources of those that build. Each candidate
/// goes to `built` in turn, with its index, while the later ones still compile.
pub fn build(run: &Run, candidates: &mut [Candidate], mut built: impl FnMut(usize, &mut Candidate)) {
    let device = &run.devices[0];
    let compiles_ahead = !backend::of(device.backend).builds_with_host_compiler();
    let (mut tasks, mut jobs) = (Vec::<Task>::new(), Vec::new());
    for candidate in &*candidates {
        let mut own: Vec<Job> = Vec::new();
        let cases = candidate.large.iter().chain(&candidate.small);
        for work in cases.filter(|_| compiles_ahead && candidate.is_open()).filter_map(PlannedCase::work) {
            let job = &work.choice.job;
            if own.iter().all(|known| known.program != job.program) {
                let (program, target) = (job.program.clone(), device.platform.target.clone());
                tasks.push(Task { program, target, options: work.build.clone(), file: None });
                own.push(job.clone());
            }
        }
        jobs.push(own);
    }
    let workers = NonZeroUsize::new(run.request.settings.jobs).unwrap_or(NonZeroUsize::MIN);
    batch::build_meanwhile(&tasks, workers, |outcomes| {
        let mut outcomes = tasks.iter().zip(outcomes);
        for (index, (candidate, jobs)) in candidates.iter_mut().zip(jobs).enumerate() {
            for (job, (task, outcome)) in jobs.iter().zip(&mut outcomes) {
                match outcome {
                    Ok(product) if candidate.result.kernels.is_empty() => {
                        candidate.result.kernels = kernel_records(task, &[job], &product)
                    }
                    Err(fault) if fault.status != Status::NotRun => {
                        candidate.end(Outcome::Refused, fault.message)
                    }
                    _ => {}
                }
            }
            built(index, candidate);
        }
    })
}
