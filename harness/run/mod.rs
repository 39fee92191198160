//! Takes planned cases through workers, and turns what comes back into results.

mod command;
mod conclude;
mod describe;
mod executor;
mod lock;
mod planned;
mod schedule;
mod serve;
mod task;
mod warm;

pub use conclude::{exit_for, unmet_requirement};
pub use executor::{Executor, Settings};
pub use lock::GpuLock;
pub use planned::{Action, PlannedCase, Scope, Work, agenda};
pub use schedule::schedule;
pub use serve::serve;
pub use warm::warm_cache;
