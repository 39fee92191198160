//! Decodes loads, stores and atomics of every address space.

use super::instruction::{Access, Action, Address, Control, CrossLane, Scope, Shuffle, Transfer};
use super::operand::{Field, M0, Operand, Place};
use super::reader::Reader;
use crate::emulator::isa::Family::{Cdna2, Cdna3, Rdna2, Rdna3, Rdna4};
use crate::emulator::isa::{Format, Row};
use crate::emulator::ops::{Atomic, Type};

const LANE: Operand = Operand::new(Place::Lane, Type::B32, 1);

/// The registers that an instruction names for its data and its result.
struct Registers {
    /// Without a second one, an atomic's second operand follows its first.
    data: (u32, Option<u32>),
    result: u32,
    accumulators: bool,
    /// An atomic gives back the old value.
    returns: bool,
}

/// `name` is what follows the address space in the operation's name, such as `load_d16_hi_u8` or `add_u32`.
fn access(
    reader: &Reader,
    name: &str,
    address: Address,
    registers: &Registers,
    scope: Scope,
) -> Option<Access> {
    let vectors = |first: u32, bytes: u8| reader.vectors(first, bytes.div_ceil(4), registers.accumulators);
    let mut access = Access {
        transfer: Transfer::Load,
        bytes: 0,
        signed: false,
        address,
        data: [Operand::NULL; 2],
        result: None,
        scope,
    };
    let (first, second) = registers.data;
    if let Some(atomic) = Atomic::named(name.trim_start_matches("atomic_")) {
        (access.transfer, access.bytes, access.scope) =
            (Transfer::Atomic(atomic), atomic.bytes, Scope::Device);
        access.data[0] = vectors(first, atomic.bytes);
        if atomic.binary {
            access.data[1] = vectors(second.unwrap_or(first + u32::from(atomic.bytes / 4)), atomic.bytes);
        }
        access.result = registers.returns.then(|| vectors(registers.result, atomic.bytes));
        return Some(access);
    }
    let (stem, suffix) = name.rsplit_once('_')?;
    access.bytes = match stem.ends_with("_format") && !stem.contains("d16") {
        true => 4 * suffix.len() as u8,
        false => (suffix.strip_prefix(['b', 'u', 'i'])?.parse::<u16>().ok()? / 8) as u8,
    };
    access.signed = suffix.starts_with('i');
    let loaded = |field| Some(vectors(registers.result, access.bytes).in_field(field));
    match stem.trim_end_matches("_format") {
        "load" => access.result = loaded(Field::Whole),
        "load_d16" | "load_d16_hi" if reader.context.corrects_errors => {
            access.result =
                loaded(Field::Bits { shift: 16 * u8::from(stem.ends_with("hi")), bits: 16, signed: false });
        }
        "load_d16" | "load_d16_hi" => access.result = loaded(Field::result_half(stem.ends_with("hi"))),
        "store" | "store_d16_hi" => {
            access.transfer = Transfer::Store;
            access.data[0] = vectors(first, access.bytes).in_field(Field::source_half(stem.ends_with("hi")));
        }
        _ => return None,
    }
    Some(access)
}

/// Makes a load deliver to shared memory: a word for each lane, from M0 on.
fn forwarded(load: Access, offset: i64) -> Option<Action> {
    let address = Address::Shared { scalar: Operand::scalar(M0, 1), vector: LANE, offset };
    let store = Access { transfer: Transfer::Forward, bytes: 4, address, result: None, ..load };
    let is_plain = load.bytes <= 4 && load.result.is_some() && !load.signed;
    is_plain.then(|| Action::Memory(vec![Access { result: None, ..load }, store]))
}

/// `bits` are the cache bits of the formats before RDNA 4: GLC or SC0, and DLC or SC1.
fn scope(reader: &Reader, bits: [u32; 2]) -> Scope {
    match (reader.family, bits.map(|bit| reader.bit(bit))) {
        (Rdna4, _) => [Scope::Wave, Scope::Block, Scope::Device, Scope::Device][reader.bits(51, 50) as usize],
        (Cdna3, [_, true]) | (Cdna2 | Rdna3, [true, _]) | (Rdna2, [true, true]) => Scope::Device,
        (_, [true, _]) => Scope::Block,
        _ => Scope::Wave,
    }
}

fn cache_control(name: &str, scope: Scope) -> Option<Action> {
    let (invalidates, writes_back) = match name {
        "wbinvl1" | "wbinvl1_vol" | "gl1_inv" => (true, false),
        "inv" => (scope == Scope::Device, false),
        "wb" | "wbl2" => (false, scope == Scope::Device),
        "wbinv" => (scope == Scope::Device, scope == Scope::Device),
        "invl2" | "gl0_inv" => (false, false),
        _ => return None,
    };
    Some(Action::Control(Control::Cache { invalidates, writes_back }))
}

pub(super) fn flat(reader: &Reader, row: &Row) -> Option<Action> {
    let (family, bits) = (reader.family, |high, low| reader.bits(high, low));
    let name = row.operation.split_once('_')?.1;
    let cache_bits = match family {
        Cdna2 | Cdna3 => [16, 25],
        Rdna2 => [16, 12],
        Rdna3 => [14, 13],
        Rdna4 => [52, 52],
    };
    let scope = scope(reader, cache_bits);
    if let Some(control) = cache_control(name, scope) {
        return Some(control);
    }
    let (vector, base, data, result, offset) = match family {
        Rdna4 => (bits(71, 64), bits(6, 0), bits(62, 55), bits(39, 32), reader.signed(95, 72)),
        _ => (
            bits(39, 32),
            bits(54, 48),
            bits(47, 40),
            bits(63, 56),
            reader.signed(if family == Rdna2 { 11 } else { 12 }, 0),
        ),
    };
    let has_base = base != 0x7f && !reader.scalars(base, 1).scalars().is_empty();
    let scalar = |words| if has_base { reader.scalars(base, words) } else { Operand::NULL };
    let address = match row.format {
        Format::Flat => Address::Flat { vector: reader.vectors(vector, 2, false), offset },
        Format::Global => Address::Global {
            scalar: scalar(2),
            vector: reader.vectors(vector, 2 - u8::from(has_base), false),
            offset,
        },
        _ => {
            let has_vector = match family {
                Cdna2 => !has_base,
                Rdna2 => !has_base && base != 0x7f,
                Cdna3 => reader.bit(13),
                Rdna3 => reader.bit(55),
                Rdna4 => reader.bit(49),
            };
            let vector = if has_vector { reader.vectors(vector, 1, false) } else { Operand::NULL };
            Address::Scratch { scalar: scalar(1), vector, offset }
        }
    };
    let accumulators = family.is_cdna() && reader.bit(55);
    let registers =
        Registers { data: (data, None), result, accumulators, returns: reader.bit(cache_bits[0]) };
    let access = access(reader, &name.replace("_lds", ""), address, &registers, scope)?;
    if name.contains("_lds") || (matches!(family, Cdna2 | Rdna2) && reader.bit(13)) {
        return forwarded(access, offset);
    }
    Some(Action::Memory(vec![access]))
}

pub(super) fn buffer(reader: &mut Reader, row: &Row) -> Option<Action> {
    let family = reader.family;
    let name = row.operation.split_once('_')?.1;
    let cache_bits = match family {
        Rdna3 => [14, 13],
        Rdna4 => [52, 52],
        _ => [14, 15],
    };
    let scope = scope(reader, cache_bits);
    if let Some(control) = cache_control(name, scope) {
        return Some(control);
    }
    let bits = |high, low| reader.bits(high, low);
    let (first, data, descriptor, scalar, offset) = match family {
        Rdna4 => (bits(71, 64), bits(39, 32), bits(47, 41), bits(6, 0), bits(95, 72)),
        _ => (bits(39, 32), bits(47, 40), 4 * bits(52, 48), bits(63, 56), bits(11, 0)),
    };
    let [has_offset, has_index, wants_status] = match family {
        Rdna4 => [62, 63, 22].map(|bit| reader.bit(bit)),
        Rdna3 => [54, 55, 53].map(|bit| reader.bit(bit)),
        _ => [reader.bit(12), reader.bit(13), family == Rdna2 && reader.bit(55)],
    };
    let scalar = reader.source(scalar, Type::B32).filter(|_| scalar != 255 && !wants_status)?;
    let register =
        |present: bool, index| if present { reader.vectors(index, 1, false) } else { Operand::NULL };
    let address = Address::Buffer {
        descriptor: reader.scalars(descriptor, 4),
        index: register(has_index, first),
        vector: register(has_offset, first + u32::from(has_index)),
        scalar,
        offset: offset.into(),
        formatted: name.contains("format"),
    };
    let accumulators = family.is_cdna() && reader.bit(55);
    let registers =
        Registers { data: (data, None), result: data, accumulators, returns: reader.bit(cache_bits[0]) };
    let access = access(reader, name, address, &registers, scope)?;
    if family < Rdna3 && reader.bit(16) {
        return forwarded(access, offset.into());
    }
    Some(Action::Memory(vec![access]))
}

pub(super) fn shared(reader: &Reader, row: &Row) -> Option<Action> {
    let (name, bits) = (&row.operation[3..], |high, low| reader.bits(high, low));
    let accumulators = reader.family.is_cdna() && reader.bit(25);
    let vector = reader.vectors(bits(39, 32), 1, false);
    let (offset, data, result) = (bits(15, 0) as u16, [bits(47, 40), bits(55, 48)], bits(63, 56));
    let shuffle = |shuffle, sources| {
        Some(Action::CrossLane(Box::new(CrossLane {
            shuffle,
            sources,
            result: reader.vectors(result, 1, accumulators),
        })))
    };
    let permuted = vec![reader.vectors(data[0], 1, accumulators), vector];
    match name {
        // Each `gws_barrier` brings the count that `gws_init` would set.
        "nop" | "gws_init" => return Some(Action::Control(Control::Hint(0))),
        "gws_barrier" => {
            return Some(Action::Control(Control::GridBarrier(reader.vectors(
                bits(39, 32),
                1,
                accumulators,
            ))));
        }
        "swizzle_b32" => return shuffle(Shuffle::Swizzle(offset), vec![vector]),
        "permute_b32" => return shuffle(Shuffle::Scatter { offset }, permuted),
        "bpermute_b32" | "bpermute_fi_b32" => {
            return shuffle(Shuffle::Gather { offset, fetch_inactive: name.contains("fi") }, permuted);
        }
        // This bit means the global data share.
        _ if reader.bit(if reader.family.is_cdna() { 16 } else { 17 }) => return None,
        _ => {}
    }
    let plain = ["_2addr", "_stride64", "_addtid", "_rtn"]
        .iter()
        .fold(name.to_owned(), |name, word| name.replace(word, ""));
    let one = |offset: u32, data, result| {
        let (scalar, vector) =
            if name.contains("addtid") { (Operand::scalar(M0, 1), LANE) } else { (Operand::NULL, vector) };
        let registers = Registers { data, result, accumulators, returns: name.contains("_rtn") };
        access(
            reader,
            &plain,
            Address::Shared { scalar, vector, offset: offset.into() },
            &registers,
            Scope::Wave,
        )
    };
    if !name.contains("2addr") {
        return Some(Action::Memory(vec![one(offset.into(), (data[0], Some(data[1])), result)?]));
    }
    let words = if name.ends_with("b64") { 2 } else { 1 };
    let pitch = words * if name.contains("stride64") { 256 } else { 4 };
    Some(Action::Memory(vec![
        one(pitch * bits(7, 0), (data[0], None), result)?,
        one(pitch * bits(15, 8), (data[1], None), result + words)?,
    ]))
}

pub(super) fn scalar(reader: &Reader, row: &Row) -> Option<Action> {
    let name = &row.operation[2..];
    let result = reader.bits(12, 6);
    if name.starts_with("mem") {
        return Some(Action::Control(Control::Ask { for_time: true, result: reader.scalars(result, 2) }));
    }
    if ["dcache_", "gl1_inv", "prefetch", "atc_probe"].iter().any(|hint| name.contains(hint)) {
        return Some(Action::Control(Control::Hint(0)));
    }
    let register = reader.scalars(reader.bits(63, 57), 1);
    let (scalar, offset) = match reader.family {
        Rdna4 => (register, reader.signed(55, 32)),
        Rdna2 | Rdna3 => (register, reader.signed(52, 32)),
        Cdna2 | Cdna3 => match (reader.bit(14), reader.bit(17)) {
            (true, immediate) => (register, if immediate { reader.signed(52, 32) } else { 0 }),
            (false, true) => (Operand::NULL, reader.signed(52, 32)),
            (false, false) => (reader.scalars(reader.bits(38, 32), 1), 0),
        },
    };
    let base = reader.scalars(2 * reader.bits(5, 0), if name.starts_with("buffer") { 4 } else { 2 });
    let registers = Registers { data: (0, None), result: 0, accumulators: false, returns: false };
    let name = name.trim_start_matches("buffer_");
    // GLC, or a scope, takes it past the scalar cache. Assembly waits for flags with such loads.
    let is_coherent = match reader.family {
        Cdna2 | Cdna3 | Rdna2 => reader.bit(16),
        Rdna3 => reader.bit(14),
        Rdna4 => reader.bits(22, 21) >= 2,
    };
    let scope = if is_coherent { Scope::Device } else { Scope::Wave };
    let mut load = access(reader, name, Address::Uniform { base, scalar, offset }, &registers, scope)?;
    let loaded = load.result.filter(|_| name.starts_with("load"))?;
    load.result = Some(Operand { place: reader.scalars(result, 1).place, ..loaded });
    Some(Action::Memory(vec![load]))
}
