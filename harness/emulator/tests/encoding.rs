//! Makes machine code for any row of the table.

use crate::emulator::decode::Context;
use crate::emulator::isa::Family::{self, Rdna2, Rdna3, Rdna4};
use crate::emulator::isa::{Format, Row};

pub fn context(family: Family) -> Context {
    let lanes = if family.is_cdna() { 64 } else { 32 };
    Context { family, lanes, first_accumulator: 256, corrects_errors: false }
}

/// Every format and opcode of `family`, in an order that does not change.
pub fn rows(family: Family) -> Vec<(Format, u32, &'static Row)> {
    let mut rows: Vec<_> = Row::all(family).collect();
    rows.sort_by_key(|(format, opcode, _)| (*format as u8, *opcode));
    rows
}

/// An instruction whose other fields are taken from `rest`.
pub fn encode(family: Family, format: Format, opcode: u32, mut rest: u128) -> [u8; 16] {
    let mut set = |high: u32, low: u32, value: u32| {
        rest = rest & !(((2 << (high - low)) - 1) << low) | u128::from(value) << low;
    };
    let is_cdna = family.is_cdna();
    // The lowest bit of the format's mark, the mark, and the opcode's bits.
    let (start, mark, high, low) = match format {
        Format::Sop1 => (23, 0x17d, 15, 8),
        Format::Sop2 => (30, 2, 29, 23),
        Format::Sopc => (23, 0x17e, 22, 16),
        Format::Sopk => (28, 0xb, 27, 23),
        Format::Sopp => (23, 0x17f, 22, 16),
        Format::Smem if is_cdna => (26, 0x30, 25, 18),
        Format::Smem if family == Rdna4 => (26, 0x3d, 18, 13),
        Format::Smem => (26, 0x3d, 25, 18),
        Format::Vop1 => (25, 0x3f, 16, 9),
        Format::Vop2 => (31, 0, 30, 25),
        Format::Vopc => (25, 0x3e, 24, 17),
        Format::Vop3 => (26, if is_cdna { 0x34 } else { 0x35 }, 25, 16),
        Format::Vop3p => (23, if is_cdna { 0x1a7 } else { 0x198 }, 22, 16),
        // The second half can hold every operation.
        Format::Vopd => (22, 0x32 << 4 | 8, 21, 17),
        Format::Ds if is_cdna => (26, 0x36, 24, 17),
        Format::Ds => (26, 0x36, 25, 18),
        Format::Buffer if family == Rdna4 => (26, 0x31, 21, 14),
        Format::Buffer => (26, 0x38, if matches!(family, Rdna2 | Rdna3) { 25 } else { 24 }, 18),
        Format::Flat | Format::Scratch | Format::Global => {
            let segment = u32::from(format == Format::Scratch) | u32::from(format == Format::Global) << 1;
            let at = match family {
                Rdna4 => 24,
                Rdna3 => 16,
                _ => 14,
            };
            set(at + 1, at, segment);
            if family == Rdna4 { (26, 0x3b, 21, 14) } else { (26, 0x37, 24, 18) }
        }
    };
    set(31, start, mark);
    set(high, low, opcode);
    rest.to_le_bytes()
}
