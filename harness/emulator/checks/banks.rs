//! Counts the conflicts between the banks of shared memory.

use crate::emulator::value::each_lane;

const BANKS: usize = 32;

/// The extra turns that an access takes.
///
/// Neighbouring lanes are served together, as many as the 32 banks of four bytes could serve. A group takes one turn
/// for each different word that its busiest bank holds.
pub fn bank_conflicts(addresses: &[u64; 64], lanes: u64, bytes: usize) -> u64 {
    let width = bytes.next_power_of_two().max(4);
    let group = 4 * BANKS / width;
    let mut conflicts = 0;
    for first in (0..64).step_by(group) {
        let (mut used, mut first_unit) = (0u32, [0u32; BANKS]);
        let (mut others, mut count, mut depth) = ([0u32; BANKS], 0, [0u8; BANKS]);
        for lane in each_lane(lanes & (u64::MAX >> (64 - group)) << first) {
            let unit = (addresses[lane] >> width.trailing_zeros()) as u32;
            let bank = unit as usize & (group - 1) & (BANKS - 1);
            if used >> bank & 1 == 0 {
                (used, first_unit[bank]) = (used | 1 << bank, unit);
            } else if first_unit[bank] != unit && !others[..count].contains(&unit) {
                (others[count], count) = (unit, count + 1);
                depth[bank] += 1;
            }
        }
        if count > 0 {
            conflicts += u64::from(depth.into_iter().max().unwrap_or(0));
        }
    }
    conflicts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_the_turns_beyond_the_first() {
        let at_pitch = |pitch: u64, bytes| {
            bank_conflicts(&std::array::from_fn(|lane| lane as u64 * pitch), u64::MAX, bytes)
        };
        assert_eq!(
            [at_pitch(4, 4), at_pitch(0, 4), at_pitch(2, 2), at_pitch(132, 4), at_pitch(16, 16)],
            [0; 5]
        );
        assert_eq!([at_pitch(8, 4), at_pitch(128, 4), at_pitch(128, 16)], [2, 62, 56]);
    }
}
