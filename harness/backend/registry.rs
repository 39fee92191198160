//! The back end of each kind.

use super::Backend;
use super::gpu::GpuBackend;
use super::sim::SimBackend;
use crate::model::record::BackendKind;

pub fn of(kind: BackendKind) -> &'static dyn Backend {
    match kind {
        BackendKind::Gpu => &GpuBackend,
        BackendKind::Sim => &SimBackend,
    }
}
