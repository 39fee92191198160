//! The commands that look at a machine and its files.

mod devices;
mod doctor;
mod inspect;

use super::project::Project;
use crate::support::exit::{Exit, ExitError};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List this machine's GPUs, and why any cannot be used
    Devices(devices::Devices),
    /// Say what is wrong with this machine's GPUs and toolchains, and how to mend it
    Doctor(doctor::Doctor),
    /// List the GPU targets inside libraries, bundles and install trees
    Inspect(inspect::Inspect),
}

impl Command {
    pub fn run(self, project: &Project) -> Result<Exit, ExitError> {
        match self {
            Self::Devices(command) => command.run(project),
            Self::Doctor(command) => command.run(project),
            Self::Inspect(command) => command.run(project),
        }
    }
}

/// Serves `role` if it is one of these commands' worker roles.
pub fn serve(role: &str, channel: &crate::support::process::Channel) {
    crate::toolchain::device::serve(role, channel);
    crate::doctor::serve(role, channel);
}
