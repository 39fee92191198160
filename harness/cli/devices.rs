//! `wavecheck devices`.

use crate::cli::output::Output;
use crate::project::Project;
use crate::report::devices::{record, table};
use crate::support::exit::{Exit, ExitError};
use crate::toolchain::device::Survey;
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The ROCm installation to use
    #[arg(long, value_name = "PATH")]
    rocm: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    /// This only lists, so a machine with no usable GPU still gives exit 0.
    pub fn run(self, project: &Project) -> Result<Exit, ExitError> {
        let gpus = Survey::take(self.rocm.as_deref().or(project.rocm.as_deref()))?.gpus(&project.table);
        if gpus.is_empty() {
            self.output.say("no GPU: this machine has none from AMD or NVIDIA; `--device sim` simulates one, and `--device emu` emulates one");
        } else {
            self.output.say(table(&gpus));
        }
        self.output.json(&json!({ "devices": gpus.iter().map(record).collect::<Vec<_>>() }))?;
        Ok(Exit::Success)
    }
}
