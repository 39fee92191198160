//! Sets a virtual card up, and gives a program the environment in which it finds that card and no other.

use super::log::Summary;
use super::protocol::{FOLDER, SOCKET};
use super::server::Server;
use super::settings::Settings;
use super::topology;
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libwavecheck_card.so"));
const LIBRARY_NAME: &str = "libwavecheck_card.so";

const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);

/// ROCr's own settings, by which the card sees each allocation apart.
const RUNTIME_SETTINGS: [(&str, &str); 3] = [
    ("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1"),
    // Nothing is mapped for 8 MiB on either side of an allocation, so an overrun lands in no other.
    ("HSA_SVM_GUARD_PAGES", "2048"),
    // Signals and queues then lie in memory that both processes map, where atomics work.
    ("HSA_USERPTR_FOR_PAGED_MEM", "0"),
];

/// The starts of the variables that are about the machine's real GPUs, or about another emulator.
const ABOUT_REAL_GPUS: [&str; 6] = [
    "ROCR_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "CUDA_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
    "HSA_OVERRIDE_GFX_VERSION",
    "HSA_MODEL_",
];

#[derive(Debug, thiserror::Error)]
pub enum CardError {
    #[error("a card is one chip, and {0} stands for several; name one of them, such as gfx1101")]
    Generic(String),
    #[error("cannot set up the virtual card in {}: {source}", .folder.display())]
    Files { folder: PathBuf, source: io::Error },
}

/// A virtual card. It serves programs until it is dropped.
pub struct Card {
    server: Arc<Server>,
    /// The path by which programs reach `_folder`.
    path: PathBuf,
    _files: [File; 2],
    _folder: tempfile::TempDir,
}

/// A path to an open file of this process. It is short enough for a socket, and has no space to break `LD_PRELOAD`.
fn path_of(file: &File) -> PathBuf {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into()
}

impl Card {
    /// Its files go into a new folder inside `parent`.
    pub fn open(settings: Settings, parent: &Path) -> Result<Self, CardError> {
        if settings.target.processor.version() == 0 {
            return Err(CardError::Generic(settings.target.processor.name));
        }
        Self::set_up(settings, parent)
            .map_err(|source| CardError::Files { folder: parent.to_owned(), source })
    }

    fn set_up(settings: Settings, parent: &Path) -> io::Result<Self> {
        let private = std::fs::Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix("wavecheck-card-").permissions(private).tempdir_in(parent)?;
        let opened = File::open(folder.path())?;
        let path = path_of(&opened);
        topology::write(&path, &settings)?;
        // In memory, it can be loaded even where temporary files cannot be executed.
        let mut library = File::from(memfd_create(LIBRARY_NAME, MFdFlags::MFD_CLOEXEC)?);
        library.write_all(LIBRARY)?;
        std::os::unix::fs::symlink(path_of(&library), path.join(LIBRARY_NAME))?;
        let (listener, server) = (UnixListener::bind(path.join(SOCKET))?, Arc::new(Server::new(settings)));
        let listening = Arc::clone(&server);
        std::thread::Builder::new().spawn(move || listening.listen(&listener))?;
        Ok(Self { server, path, _files: [opened, library], _folder: folder })
    }

    /// Makes `command`, and whatever it starts, run on this card.
    pub fn connect(&self, command: &mut Command) {
        let mut variables: std::collections::BTreeMap<OsString, OsString> = std::env::vars_os().collect();
        variables.extend(command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into()))));
        for name in variables.keys() {
            if ABOUT_REAL_GPUS.iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        // A sanitizer's library insists on coming first. An outer card's must give way.
        let earlier = variables.remove(&OsString::from("LD_PRELOAD")).unwrap_or_default();
        let earlier = earlier.to_string_lossy().replace(' ', ":");
        let mut libraries: Vec<&str> =
            earlier.split(':').filter(|path| !path.is_empty() && !path.ends_with(LIBRARY_NAME)).collect();
        let own = self.path.join(LIBRARY_NAME).display().to_string();
        libraries.push(&own);
        command.env("LD_PRELOAD", libraries.join(":")).env(FOLDER, &self.path).envs(RUNTIME_SETTINGS);
        let xnack = topology::feature(&self.server.settings.target, "xnack") == Some(true);
        command.env("HSA_XNACK", if xnack { "1" } else { "0" });
    }

    /// Calls `wait`, which waits for a program that has been started. Meanwhile `say` gets a line now and then.
    pub fn showing_progress<T>(&self, say: fn(&str), wait: impl FnOnce() -> T) -> T {
        // A parallel test runner makes many connections. The program has started, so its own limit stays as it was.
        let _ = getrlimit(Resource::RLIMIT_NOFILE)
            .and_then(|(_, most)| setrlimit(Resource::RLIMIT_NOFILE, most, most));
        let (start, (waiting, ended)) = (Instant::now(), mpsc::channel::<()>());
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    say(&format!("after {} s, {}", start.elapsed().as_secs(), self.server.log.progress()));
                }
            });
            let _waiting = waiting;
            wait()
        })
    }

    /// What has run, and what was found, since the last call.
    pub fn take_summary(&self) -> Summary {
        self.server.log.take_summary()
    }

    /// Gives up any kernel that is still running.
    pub fn finish(self) -> Summary {
        self.server.close();
        self.server.log.summary()
    }
}

impl Drop for Card {
    fn drop(&mut self) {
        self.server.close();
        // This wakes the listener, which then ends.
        let _ = UnixStream::connect(self.path.join(SOCKET));
    }
}
