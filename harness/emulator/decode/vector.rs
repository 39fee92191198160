//! Decodes the vector unit's arithmetic: VOP1, VOP2, VOPC and VOP3, with SDWA and DPP.

use super::dpp::Dpp;
use super::instruction::{Action, Control, CrossLane, Part, Shuffle, Vector};
use super::operand::{EXEC, Field, Operand, Place, VCC};
use super::reader::Reader;
use crate::emulator::isa::{Family, Format, Row};
use crate::emulator::ops::{Implicit, Lanewise, Rounding, Type, Variant};

/// In the place of the first source, this says that an SDWA word follows.
const SDWA: u32 = 249;

impl Vector {
    pub(super) fn of(parts: Vec<Part>) -> Self {
        Self { parts, dpp: None, uniform: false, relative: [false; 2], is_sdwa: false }
    }
}

/// The operation `v_{name}`, with no operands yet.
pub(super) fn part(reader: &Reader, name: &str, clamp: bool, signs: u8) -> Option<Part> {
    let variant = Variant { family: reader.family, rounding: Rounding::Nearest, clamp, signs };
    let (op, recipe) = (Lanewise::named(name, variant)?, (name.to_owned(), variant));
    Some(Part { op, recipe, sources: Vec::new(), result: None, flags: Vec::new(), scale: 1.0 })
}

impl Part {
    /// `explicit` reads the source that is at a position in the encoding. The result must be set already.
    pub(super) fn fill_sources(
        &mut self,
        reader: &mut Reader,
        mut explicit: impl FnMut(&mut Reader, u32, Type) -> Option<Operand>,
    ) -> Option<()> {
        let (mut position, count) = (0, self.op.sources.len());
        for (index, kind) in self.op.sources.iter().copied().enumerate() {
            self.sources.push(match self.op.implicit {
                Implicit::Literal(at) if at == index => reader.literal(kind),
                Implicit::Lane if index + 1 == count => Operand::new(Place::Lane, kind, 1),
                Implicit::Accumulator if index + 1 == count => Operand { kind, ..self.result? },
                _ => {
                    position += 1;
                    explicit(reader, position - 1, kind)?
                }
            });
        }
        Some(())
    }
}

/// The fields of an instruction, whichever encoding they came from.
#[derive(Default)]
struct Fields {
    /// Nine-bit numbers.
    sources: [u32; 3],
    result: u32,
    flag: u32,
    abs: u32,
    neg: u32,
    /// A bit for each source, and then one for the result, that picks the high half.
    high: u32,
    clamp: bool,
    omod: u32,
    /// SDWA's fields of the two sources and of the result.
    parts: Option<[Field; 3]>,
    dpp: Option<Dpp>,
}

impl Fields {
    fn long(reader: &mut Reader, has_two_results: bool) -> Option<Self> {
        let sources = [reader.bits(40, 32), reader.bits(49, 41), reader.bits(58, 50)];
        let mut fields =
            Self { sources, result: reader.bits(7, 0), clamp: reader.bit(15), ..Self::default() };
        (fields.neg, fields.omod) = (reader.bits(63, 61), reader.bits(60, 59));
        if has_two_results {
            fields.flag = reader.bits(14, 8);
        } else {
            (fields.flag, fields.abs, fields.high) = (fields.result, reader.bits(10, 8), reader.bits(14, 11));
        }
        if Dpp::follows(sources[0]) {
            let (dpp, first) = Dpp::read(reader, sources[0])?;
            (fields.dpp, fields.sources[0]) = (Some(dpp), first);
        }
        Some(fields)
    }

    fn short(reader: &mut Reader, format: Format) -> Option<Self> {
        let sources = [reader.bits(8, 0), 256 + reader.bits(16, 9), VCC.into()];
        let mut fields = Self { sources, result: reader.bits(24, 17), flag: VCC.into(), ..Self::default() };
        let pair =
            |reader: &Reader, first, second| reader.bits(first, first) | reader.bits(second, second) << 1;
        if Dpp::follows(sources[0]) {
            let (dpp, first) = Dpp::read(reader, sources[0])?;
            (fields.dpp, fields.sources[0]) = (Some(dpp), first);
            if sources[0] == 250 {
                (fields.neg, fields.abs) = (pair(reader, 52, 54), pair(reader, 53, 55));
            }
        } else if sources[0] == SDWA && reader.family < Family::Rdna3 {
            reader.words = 2;
            (fields.neg, fields.abs) = (pair(reader, 52, 60), pair(reader, 53, 61));
            fields.sources[0] = reader.bits(39, 32) + if reader.bit(55) { 0 } else { 256 };
            fields.sources[1] -= if reader.bit(63) { 256 } else { 0 };
            let mut result = Field::Whole;
            if format == Format::Vopc {
                fields.flag = if reader.bit(47) { reader.bits(46, 40) } else { VCC.into() };
            } else {
                (fields.clamp, fields.omod) = (reader.bit(45), reader.bits(47, 46));
                result = match selected(reader.bits(42, 40), reader.bit(43)) {
                    Field::Bits { shift, bits, .. } if reader.bit(44) => Field::Inserted { shift, bits },
                    field => field,
                };
            }
            let source = |low| selected(reader.bits(low + 2, low), reader.bit(low + 3));
            fields.parts = Some([source(48), source(56), result]);
        }
        Some(fields)
    }

    /// From RDNA 3 on, the top bit of a short instruction's 16-bit register picks its half.
    fn split_halves(&mut self, op: &Lanewise) {
        let explicit =
            op.sources.iter().enumerate().filter(|(index, _)| op.implicit != Implicit::Literal(*index));
        for (position, (_, kind)) in explicit.take(2).enumerate() {
            if kind.bits() == 16 && self.sources[position] >= 384 {
                self.sources[position] -= 128;
                self.high |= 1 << position;
            }
        }
        if op.result.is_some_and(|kind| kind.bits() == 16) && self.result >= 128 {
            self.result -= 128;
            self.high |= 8;
        }
    }
}

fn selected(selector: u32, signed: bool) -> Field {
    match selector as u8 {
        byte @ ..4 => Field::Bits { shift: 8 * byte, bits: 8, signed },
        half @ 4..6 => Field::Bits { shift: 16 * (half - 4), bits: 16, signed },
        _ => Field::Whole,
    }
}

pub(super) fn decode(reader: &mut Reader, row: &Row, format: Format) -> Option<Action> {
    let (family, name) = (reader.family, &row.operation[2..]);
    let has_two_results = name.contains("_co_")
        || name.starts_with("div_scale")
        || name.contains("64_") && name.starts_with("mad");
    let mut fields = if format == Format::Vop3 {
        Fields::long(reader, has_two_results)?
    } else {
        Fields::short(reader, format)?
    };
    if matches!(name, "nop" | "pipeflush" | "clrexcp") {
        return Some(Action::Control(Control::Hint(0)));
    }
    if name.contains("lane") {
        return cross_lane(reader, name, &fields);
    }
    let uniform = name.starts_with("s_");
    let plain = match name {
        "movrels_b32" | "movreld_b32" | "movrelsd_b32" | "swap_b32" => "mov_b32",
        "swap_b16" => "mov_b16",
        _ => name
            .trim_start_matches("s_")
            .strip_prefix("pk_")
            .filter(|rest| *rest == "fmac_f16")
            .unwrap_or(name.trim_start_matches("s_")),
    };
    let mut first = part(reader, plain, fields.clamp, 0)?;
    if format != Format::Vop3 && family >= Family::Rdna3 && name != "pk_fmac_f16" {
        fields.split_halves(&first.op);
    }
    first.scale = [1.0, 2.0, 4.0, 0.5][fields.omod as usize];
    first.result = first.op.result.map(|kind| match name {
        _ if uniform => reader.scalar(fields.result, kind),
        "accvgpr_mov_b32" => reader.vectors(fields.result, 1, true),
        _ => reader.vector(fields.result, kind).in_field(result_field(&fields, kind, row, family)),
    });
    if first.op.flag && (family.is_cdna() || !name.starts_with("cmpx")) {
        first.flags.push(reader.scalar(fields.flag, Type::Mask));
    }
    first.flags.extend(name.starts_with("cmpx").then(|| reader.mask(EXEC)));
    first.fill_sources(reader, |reader, position, kind| source(reader, &fields, name, position, kind))?;
    if first.op.implicit == Implicit::Accumulator {
        first.sources[2] = first.sources[2].modified(fields.abs & 4 != 0, fields.neg & 4 != 0);
    }

    let mut parts = vec![first];
    if name.starts_with("swap") || name == "pk_fmac_f16" {
        let second = second_part(reader, &mut parts[0], plain)?;
        parts.push(second);
    }
    let relative = [name.starts_with("movrels"), name.starts_with("movrel") && name.contains("d_")];
    let is_sdwa = fields.parts.is_some();
    Some(Action::Vector(Box::new(Vector { parts, dpp: fields.dpp, uniform, relative, is_sdwa })))
}

fn source(reader: &mut Reader, fields: &Fields, name: &str, position: u32, kind: Type) -> Option<Operand> {
    let Some(&code) = fields.sources.get(position as usize) else { return Some(reader.mask(VCC)) };
    if name == "accvgpr_mov_b32" {
        return Some(reader.vectors(code.checked_sub(256)?, 1, true));
    }
    let has = |bits: u32| bits >> position & 1 != 0;
    // An operation that takes a 16-bit float as its bits still gets float constants in that type.
    let stated = match kind {
        Type::U16 if name.ends_with("_f16") => Type::F16,
        Type::U16 if name.ends_with("_bf16") => Type::Bf16Pair,
        _ => kind,
    };
    let source = Operand { kind, ..reader.source(code, stated)? };
    if kind == Type::Mask && !source.vectors().is_empty() {
        return None;
    }
    let field = match fields.parts {
        Some(parts) if position < 2 => parts[position as usize],
        _ if kind == Type::U8 => selected(fields.high << 1 & 2 | fields.high >> 1 & 1, false),
        _ if kind.bits() == 16 || name.starts_with("align") => Field::source_half(has(fields.high)),
        _ if matches!(kind, Type::F16Pair | Type::Bf16Pair) && (128..255).contains(&code) => {
            Field::Halves(false, false)
        }
        _ => Field::Whole,
    };
    Some(source.in_field(field).modified(has(fields.abs), has(fields.neg)))
}

fn result_field(fields: &Fields, kind: Type, row: &Row, family: Family) -> Field {
    // On CDNA, the 16-bit instructions that older chips had still clear the high half.
    let clears = family.is_cdna() && (row.format != Format::Vop3 || row.operation.contains("legacy"));
    match (fields.parts, kind.bits()) {
        (Some([.., field]), _) => field,
        (None, 8) => Field::Inserted { shift: fields.high as u8 >> 2 << 3, bits: 8 },
        (None, 16) if fields.high & 8 != 0 || !clears => Field::result_half(fields.high & 8 != 0),
        _ => Field::Whole,
    }
}

/// A swap is two moves, and `v_pk_fmac_f16` is one `v_fmac_f16` for each half.
fn second_part(reader: &Reader, first: &mut Part, name: &str) -> Option<Part> {
    let mut second = part(reader, name, false, 0)?;
    let result = first.result?;
    if let [source] = first.sources[..] {
        let field = if source.kind == Type::B32 {
            Field::Whole
        } else {
            Field::result_half(source.field != Field::Whole)
        };
        (second.sources, second.result) = (vec![result], Some(source.in_field(field)));
        return (!source.vectors().is_empty()).then_some(second);
    }
    let is_repeated = |source: &Operand| {
        matches!(source.place, Place::Constant(_)) && !reader.has_literal && reader.family >= Family::Rdna3
    };
    second.sources = first
        .sources
        .iter()
        .map(|source| source.in_field(Field::source_half(!is_repeated(source))))
        .collect();
    first.result = Some(result.in_field(Field::result_half(false)));
    second.result = Some(result.in_field(Field::result_half(true)));
    Some(second)
}

fn cross_lane(reader: &mut Reader, name: &str, fields: &Fields) -> Option<Action> {
    let rows = Shuffle::Rows {
        across: name.contains('x'),
        fetch_inactive: fields.high & 1 != 0,
        zero_fill: fields.high & 2 != 0,
    };
    let (shuffle, count) = match name {
        "readfirstlane_b32" => (Shuffle::ReadFirstLane, 1),
        "readlane_b32" => (Shuffle::ReadLane, 2),
        "writelane_b32" => (Shuffle::WriteLane, 2),
        "permlane64_b32" => (Shuffle::SwapHalves, 1),
        _ => (rows, if name.contains("var") { 2 } else { 3 }),
    };
    let sources =
        fields.sources[..count].iter().map(|code| reader.source(*code, Type::B32)).collect::<Option<_>>()?;
    let result = if name.starts_with("read") {
        reader.scalars(fields.result, 1)
    } else {
        reader.vector(fields.result, Type::B32)
    };
    Some(Action::CrossLane(Box::new(CrossLane { shuffle, sources, result })))
}
