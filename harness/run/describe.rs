//! A device as a record describes it.

use crate::backend;
use crate::model::chip::Vendor;
use crate::model::record::DeviceRecord;
use crate::toolchain::device::Device;

pub fn describe(device: &Device) -> DeviceRecord {
    let platform = &device.platform;
    let toolchain = if platform.target.processor.vendor == Vendor::Amd { "HIP" } else { "CUDA" };
    DeviceRecord {
        id: device.id.clone(),
        target: platform.target.id.to_string(),
        backend: Some(device.backend),
        simulated: !backend::of(device.backend).is_hardware(),
        physical_target: device.physical_target.clone(),
        name: device.name.clone(),
        cus: Some(platform.cus),
        class: Some(class(device)),
        toolchain: platform.toolchain.map(|version| format!("{toolchain} {version}")),
        driver: device.driver.clone(),
    }
}

/// The machine class. It covers whatever changes a card's speed permanently: the chip, the product, how it is
/// partitioned, XNACK, and an override. It names the baseline's file, so it must never change.
fn class(device: &Device) -> String {
    let target = &device.platform.target.id;
    if !backend::of(device.backend).is_hardware() {
        return format!("{}-{}", device.backend.name(), target.processor);
    }
    let chip =
        device.physical_target.as_deref().and_then(|id| id.split(':').next()).unwrap_or(&target.processor);
    let name = device.name.as_deref().unwrap_or_default().to_lowercase();
    let mut parts = vec![chip.to_owned()];
    parts.extend(
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned),
    );
    parts.push(format!("{}cu", device.platform.cus));
    parts.extend((target.xnack == Some(true)).then(|| "xnack".to_owned()));
    parts.extend((chip != target.processor).then(|| format!("as-{}", target.processor)));
    parts.join("-")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::chip::{Platform, Table};
    use crate::model::record::BackendKind;

    #[test]
    fn classes_tell_cards_and_overrides_apart() {
        for (target, chip, name, expected) in [
            ("gfx90a:sramecc+:xnack-", "gfx90a", "AMD Instinct MI210", "gfx90a-amd-instinct-mi210-104cu"),
            (
                "gfx90a:xnack+",
                "gfx90a",
                "AMD Instinct MI250X/MI250",
                "gfx90a-amd-instinct-mi250x-mi250-104cu-xnack",
            ),
            ("gfx1030", "gfx1035", "", "gfx1035-72cu-as-gfx1030"),
        ] {
            let device = Device {
                id: "hip:0".into(),
                backend: BackendKind::Gpu,
                ordinal: Some(0),
                platform: Platform::typical(Table::builtin().target(target).unwrap()),
                physical_target: Some(chip.into()),
                name: Some(name.into()),
                pci_address: None,
                memory_bytes: None,
                driver: None,
            };
            assert_eq!(class(&device), expected);
        }
    }
}
