//! The sensors of either vendor's card.

use super::{amd, nvidia};
use crate::model::chip::Vendor;
use crate::model::record::SensorReading;
use crate::toolchain::device::{self, Device};

/// A card's sensors.
pub enum Sensors {
    Amd(amd::Card),
    Nvidia(Box<nvidia::Card>),
}

impl Sensors {
    pub fn open(device: &Device) -> Option<Self> {
        let address = device.pci_address.as_deref()?;
        match device.platform.target.processor.vendor {
            Vendor::Amd => Some(Self::Amd(amd::Card::under(&device::root(), address))),
            Vendor::Nvidia => nvidia::Card::open(address).map(Box::new).map(Self::Nvidia),
        }
    }

    pub fn read(&self) -> SensorReading {
        match self {
            Self::Amd(card) => card.read(),
            Self::Nvidia(card) => card.read(),
        }
    }
}
