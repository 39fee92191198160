//! This process's connection to the card.

use crate::libc::{self, MessageHeader, Rights};
use crate::protocol::{self, Request};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Link {
    /// A forked child must attach on its own.
    pid: u32,
    number: u64,
    socket: PathBuf,
    /// The card's memory. Device files are copies of this one, so the runtime's own `mmap` calls need no help.
    pub memory: File,
    /// A thread may wait for long in a call, so each call has a connection to itself.
    idle: Mutex<Vec<UnixStream>>,
    _lifeline: UnixStream,
}

static LINK: Mutex<Option<&Link>> = Mutex::new(None);

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn folder() -> PathBuf {
    // With the variable gone, real GPUs must still stay hidden.
    std::env::var_os(protocol::FOLDER).map_or_else(|| "/dev/null".into(), PathBuf::from)
}

/// The link, if this process has opened the card.
pub fn current() -> Option<&'static Link> {
    locked(&LINK).filter(|link| link.pid == std::process::id())
}

/// Opens the card, unless this process has done so.
pub fn attach() -> io::Result<&'static Link> {
    let mut link = locked(&LINK);
    match link.filter(|link| link.pid == std::process::id()) {
        Some(link) => Ok(link),
        None => Ok(link.insert(Box::leak(Box::new(Link::new()?)))),
    }
}

fn bytes(request: Request) -> [[u8; 8]; 6] {
    request.map(u64::to_ne_bytes)
}

fn answer(mut connection: &UnixStream) -> io::Result<i64> {
    let mut word = [0; 8];
    connection.read_exact(&mut word).map(|()| i64::from_ne_bytes(word))
}

impl Link {
    fn new() -> io::Result<Self> {
        let socket = folder().join(protocol::SOCKET);
        let lifeline = UnixStream::connect(&socket)?;
        // SAFETY: the name ends in a NUL, and nothing else owns the new file.
        let memory = match unsafe { libc::memfd_create(c"wavecheck-card".as_ptr(), libc::SEALABLE) } {
            ..0 => return Err(io::Error::last_os_error()),
            // SAFETY: as above.
            file => unsafe { File::from_raw_fd(file) },
        };
        // Handing this over needs no right to trace the process.
        let own = File::options().read(true).write(true).open("/proc/self/mem")?;
        let request = bytes([protocol::ATTACH, 0, libc::of_rocr(c"_amdgpu_r_debug") as u64, 0, 0, 0]);
        let piece = [request.as_ptr() as usize, size_of_val(&request)];
        let (size, files) = (size_of::<Rights>(), [memory.as_raw_fd(), own.as_raw_fd()]);
        let rights = Rights { size, level: 1, kind: 1, files };
        let (pieces, control) = (&raw const piece, &raw const rights);
        let message = MessageHeader {
            name: 0,
            name_size: 0,
            pieces,
            piece_count: 1,
            control,
            control_size: size,
            flags: 0,
        };
        // SAFETY: all that the message points to outlives the call.
        if unsafe { libc::sendmsg(lifeline.as_raw_fd(), &raw const message, 0) } < 0 {
            return Err(io::Error::last_os_error());
        }
        let number = answer(&lifeline)? as u64;
        Ok(Self {
            pid: std::process::id(),
            number,
            socket,
            memory,
            idle: Mutex::default(),
            _lifeline: lifeline,
        })
    }

    /// Whether `file` is the card's memory.
    pub fn owns(&self, file: &File) -> bool {
        let identity = |file: &File| file.metadata().ok().map(|found| (found.dev(), found.ino()));
        identity(file) == identity(&self.memory)
    }

    /// Ends the process if the card has gone, since its work would never finish.
    pub fn call(&self, call: u64, [a, b, c, d]: [u64; 4]) -> i64 {
        let idle = locked(&self.idle).pop();
        let answered =
            idle.map_or_else(|| UnixStream::connect(&self.socket), Ok).and_then(|mut connection| {
                connection.write_all(bytes([call, self.number, a, b, c, d]).as_flattened())?;
                answer(&connection).inspect(|_| locked(&self.idle).push(connection))
            });
        answered.unwrap_or_else(|error| {
            let _ = writeln!(io::stderr(), "wavecheck: the virtual card no longer answers: {error}");
            libc::_exit(3)
        })
    }
}
