//! Which variant a case gets on a target, and that variant with every expression evaluated. Needs no GPU.

mod choose;
mod command;
mod conditions;
mod evaluator;
mod job;
mod launches;

#[cfg(test)]
mod tests;
mod values;

pub use choose::{Choice, Decision, VariantChoice, decide, decide_for_class};
pub use command::{Call, Invocation};
pub use job::{Code, Job, Launch, Pass, Program};
