//! Finds an instruction's format and row, and hands it to that format's decoder.

use super::instruction::{Action, Instruction};
use super::operand::SCC;
use super::reader::{Context, Reader};
use super::{control, memory, packed, scalar, vector};
use crate::emulator::isa::Family::{self, Rdna2, Rdna3, Rdna4};
use crate::emulator::isa::{Format, Row};

/// Decodes the instruction at `address` in `image`. Whatever is there, the result is an instruction.
pub fn decode(image: &[u8], address: u32, context: Context) -> Instruction {
    let code = image.get(address as usize..).unwrap_or_default();
    let mut reader = Reader::new(code, address, context);
    let (format, opcode, words) = identify(&reader).unwrap_or((Format::Sopp, u32::MAX, 1));
    reader.words = words;
    let row = Row::find(context.family, format, opcode);
    let action = row.and_then(|row| match format {
        Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk => scalar::decode(&mut reader, row),
        Format::Sopp => control::decode(&reader, row),
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 => vector::decode(&mut reader, row, format),
        Format::Vop3p => packed::decode(&mut reader, row),
        Format::Vopd => packed::dual(&mut reader, row),
        Format::Smem => memory::scalar(&reader, row),
        Format::Ds => memory::shared(&reader, row),
        Format::Flat | Format::Global | Format::Scratch => memory::flat(&reader, row),
        Format::Buffer => memory::buffer(&mut reader, row),
    });
    let size = 4 * (reader.words + u8::from(reader.has_literal));
    let is_whole = |action: &Action| {
        let (reads, writes) = action.operands();
        let fits = |operand: &super::Operand| {
            operand.scalars().end <= usize::from(SCC) + usize::from(operand.words == 1)
        };
        usize::from(size) <= code.len() && reads.iter().chain(&writes).all(fits)
    };
    let action = action.filter(is_whole).unwrap_or_else(|| {
        let words: Vec<String> = (0..u32::from(reader.words))
            .map(|index| format!("{:08x}", reader.bits(32 * index + 31, 32 * index)))
            .collect();
        let name = row.map_or(foreign_name(&reader), |row| row.mnemonic);
        Action::Unsupported(format!("instruction {name} (encoded as {})", words.join(" ")))
    });
    let (reads, writes) = action.operands();
    let (mnemonic, operation) = row.map_or(("unknown", "unknown"), |row| (row.mnemonic, row.operation));
    Instruction { address, size, mnemonic, operation, format, action, reads, writes }
}

/// The format, the opcode, and the number of words.
fn identify(reader: &Reader) -> Option<(Format, u32, u8)> {
    let (family, bits) = (reader.family, |high, low| reader.bits(high, low));
    let segment = |code: u32| [Format::Flat, Format::Scratch, Format::Global].get(code as usize).copied();
    let is_cdna = family.is_cdna();
    Some(match (bits(31, 26), family) {
        // No family allows this word. So decoding stops in a segment of zeros, however long.
        _ if bits(31, 0) == 0 => return None,
        _ if bits(31, 25) == 0x3f => (Format::Vop1, bits(16, 9), 1),
        _ if bits(31, 25) == 0x3e => (Format::Vopc, bits(24, 17), 1),
        (..0x20, _) => (Format::Vop2, bits(30, 25), 1),
        _ if bits(31, 23) == 0x17d => (Format::Sop1, bits(15, 8), 1),
        _ if bits(31, 23) == 0x17e => (Format::Sopc, bits(22, 16), 1),
        _ if bits(31, 23) == 0x17f => (Format::Sopp, bits(22, 16), 1),
        (0x2c..0x30, _) => (Format::Sopk, bits(27, 23), 1),
        (..0x2c, _) => (Format::Sop2, bits(29, 23), 1),
        _ if bits(31, 23) == if is_cdna { 0x1a7 } else { 0x198 } => (Format::Vop3p, bits(22, 16), 2),
        (0x34, _) if is_cdna => (Format::Vop3, bits(25, 16), 2),
        (0x35, _) if !is_cdna => (Format::Vop3, bits(25, 16), 2),
        (0x32, Rdna3 | Rdna4) => (Format::Vopd, bits(25, 22), 2),
        (0x30, _) if is_cdna => (Format::Smem, bits(25, 18), 2),
        (0x3d, Rdna2 | Rdna3) => (Format::Smem, bits(25, 18), 2),
        (0x3d, Rdna4) => (Format::Smem, bits(18, 13), 2),
        (0x36, _) => (Format::Ds, if is_cdna { bits(24, 17) } else { bits(25, 18) }, 2),
        (0x37, Rdna3) => (segment(bits(17, 16))?, bits(24, 18), 2),
        (0x37, _) if family < Rdna3 => (segment(bits(15, 14))?, bits(24, 18), 2),
        (0x3b, Rdna4) => (segment(bits(25, 24))?, bits(21, 14), 3),
        (0x38, _) if family < Rdna4 => (Format::Buffer, if is_cdna { bits(24, 18) } else { bits(25, 18) }, 2),
        (0x31, Rdna4) => (Format::Buffer, bits(21, 14), 3),
        _ => return None,
    })
}

/// A name for what the table does not list.
fn foreign_name(reader: &Reader) -> &'static str {
    match (reader.bits(31, 26), reader.family) {
        (0x3a, _) => "tbuffer_*",
        (0x3c, _) | (0x34 | 0x39, Family::Rdna4) => "image_*",
        _ => "of no known kind",
    }
}
