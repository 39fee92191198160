//! The flags of `compare`.

use crate::cli::bench::percent;
use crate::cli::output::Output;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The older record, from --json or a history
    pub(super) old: PathBuf,
    /// The newer record
    pub(super) new: PathBuf,
    /// The change in time that counts, for tests that set none [default: 3]
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub(super) threshold: Option<f64>,
    /// Let the failures that the older record has too leave the exit code 0
    #[arg(long)]
    pub(super) allow_known: bool,
    /// Let times that cannot be compared leave the exit code 0
    #[arg(long)]
    pub(super) allow_uncompared: bool,
    #[command(flatten)]
    pub(super) output: Output,
}
