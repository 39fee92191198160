//! The supervisor's handle on one worker.

use super::{channel::ROLE_FLAG, family, frame, interrupted};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde::{Serialize, de::DeserializeOwned};
use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// How much of the end of a worker's output is kept.
const OUTPUT_KEPT: usize = 16 * 1024;
const PIPE_CAPACITY: usize = 64 * 1024;
/// How often a wait looks for Ctrl-C.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long a killed worker may take to go. One stuck in a GPU driver is then left to the system.
const REAP_LIMIT: Duration = Duration::from_secs(5);

/// How long to wait for our own SIGTERM once a worker dies of one. Slurm and systemd signal processes one by one.
const SIGNAL_SPREAD: Duration = Duration::from_secs(2);

/// Why a worker gave no answer. It has been killed, and must be replaced.
#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    #[error("gave no answer within {} s", .0.as_secs_f64())]
    Timeout(Duration),
    /// Holds how it ended, such as `was killed by SIGSEGV`.
    #[error("{0}")]
    Died(String),
    #[error("was interrupted")]
    Interrupted,
}

/// A child process that runs this same program in a given role. Dropping it kills its process group.
pub struct Worker {
    child: Child,
    ended: bool,
    kills_descendants: bool,
    socket: UnixStream,
    replies: Receiver<Vec<u8>>,
    output: Arc<Output>,
    collector: JoinHandle<()>,
}

impl Worker {
    /// Starts a worker with `environment` added to this process's own.
    pub fn spawn(role: &str, environment: &[(OsString, OsString)]) -> io::Result<Self> {
        Self::spawn_with(role, |command| _ = command.envs(environment.iter().cloned()))
    }

    /// Starts a worker whose command `adjust` has seen first.
    pub fn spawn_with(role: &str, adjust: impl FnOnce(&mut Command)) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let (pipe, sink) = io::pipe()?;
        // This link still leads to the running build after a newer one has replaced the file.
        let mut command = Command::new("/proc/self/exe");
        adjust(&mut command);
        let child = command
            .arg0(std::env::args_os().next().unwrap_or_default())
            .arg(format!("{ROLE_FLAG}{role}"))
            .stdin(OwnedFd::from(theirs))
            .stdout(sink.try_clone()?)
            .stderr(sink)
            .process_group(0)
            .spawn()?;
        // It holds the worker's ends open.
        drop(command);
        let (sender, replies) = mpsc::channel();
        let incoming = socket.try_clone()?;
        thread::spawn(move || while frame::read(&incoming).is_ok_and(|body| sender.send(body).is_ok()) {});
        let output = Arc::new(Output { pipe, kept: Mutex::default() });
        let collector = thread::spawn({
            let output = Arc::clone(&output);
            move || while output.collect(PollTimeout::NONE) {}
        });
        Ok(Self { child, ended: false, kills_descendants: false, socket, replies, output, collector })
    }

    /// Ending the worker then also kills descendants that left its process group, as users' programs may.
    pub fn killing_descendants(mut self) -> Self {
        self.kills_descendants = true;
        self
    }

    pub fn send(&mut self, request: &impl Serialize) -> Result<(), WorkerError> {
        frame::write(&self.socket, request).map_err(|error| match error.kind() {
            io::ErrorKind::Other => WorkerError::Died(format!("could not be sent its task: {error}")),
            _ => self.died(),
        })
    }

    /// Waits at most `limit` for the next message.
    pub fn receive<T: DeserializeOwned>(&mut self, limit: Duration) -> Result<T, WorkerError> {
        let start = Instant::now();
        let lost = loop {
            match self.replies.recv_timeout(POLL_INTERVAL.min(limit)) {
                Ok(body) => match rmp_serde::from_slice(&body) {
                    Ok(message) => return Ok(message),
                    Err(error) => break WorkerError::Died(format!("sent a damaged message ({error})")),
                },
                Err(_) if interrupted() => break WorkerError::Interrupted,
                Err(RecvTimeoutError::Disconnected) => return Err(self.died()),
                Err(RecvTimeoutError::Timeout) if start.elapsed() >= limit => {
                    break WorkerError::Timeout(limit);
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        };
        self.end();
        Err(lost)
    }

    /// The end of what the worker has printed since the last call.
    pub fn take_output(&mut self) -> String {
        // The collector may not yet have read what the worker printed just before its reply.
        self.output.collect(PollTimeout::ZERO);
        let bytes = std::mem::take(&mut *self.output.kept.lock().expect("the collector does not panic"));
        String::from_utf8_lossy(&bytes).trim().to_owned()
    }

    /// Ends the worker, and returns the rest of what it printed.
    pub fn finish(mut self) -> String {
        self.end();
        self.take_output()
    }

    fn died(&mut self) -> WorkerError {
        let status = self.end();
        if status.and_then(|status| status.signal()) == Some(Signal::SIGTERM as i32) {
            let start = Instant::now();
            while !interrupted() && start.elapsed() < SIGNAL_SPREAD {
                thread::sleep(POLL_INTERVAL);
            }
        }
        if interrupted() {
            return WorkerError::Interrupted;
        }
        WorkerError::Died(status.map_or_else(|| "stopped answering".to_owned(), ending))
    }

    fn end(&mut self) -> Option<ExitStatus> {
        if std::mem::replace(&mut self.ended, true) {
            return None;
        }
        // The group is killed before its leader is reaped, since the id may be reused after that.
        let leader = Pid::from_raw(self.child.id().cast_signed());
        if self.kills_descendants {
            family::kill_descendants(leader);
        }
        let _ = killpg(leader, Signal::SIGKILL);
        let start = Instant::now();
        let mut status = None;
        while start.elapsed() < REAP_LIMIT && (status.is_none() || !self.collector.is_finished()) {
            thread::sleep(Duration::from_micros(500));
            status = self.child.try_wait().ok().flatten();
        }
        status
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.end();
    }
}

/// How a process ended, such as `exited with code 1` or `was killed by SIGSEGV`.
pub fn ending(status: ExitStatus) -> String {
    let signal = status.signal().and_then(|signal| Signal::try_from(signal).ok());
    match status.code() {
        Some(code) => format!("exited with code {code}"),
        None => format!("was killed by {}", signal.map_or("a signal", Signal::as_str)),
    }
}

/// What a worker prints.
struct Output {
    pipe: PipeReader,
    /// Locked for each read of the pipe, so that no byte is ever out of the pipe and not yet in here.
    kept: Mutex<Vec<u8>>,
}

impl Output {
    /// Waits for output, and takes in as much as the pipe holds. Returns false once the pipe has closed.
    fn collect(&self, patience: PollTimeout) -> bool {
        let is_ready =
            |patience| poll(&mut [PollFd::new(self.pipe.as_fd(), PollFlags::POLLIN)], patience) == Ok(1);
        is_ready(patience);
        let mut kept = self.kept.lock().expect("reading a pipe does not panic");
        if !is_ready(PollTimeout::ZERO) {
            return true;
        }
        let mut chunk = [0; PIPE_CAPACITY];
        let Ok(count @ 1..) = (&self.pipe).read(&mut chunk) else { return false };
        kept.extend_from_slice(&chunk[..count]);
        let excess = kept.len().saturating_sub(OUTPUT_KEPT);
        kept.drain(..excess);
        true
    }
}
