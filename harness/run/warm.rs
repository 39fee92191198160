//! Compiles on every core in advance, since a GPU then takes only one case at a time.

use super::PlannedCase;
use crate::backend;
use crate::plan::Code;
use crate::toolchain::compile::batch::{Task, build_all};
use crate::toolchain::device::Device;
use std::collections::HashSet;
use std::num::NonZeroUsize;

/// With fewer programs than this, starting more workers costs more than it saves.
const FEWEST_PROGRAMS: usize = 4;

/// Only fills the cache. A program that does not build is reported by the cases that need it.
pub fn warm_cache(cases: &[(usize, &PlannedCase)], devices: &[Device], jobs: usize, note: &dyn Fn(String)) {
    let mut seen = HashSet::new();
    let task = |(_, planned): &(usize, &PlannedCase)| {
        let (device, work) = (&devices[planned.device], planned.work()?);
        let (program, target) = (&work.choice.job.program, &device.platform.target);
        let task = Task {
            program: program.clone(),
            target: target.clone(),
            options: work.build.clone(),
            file: None,
        };
        let wanted = !backend::of(device.backend).builds_with_host_compiler()
            && matches!(program.code, Code::Source(_) | Code::Host(..));
        (wanted && seen.insert((task.program.clone(), task.target.id.clone(), task.options.clone())))
            .then_some(task)
    };
    let tasks: Vec<Task> = cases.iter().filter_map(task).collect();
    if let Some(jobs) =
        NonZeroUsize::new(jobs).filter(|jobs| jobs.get() > 1 && tasks.len() >= FEWEST_PROGRAMS)
    {
        note(format!("building {} programs", tasks.len()));
        build_all(&tasks, jobs, || {});
    }
}
