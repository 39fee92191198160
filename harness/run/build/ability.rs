//! Tells a program that does not build from a machine that cannot build for its target at all.

use crate::model::status::Fault;
use crate::plan::{Code, Program};
use crate::toolchain::compile::batch::{self, BuildSummary, Task};
use crate::toolchain::compile::{Cache, find_assembler, prelude_folder};
use std::collections::HashMap;
use std::num::NonZeroUsize;

/// Builds `tasks`. One that fails where even an empty kernel does is `not-run`, since that says nothing of its source.
pub fn build_where_able(
    tasks: &[Task],
    workers: NonZeroUsize,
    finished: impl Fn() + Sync,
) -> Vec<Result<BuildSummary, Fault>> {
    let mut known = HashMap::new();
    let judge = |(task, outcome): (&Task, Result<BuildSummary, Fault>)| {
        outcome.map_err(|fault| {
            let options = task.options.for_program(&task.program);
            let inability = match task.program.code {
                Code::Binary(_) => None,
                Code::Assembly(_) => find_assembler(options.rocm.as_deref()).err(),
                Code::Source(_) | Code::Host(..) => {
                    let key = (task.target.id.clone(), options.clone());
                    known
                        .entry(key)
                        .or_insert_with(|| build_empty(Task { options, ..task.clone() }).err())
                        .clone()
                }
            };
            inability.map_or(fault, |cause| Fault::not_run(cause.message.lines().next().unwrap_or_default()))
        })
    };
    tasks.iter().zip(batch::build_all(tasks, workers, finished)).map(judge).collect()
}

fn build_empty(like: Task) -> Result<(), Fault> {
    let program =
        Program::plain(prelude_folder(&Cache::open())?.join("wavecheck/empty.hip"), vec!["empty".to_owned()]);
    let outcome = batch::build_all(&[Task { program, file: None, ..like }], NonZeroUsize::MIN, || {});
    outcome.into_iter().try_for_each(|built| built.map(drop))
}
