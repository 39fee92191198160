//! The most that each card's matrix units can do, found by verifying and timing the kernels of `suites/gemm/ceiling`.

use super::retake::until_trusted;
use crate::measure::{Measurement, Request, Sampling};
use crate::model::number::DType;
use crate::model::record::CaseResult;
use crate::plan::{Job, VariantChoice};
use crate::run::planned::{RunMatrix, plan_cases};
use crate::run::{Executor, PlannedCase, Run, Suites};
use crate::suite::{self, Filter, Purpose};
use crate::support::exit::ExitError;
use crate::toolchain::compile::{self, Cache, Profile};
use std::collections::HashSet;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

/// Why a card that has a matrix unit for a type has no figure for it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the matrix units' ceiling is unknown: {0}")]
pub struct Unmeasured(String);

/// For each device and each wanted type that it has a unit for, the case that measures it and what that found.
#[derive(Default)]
pub struct Peaks {
    cases: Vec<(PlannedCase, OnceLock<Result<f64, Unmeasured>>)>,
    /// The devices that `measure_ahead` has seen.
    tried: Mutex<HashSet<usize>>,
}

impl Peaks {
    /// `wanted` are the cases that are to be held to a ceiling.
    pub fn plan(run: &Run, wanted: &[&PlannedCase]) -> Result<Self, ExitError> {
        let bundled = Cache::open().unpack(suite::bundled());
        let bundled = bundled
            .map_err(|error| ExitError::machine(format!("cannot unpack the bundled suites: {error}")))?;
        let suites = Suites::load(vec![bundled.join("gemm/ceiling")], false, &run.table)?;
        let builds = [compile::Options { profile: Profile::Release, ..run.request.builds[0].clone() }];
        let matrix = RunMatrix { devices: &run.devices, builds: &builds, breadth: &VariantChoice::First };
        let cases = plan_cases(&suites.cases(&Filter::default(), &[Purpose::Bench])?, &matrix)?;
        let needed = cases.into_iter().filter(|peak| {
            wanted
                .iter()
                .any(|case| case.work().is_some_and(|work| serves(peak, case.device, &work.choice.job)))
        });
        Ok(Self { cases: needed.map(|case| (case, OnceLock::new())).collect(), tried: Mutex::default() })
    }

    /// Measures the ceilings of `device` before its first product is timed. Just after one, a card is often a tenth slower,
    /// and does not yet say so. Any doubt leaves the rest to `rate`.
    pub fn measure_ahead(&self, executor: &mut Executor<'_>, device: usize) {
        if !self.tried.lock().is_ok_and(|mut tried| tried.insert(device)) {
            return;
        }
        for (case, rate) in self.cases.iter().filter(|(case, _)| case.device == device) {
            let Ok(found) = rate_of(case, time(executor, case)) else { return };
            rate.get_or_init(|| Ok(found));
        }
    }

    /// Operations a second on the type of `job`'s first input, measured now unless that has been done. `None` if the device has
    /// no unit for that type.
    pub fn rate(
        &self,
        executor: &mut Executor<'_>,
        device: usize,
        job: &Job,
    ) -> Option<Result<f64, Unmeasured>> {
        let (case, rate) = self.cases.iter().find(|(case, _)| serves(case, device, job))?;
        let has_doubts =
            |(_, measured): &Timed| measured.as_ref().is_some_and(|measured| !measured.doubts.is_empty());
        Some(rate.get_or_init(|| rate_of(case, until_trusted(|| time(executor, case), has_doubts))).clone())
    }
}

/// Whether `peak` measures the ceiling of `job` on `device`.
fn serves(peak: &PlannedCase, device: usize, job: &Job) -> bool {
    peak.device == device && peak.work().is_some_and(|work| input_type(&work.choice.job) == input_type(job))
}

fn input_type(job: &Job) -> Option<DType> {
    job.problem.buffers().find(|buffer| buffer.role.is_input()).map(|buffer| buffer.dtype)
}

type Timed = (CaseResult, Option<Measurement>);

fn time(executor: &mut Executor<'_>, case: &PlannedCase) -> Timed {
    let sampling = Sampling {
        method: None,
        hot: true,
        sustained: false,
        // Ones draw little power. A card at its limit is still held down by the case before.
        allow_power_limit: false,
        budget: Duration::ZERO,
        risk: 0.05,
        rival: None,
    };
    executor.run_aside(case, Request::Sample(Box::new(sampling)))
}

fn rate_of(case: &PlannedCase, (result, measured): Timed) -> Result<f64, Unmeasured> {
    match measured.zip(case.work().and_then(|work| work.choice.job.flops)) {
        Some((measured, _)) if !measured.doubts.is_empty() => Err(Unmeasured(measured.doubts.join("; "))),
        Some((measured, flops)) => Ok(flops as f64 / measured.time.median * 1e6),
        None => {
            Err(Unmeasured(result.message.unwrap_or_default().lines().next().unwrap_or_default().to_owned()))
        }
    }
}
