//! Conversions between number types, and packing.

use super::half;
use super::lanewise::{Lanewise, Type, each};
use super::rounding::Rounding;
use crate::emulator::isa::Family;
use crate::model::number::Format;

/// The operation `v_cvt_{name}`.
pub fn named(name: &str, family: Family, rounding: Rounding) -> Option<Lanewise> {
    let same = || each(|a: f32| a);
    let unsigned = || each(move |a: u32| rounding.to_f32(a.into()));
    let signed = || each(move |a: i32| rounding.to_f32(a.into()));
    let norm = |a: f32| u32::from((a.clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i16 as u16);
    let unsigned_norm = |a: f32| u32::from((a.clamp(0.0, 1.0) * 65535.0).round_ties_even() as u16);
    let halves = [Type::F16; 2];
    Some(match name {
        "f32_f16" | "hi_f32_f16" => same().reading(&[Type::F16]),
        "f16_f32" => same().giving(Type::F16),
        "f64_f32" => each(|a: f32| f64::from(a)),
        "f32_f64" if rounding == Rounding::Nearest => each(|a: f64| a as f32).rounding(),
        "f32_f64" => each(move |a: f64| rounding.to_f32(a)),
        "f32_i32" if rounding == Rounding::Nearest => each(|a: i32| a as f32).rounding(),
        "f32_u32" if rounding == Rounding::Nearest => each(|a: u32| a as f32).rounding(),
        "f32_i32" => signed(),
        "f32_u32" => unsigned(),
        "f16_i16" => signed().reading(&[Type::I16]).giving(Type::F16),
        "f16_u16" => unsigned().reading(&[Type::U16]).giving(Type::F16),
        "f64_i32" => each(|a: i32| f64::from(a)),
        "f64_u32" => each(|a: u32| f64::from(a)),
        "i32_f32" => each(|a: f32| a as i32),
        "u32_f32" => each(|a: f32| a as u32),
        "i32_f64" => each(|a: f64| a as i32),
        "u32_f64" => each(|a: f64| a as u32),
        "i16_f16" => each(|a: f32| i32::from(a as i16)).narrowed(Type::F16),
        "u16_f16" => each(|a: f32| u32::from(a as u16)).narrowed(Type::F16),
        "i32_i16" => each(|a: u32| a).reading(&[Type::I16]),
        "u32_u16" => each(|a: u32| a).reading(&[Type::U16]),
        "nearest_i32_f32" => each(|a: f32| (f64::from(a) + 0.5).floor() as i32),
        "floor_i32_f32" => each(|a: f32| a.floor() as i32),
        "off_f32_i4" => each(|a: i32| (a << 28 >> 28) as f32 / 16.0),
        "f32_ubyte0" | "f32_ubyte1" | "f32_ubyte2" | "f32_ubyte3" => {
            let shift = 8 * name[9..].parse::<u32>().ok()?;
            each(move |a: u32| f32::from((a >> shift) as u8))
        }
        "norm_i16_f16" => each(norm).narrowed(Type::F16),
        "norm_u16_f16" => each(unsigned_norm).narrowed(Type::F16),
        "pk_norm_i16_f32" => pair(norm),
        "pk_norm_u16_f32" => pair(unsigned_norm),
        "pk_norm_i16_f16" => pair(norm).reading(&halves),
        "pk_norm_u16_f16" => pair(unsigned_norm).reading(&halves),
        "pk_rtz_f16_f32" => pair(|a| half::narrow_towards(a, Rounding::ToZero)),
        "pk_i16_f32" => pair(|a| (a as i16 as u16).into()),
        "pk_u16_f32" => pair(|a| (a as u16).into()),
        "pk_u16_u32" => each(|a: u32, b: u32| a.min(0xffff) | b.min(0xffff) << 16),
        "pk_i16_i32" => {
            each(|a: i32, b: i32| a.clamp(-0x8000, 0x7fff) & 0xffff | b.clamp(-0x8000, 0x7fff) << 16)
        }
        "pk_u8_f32" => each(|a: f32, byte: u32, c: u32| {
            c & !(0xff << (byte % 4 * 8)) | u32::from(a.round_ties_even() as u8) << (byte % 4 * 8)
        }),
        _ => return eight_bit(name, family),
    })
}

fn pair(convert: impl Fn(f32) -> u32 + Send + Sync + 'static) -> Lanewise {
    each(move |a: f32, b: f32| convert(a) | convert(b) << 16)
}

/// The format that `fp8` or `bf8` means in `family`.
pub(super) fn eight_bit_format(name: &str, family: Family) -> Option<Format> {
    match (name, family.is_cdna()) {
        ("fp8", true) => Some(Format::E4M3_FNUZ),
        ("bf8", true) => Some(Format::E5M2_FNUZ),
        ("fp8", false) => Some(Format::E4M3),
        ("bf8", false) => Some(Format::E5M2),
        _ => None,
    }
}

fn eight_bit(name: &str, family: Family) -> Option<Lanewise> {
    let (word, format) = name.split('_').find_map(|word| Some((word, eight_bit_format(word, family)?)))?;
    let decode = move |bits: u32| format.decode(u64::from(bits & 0xff)) as f32;
    // The instructions do not saturate. Libraries clamp the value first.
    let encode = move |value: f32| {
        let (value, sign) = (f64::from(value), value.to_bits() >> 24 & 0x80);
        match value.is_infinite() || format.overflows(value) {
            true if format == Format::E5M2 => 0x7c | sign,
            true => format.encode(f64::NAN) as u32 | sign,
            false => format.encode(value) as u32,
        }
    };
    Some(match name.replace(word, "8").as_str() {
        "f32_8" => each(decode).reading(&[Type::U8]),
        "pk_f32_8" => {
            each(move |a: u32| u64::from(decode(a).to_bits()) | u64::from(decode(a >> 8).to_bits()) << 32)
                .reading(&[Type::U16])
        }
        "pk_8_f32" => each(move |a: f32, b: f32| encode(a) | encode(b) << 8).giving(Type::U16),
        // Stochastic rounding adds random bits below the last place, and truncates.
        "sr_8_f32" => each(move |a: f32, random: u32| {
            let (size, gap) = (f64::from(a.abs()), format.ulp(a.into()));
            let dropped = 24 - format.precision;
            let share = f64::from(random >> (32 - dropped)) / f64::from(1 << dropped);
            encode(if a.is_finite() { (((size / gap + share).floor() * gap) as f32).copysign(a) } else { a })
        })
        .giving(Type::U8),
        _ => return None,
    })
}
