//! A device that a run will use.

use crate::model::chip::{Platform, Vendor};
use serde::{Deserialize, Serialize};

/// What executes a device's kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Backend {
    Simulator,
    /// The GPU that the vendor's runtime numbers `ordinal` under the inherited visibility masks.
    Gpu {
        vendor: Vendor,
        ordinal: u32,
    },
}

/// A usable GPU, or the simulator of one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    /// Its selector, such as `hip:0` or `sim:gfx90a`.
    pub id: String,
    pub backend: Backend,
    pub platform: Platform,
    /// The chip itself, which an override can make differ from the platform's target.
    pub physical_target: Option<String>,
    pub name: Option<String>,
    /// Such as `0000:03:00.0`.
    pub pci_address: Option<String>,
    pub memory_bytes: Option<u64>,
    pub driver: Option<String>,
}

impl Device {
    pub fn is_simulated(&self) -> bool {
        self.backend == Backend::Simulator
    }
}
