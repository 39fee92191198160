//! What is kept from run to run: baselines, the history, and other tools' results imported into it.

pub mod baseline;
pub mod build_changes;
pub mod history;
pub mod import;
