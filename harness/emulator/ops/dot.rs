//! Dot products within a lane.

use super::convert::eight_bit_format;
use super::lanewise::{Implicit, Lanewise, Type, Wiring, each};
use crate::emulator::isa::Family;
use crate::emulator::matrix;
use crate::emulator::value::Value;
use std::sync::Arc;

/// The operation `v_dot{name}`. Bits 0 and 1 of `signs` say which sources of an `iu` product are signed.
pub fn named(name: &str, family: Family, clamp: bool, signs: u8) -> Option<Lanewise> {
    let (count, types) = name.split_once('_')?;
    let float = |dot: fn(Family, u32, u32, u32) -> u32| each(move |a, b, c| dot(family, a, b, c));
    let (halves, brains) = (Type::F16Pair, Type::Bf16Pair);
    let op = match types.split('_').collect::<Vec<_>>()[..] {
        ["f32", "f16"] => {
            let run = move |registers: &mut [Value], wiring: &Wiring, lanes: usize| {
                let ([a, b, c], mut d) = ([0, 1, 2].map(|index| wiring.source(registers, index, 0)), [0; 64]);
                matrix::dot2_f32_f16_lanes(family, a, b, c, &mut d[..lanes]);
                wiring.output(registers, 0)[..lanes].copy_from_slice(&d[..lanes]);
            };
            Lanewise { run: Arc::new(run), ..float(matrix::dot2_f32_f16).reading(&[halves, halves]) }
        }
        ["f32", "bf16"] => float(matrix::dot2_f32_bf16).reading(&[brains, brains]),
        ["f16", "f16"] => float(matrix::dot2_f16_f16).reading(&[halves, halves, Type::U16]).giving(Type::U16),
        ["bf16", "bf16"] => {
            float(matrix::dot2_bf16_bf16).reading(&[brains, brains, Type::U16]).giving(Type::U16)
        }
        ["f32", first, second] => {
            let (first, second) = (eight_bit_format(first, family)?, eight_bit_format(second, family)?);
            each(move |a, b, c| matrix::dot4_f32_fp8(first, second, a, b, c))
        }
        [sum, factors] => {
            let signed = match factors.trim_end_matches(char::is_numeric) {
                "iu" => [signs & 1 != 0, signs & 2 != 0],
                letter => [letter == "i"; 2],
            };
            match factors.trim_start_matches(char::is_alphabetic) {
                "4" => integer::<4>(signed, sum == "i32", clamp),
                "8" => integer::<8>(signed, sum == "i32", clamp),
                _ => integer::<16>(signed, sum == "i32", clamp),
            }
        }
        _ => return None,
    };
    let op = if types.starts_with("f32") { op.giving(Type::F32) } else { op };
    Some(if count.ends_with("acc") { op.with(Implicit::Accumulator) } else { op })
}

fn integer<const BITS: u32>(signed: [bool; 2], signed_sum: bool, clamp: bool) -> Lanewise {
    each(move |a: u32, b: u32, c: u32| {
        let part = |word: u32, index: u32, signed: bool| {
            let top = word << (32 - BITS * (index + 1));
            if signed { i64::from(top as i32 >> (32 - BITS)) } else { i64::from(top >> (32 - BITS)) }
        };
        let sum: i64 =
            (0..32 / BITS).map(|index| part(a, index, signed[0]) * part(b, index, signed[1])).sum();
        match (clamp, signed_sum) {
            (false, _) => c.wrapping_add(sum as u32),
            (true, true) => (sum + i64::from(c as i32)).clamp(i32::MIN.into(), i32::MAX.into()) as u32,
            (true, false) => (sum + i64::from(c)).min(u32::MAX.into()) as u32,
        }
    })
}
