//! How near a time comes to what the card can do at all.

use crate::model::record::{Ceiling, Limit};

/// What one iteration must do.
#[derive(Clone, Copy)]
pub struct Workload {
    pub bytes: u64,
    pub flops: u64,
}

impl Workload {
    /// With up to one operation a byte, memory is the limit on every GPU.
    pub fn may_be_limited_by_arithmetic(self) -> bool {
        self.flops > self.bytes
    }

    /// The lower of the two ceilings. `None` if that may be one that was not measured.
    pub fn ceiling(
        self,
        median_us: f64,
        bytes_per_second: f64,
        flops_per_second: Option<f64>,
    ) -> Option<Ceiling> {
        let moving = self.bytes as f64 / bytes_per_second;
        let multiplying =
            if self.may_be_limited_by_arithmetic() { self.flops as f64 / flops_per_second? } else { 0.0 };
        let (limit, seconds) =
            if multiplying > moving { (Limit::Matrix, multiplying) } else { (Limit::Memory, moving) };
        (seconds > 0.0).then_some(Ceiling {
            bytes_per_second,
            flops_per_second,
            limit,
            share: seconds * 1e6 / median_us,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_the_ceiling_at_which_the_work_takes_longer() {
        for (bytes, flops, matrix, expected) in [
            (4_000_000, 0, None, Some((Limit::Memory, 40))),
            (4_000_000, 4_000_000, None, Some((Limit::Memory, 40))),
            (4_000_000, 300_000_000, Some(1e14), Some((Limit::Memory, 40))),
            (4_000_000, 900_000_000, Some(1e14), Some((Limit::Matrix, 90))),
            (4_000_000, 900_000_000, None, None),
            (0, 0, None, None),
        ] {
            let found = Workload { bytes, flops }.ceiling(10.0, 1e12, matrix);
            assert_eq!(
                found.map(|found| (found.limit, (found.share * 100.0).round() as u32)),
                expected,
                "{flops}"
            );
        }
    }
}
