//! What a record says of a device.

use super::{CardClass, Likeness};
use serde::{Deserialize, Serialize};

/// The `target` of an imported device whose tool does not name it.
pub const UNKNOWN_TARGET: &str = "unknown";

/// Which back end executes a device's kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BackendKind {
    /// Machine code, through a vendor's runtime.
    Gpu,
    /// The source, built by the host's compiler.
    Sim,
    /// AMD's machine code, interpreted.
    Emu,
}

impl BackendKind {
    /// The word for it in records, and before a target in `--device`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gpu => "gpu",
            Self::Sim => "sim",
            Self::Emu => "emu",
        }
    }
}

/// A device that a run used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceRecord {
    /// Its selector, such as `hip:0` or `sim:gfx90a`.
    pub id: String,
    /// The target id that code was built for.
    pub target: String,
    /// `None` in records from older releases.
    #[serde(default)]
    pub backend: Option<BackendKind>,
    /// It is not a physical card, so its results say nothing certain about one.
    pub simulated: bool,
    /// What gave away a card that is emulated, such as `HSA_MODEL_LIB is set`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub simulated_because: Option<String>,
    /// The chip itself, which an override can make differ from `target`.
    #[serde(default)]
    pub physical_target: Option<String>,
    #[serde(default)]
    pub name: Option<String>,
    #[serde(default)]
    pub cus: Option<u32>,
    /// Its machine class: devices of one class share a baseline.
    #[serde(default)]
    pub class: Option<String>,
    /// Such as `HIP 6.3.42134`.
    #[serde(default)]
    pub toolchain: Option<String>,
    #[serde(default)]
    pub driver: Option<String>,
}

impl DeviceRecord {
    /// Whether it is wavecheck's emulator, whose results are kept apart from the simulator's.
    pub fn is_emulator(&self) -> bool {
        self.backend == Some(BackendKind::Emu)
    }

    /// Its class. An import may give only a target.
    pub fn class_or_target(&self) -> &str {
        self.class.as_deref().unwrap_or(&self.target)
    }

    /// `None` unless it is an AMD card.
    pub fn card_class(&self) -> Option<CardClass> {
        Some(CardClass::parse(self.class.as_deref()?)?.named(self.name.as_deref()))
    }

    /// `None` if the two are different kinds of device, whose times cannot be compared.
    pub fn likeness(&self, other: &Self) -> Option<Likeness> {
        if self.class_or_target() == other.class_or_target() {
            return Some(Likeness::SameClass);
        }
        self.card_class()?.likeness(&other.card_class()?)
    }
}
