//! Bits that no one wrote.
//!
//! Every register and every byte of memory has a shadow that says which of its bits are unknown. A copy takes the
//! shadow along. An operation with an unknown source is computed again with other values in the unknown bits, and the
//! bits of its result that change are unknown. So a mask, a shift or a select clears them exactly as it should.

use super::{Finding, WaveId};
use crate::emulator::value::{Origin, Space};

impl Origin {
    /// The finding that these bits have had an `effect`, such as `reaches an address`. `name` describes a place.
    pub fn finding(self, effect: &str, name: impl FnOnce(Space, u64) -> String) -> Box<Finding> {
        let finding = |source: &str| Finding::bug(self.diagnosis(), format!("{source} {effect}"));
        match self {
            Self::Register | Self::ComputedFromRegister => finding("a register that nothing has written"),
            Self::Noted { note, .. } => {
                Box::new(Finding { note: Some(note), ..*finding("an unwritten value") })
            }
            Self::Load { space, address, by, outside, .. } => {
                let never = if outside { "" } else { ", which nothing has written," };
                finding(&format!("a value from {}{never}", name(space, address))).with("loaded by", by, None)
            }
        }
    }
}

/// How unknown bits got into memory.
#[derive(Clone, Copy, Debug)]
pub struct Trail {
    pub origin: Origin,
    pub stored_by: u32,
    pub wave: WaveId,
}

/// Huge numbers of both signs, as f32, f16 and bf16, and a pattern with every bit the other way.
const PATTERNS: [u32; 3] = [0x7b5a_7b5a, 0xfb5a_fb5a, 0x84a5_84a5];

/// One choice of values for unknown bits.
#[derive(Clone, Copy, Debug)]
pub struct Filling(u8);

impl Filling {
    pub const ALL: [Self; 5] = [Self(0), Self(1), Self(2), Self(3), Self(4)];

    /// `register` keeps two unknown registers from always being equal.
    #[inline(always)]
    pub fn apply(self, bits: u32, unknown: u32, register: usize) -> u32 {
        let fill = match self.0 {
            0 => 0,
            1 => u32::MAX,
            turn => PATTERNS[(usize::from(turn) + register) % 3] ^ (register as u32 & 0xff),
        };
        bits & !unknown | fill & unknown
    }
}

/// What an unwritten word of shared memory holds. The mix sends a branch on such words both ways.
pub fn garbage(word: usize) -> u32 {
    [u32::MAX, PATTERNS[0], PATTERNS[1]][word % 3]
}
