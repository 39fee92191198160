//! The machine that wavecheck runs on.

use crate::model::record::Host;
use std::sync::LazyLock;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

static SYSTEM: LazyLock<Option<System>> = LazyLock::new(|| {
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    System::new_with_specifics(wanted).ok()
});

/// This machine, as a record describes it.
pub fn describe() -> Host {
    let cpus = SYSTEM.as_ref().map_or(&[][..], System::cpus);
    Host {
        os: System::long_os_version().unwrap_or_default(),
        kernel: System::kernel_version().unwrap_or_default(),
        cpu: cpus.first().map(|cpu| cpu.brand().trim().to_owned()).unwrap_or_default(),
        cores: cpus.len(),
        memory_gib: memory().unwrap_or(0).div_ceil(1 << 30),
    }
}

/// The host's memory in bytes, where it can be read.
pub fn memory() -> Option<u64> {
    SYSTEM.as_ref().map(System::total_memory).filter(|bytes| *bytes > 0)
}
