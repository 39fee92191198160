//! A device that a run will use.

use crate::model::chip::{Platform, Target, Vendor};
use crate::model::record::BackendKind;
use serde::{Deserialize, Serialize};

/// A usable GPU, or the emulator or simulator of one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    /// Its selector, such as `hip:0` or `sim:gfx90a`.
    pub id: String,
    pub backend: BackendKind,
    /// The number that the vendor's runtime gives a card, under the inherited visibility masks.
    pub ordinal: Option<u32>,
    pub platform: Platform,
    /// The chip itself, which an override can make differ from the platform's target.
    pub physical_target: Option<String>,
    pub name: Option<String>,
    /// Such as `0000:03:00.0`.
    pub pci_address: Option<String>,
    /// The PCI device id of an AMD card.
    pub pci_id: Option<u64>,
    /// What shows that a card is not a physical one, such as `HSA_MODEL_LIB is set`.
    pub emulated_because: Option<String>,
    pub memory_bytes: Option<u64>,
    pub driver: Option<String>,
}

impl Device {
    /// A device with no card behind it, which `backend` provides.
    pub fn without_card(backend: BackendKind, target: Target) -> Self {
        Self {
            id: format!("{}:{}", backend.name(), target.id),
            backend,
            ordinal: None,
            platform: Platform::typical(target),
            physical_target: None,
            name: None,
            pci_address: None,
            pci_id: None,
            emulated_because: None,
            memory_bytes: None,
            driver: None,
        }
    }

    /// The vendor and the ordinal by which a runtime opens it, if it is a card.
    pub fn card(&self) -> Option<(Vendor, u32)> {
        Some((self.platform.target.processor.vendor, self.ordinal?))
    }
}
