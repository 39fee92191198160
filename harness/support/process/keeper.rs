//! Runs a user's program in the foreground, so that nothing it starts outlives this process, even after `kill -9`.
//!
//! A process that is killed cannot tidy up. So a second one, the keeper, stands between it and the program.

use super::channel::ROLE_FLAG;
use super::family;
use super::interrupt::watch_for_interrupts;
use nix::unistd::getppid;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::Duration;

pub const ROLE: &str = "keeper";

const LOOK_INTERVAL: Duration = Duration::from_millis(100);

/// A command that runs `words` under a keeper, and exits with their [`code`].
pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg0(std::env::args_os().next().unwrap_or_default()).arg(format!("{ROLE_FLAG}{ROLE}"));
    command.arg(std::process::id().to_string()).args(words);
    command
}

/// The exit code as a shell gives it, with 128 added to the number of a fatal signal.
pub fn code(status: ExitStatus) -> u8 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
}

#[derive(Debug, thiserror::Error)]
#[error("cannot start `{}`: {source}", .program.display())]
pub struct StartError {
    program: OsString,
    source: io::Error,
}

/// The keeper's own work.
pub fn keep() -> Result<u8, StartError> {
    let mut words = std::env::args_os().skip(2);
    let (parent, program) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    family::adopt_orphans();
    // Ctrl-C reaches the program itself, and the keeper must outlast it.
    watch_for_interrupts();
    let unstarted = |source| StartError { program: program.clone(), source };
    let mut child = Command::new(&program).args(words).spawn().map_err(unstarted)?;
    std::thread::spawn(move || {
        while parent == *getppid().to_string() {
            std::thread::sleep(LOOK_INTERVAL);
        }
        family::kill_own();
    });
    let status = family::wait_among_orphans(&mut child).map_err(unstarted);
    family::kill_own();
    status.map(code)
}
