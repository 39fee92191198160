//! `Harness`, with which a crate runs its suites under `cargo test` and `cargo bench`.

use super::{Stopwatch, trials};
use crate::cli::run::Args;
use crate::cli::{output, worker};
use crate::project::Project;
use crate::run::{Executor, GpuLock, PlannedCase, Run};
use crate::suite::Purpose;
use crate::support::exit::{Exit, ExitError};
use crate::verify::{Closures, Inputs, Outputs};
use clap::Parser;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

/// Runs a crate's suites from a test or bench target that has `harness = false`.
///
/// Workers are this same program started again, so `main` must reach [`test`](Self::test) or
/// [`bench`](Self::bench) before it does anything else that matters.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     wavecheck::Harness::new("suites").test()
/// }
/// ```
#[derive(Debug)]
pub struct Harness {
    suites: PathBuf,
    device: OsString,
    closures: Closures,
}

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Flags {
    #[command(flatten)]
    run: Args,
}

impl Harness {
    /// `suites` is a suite or a folder of suites. Cargo runs tests from the package's folder.
    pub fn new(suites: impl Into<PathBuf>) -> Self {
        Self { suites: suites.into(), device: "gpu".into(), closures: Closures::default() }
    }

    /// The devices to use, as `--device` takes them, unless `WAVECHECK_DEVICE` names others. The default is `gpu`.
    #[must_use]
    pub fn device(self, selectors: &str) -> Self {
        Self { device: selectors.into(), ..self }
    }

    /// Supplies the reference of each test that says `reference = { closure = "<name>" }`.
    /// It must write every element of every output.
    ///
    /// ```
    /// let harness = wavecheck::Harness::new("suites").reference("square", |inputs, outputs| {
    ///     for (y, x) in outputs.buffer("y").iter_mut().zip(inputs.buffer("x")) {
    ///         *y = x * x;
    ///     }
    /// });
    /// ```
    #[must_use]
    pub fn reference(
        mut self,
        name: &str,
        closure: impl Fn(&Inputs, &mut Outputs) + Send + Sync + 'static,
    ) -> Self {
        self.closures.insert(name, closure);
        self
    }

    /// Runs each of the `cases` as a test of its own, taking libtest's arguments. A skip is listed as ignored.
    /// If there is no usable device, or one on which everything is skipped, a test fails and says so.
    pub fn test(self) -> ExitCode {
        worker::serve_if_worker(&self.closures).unwrap_or_else(|| trials::run(self.prepare(Purpose::Run)))
    }

    /// Calls `each` with the name and the stopwatch of every `bench` case that is not skipped.
    ///
    /// ```no_run
    /// fn main() -> std::process::ExitCode {
    ///     // Lazy, because a worker's arguments are not criterion's.
    ///     let mut criterion = std::cell::LazyCell::new(|| criterion::Criterion::default().configure_from_args());
    ///     wavecheck::Harness::new("suites").bench(|name, stopwatch| {
    ///         criterion.bench_function(name, |b| b.iter_custom(|iterations| stopwatch.time(iterations)));
    ///     })
    /// }
    /// ```
    pub fn bench(self, mut each: impl FnMut(&str, &mut Stopwatch<'_>)) -> ExitCode {
        if let Some(exit) = worker::serve_if_worker(&self.closures) {
            return exit;
        }
        output::finish(self.prepare(Purpose::Bench).and_then(|run| {
            let timed =
                |planned: &&PlannedCase| planned.work().is_some_and(|work| work.choice.expected.is_empty());
            let mut idle: Vec<_> = run.devices.iter().map(|device| &device.id).collect();
            for planned in run.planned.iter().filter(timed) {
                let _lock = GpuLock::take(&run.devices[planned.device], true, &output::note);
                each(
                    &trials::name(&planned.result),
                    &mut Stopwatch::new(Executor::new(&run.devices, &run.request.settings), planned),
                );
                idle.retain(|id| **id != run.devices[planned.device].id);
            }
            idle.first().map_or(Ok(Exit::Success), |id| {
                Err(ExitError::machine(format!("nothing ran on {id}: every bench case is skipped there")))
            })
        }))
    }

    fn prepare(&self, purpose: Purpose) -> Result<Run, ExitError> {
        let device = std::env::var_os("WAVECHECK_DEVICE")
            .filter(|list| !list.is_empty())
            .unwrap_or(self.device.clone());
        let flags =
            Flags::try_parse_from(["--suites".into(), self.suites.clone().into(), "--device".into(), device]);
        flags.map_err(ExitError::usage)?.run.prepare(&Project::find()?, purpose, None)
    }
}
