//! One test on one device, and the draws that are tried on it.

use crate::model::problem::{Family, Probe, Problem};
use crate::model::record::CaseResult;
use crate::model::status::Status;
use crate::run::planned::{RunMatrix, plan_cases};
use crate::run::{Executor, PlannedCase, Run};
use crate::suite::{Body, Case, Kernel, Test, Variation};
use std::collections::HashMap;

/// A test of kernels on one device.
pub struct HuntedTest<'a> {
    pub run: &'a Run,
    pub test: &'a Test,
    pub kernel: &'a Kernel,
    pub device: usize,
    /// The chosen cases, from which shapes are drawn. Never empty.
    pub cases: Vec<&'a Case>,
    /// Each variant and build that those cases run with.
    pub listed: Vec<&'a PlannedCase>,
    /// Empty under `--case`, which fixes the shape.
    pub vary: &'a [Variation],
}

impl<'a> HuntedTest<'a> {
    pub fn all(run: &'a Run) -> Vec<Self> {
        let tests: HashMap<&str, &Test> = run.suites.tests().map(|test| (test.id.as_str(), test)).collect();
        let mut all = Vec::new();
        for planned in run.planned.chunk_by(|a, b| a.case.id.test() == b.case.id.test()) {
            let test = tests[planned[0].case.id.test()];
            let Body::Kernel(kernel) = &test.body else { continue };
            for device in 0..run.devices.len() {
                let here = planned.iter().filter(|planned| planned.device == device);
                let mut cases: Vec<&Case> = here.clone().map(|planned| &planned.case).collect();
                cases.dedup_by_key(|case| &case.id);
                let listed = here.filter(|planned| planned.work().is_some()).collect();
                let vary = if run.request.case.is_some() { &[] } else { &kernel.vary[..] };
                all.push(Self { run, test, kernel, device, cases, listed, vary });
            }
        }
        all
    }

    /// What `run` would do with `case` of `test`. It is empty for a shape that is skipped or cannot be planned.
    pub fn plan(&self, test: &Test, case: &Case) -> Vec<PlannedCase> {
        let (request, devices) = (&self.run.request, &self.run.devices[self.device..=self.device]);
        let matrix = RunMatrix { devices, builds: &request.builds, breadth: &request.breadth };
        let all = plan_cases(&[(test, case)], &matrix).unwrap_or_default().into_iter();
        all.filter(|planned| planned.work().is_some())
            .map(|planned| PlannedCase { device: self.device, ..planned })
            .collect()
    }

    /// The same, for the variant and build of `like` alone.
    pub fn plan_like(&self, test: &Test, case: &Case, like: &PlannedCase) -> Option<PlannedCase> {
        self.plan(test, case).into_iter().find(|planned| same_build(&planned.result, &like.result))
    }
}

pub fn same_build(a: &CaseResult, b: &CaseResult) -> bool {
    a.key().build() == b.key().build()
}

/// The problem of a case that a [`HuntedTest`] planned or lists.
pub fn problem(planned: &PlannedCase) -> &Problem {
    &planned.work().expect("only kernels are hunted").choice.job.problem
}

/// Whether `family` has degrees, and means the same in one input alone.
pub fn can_be_weakened(family: Family) -> bool {
    !matches!(family, Family::Masks | Family::Special(_))
}

/// The indexes of the inputs in `Problem::buffers`.
pub fn inputs(problem: &Problem) -> Vec<usize> {
    problem
        .buffers()
        .enumerate()
        .filter(|(_, buffer)| buffer.role.is_input())
        .map(|(index, _)| index)
        .collect()
}

/// One shape with one set of values.
#[derive(Clone)]
pub struct Draw {
    pub planned: PlannedCase,
    pub seed: u64,
    /// `None` stands for the passes of `run`.
    pub probe: Option<Probe>,
}

impl Draw {
    pub fn run(&self, executor: &mut Executor<'_>) -> CaseResult {
        let result = executor.run_probe(&self.planned, self.seed, self.probe);
        // An `xfail` rule does not promise that every draw fails, so one that passes says nothing against it.
        match result.status {
            Status::Xpass => CaseResult { status: Status::Pass, message: None, ..result },
            _ => result,
        }
    }
}

/// A draw that failed.
#[derive(Clone)]
pub struct Failure {
    pub draw: Draw,
    pub result: CaseResult,
}
