//! Decodes VOP3P, which holds packed, mixed, dot and matrix instructions, and VOPD, which holds two in one.

use super::dpp::Dpp;
use super::instruction::{Action, MatrixPart, Part, Vector};
use super::operand::{Field, Operand, Place, VCC};
use super::reader::Reader;
use super::vector::part;
use crate::emulator::isa::{Format, Row};
use crate::emulator::matrix::{Matrix, Modifiers};
use crate::emulator::ops::Type;
use crate::model::number::DType;

/// The fields that have a bit for each source come in pairs: for the low half, and for the high one.
struct Fields {
    sources: [u32; 3],
    result: u32,
    select: [u32; 2],
    neg: [u32; 2],
    clamp: bool,
}

fn has(bits: u32, position: u32) -> bool {
    bits >> position & 1 != 0
}

pub(super) fn decode(reader: &mut Reader, row: &Row) -> Option<Action> {
    let name = &row.operation[2..];
    let mut fields = Fields {
        sources: [reader.bits(40, 32), reader.bits(49, 41), reader.bits(58, 50)],
        result: reader.bits(7, 0),
        select: [reader.bits(13, 11), reader.bits(14, 14) << 2 | reader.bits(60, 59)],
        neg: [reader.bits(63, 61), reader.bits(10, 8)],
        clamp: reader.bit(15),
    };
    if name.contains("mma") || name.contains("mfma") {
        return matrix(reader, row, &fields);
    }
    let mut dpp = None;
    if Dpp::follows(fields.sources[0]) {
        let (found, first) = Dpp::read(reader, fields.sources[0])?;
        (dpp, fields.sources[0]) = (Some(found), first);
    }
    let parts = match name.split_once('_')? {
        ("pk", rest) => vec![half(reader, &fields, rest, 0)?, half(reader, &fields, rest, 1)?],
        ("fma", rest) => vec![mixed(reader, &fields, rest)?],
        ("accvgpr", rest) => vec![accumulator_move(reader, &fields, rest == "write_b32")?],
        _ => vec![dot(reader, &fields, name)?],
    };
    Some(Action::Vector(Box::new(Vector { dpp, ..Vector::of(parts) })))
}

/// One half of a packed instruction.
fn half(reader: &mut Reader, fields: &Fields, name: &str, half: usize) -> Option<Part> {
    let mut part = part(reader, name, fields.clamp, 0)?;
    let result = reader.vector(fields.result, part.op.result?);
    let is_wide = result.kind.bits() == 32;
    part.result = Some(if is_wide {
        result.slice(half as u8, 1)
    } else {
        result.in_field(Field::result_half(half == 1))
    });
    part.fill_sources(reader, |reader, position, kind| {
        // Each half of a packed move has a source of its own.
        let (position, select) =
            if name == "mov_b32" { (half as u32, fields.select[0]) } else { (position, fields.select[half]) };
        let (source, high) = (reader.source(fields.sources[position as usize], kind)?, has(select, position));
        let source =
            if is_wide { source.slice(high.into(), 1) } else { source.in_field(Field::source_half(high)) };
        Some(source.modified(false, has(fields.neg[half], position)))
    })?;
    Some(part)
}

fn mixed(reader: &mut Reader, fields: &Fields, name: &str) -> Option<Part> {
    let mut part = part(reader, "fma_f32", fields.clamp, 0)?;
    part.result = Some(match name {
        "mix_f32" => reader.vector(fields.result, Type::F32),
        _ => reader.vector(fields.result, Type::F16).in_field(Field::result_half(name == "mixhi_f16")),
    });
    part.fill_sources(reader, |reader, position, _| {
        let is_half = has(fields.select[1], position);
        let source =
            reader.source(fields.sources[position as usize], if is_half { Type::F16 } else { Type::F32 })?;
        let field = Field::source_half(is_half && has(fields.select[0], position));
        Some(source.in_field(field).modified(has(fields.neg[1], position), has(fields.neg[0], position)))
    })?;
    Some(part)
}

fn accumulator_move(reader: &mut Reader, fields: &Fields, writes: bool) -> Option<Part> {
    let mut part = part(reader, "mov_b32", false, 0)?;
    part.result = Some(reader.vectors(fields.result, 1, writes));
    part.sources.push(match writes {
        true => reader.source(fields.sources[0], Type::B32)?,
        false => reader.vectors(fields.sources[0].checked_sub(256)?, 1, true),
    });
    Some(part)
}

fn dot(reader: &mut Reader, fields: &Fields, name: &str) -> Option<Part> {
    let mut part = part(reader, name, fields.clamp, fields.neg[0] as u8)?;
    let result = reader.vector(fields.result, part.op.result?);
    part.result = Some(result);
    part.fill_sources(reader, |reader, position, kind| {
        let mut source = reader.source(fields.sources[position as usize], kind)?;
        let [low, high] = fields.neg.map(|bits| has(bits, position));
        if name.starts_with("dot2") && position < 2 {
            let halves = fields.select.map(|bits| has(bits, position));
            source.field =
                if halves == [false, true] { Field::Whole } else { Field::Halves(halves[0], halves[1]) };
            source.flip = u32::from(low) << 15 | u32::from(high) << 31;
        } else if position == 2 && result.kind == Type::F32 {
            source = source.modified(high, low);
        }
        Some(source)
    })?;
    Some(part)
}

fn matrix(reader: &mut Reader, row: &Row, fields: &Fields) -> Option<Action> {
    let is_cdna = reader.family.is_cdna();
    let [neg, neg_hi] = fields.neg.map(|bits| bits as u8);
    let modifiers = match is_cdna {
        true => {
            Modifiers { cbsz: neg_hi, abid: reader.bits(14, 11) as u8, blgp: neg, ..Modifiers::default() }
        }
        false => Modifiers {
            neg,
            neg_hi,
            op_sel: fields.select[0] as u8,
            clamp: fields.clamp,
            ..Modifiers::default()
        },
    };
    let matrix = Matrix::new(row.mnemonic, reader.family, reader.context.lanes, modifiers)?;
    let (sizes, in_accumulators) = (matrix.registers(), [59, 60, 15].map(|bit| is_cdna && reader.bit(bit)));
    let mut sources = [Operand::NULL; 3];
    for (index, code) in fields.sources.into_iter().enumerate() {
        sources[index] = match code.checked_sub(256) {
            Some(first) => reader.vectors(first, sizes[index], in_accumulators[index]),
            None if index == 2 => repeated(reader, code, matrix.accumulator())?,
            None => return None,
        };
    }
    let result = reader.vectors(fields.result, sizes[2], in_accumulators[2]);
    Some(Action::Matrix(Box::new(MatrixPart { matrix, sources, result })))
}

/// A constant for every element of C, as the 64 bits that fill each pair of its registers.
fn repeated(reader: &mut Reader, code: u32, element: DType) -> Option<Operand> {
    let (kind, copies) = match element {
        DType::F64 => (Type::F64, 1),
        DType::F16 => (Type::F16, 0x0001_0001_0001_0001),
        DType::Bf16 => (Type::Bf16Pair, 0x0001_0001_0001_0001),
        _ => (Type::B32, 0x1_0000_0001),
    };
    let Place::Constant(value) = reader.source(code, kind)?.place else { return None };
    Some(Operand::constant((value & u64::MAX >> (64 - 8 * element.size())) * copies))
}

pub(super) fn dual(reader: &mut Reader, first: &Row) -> Option<Action> {
    let second = Row::find(reader.family, Format::Vopd, reader.bits(21, 17))?;
    let results = [reader.bits(63, 56), reader.bits(55, 49) << 1 | u32::from(!reader.bit(56))];
    let mut parts = Vec::new();
    for ((row, result), start) in [first, second].into_iter().zip(results).zip([0, 32]) {
        let mut part = part(reader, row.operation.strip_prefix("v_dual_")?, false, 0)?;
        part.result = Some(reader.vector(result, part.op.result?));
        part.fill_sources(reader, |reader, position, kind| match position {
            0 => {
                let code = reader.bits(start + 8, start);
                let is_repeated =
                    matches!(kind, Type::F16Pair | Type::Bf16Pair) && (128..255).contains(&code);
                Some(reader.source(code, kind)?.in_field(if is_repeated {
                    Field::Halves(false, false)
                } else {
                    Field::Whole
                }))
            }
            1 => Some(reader.vector(reader.bits(start + 16, start + 9), kind)),
            _ => Some(reader.mask(VCC)),
        })?;
        parts.push(part);
    }
    Some(Action::Vector(Box::new(Vector::of(parts))))
}
