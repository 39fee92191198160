//! Wraps the functions of ROCr's and HIP's that know what the kernel driver does not.

use crate::libc::{self, original};
use crate::{link, protocol};
use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// How many freed allocations keep their addresses, so that a late use finds nothing there.
const FREED_KEPT: usize = 4096;
const MOST_KEPT_BYTES: usize = 1 << 42;
/// `MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE`.
const RESERVE: i32 = 0x10_4022;

const SUCCESS: u32 = 0;

/// A wait looks again after an eighth of the time that it has taken, within these.
const SHORTEST_PAUSE: Duration = Duration::from_micros(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(5);

/// The driver sees whole pages, so the exact size is taken here.
#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_pool_allocate(
    pool: u64,
    size: usize,
    flags: u32,
    address: *mut u64,
) -> u32 {
    let original = original!(of_rocr, hsa_amd_memory_pool_allocate(u64, usize, u32, *mut u64) -> u32);
    // SAFETY: the caller keeps the original's contract.
    unsafe { allocated(original(pool, size, flags, address), address, size) }
}

/// HIP rounds these sizes up before ROCr sees them.
macro_rules! on_the_host {
    ($($name:ident),*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(address: *mut u64, size: usize, flags: u32) -> u32 {
            let original = original!(of_hip, $name(*mut u64, usize, u32) -> u32);
            // SAFETY: the caller keeps the original's contract.
            unsafe { allocated(original(address, size, flags), address, size) }
        }
    )*};
}
on_the_host!(hipHostMalloc, hipHostAlloc, hipMallocManaged);

/// Tells the card of an allocation that has ended with `status`, which it passes on.
unsafe fn allocated(status: u32, address: *mut u64, size: usize) -> u32 {
    if let Some(link) = link::current().filter(|_| status == SUCCESS) {
        // SAFETY: on success it has written the address.
        link.call(protocol::ALLOCATED, [unsafe { *address }, size as u64, 0, 0]);
    }
    status
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_pool_free(address: usize) -> u32 {
    let size = link::current().map_or(0, |link| link.call(protocol::FREEING, [address as u64, 0, 0, 0]));
    let original = original!(of_rocr, hsa_amd_memory_pool_free(usize) -> u32);
    // SAFETY: the caller keeps the original's contract.
    let status = unsafe { original(address) };
    if status == SUCCESS && size > 0 {
        keep_unused(address, size as usize);
    }
    status
}

fn keep_unused(address: usize, size: usize) {
    static KEPT: Mutex<(VecDeque<(usize, usize)>, usize)> = Mutex::new((VecDeque::new(), 0));
    // SAFETY: this replaces no mapping.
    let reserved = unsafe { libc::mmap(address, size, 0, RESERVE, -1, 0) };
    if reserved == usize::MAX {
        return;
    }
    let (kept, bytes) = &mut *link::locked(&KEPT);
    kept.push_back((reserved, size));
    *bytes += size;
    while (kept.len() > FREED_KEPT || *bytes > MOST_KEPT_BYTES)
        && let Some((address, size)) = kept.pop_front()
    {
        // SAFETY: it was reserved above, and nothing uses it.
        unsafe { libc::munmap(address, size) };
        *bytes -= size;
    }
}

/// HIP spins while it waits, which would take a core from the emulator. The card's clock makes `limit` nanoseconds.
#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_signal_wait_scacquire(
    signal: u64,
    test: u32,
    other: i64,
    limit: u64,
    _how: u32,
) -> i64 {
    let (load, start) = (original!(of_rocr, hsa_signal_load_scacquire(u64) -> i64), Instant::now());
    loop {
        // SAFETY: the caller gives a live signal.
        let (value, waited) = (unsafe { load(signal) }, start.elapsed());
        let is_met = [value == other, value != other, value < other, value >= other][test as usize & 3];
        if is_met || waited.as_nanos() >= limit.into() {
            return value;
        }
        std::thread::sleep((waited / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
    }
}
