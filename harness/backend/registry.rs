//! The back end of each kind.

use super::Backend;
use super::emu::EmuBackend;
use super::gpu::GpuBackend;
use super::sim::SimBackend;
use crate::model::record::BackendKind;
use crate::toolchain::device::Device;

pub fn of(kind: BackendKind) -> &'static dyn Backend {
    match kind {
        BackendKind::Gpu => &GpuBackend,
        BackendKind::Sim => &SimBackend,
        BackendKind::Emu => &EmuBackend,
    }
}

/// Whether `device` is anything but a physical card. The `gpu` back end may be talking to an emulator.
pub fn is_simulated(device: &Device) -> bool {
    !of(device.backend).is_hardware() || device.emulated_because.is_some()
}
