//! A device as a record describes it.

use crate::backend;
use crate::model::chip::Vendor;
use crate::model::record::{CardClass, DeviceRecord};
use crate::toolchain::device::Device;

pub fn describe(device: &Device) -> DeviceRecord {
    let platform = &device.platform;
    let toolchain = if platform.target.processor.vendor == Vendor::Amd { "HIP" } else { "CUDA" };
    DeviceRecord {
        id: device.id.clone(),
        target: platform.target.id.to_string(),
        backend: Some(device.backend),
        simulated: backend::is_simulated(device),
        simulated_because: device.emulated_because.clone(),
        physical_target: device.physical_target.clone(),
        name: device.name.clone(),
        cus: Some(platform.cus),
        class: Some(class(device)),
        toolchain: platform.toolchain.map(|version| format!("{toolchain} {version}")),
        driver: device.driver.clone(),
    }
}

/// The machine class. It covers whatever changes a card's speed permanently: the chip, the product, how it is
/// partitioned, XNACK, and an override. It names the baseline's file, so `CardClass` must know every
/// form that it has had.
fn class(device: &Device) -> String {
    let target = &device.platform.target.id;
    if backend::is_simulated(device) {
        let kind = if device.emulated_because.is_some() { "emulated" } else { device.backend.name() };
        return format!("{kind}-{}", target.processor);
    }
    let chip =
        device.physical_target.as_deref().and_then(|id| id.split(':').next()).unwrap_or(&target.processor);
    let product = CardClass::product(device.pci_id, device.name.as_deref());
    let mut parts = vec![chip.to_owned()];
    parts.extend(Some(product).filter(|product| !product.is_empty()));
    parts.push(format!("{}cu", device.platform.cus));
    parts.extend((target.xnack == Some(true)).then(|| "xnack".to_owned()));
    parts.extend((chip != target.processor).then(|| format!("as-{}", target.processor)));
    parts.join("-")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::chip::Table;
    use crate::model::record::BackendKind;

    #[test]
    fn classes_tell_cards_and_overrides_apart() {
        let (mi210, mi250) = ("AMD Instinct MI210", "AMD Instinct MI250X/MI250");
        for (target, chip, pci_id, name, expected) in [
            ("gfx90a:sramecc+:xnack-", "gfx90a", Some(0x740f), mi210, "gfx90a-pci-740f-104cu"),
            ("gfx90a:sramecc+:xnack-", "gfx90a", Some(0x740f), "", "gfx90a-pci-740f-104cu"),
            ("gfx90a:xnack+", "gfx90a", Some(0x740c), mi250, "gfx90a-pci-740c-104cu-xnack"),
            ("gfx90a:xnack+", "gfx90a", None, mi250, "gfx90a-amd-instinct-mi250x-mi250-104cu-xnack"),
            ("gfx1030", "gfx1035", None, "", "gfx1035-72cu-as-gfx1030"),
            ("sm_90", "sm_90", None, "NVIDIA H200", "sm_90-nvidia-h200-132cu"),
        ] {
            let device = Device {
                physical_target: Some(chip.into()),
                name: Some(name.into()),
                pci_id,
                ..Device::without_card(BackendKind::Gpu, Table::builtin().target(target).unwrap())
            };
            assert_eq!(class(&device), expected);
        }
    }
}
