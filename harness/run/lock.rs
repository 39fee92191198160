//! Keeps other wavecheck processes off a GPU while it is timed.

use crate::support::process::interrupted;
use crate::toolchain::device::Device;
use std::fs::{File, Permissions, TryLockError};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

/// Held for a whole run: shared for `run`, exclusive for `bench`.
pub struct GpuLock {
    _file: Option<File>,
}

impl GpuLock {
    /// Waits for the GPU's lock, exclusive if `alone`. Calls `note` if it has to wait, or cannot lock at all.
    pub fn take(device: &Device, alone: bool, note: &dyn Fn(String)) -> Self {
        if device.emulated_because.is_some() {
            // Each emulated card is its own, though they all have one address.
            return Self { _file: None };
        }
        // The lock is not in `TMPDIR`, which differs between the users and jobs that must share the lock.
        let card = device.pci_address.as_deref().unwrap_or(&device.id);
        let path = PathBuf::from(format!("/tmp/wavecheck-gpu-{}.lock", crate::results::history::slug(card)));
        if let Ok(created) = File::create_new(&path) {
            let _ = created.set_permissions(Permissions::from_mode(0o444));
        }
        let locked = File::open(&path).and_then(|file| {
            let mut told = false;
            while !interrupted() {
                match if alone { file.try_lock() } else { file.try_lock_shared() } {
                    Ok(()) => break,
                    Err(TryLockError::Error(error)) => return Err(error),
                    Err(TryLockError::WouldBlock) if std::mem::replace(&mut told, true) => {}
                    Err(TryLockError::WouldBlock) => {
                        note(format!("waiting for another wavecheck to finish with {}", device.id))
                    }
                }
                std::thread::sleep(Duration::from_millis(100));
            }
            Ok(file)
        });
        let unlocked = |error: &std::io::Error| {
            note(format!("cannot lock {}: {error}; going on without it", path.display()))
        };
        Self { _file: locked.inspect_err(unlocked).ok() }
    }
}
