//! Compiles on every core before a GPU, which takes one case at a time, starts.

use super::PlannedCase;
use crate::plan::Code;
use crate::toolchain::compile::batch::{Task, build_all};
use crate::toolchain::device::Device;
use std::collections::HashSet;
use std::num::NonZeroUsize;

/// With fewer programs than this, starting more workers costs more than it saves.
const WORTH_IT: usize = 4;

/// Only fills the cache. A program that does not build is reported by the cases that need it.
pub fn warm_cache(entries: &[(usize, &PlannedCase)], devices: &[Device], jobs: usize, note: impl Fn(String)) {
    let mut seen = HashSet::new();
    let task = |(_, entry): &(usize, &PlannedCase)| {
        let (device, work) = (&devices[entry.device], entry.work()?);
        let (program, target) = (&work.choice.job.program, &device.platform.target);
        let task = Task {
            program: program.clone(),
            target: target.clone(),
            options: work.build.clone(),
            file: None,
        };
        let wanted = !device.is_simulated() && matches!(program.code, Code::Source(_));
        (wanted && seen.insert((task.program.clone(), task.target.id.clone(), task.options.clone())))
            .then_some(task)
    };
    let tasks: Vec<Task> = entries.iter().filter_map(task).collect();
    if let Some(jobs) = NonZeroUsize::new(jobs).filter(|jobs| jobs.get() > 1 && tasks.len() >= WORTH_IT) {
        note(format!("building {} programs", tasks.len()));
        build_all(&tasks, jobs, || {});
    }
}
