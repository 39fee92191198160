//! The most that each card's matrix units can do, found by verifying and timing the kernels of `suites/gemm/ceiling`.

use super::retake::until_trusted;
use crate::measure::{Request, Sampling};
use crate::model::number::DType;
use crate::plan::{Job, VariantChoice};
use crate::run::planned::{RunMatrix, plan_cases};
use crate::run::{Executor, PlannedCase, Run, Suites};
use crate::suite::{self, Filter, Purpose};
use crate::support::exit::ExitError;
use crate::toolchain::compile::{self, Cache, Profile};
use std::sync::OnceLock;
use std::time::Duration;

/// Why a card that has a matrix unit for a type has no figure for it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the matrix units' ceiling is unknown: {0}")]
pub struct Unmeasured(String);

/// For each device and each type that it has a unit for, the case that measures it and what that found.
#[derive(Default)]
pub struct Peaks(Vec<(PlannedCase, OnceLock<Result<f64, Unmeasured>>)>);

impl Peaks {
    pub fn plan(run: &Run) -> Result<Self, ExitError> {
        let bundled = Cache::open().unpack(suite::bundled());
        let bundled = bundled
            .map_err(|error| ExitError::machine(format!("cannot unpack the bundled suites: {error}")))?;
        let suites = Suites::load(vec![bundled.join("gemm/ceiling")], false, &run.table)?;
        let builds = [compile::Options { profile: Profile::Release, ..run.request.builds[0].clone() }];
        let matrix = RunMatrix { devices: &run.devices, builds: &builds, breadth: &VariantChoice::First };
        let cases = plan_cases(&suites.cases(&Filter::default(), &[Purpose::Bench])?, &matrix)?;
        Ok(Self(cases.into_iter().map(|case| (case, OnceLock::new())).collect()))
    }

    /// Operations a second on the type of `job`'s first input, measured when first asked for. `None` if the device has
    /// no unit for that type.
    pub fn rate(
        &self,
        executor: &mut Executor<'_>,
        device: usize,
        job: &Job,
    ) -> Option<Result<f64, Unmeasured>> {
        let (case, rate) = self.0.iter().find(|(case, _)| {
            case.device == device
                && case.work().is_some_and(|work| input_type(&work.choice.job) == input_type(job))
        })?;
        Some(rate.get_or_init(|| measure(executor, case)).clone())
    }
}

fn input_type(job: &Job) -> Option<DType> {
    job.problem.buffers().find(|buffer| buffer.role.is_input()).map(|buffer| buffer.dtype)
}

fn measure(executor: &mut Executor<'_>, case: &PlannedCase) -> Result<f64, Unmeasured> {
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
    let (result, measured) = until_trusted(
        || executor.run_aside(case, Request::Sample(Box::new(sampling.clone()))),
        |(_, measured)| measured.as_ref().is_some_and(|measured| !measured.doubts.is_empty()),
    );
    match measured.zip(case.work().and_then(|work| work.choice.job.flops)) {
        Some((measured, _)) if !measured.doubts.is_empty() => Err(Unmeasured(measured.doubts.join("; "))),
        Some((measured, flops)) => Ok(flops as f64 / measured.time.median * 1e6),
        None => {
            Err(Unmeasured(result.message.unwrap_or_default().lines().next().unwrap_or_default().to_owned()))
        }
    }
}
