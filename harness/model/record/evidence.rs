//! What tells a fault of the kernel from a fault of the machine: the emulator's result, and the driver's counts.

use super::SensorReading;
use crate::model::status::Status;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// How the emulator did with the code object and the seed that a card ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Emulated {
    /// Only `pass`, `fail` and `crash` are answers.
    pub status: Status,
    pub message: Option<String>,
    /// The outputs whose bits differ from the card's. `None` where they were not compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub differences: Option<Vec<OutputDifference>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputDifference {
    pub output: String,
    pub elements: u64,
    pub differing: u64,
    pub first: Vec<ElementDifference>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ElementDifference {
    /// In row-major order.
    pub index: u64,
    /// The bits in hexadecimal.
    pub card: String,
    pub emulator: String,
}

/// What the amdgpu driver showed after a hang or a fault. Whatever it did not show is `None` or empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DriverReport {
    /// Since the run began, whichever process caused them.
    pub resets: Option<u32>,
    pub page_faults: Option<u32>,
    /// For each block of the chip, since the driver was loaded.
    pub ecc: BTreeMap<String, EccCounts>,
    pub sensors: Option<SensorReading>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EccCounts {
    pub corrected: u64,
    pub uncorrected: u64,
}

impl Emulated {
    pub fn line(&self) -> String {
        let cause = self.message.as_deref().and_then(|message| message.lines().next()).unwrap_or_default();
        let answer = match self.status {
            Status::Pass if self.differences.is_some() => "passes".to_owned(),
            Status::Pass => {
                "passes with the same code and seed, so suspect the card, its driver, or a race".to_owned()
            }
            Status::Fail | Status::Crash if self.differences.is_some() => format!("fails: {cause}"),
            Status::Fail | Status::Crash => {
                format!("fails too, so suspect the kernel or its compiler: {cause}")
            }
            _ => format!("no answer: {cause}"),
        };
        format!("on the emulator: {answer}")
    }
}

impl DriverReport {
    pub fn lines(&self) -> [String; 2] {
        let count = |count: Option<u32>| count.map_or("not shown".to_owned(), |count| count.to_string());
        let errors = self.ecc.iter().filter(|(_, counts)| **counts != EccCounts::default());
        let errors = errors.map(|(block, counts)| {
            format!("{} corrected and {} uncorrected in {block}", counts.corrected, counts.uncorrected)
        });
        let ecc = listed(errors, if self.ecc.is_empty() { "not shown" } else { "0" });
        let sensors = self.sensors.clone().unwrap_or_default();
        let readings = [
            sensors.core_mhz.map(|clock| format!("core {clock} MHz")),
            sensors.memory_mhz.map(|clock| format!("memory {clock} MHz")),
            sensors.celsius.map(|heat| format!("{heat} °C")),
            sensors.watts.map(|power| format!("{power} W")),
            sensors.throttled_by.map(|cause| format!("throttled by {cause}")),
        ];
        [
            format!(
                "driver: resets {}; page faults {}; ECC errors {ecc}",
                count(self.resets),
                count(self.page_faults)
            ),
            format!("sensors: {}", listed(readings.into_iter().flatten(), "not shown")),
        ]
    }
}

fn listed(items: impl Iterator<Item = String>, otherwise: &str) -> String {
    items.reduce(|list, item| format!("{list}, {item}")).unwrap_or_else(|| otherwise.to_owned())
}
