//! An AMD card's sensors, through the files of amdgpu's hwmon and of KFD.

use super::doubts::POWER_LIMIT;
use crate::model::record::SensorReading;
use crate::toolchain::device::Node;
use std::fs;
use std::path::{Path, PathBuf};

/// Power this close to the cap, in hundredths, means that the firmware is holding the clocks down.
const AT_THE_CAP: u64 = 99;

pub struct Card {
    pci: PathBuf,
    hwmon: Option<PathBuf>,
    kfd: PathBuf,
    gpu_id: Option<u64>,
}

impl Card {
    pub fn under(root: &Path, address: &str) -> Self {
        let (bus, kfd) = (root.join("sys/bus/pci/devices"), root.join("sys/class/kfd/kfd"));
        // KFD gives a partition its number for a PCI function, and the sensors are the whole card's.
        let pci = Some(bus.join(address)).filter(|own| own.exists());
        let pci = pci.unwrap_or_else(|| bus.join(address).with_extension("0"));
        let is_ours = |node: &PathBuf| {
            let properties = fs::read_to_string(node.join("properties")).unwrap_or_default();
            Node::parse(0, &properties).pci_address().as_deref() == Some(address)
        };
        let gpu_id =
            children(&kfd.join("topology/nodes")).find(is_ours).and_then(|node| number(&node.join("gpu_id")));
        Self { hwmon: children(&pci.join("hwmon")).next(), pci, kfd, gpu_id }
    }

    pub fn read(&self) -> SensorReading {
        let sensor = |name: &str| number(&self.hwmon.as_ref()?.join(name));
        let scaled = |value: Option<u64>, unit: u64| u32::try_from(value? / unit).ok();
        let temperatures = [1, 2, 3]
            .map(|index| (sensor(&format!("temp{index}_input")), sensor(&format!("temp{index}_crit"))));
        let power = sensor("power1_average").or_else(|| sensor("power1_input"));
        let reaches = |value: Option<u64>, limit: Option<u64>| {
            value.zip(limit).is_some_and(|(value, limit)| limit > 0 && value >= limit)
        };
        let throttled_by = if temperatures.iter().any(|(now, critical)| reaches(*now, *critical)) {
            Some("heat")
        } else {
            reaches(power, sensor("power1_cap").map(|cap| cap / 100 * AT_THE_CAP)).then_some(POWER_LIMIT)
        };
        let level = fs::read_to_string(self.pci.join("power_dpm_force_performance_level"));
        SensorReading {
            core_mhz: scaled(sensor("freq1_input"), 1_000_000),
            memory_mhz: scaled(sensor("freq2_input"), 1_000_000),
            celsius: scaled(temperatures.iter().filter_map(|(now, _)| *now).max(), 1000),
            watts: scaled(power, 1_000_000),
            throttled_by: throttled_by.map(str::to_owned),
            processes: self.processes(),
            performance_level: level.ok().map(|level| level.trim().to_owned()),
        }
    }

    /// Every HIP process opens all cards, so only one with a queue on this card counts.
    fn processes(&self) -> Option<u32> {
        let (id, folder) = (self.gpu_id?, self.kfd.join("proc"));
        let has_queue = |process: &PathBuf| {
            children(&process.join("queues")).any(|queue| number(&queue.join("gpuid")) == Some(id))
        };
        folder.is_dir().then(|| children(&folder).filter(has_queue).count() as u32)
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn number(file: &Path) -> Option<u64> {
    fs::read_to_string(file).ok()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(files: &[(&str, &str)]) -> SensorReading {
        read_at("0000:03:00.0", files)
    }

    /// Reads a synthesised card on bus 3 whose sysfs holds `files`.
    fn read_at(address: &str, files: &[(&str, &str)]) -> SensorReading {
        let root = tempfile::tempdir().unwrap();
        for (name, contents) in files {
            let name = name
                .replace("HWMON", "bus/pci/devices/0000:03:00.0/hwmon/hwmon4")
                .replace("KFD", "class/kfd/kfd");
            crate::support::files::replace(&root.path().join("sys").join(name), contents.as_bytes()).unwrap();
        }
        Card::under(root.path(), address).read()
    }

    #[test]
    fn reads_what_is_there_in_plain_units() {
        let reading = read(&[
            ("HWMON/freq1_input", "2475000000\n"),
            ("HWMON/freq2_input", "busy"),
            ("HWMON/temp1_input", "61000\n"),
            ("HWMON/temp2_input", "78000\n"),
            ("HWMON/temp2_crit", "110000\n"),
            ("HWMON/power1_input", "187000000\n"),
            ("HWMON/power1_cap", "230000000\n"),
        ]);
        assert_eq!(
            reading,
            SensorReading {
                core_mhz: Some(2475),
                celsius: Some(78),
                watts: Some(187),
                ..SensorReading::default()
            }
        );
        assert_eq!(read(&[]), SensorReading::default());
    }

    #[test]
    fn sees_heat_and_the_power_limit() {
        let cause = |files: &[(&str, &str)]| read(files).throttled_by.unwrap();
        assert_eq!(cause(&[("HWMON/temp2_input", "110000"), ("HWMON/temp2_crit", "110000")]), "heat");
        assert_eq!(
            cause(&[("HWMON/power1_average", "229000000"), ("HWMON/power1_cap", "230000000")]),
            "the power limit"
        );
    }

    #[test]
    fn counts_only_processes_with_a_queue_on_this_card() {
        let reading = read(&[
            ("KFD/topology/nodes/1/properties", "location_id 768\n"),
            ("KFD/topology/nodes/1/gpu_id", "4242\n"),
            ("KFD/proc/10/queues/0/gpuid", "4242"),
            ("KFD/proc/10/queues/1/gpuid", "4242"),
            ("KFD/proc/11/queues/0/gpuid", "4242"),
            ("KFD/proc/12/queues/0/gpuid", "7"),
        ]);
        assert_eq!(reading.processes, Some(2));
    }

    #[test]
    fn a_partition_has_its_card_s_sensors_and_its_own_processes() {
        let files = [
            ("HWMON/temp2_input", "78000"),
            ("KFD/topology/nodes/1/properties", "location_id 768"),
            ("KFD/topology/nodes/1/gpu_id", "7"),
            ("KFD/topology/nodes/2/properties", "location_id 771"),
            ("KFD/topology/nodes/2/gpu_id", "8"),
            ("KFD/proc/10/queues/0/gpuid", "7"),
        ];
        let reading = read_at("0000:03:00.3", &files);
        assert_eq!((reading.celsius, reading.processes), (Some(78), Some(0)));
    }
}
