//! Decodes the scalar unit's arithmetic: SOP1, SOP2, SOPC and SOPK.

use super::control::{target, wait};
use super::instruction::{Action, Control, ScalarPart, Stream, Vector};
use super::operand::{EXEC, Field, Operand, Place, SCC};
use super::reader::Reader;
use super::vector::part;
use crate::emulator::isa::{Format, Row};
use crate::emulator::ops::{Effect, ScalarOp, Type};

pub(super) fn decode(reader: &mut Reader, row: &Row) -> Option<Action> {
    let name = &row.operation[2..];
    if let Some(control) = control(reader, name) {
        return Some(Action::Control(control));
    }
    if name.contains("f32") || name.contains("f16") {
        return float(reader, name);
    }
    let mask_kind = ["_saveexec", "_wrexec"].into_iter().find(|kind| name.contains(kind));
    let plain = match mask_kind {
        Some(kind) => name.replace(kind, ""),
        None if name.starts_with("movrel") && !name.contains("sd_2") => format!("mov{}", &name[7..]),
        None if row.format == Format::Sopk => name.replacen("k_", "_", 1).replace("mov_i", "mov_b"),
        None => name.to_owned(),
    };
    let op = ScalarOp::named(&plain)?;
    let destination = reader.scalar(reader.bits(22, 16), op.result.unwrap_or(Type::B32));
    let (mut sources, mut result, mut copy) = ([Operand::NULL; 2], destination, None);
    if row.format == Format::Sopk {
        let value = if name.ends_with("u32") { reader.bits(15, 0) } else { reader.signed(15, 0) as u32 };
        sources[0] = destination;
        sources[op.sources.len() - 1] = Operand::constant(value.into());
    } else if let Some(kind) = mask_kind {
        result = Operand { place: Place::Scalar(EXEC), ..destination };
        sources = [reader.source(reader.bits(7, 0), destination.kind)?, result];
        copy = Some((destination, kind == "_wrexec"));
    } else {
        for ((source, kind), low) in sources.iter_mut().zip(&op.sources).zip([0, 8]) {
            *source = reader.source(reader.bits(low + 7, low), *kind)?;
        }
    }
    let relative = [name.starts_with("movrels"), name.starts_with("movreld")];
    Some(Action::Scalar(Box::new(ScalarPart {
        op,
        sources,
        result,
        copy,
        relative,
        effect: Effect::of(&plain),
    })))
}

fn control(reader: &mut Reader, name: &str) -> Option<Control> {
    let (first, field) = (reader.bits(7, 0), reader.bits(15, 0) as u16);
    let (word, pair) = (reader.scalars(reader.bits(22, 16), 1), reader.scalars(reader.bits(22, 16), 2));
    let counter = |streams: &[Stream]| {
        let limits: Vec<_> = streams.iter().map(|stream| (*stream, field.into())).collect();
        (word == Operand::NULL).then(|| wait(&limits))
    };
    Some(match name {
        "getpc_b64" => Control::Locate(pair),
        "setpc_b64" => Control::Jump { to: reader.scalars(first, 2), link: None },
        "swappc_b64" => Control::Jump { to: reader.scalars(first, 2), link: Some(pair) },
        "call_b64" => Control::Branch { condition: None, target: target(reader), link: Some(pair) },
        "getreg_b32" => Control::GetRegister { field, result: word },
        "setreg_b32" => Control::SetRegister { field, source: word },
        "setreg_imm32_b32" => Control::SetRegister { field, source: reader.literal(Type::B32) },
        "waitcnt_vmcnt" => counter(&[Stream::Load])?,
        "waitcnt_vscnt" => counter(&[Stream::Store])?,
        "waitcnt_lgkmcnt" => counter(&[Stream::Shared, Stream::Scalar])?,
        "waitcnt_expcnt" | "version" => Control::Hint(field),
        "sleep_var" => Control::Yield,
        // Barrier -1 is the block's own.
        "barrier_signal" if first == 193 => Control::Barrier { arrives: true, waits: false },
        "sendmsg_rtn_b32" => Control::Ask { for_time: first == 131, result: word },
        "sendmsg_rtn_b64" => Control::Ask { for_time: first == 131, result: pair },
        "set_gpr_idx_on" | "set_gpr_idx_idx" => Control::Index {
            index: Some(reader.source(first, Type::B32)?),
            operands: name.ends_with("on").then_some(reader.bits(11, 8) as u8),
        },
        _ => return None,
    })
}

/// The scalar unit's float operations are the vector unit's, done once.
fn float(reader: &mut Reader, name: &str) -> Option<Action> {
    let mut part = part(reader, name, false, 0)?;
    let destination = reader.bits(22, 16);
    part.result = part.op.result.map(|kind| reader.scalar(destination, kind));
    part.flags.extend(part.op.flag.then_some(Operand::scalar(SCC, 1)));
    part.fill_sources(reader, |reader, position, kind| {
        let source = reader.source(reader.bits(8 * position + 7, 8 * position), kind)?;
        Some(source.in_field(Field::source_half(name == "cvt_hi_f32_f16")))
    })?;
    Some(Action::Vector(Box::new(Vector { uniform: true, ..Vector::of(vec![part]) })))
}
