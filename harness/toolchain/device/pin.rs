//! The masks under which another program sees one GPU and no other.

use super::masks::{self, CUDA, HIP};
use super::snapshot::{Snapshot, same_card};
use super::{Device, Gpu, amd, sysroot};
use crate::model::chip::Vendor;
use std::ffi::OsString;

/// Variables for a child process. They narrow the inherited masks, which already show `device`.
pub fn pin(device: &Device) -> Vec<(OsString, OsString)> {
    let Some((vendor, ordinal)) = device.card() else { return Vec::new() };
    let snapshot = sysroot::read(&sysroot::root());
    let variables = narrow(&snapshot, vendor, ordinal, device.pci_address.as_deref());
    variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}

fn narrow(
    snapshot: &Snapshot,
    vendor: Vendor,
    ordinal: u32,
    address: Option<&str>,
) -> Vec<(&'static str, String)> {
    let entry = |mask: &str| {
        let mut entries: Vec<&str> = Vec::new();
        for entry in snapshot.variable(mask).into_iter().flat_map(|mask| mask.split(',')) {
            if !entries.contains(&entry) {
                entries.push(entry);
            }
        }
        entries.get(ordinal as usize).map_or_else(|| ordinal.to_string(), |entry| entry.trim().to_owned())
    };
    if vendor == Vendor::Nvidia {
        return vec![(CUDA, entry(CUDA))];
    }
    // The PCI address identifies the card even if the runtime skipped another. The ordinal picks the partition.
    let is_card =
        |gpu: &&Gpu| gpu.pci_address.as_deref().zip(address).is_some_and(|(ours, its)| same_card(ours, its));
    let gpus = amd::expect(snapshot);
    let visible = gpus.iter().filter(|gpu| gpu.ordinal.is_some());
    match visible
        .filter(is_card)
        .min_by_key(|gpu| gpu.ordinal != Some(ordinal))
        .and_then(|gpu| gpu.rocr_index)
    {
        Some(index) => masks::only(index),
        None => vec![(HIP, entry(masks::second_mask(snapshot)))],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolchain::device::Node;
    use crate::toolchain::device::masks::ROCR;

    #[test]
    fn names_the_one_gpu_as_each_runtime_numbers_it_before_any_mask() {
        let (amd, nvidia) = (Vendor::Amd, Vendor::Nvidia);
        for (variables, vendor, ordinal, bus, expected) in [
            (&[][..], amd, 1, 2, "ROCR=1 HIP=0 CUDA=0"),
            (&[(ROCR, "2,0"), (HIP, "1,0")], amd, 1, 3, "ROCR=2 HIP=0 CUDA=0"),
            // The runtime dropped the first GPU.
            (&[], amd, 0, 2, "ROCR=1 HIP=0 CUDA=0"),
            // The topology does not show it.
            (&[(HIP, "5,5,7")], amd, 1, 9, "HIP=7"),
            (&[], nvidia, 1, 9, "CUDA=1"),
            (&[(CUDA, "3,GPU-8932f937")], nvidia, 1, 9, "CUDA=GPU-8932f937"),
        ] {
            let snapshot = Snapshot {
                nodes: (1..=3)
                    .map(|id| Node::parse(id, &format!("simd_count 4\nlocation_id {}", id << 8)))
                    .collect(),
                environment: variables
                    .iter()
                    .map(|(name, value)| (name.to_string(), value.to_string()))
                    .collect(),
                ..Snapshot::default()
            };
            let pinned = narrow(&snapshot, vendor, ordinal, Some(&format!("0000:{bus:02x}:00.0")));
            let words: Vec<String> = pinned.iter().map(|(name, value)| format!("{name}={value}")).collect();
            assert_eq!(words.join(" ").replace("_VISIBLE_DEVICES", ""), expected, "{variables:?}");
        }
    }
}
