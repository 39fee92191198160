//! DPP: a vector instruction takes its first source from another lane.

use super::reader::Reader;

#[derive(Clone, Debug)]
pub struct Dpp {
    /// The lane that each lane reads, if there is one.
    pub from: [Option<u8>; 64],
    /// The lanes that may write.
    pub enabled: u64,
    /// A lane with no source reads zero. Otherwise it does not write.
    pub zero_fill: bool,
    /// An inactive lane can be a source.
    pub fetch_inactive: bool,
}

impl Dpp {
    /// Whether `code`, in the place of the first source, says that a DPP word follows.
    pub(super) fn follows(code: u32) -> bool {
        matches!(code, 233 | 234 | 250)
    }

    /// Reads the word that follows the instruction, and gives the number of the first source too.
    pub(super) fn read(reader: &mut Reader, code: u32) -> Option<(Self, u32)> {
        let start = 32 * u32::from(reader.words);
        reader.words += 1;
        let bits = |high: u32, low: u32| reader.bits(start + high, start + low);
        let mut dpp = Self { from: [None; 64], enabled: 0, zero_fill: true, fetch_inactive: code == 234 };
        for lane in 0..64 {
            let (from, enabled) = if code == 250 {
                let enabled = bits(31, 28) >> (lane / 16) & bits(27, 24) >> (lane / 4 % 4) & 1;
                (source_lane(bits(16, 8), lane, reader.family.is_cdna())?, enabled)
            } else {
                (Some(lane & !7 | bits(31, 8) >> (lane % 8 * 3) & 7), 1)
            };
            dpp.from[lane as usize] = from.map(|from| from as u8);
            dpp.enabled |= u64::from(enabled) << lane;
        }
        if code == 250 {
            (dpp.fetch_inactive, dpp.zero_fill) = (bits(18, 18) != 0, bits(19, 19) != 0);
        }
        Some((dpp, 256 + bits(7, 0)))
    }
}

/// `None` for a control that the chip lacks.
fn source_lane(control: u32, lane: u32, is_cdna: bool) -> Option<Option<u32>> {
    let (row, column, count) = (lane & !15, lane & 15, control & 15);
    Some(match control {
        ..=0xff => Some(lane & !3 | control >> (lane % 4 * 2) & 3),
        0x101..=0x10f => (column + count < 16).then_some(lane + count),
        0x111..=0x11f => column.checked_sub(count).map(|column| row | column),
        0x121..0x130 => Some(row | ((column + 16 - count) % 16)),
        0x130 if is_cdna => (lane < 63).then_some(lane + 1),
        0x134 if is_cdna => Some((lane + 1) % 64),
        0x138 if is_cdna => lane.checked_sub(1),
        0x13c if is_cdna => Some((lane + 63) % 64),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 if is_cdna => row.checked_sub(1),
        0x143 if is_cdna => (lane >= 32).then_some(31),
        0x150..0x160 => Some(row | count),
        0x160..0x170 if !is_cdna => Some(lane ^ count),
        _ => return None,
    })
}
