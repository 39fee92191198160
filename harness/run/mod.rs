//! Carries out `run`, `hunt`, `bench` and `build`: plans the cases, takes them through workers, and makes the record.

mod ad_hoc;
mod bench;
mod build;
mod command;
mod conclude;
mod describe;
mod execute;
mod executor;
mod fingerprint;
mod hunt;
mod lock;
mod planned;
mod prepare;
mod program;
mod request;
mod resume;
mod revision;
mod schedule;
mod suites;
mod task;
mod warm;
mod witness;
mod worker;

pub use bench::{Bench, BenchOptions, rehearse};
pub use build::{BuildRequest, exit_for_build};
pub use conclude::{exit_for, unmet_requirement};
pub use execute::{Conclusion, Finished, Observer};
pub use executor::{Executor, Settings};
pub use hunt::{DrawCounts, HuntEvent, HuntOptions, HuntOutcome, is_cut_short};
pub use lock::GpuLock;
pub use planned::{Action, PlannedCase};
pub use prepare::Run;
pub use program::{ProgramRecord, ProgramRequest};
pub use request::{AssumedVersions, Request, new_seed};
pub use suites::Suites;
pub use worker::serve;
