//! One node of the topology that the amdgpu driver's compute half, KFD, publishes.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// Chips by PCI device id, for kernels older than `gfx_target_version` and for cards with no driver.
const DEVICE_IDS: &[(RangeInclusive<u64>, &str)] = &[
    (0x15d8..=0x15dd, "gfx902"),
    (0x15e7..=0x15e7, "gfx90c"),
    (0x1636..=0x1638, "gfx90c"),
    (0x163f..=0x163f, "gfx1033"),
    (0x164c..=0x164c, "gfx90c"),
    (0x164d..=0x164d, "gfx1035"),
    (0x1681..=0x1681, "gfx1035"),
    (0x66a0..=0x66af, "gfx906"),
    (0x67a0..=0x67be, "gfx701"),
    (0x67c0..=0x67ff, "gfx803"),
    (0x6860..=0x687f, "gfx900"),
    (0x6920..=0x6939, "gfx802"),
    (0x694c..=0x694f, "gfx803"),
    (0x6980..=0x699f, "gfx803"),
    (0x69a0..=0x69af, "gfx904"),
    (0x6fdf..=0x6fdf, "gfx803"),
    (0x7300..=0x730f, "gfx803"),
    (0x7310..=0x731f, "gfx1010"),
    (0x7340..=0x7347, "gfx1012"),
    (0x7360..=0x7362, "gfx1011"),
    (0x7388..=0x7390, "gfx908"),
    (0x73a0..=0x73bf, "gfx1030"),
    (0x73c0..=0x73df, "gfx1031"),
    (0x73e0..=0x73ff, "gfx1032"),
    (0x7408..=0x7410, "gfx90a"),
    (0x7420..=0x743f, "gfx1034"),
    (0x9870..=0x9877, "gfx801"),
];

/// Chips that exist only inside a CPU. Recent kernels give them a node that looks like a card's.
const INTEGRATED: &[&str] = &[
    "gfx801", "gfx810", "gfx902", "gfx909", "gfx90c", "gfx1013", "gfx1033", "gfx1035", "gfx1036", "gfx1103",
    "gfx1150", "gfx1151", "gfx1152", "gfx1153",
];

/// A CPU, a GPU, or one partition of a GPU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub id: u32,
    /// Empty when the kernel refused them, as it does for a GPU that a container was not given.
    pub properties: BTreeMap<String, u64>,
}

impl Node {
    /// Reads the `name number` lines of a `properties` file.
    pub fn parse(id: u32, text: &str) -> Self {
        let property = |line: &str| {
            let (name, value) = line.trim().split_once(' ')?;
            Some((name.to_owned(), value.trim().parse().ok()?))
        };
        Self { id, properties: text.lines().filter_map(property).collect() }
    }

    /// A property's value, unless it is missing or 0. The kernel writes 0 for "none".
    fn get(&self, name: &str) -> Option<u64> {
        self.properties.get(name).copied().filter(|value| *value != 0)
    }

    pub fn is_readable(&self) -> bool {
        !self.properties.is_empty()
    }

    /// A CPU's node is always readable, so an unreadable node is a GPU's.
    pub fn is_gpu(&self) -> bool {
        !self.is_readable() || self.get("simd_count").or(self.get("gfx_target_version")).is_some()
    }

    pub fn chip(&self) -> Option<String> {
        match self.get("gfx_target_version") {
            Some(version) => Some(chip_name([version / 10_000, version / 100 % 100, version % 100])),
            None => chip_of_device(self.pci_id()?),
        }
    }

    pub fn is_integrated(&self) -> bool {
        self.get("cpu_cores_count").is_some() || self.chip().is_some_and(|chip| INTEGRATED.contains(&&*chip))
    }

    pub fn cus(&self) -> Option<u32> {
        (self.get("simd_count")? / self.get("simd_per_cu")?).try_into().ok()
    }

    /// The PCI device id, which says what product the card is.
    pub fn pci_id(&self) -> Option<u64> {
        self.get("device_id")
    }

    pub fn pci_address(&self) -> Option<String> {
        let (domain, location) = (self.get("domain").unwrap_or(0), self.get("location_id")?);
        Some(format!("{domain:04x}:{:02x}:{:02x}.{}", location >> 8, (location >> 3) & 0x1f, location & 7))
    }

    pub fn render_file(&self) -> Option<String> {
        Some(format!("/dev/dri/renderD{}", self.get("drm_render_minor")?))
    }

    /// The name by which a visibility mask can pick it. Many cards have none, and partitions share one.
    pub fn uuid(&self) -> Option<String> {
        Some(format!("GPU-{:016x}", self.get("unique_id")?))
    }
}

/// Minor and stepping are printed in hex: 9.0.10 is gfx90a.
pub fn chip_name([major, minor, stepping]: [u64; 3]) -> String {
    format!("gfx{major}{minor:x}{stepping:x}")
}

pub fn chip_of_device(device_id: u64) -> Option<String> {
    DEVICE_IDS.iter().find(|(ids, _)| ids.contains(&device_id)).map(|(_, chip)| (*chip).to_owned())
}

#[cfg(test)]
mod tests {
    use super::Node;

    #[test]
    fn names_the_chip() {
        for (properties, chip) in [
            ("gfx_target_version 90010", Some("gfx90a")),
            ("gfx_target_version 90012", Some("gfx90c")),
            ("gfx_target_version 110001\ndevice_id 26720", Some("gfx1101")),
            ("device_id 26720", Some("gfx900")),
            ("gfx_target_version 0\ndevice_id 1", None),
            ("gfx_target_version many", None),
        ] {
            assert_eq!(Node::parse(1, properties).chip().as_deref(), chip, "{properties}");
        }
    }

    #[test]
    fn decodes_the_pci_address() {
        let node = Node::parse(1, "domain 1\nlocation_id 25355");
        assert_eq!(node.pci_address().unwrap(), "0001:63:01.3");
    }
}
