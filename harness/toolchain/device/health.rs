//! What the amdgpu driver tells any user of a card's troubles. It is only ever read.
//!
//! ECC errors are counted in sysfs. Resets and page faults have no file: KFD announces them to whoever listens.

use super::{Device, sysroot};
use crate::model::record::{DriverReport, EccCounts};
use nix::libc;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::{Path, PathBuf};

/// `AMDKFD_IOC_SMI_EVENTS` of Linux's `kfd_ioctl.h`, and two of its `kfd_smi_event`.
const LISTEN: u32 = 0xc008_4b1f;
const PAGE_FAULT: u32 = 1;
const RESET_BEGINS: u32 = 3;
/// The driver's queue holds a few kilobytes.
const MOST_EVENT_BYTES: u64 = 1 << 16;

/// One card, watched from the start of a run.
pub struct Health {
    /// Its folder in sysfs.
    card: PathBuf,
    /// `None` where the driver does not let this process listen.
    events: Option<File>,
    resets: u32,
    page_faults: u32,
}

impl Health {
    pub fn watch(device: &Device) -> Option<Self> {
        let (root, address) = (sysroot::root(), device.pci_address.as_deref()?);
        // KFD gives a partition its number for a PCI function, and the counts are the whole card's.
        let own = root.join("sys/bus/pci/devices").join(address);
        let card = if own.exists() { own } else { own.with_extension("0") };
        let events = sysroot::gpu_id(&root, address).and_then(|id| listen(&root.join("dev/kfd"), id));
        Some(Self { card, events, resets: 0, page_faults: 0 })
    }

    /// The counts so far. A card that is being reset can keep this waiting.
    pub fn read(&mut self) -> DriverReport {
        let mut queued = Vec::new();
        // The driver ends an empty queue with an error, and never blocks.
        self.events.iter().for_each(|events| _ = events.take(MOST_EVENT_BYTES).read_to_end(&mut queued));
        for line in String::from_utf8_lossy(&queued).lines() {
            match line.split(' ').next().and_then(|event| u32::from_str_radix(event, 16).ok()) {
                Some(PAGE_FAULT) => self.page_faults += 1,
                Some(RESET_BEGINS) => self.resets += 1,
                _ => {}
            }
        }
        let heard = |count| self.events.is_some().then_some(count);
        DriverReport {
            resets: heard(self.resets),
            page_faults: heard(self.page_faults),
            ecc: ecc(&self.card),
            sensors: None,
        }
    }
}

/// A file with a line for each page fault and reset from now on.
#[allow(unsafe_code)]
fn listen(kfd: &Path, gpu_id: u32) -> Option<File> {
    let driver = File::options().read(true).write(true).open(kfd).ok()?;
    let mut arguments = [gpu_id, u32::MAX];
    // SAFETY: the request takes two 32-bit integers, and puts a new descriptor in the second, which nothing else owns.
    let mut events = unsafe {
        let answer = libc::ioctl(driver.as_raw_fd(), LISTEN as _, arguments.as_mut_ptr());
        (answer == 0 && arguments[1] != u32::MAX).then(|| File::from_raw_fd(arguments[1].cast_signed()))?
    };
    // The driver's descriptor would be inherited by every worker, and a clone is not.
    events = events.try_clone().ok()?;
    let mask: u64 = 1 << (PAGE_FAULT - 1) | 1 << (RESET_BEGINS - 1);
    events.write_all(&mask.to_ne_bytes()).ok().map(|()| events)
}

/// Reads files such as `ras/umc_err_count`, with the lines `ue: 0` and `ce: 2`. During a reset they hold a sentence.
fn ecc(card: &Path) -> BTreeMap<String, EccCounts> {
    let block = |entry: fs::DirEntry| {
        let block = entry.file_name().to_str()?.strip_suffix("_err_count")?.to_owned();
        let text = fs::read_to_string(entry.path()).ok()?;
        let count =
            |kind: &str| text.lines().find_map(|line| line.strip_prefix(kind)?.trim().parse::<u64>().ok());
        // A deferred error is one that was not corrected, in memory that nothing has read yet.
        let uncorrected = count("ue:")?.saturating_add(count("de:").unwrap_or(0));
        Some((block, EccCounts { corrected: count("ce:")?, uncorrected }))
    };
    fs::read_dir(card.join("ras")).into_iter().flatten().flatten().filter_map(block).collect()
}
