//! What `/sys`, `/dev` and the environment say about GPUs. Every diagnosis is a function of this.

use super::topology::Node;
use crate::model::chip::Vendor;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const KFD: &str = "/dev/kfd";
/// Under WSL all GPUs are reached through this one file, and only a runtime can list them.
pub const WSL: &str = "/dev/dxg";

/// A machine as seen without any GPU runtime.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// The KFD topology in order of id, CPU nodes included.
    pub nodes: Vec<Node>,
    pub pci: Vec<PciGpu>,
    /// The GPU drivers' files that exist under `/dev`.
    pub device_files: BTreeMap<String, Access>,
    /// The variables that change which GPUs a runtime sees, or what it takes them for.
    pub environment: BTreeMap<String, String>,
}

/// An AMD or NVIDIA GPU on the PCI bus.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PciGpu {
    pub address: String,
    pub vendor: Vendor,
    pub device_id: u64,
    /// The kernel driver that is bound to it.
    pub driver: Option<String>,
}

/// Whether this process may read and write a device file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    Granted,
    /// Denied by the file's permissions. `group` is the one that may use it, by name or else by number.
    Denied {
        group: Option<String>,
    },
    /// Denied by the device rules of a container or a batch job.
    Withheld,
}

impl Snapshot {
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment.get(name).map(String::as_str)
    }

    pub fn nvidia_files(&self) -> impl Iterator<Item = (&String, &Access)> {
        self.device_files.iter().filter(|(path, _)| path.starts_with("/dev/nvidia"))
    }

    /// Whether anything here is a sign of one of `vendor`'s GPUs.
    pub fn shows(&self, vendor: Vendor) -> bool {
        self.pci.iter().any(|gpu| gpu.vendor == vendor)
            || match vendor {
                // A readable topology lists at least a CPU.
                // With none, an AMD GPU is possible whenever `/dev/kfd` exists.
                Vendor::Amd if self.nodes.is_empty() => self.device_files.contains_key(KFD),
                Vendor::Amd => self.nodes.iter().any(Node::is_gpu),
                Vendor::Nvidia => self.nvidia_files().next().is_some(),
            }
    }
}

/// Whether two PCI addresses name one card. Its partitions differ only in the function number.
pub fn same_card(one: &str, other: &str) -> bool {
    let card = |address: &str| {
        let (card, _function) = address.rsplit_once('.')?;
        card.split(':').map(|part| u32::from_str_radix(part, 16).ok()).collect::<Option<Vec<_>>>()
    };
    card(one).is_some() && card(one) == card(other)
}

#[cfg(test)]
mod tests {
    use super::same_card;

    #[test]
    fn compares_cards_by_number() {
        assert!(same_card("0000:0a:00.0", "00000000:0A:00.3"));
        assert!(!same_card("0000:0a:00.0", "0001:0a:00.0"));
        assert!(!same_card("", ""));
    }
}
