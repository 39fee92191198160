//! Ctrl-C, turned into a flag so that a run can save what it has.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

static RAISED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on the first signal sets [`interrupted`], and a second ends the process.
pub fn watch_for_interrupts() {
    for signal in [SIGINT, SIGTERM].into_iter().chain((!ignores_hangups()).then_some(SIGHUP)) {
        // If a handler is refused the signal keeps its default, and workers still end with their supervisor.
        let _ = signal_hook::flag::register_conditional_default(signal, Arc::clone(&RAISED));
        let _ = signal_hook::flag::register(signal, Arc::clone(&RAISED));
    }
}

/// Whether SIGHUP is ignored, as under `nohup`. Installing a handler would undo that.
fn ignores_hangups() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask & (1 << (SIGHUP - 1)) != 0)
}

pub fn interrupted() -> bool {
    RAISED.load(Ordering::Relaxed)
}
