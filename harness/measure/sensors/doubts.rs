//! What the sensor readings before and after a measurement say against it.

use crate::model::record::SensorReading;

pub const POWER_LIMIT: &str = "the power limit";

/// What holds the clocks down, unless that is allowed.
pub fn throttling(reading: &SensorReading, allow_power_limit: bool) -> Option<&str> {
    reading.throttled_by.as_deref().filter(|cause| !(allow_power_limit && *cause == POWER_LIMIT))
}

/// Why a time taken between two readings cannot be trusted.
pub fn doubts(before: &SensorReading, after: &SensorReading, allow_power_limit: bool) -> Vec<String> {
    let throttled = throttling(after, allow_power_limit).or(throttling(before, allow_power_limit));
    let others = before.processes.max(after.processes).unwrap_or(0).saturating_sub(1);
    let shared = (others > 0)
        .then(|| format!("shared with {others} other process{}", if others == 1 { "" } else { "es" }));
    throttled.map(|cause| format!("throttled by {cause}")).into_iter().chain(shared).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_reading_can_raise_a_doubt() {
        let alone = SensorReading { processes: Some(1), ..SensorReading::default() };
        let troubled = SensorReading {
            processes: Some(3),
            throttled_by: Some("heat".into()),
            ..SensorReading::default()
        };
        assert!(doubts(&alone, &SensorReading::default(), false).is_empty());
        assert_eq!(doubts(&troubled, &alone, true), ["throttled by heat", "shared with 2 other processes"]);
        assert_eq!(doubts(&alone, &troubled, false).len(), 2);
        let capped = SensorReading { throttled_by: Some(POWER_LIMIT.into()), ..SensorReading::default() };
        assert_eq!([false, true].map(|allowed| doubts(&alone, &capped, allowed).len()), [1, 0]);
    }
}
