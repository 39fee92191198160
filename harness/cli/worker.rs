//! The entry of a process that wavecheck started as one of its workers.

use super::output::finish;
use crate::support::exit::{Exit, ExitError};
use crate::support::process::{self, Channel, keeper};
use crate::toolchain::{compile, device};
use crate::verify::Closures;
use crate::{backend, doctor, run};
use std::process::ExitCode;

/// Does a worker's work, if this process was started as one.
pub fn serve_if_worker(closures: &Closures) -> Option<ExitCode> {
    let role = process::role()?;
    if role == keeper::ROLE {
        return Some(finish(keeper::keep().map_err(ExitError::usage)));
    }
    let channel =
        Channel::open().map_err(|error| ExitError::usage(format!("only wavecheck starts workers: {error}")));
    Some(finish(channel.map(|channel| {
        // Each of these returns at once unless the role is its own.
        run::serve(&role, &channel, closures.clone());
        device::serve(&role, &channel);
        backend::serve(&role, &channel);
        doctor::serve(&role, &channel);
        compile::batch::serve(&role, &channel);
        Exit::Success
    })))
}
