//! The commands that set a new user up.

mod init;
mod man;

use super::output;
use crate::suite::SCHEMA;
use crate::support::exit::{Exit, ExitError};
use std::path::Path;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a first suite: a small example, or one for the kernels of a file
    Init(init::Args),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
    /// Print the JSON Schema of suite.toml, for editors
    Schema,
}

impl Command {
    /// `cli` describes the whole command line.
    pub fn run(self, mut cli: clap::Command) -> Result<Exit, ExitError> {
        let mut text = Vec::new();
        match self {
            Self::Init(args) => return init::run(&args),
            Self::Completions { shell } => clap_complete::generate(shell, &mut cli, "wavecheck", &mut text),
            Self::Man => man::render(cli, &mut text).map_err(ExitError::machine)?,
            Self::Schema => text.extend(SCHEMA.bytes()),
        }
        output::write(Path::new("-"), &String::from_utf8_lossy(&text)).map(|()| Exit::Success)
    }
}
