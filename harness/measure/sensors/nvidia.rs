//! An NVIDIA card's sensors, through NVML.

use super::doubts::POWER_LIMIT;
use crate::model::record::SensorReading;
use nvml_wrapper::Nvml;
use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};

pub struct Card {
    nvml: Nvml,
    address: String,
}

impl Card {
    pub fn open(address: &str) -> Option<Self> {
        Some(Self { nvml: Nvml::init().ok()?, address: address.to_owned() })
    }

    pub fn read(&self) -> SensorReading {
        let Ok(card) = self.nvml.device_by_pci_bus_id(self.address.as_str()) else {
            return SensorReading::default();
        };
        SensorReading {
            core_mhz: card.clock_info(Clock::SM).ok(),
            memory_mhz: card.clock_info(Clock::Memory).ok(),
            celsius: card.temperature(TemperatureSensor::Gpu).ok(),
            watts: card.power_usage().ok().map(|milliwatts| milliwatts / 1000),
            throttled_by: card.current_throttle_reasons().ok().and_then(cause).map(str::to_owned),
            processes: card.running_compute_processes_count().ok(),
            performance_level: None,
        }
    }
}

/// The power limit comes last: a run may allow it, and it must not hide another cause then.
fn cause(reasons: ThrottleReasons) -> Option<&'static str> {
    let causes = [
        (ThrottleReasons::SW_THERMAL_SLOWDOWN | ThrottleReasons::HW_THERMAL_SLOWDOWN, "heat"),
        (ThrottleReasons::HW_SLOWDOWN | ThrottleReasons::HW_POWER_BRAKE_SLOWDOWN, "a hardware slowdown"),
        (ThrottleReasons::SW_POWER_CAP, POWER_LIMIT),
    ];
    causes.into_iter().find(|(flags, _)| reasons.intersects(*flags)).map(|(_, cause)| cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_power_limit_hides_no_other_cause() {
        let capped = ThrottleReasons::SW_POWER_CAP;
        assert_eq!(cause(ThrottleReasons::GPU_IDLE), None);
        assert_eq!(cause(capped), Some(POWER_LIMIT));
        assert_eq!(cause(capped | ThrottleReasons::HW_SLOWDOWN), Some("a hardware slowdown"));
    }
}
