//! Runs a night across machines: starts its shards, on Slurm or locally, then merges and judges their records.

mod conclude;
mod config;
mod gather;
mod judge;
mod layers;
pub mod local;
mod merge;
mod night;
mod placement;
mod prepare;
mod previous;
mod script;
pub mod slurm;
mod submit;
mod summary;
mod wait;

pub use conclude::conclude;
pub use config::{Fleet, Machine};
pub use judge::NightResult;
pub use night::{Night, Plan, Stage};
pub use prepare::{NightRequest, plan_night};
pub use script::create_folder;
pub use submit::{dry_run_jobs, submit};
pub use wait::{abandon, merge_now, wait};
