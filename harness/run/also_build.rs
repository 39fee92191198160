//! `run --also-build`: a simulated case counts only if AMD's compiler takes its source too.

use super::build::build_where_able;
use super::conclude::status_for;
use super::{Finished, Observer, PlannedCase, Run};
use crate::backend;
use crate::model::status::{Fault, Status};
use crate::support::exit::ExitError;
use crate::toolchain::compile::batch::Task;
use crate::toolchain::compile::check_job;
use std::collections::HashMap;
use std::num::NonZeroUsize;

/// Starts the note on a result whose code this machine could not build for its target.
pub const NOT_BUILT: &str = "not built for ";

impl Run {
    /// Builds each simulated variant for its target, and then runs the planned cases.
    pub fn build_and_execute(&mut self, observer: &mut dyn Observer) -> Result<Finished, ExitError> {
        self.depends_on("--also-build", &true);
        let devices = self.devices.clone();
        let task = |planned: &PlannedCase| {
            let device = Some(&devices[planned.device])
                .filter(|device| backend::of(device.backend).builds_with_host_compiler())?;
            let (program, options) =
                planned.work().map(|work| (work.choice.job.program.clone(), work.build.clone()))?;
            Some(Task { program, target: device.platform.target.clone(), options, file: None })
        };
        let key = |task: &Task| (task.program.clone(), task.target.id.clone());
        let tasks: HashMap<_, _> =
            self.planned.iter().filter_map(task).map(|task| (key(&task), task)).collect();
        let (keys, tasks): (Vec<_>, Vec<_>) = tasks.into_iter().unzip();
        let workers = NonZeroUsize::new(self.request.settings.jobs).unwrap_or(NonZeroUsize::MIN);
        let built: HashMap<_, _> = keys.into_iter().zip(build_where_able(&tasks, workers, || {})).collect();
        self.execute(observer, &|executor, planned| {
            let Some((task, work)) = task(planned).zip(planned.work()) else { return executor.run(planned) };
            let outcome = built[&key(&task)].as_ref().map_err(Fault::clone);
            match outcome.and_then(|product| check_job(&work.choice.job, &product.signatures)) {
                Ok(()) => executor.run(planned),
                Err(Fault { status: Status::NotRun, message }) => {
                    let mut results = executor.run(planned);
                    results.iter_mut().for_each(|result| {
                        result.notes.push(format!("{NOT_BUILT}{}: {message}", task.target.id))
                    });
                    results
                }
                Err(Fault { status, message }) => {
                    let fault = Fault {
                        status,
                        message: format!(
                            "{message}\nthat was AMD's compiler, building for {}",
                            task.target.id
                        ),
                    };
                    let mut result = planned.result.clone();
                    (result.status, result.message) = status_for(Err(fault), &work.choice.expected);
                    vec![result]
                }
            }
        })
    }
}
