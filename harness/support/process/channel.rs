//! The worker's end of the connection.

use super::{family, frame};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{Signal, killpg};
use serde::{Serialize, de::DeserializeOwned};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

pub(super) const ROLE_FLAG: &str = "--wavecheck-worker=";

/// The role that this process was started in, if it is a worker.
pub fn role() -> Option<String> {
    Some(std::env::args_os().nth(1)?.to_str()?.strip_prefix(ROLE_FLAG)?.to_owned())
}

/// A worker's connection to its supervisor.
pub struct Channel {
    socket: UnixStream,
}

impl Channel {
    /// Takes over the socket that arrived as standard input. From then on, when the supervisor
    /// goes away, even by `kill -9`, this process and all that it started are killed.
    pub fn open() -> io::Result<Self> {
        let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
        socket.peer_addr()?;
        // Compilers must not inherit the socket, or it would outlive a dead worker.
        nix::unistd::dup2_stdin(std::fs::File::open("/dev/null")?)?;
        // A crash is a result here, and a GPU process's core file runs to gigabytes.
        setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
        let watched = socket.try_clone()?;
        std::thread::spawn(move || {
            // With no events asked for, only a hang-up ends the wait.
            while poll(&mut [PollFd::new(watched.as_fd(), PollFlags::empty())], PollTimeout::NONE).is_err() {}
            family::kill_own();
            let _ = killpg(nix::unistd::getpid(), Signal::SIGKILL);
        });
        Ok(Self { socket })
    }

    /// The next request, or `None` once the supervisor has gone.
    pub fn receive<T: DeserializeOwned>(&self) -> Option<T> {
        let body = frame::read(&self.socket).ok()?;
        Some(rmp_serde::from_slice(&body).expect("supervisor and worker are one build"))
    }

    pub fn send(&self, message: &impl Serialize) {
        // A failed write means that the supervisor has gone, and the thread that `open` started ends this process.
        let _ = frame::write(&self.socket, message);
    }
}
