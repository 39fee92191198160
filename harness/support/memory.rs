//! Stops a long list of cases early, where it would outgrow the memory that this process may use.

use super::exit::ExitError;
use nix::sys::resource::{Resource, getrlimit};
use nix::unistd::{SysconfVar, sysconf};
use std::sync::LazyLock;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

const MIB: u64 = 1 << 20;
/// A list may take one of this many parts of the memory. The rest is for its results and its reports.
const PARTS: u64 = 3;
/// Less growth than this is mostly noise, and says little about the rest of the list.
const LEAST_SAMPLE: u64 = 32 * MIB;
const CASES_PER_LOOK: usize = 256;

/// The least of the machine's memory, the limit of this process's control group, and its own limits.
static ROOM: LazyLock<u64> = LazyLock::new(|| {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted).ok();
    let total = system.as_ref().map(System::total_memory);
    let group = system.and_then(|system| Some(system.cgroup_limits()?.total_memory));
    let [space, data] =
        [Resource::RLIMIT_AS, Resource::RLIMIT_DATA].map(|limit| Some(getrlimit(limit).ok()?.0));
    [total, group, space, data].into_iter().flatten().filter(|bytes| *bytes > 0).min().unwrap_or(u64::MAX)
});

#[derive(Debug, thiserror::Error)]
#[error(
    "{cases} cases would take about {} MiB, and may take at most a third of the {} MiB that this process can use",
    needed / MIB,
    *ROOM / MIB
)]
pub struct TooManyCases {
    cases: usize,
    needed: u64,
}

impl From<TooManyCases> for ExitError {
    fn from(error: TooManyCases) -> Self {
        Self::machine(format_args!("{error}; choose fewer of them"))
    }
}

/// Refuses `cases` cases that would bring this process's memory to `needed` bytes.
pub fn check_room(cases: usize, needed: u64) -> Result<(), TooManyCases> {
    if needed > *ROOM / PARTS { Err(TooManyCases { cases, needed }) } else { Ok(()) }
}

/// Works out from the first cases of a list how much memory all of it will take.
pub struct MemoryWatch {
    total: usize,
    done: usize,
    /// Bytes that the cases will take once the list is made.
    reserved: u64,
    /// What the process held at the first look.
    start: Option<u64>,
}

impl MemoryWatch {
    pub fn new(total: usize) -> Self {
        Self { total, done: 0, reserved: 0, start: None }
    }

    /// Also counts this many bytes for each case, which are allocated later.
    pub fn reserving(self, bytes: usize) -> Self {
        Self { reserved: (self.total * bytes) as u64, ..self }
    }

    /// Call this for each case.
    pub fn count_one(&mut self) -> Result<(), TooManyCases> {
        self.done += 1;
        let Some(now) = self.done.is_multiple_of(CASES_PER_LOOK).then(resident_bytes).flatten() else {
            return Ok(());
        };
        let growth = now.saturating_sub(*self.start.get_or_insert(now));
        let left = self.total.saturating_sub(self.done) as u64;
        let to_come = if growth < LEAST_SAMPLE { 0 } else { growth / self.done as u64 * left };
        check_room(self.total, now + to_come + self.reserved)
    }
}

fn resident_bytes() -> Option<u64> {
    let pages: u64 = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * u64::try_from(sysconf(SysconfVar::PAGE_SIZE).ok()??).ok()?)
}
