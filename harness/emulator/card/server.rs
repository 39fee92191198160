//! Takes the connections of a program's processes, each on a thread of its own.
#![allow(unsafe_code)]

use super::driver;
use super::log::{Log, locked};
use super::process::Process;
use super::protocol::{self, Request};
use super::settings::Settings;
use crate::model::status::Fault;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, getsockopt, recvmsg, sockopt::PeerCredentials};
use nix::unistd::Pid;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, IoSliceMut, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

/// A process, and the thread that works for it.
type Attached = (Arc<Process>, JoinHandle<()>);

pub struct Server {
    pub settings: Arc<Settings>,
    pub log: Arc<Log>,
    /// By number.
    processes: Mutex<HashMap<u64, Attached>>,
    is_closed: AtomicBool,
}

impl Server {
    pub fn new(settings: Settings) -> Self {
        let log = Arc::new(Log::new(settings.announce));
        Self {
            settings: Arc::new(settings),
            log,
            processes: Mutex::default(),
            is_closed: AtomicBool::new(false),
        }
    }

    /// Returns at the first connection after `close`.
    pub fn listen(self: &Arc<Self>, listener: &UnixListener) {
        for connection in listener.incoming().take_while(|_| !self.is_closed.load(SeqCst)) {
            let server = Arc::clone(self);
            // A process whose connection is dropped ends itself.
            let started = connection
                .and_then(|connection| std::thread::Builder::new().spawn(move || server.serve(&connection)));
            if let Err(error) = started {
                self.log
                    .found_fault(Fault::error(format!("the virtual card cannot take a connection: {error}")));
                return;
            }
        }
    }

    /// Gives up what is still running, and waits until all that was found is in the log.
    pub fn close(&self) {
        self.is_closed.store(true, SeqCst);
        let numbers: Vec<u64> = locked(&self.processes).keys().copied().collect();
        numbers.into_iter().for_each(|number| self.detach(number));
    }

    fn detach(&self, number: u64) {
        // The lock is held throughout, so that `close` cannot overtake a process that is being detached.
        let mut processes = locked(&self.processes);
        if let Some((process, worker)) = processes.remove(&number) {
            process.end();
            let _ = worker.join();
        }
    }

    fn serve(&self, mut connection: &UnixStream) -> io::Result<()> {
        let (mut request, files) = first_request(connection)?;
        if request[0] == protocol::ATTACH {
            return self.attach(connection, files, request[2]).inspect_err(|error| {
                self.log
                    .found_fault(Fault::error(format!("a process cannot open the virtual card: {error}")));
            });
        }
        let process = locked(&self.processes).get(&request[1]).map(|(process, _)| Arc::clone(process));
        let process = process.ok_or(io::ErrorKind::NotFound)?;
        loop {
            let [call, _, arguments @ ..] = request;
            let answer = catch_unwind(AssertUnwindSafe(|| driver::answer(&process, call, arguments)));
            let answer = answer.map_err(|_| process.abandon()).map_err(|()| io::ErrorKind::Other)?;
            connection.write_all(&answer.unwrap_or_else(|errno| -(errno as i64)).to_ne_bytes())?;
            connection.read_exact(bytemuck::bytes_of_mut(&mut request))?;
        }
    }

    /// Returns when the process has ended.
    fn attach(&self, mut connection: &UnixStream, files: Vec<File>, code_objects: u64) -> io::Result<()> {
        let files = files.try_into().map_err(|_| io::Error::other("too many files are open"))?;
        let pid = Pid::from_raw(getsockopt(connection, PeerCredentials)?.pid());
        let process = Arc::new(Process::new(pid, files, code_objects, &self.settings, &self.log)?);
        let (number, served) = (process.number, Arc::clone(&process));
        let worker = std::thread::Builder::new().spawn(move || {
            catch_unwind(AssertUnwindSafe(|| served.work())).unwrap_or_else(|_| served.abandon());
        })?;
        locked(&self.processes).insert(number, (process, worker));
        // Nothing more is sent on this connection, so the read ends with the process.
        let _ = connection.write_all(&number.to_ne_bytes()).and_then(|()| connection.read_exact(&mut [0]));
        self.detach(number);
        Ok(())
    }
}

/// A connection's first request, with the files that came along.
fn first_request(connection: &UnixStream) -> io::Result<(Request, Vec<File>)> {
    let (mut request, mut room) = (Request::default(), nix::cmsg_space!([i32; 2]));
    let mut pieces = [IoSliceMut::new(bytemuck::bytes_of_mut(&mut request))];
    let flags = MsgFlags::MSG_WAITALL | MsgFlags::MSG_CMSG_CLOEXEC;
    let message = recvmsg::<()>(connection.as_raw_fd(), &mut pieces, Some(&mut room), flags)?;
    let mut files = Vec::new();
    for control in message.cmsgs()? {
        if let ControlMessageOwned::ScmRights(descriptors) = control {
            // SAFETY: the kernel has just made these descriptors, so nothing else owns them.
            files.extend(descriptors.into_iter().map(|descriptor| unsafe { File::from_raw_fd(descriptor) }));
        }
    }
    let is_whole = message.bytes == size_of::<Request>();
    is_whole.then_some((request, files)).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
}
