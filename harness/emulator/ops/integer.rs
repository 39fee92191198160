//! Integer and bit operations. 16-bit operands arrive extended to 32 bits.

use super::lanewise::{Implicit, Lanewise, Outcome, Source, Type, Wiring, each};
use crate::emulator::simd::vectorised;
use crate::emulator::value::Value;
use std::sync::Arc;

/// The operation `v_{name}`. With `clamp`, only one that can saturate is found.
pub fn named(name: &str, clamp: bool) -> Option<Lanewise> {
    let (stem, suffix) = name.rsplit_once('_')?;
    match suffix {
        // The result is clamped as it is narrowed.
        "u16" | "b16" => sixteen_bit(stem, Type::U16, clamp),
        "i16" => sixteen_bit(stem, Type::I16, clamp),
        _ if clamp => saturating(name),
        "u32" => ordered::<u32>(stem).or_else(|| word(name)),
        "i32" => ordered::<i32>(stem).or_else(|| word(name)),
        _ => word(name),
    }
}

fn sixteen_bit(stem: &str, narrow: Type, clamp: bool) -> Option<Lanewise> {
    let op = match stem {
        "mov" | "not" | "and" | "or" | "xor" | "cndmask" => word(&format!("{stem}_b32"))?,
        "add_nc" | "sub_nc" | "subrev_nc" => word(&format!("{stem}_u32"))?,
        "add" | "sub" => word(&format!("{stem}_nc_u32"))?,
        "mul_lo" | "mad" | "mad_legacy" if clamp => {
            let fit = |value: i64| value.clamp(-0x8000, 0xffff) as i32;
            match stem {
                "mul_lo" => each(move |a: i32, b: i32| fit(i64::from(a) * i64::from(b))),
                _ => each(move |a: i32, b: i32, c: i32| fit(i64::from(a) * i64::from(b) + i64::from(c))),
            }
        }
        "mul_lo" => word("mul_lo_u32")?,
        "mad" | "mad_legacy" => multiply_add(),
        "mad_u32" | "mad_i32" if !clamp => return Some(multiply_add().reading(&[narrow; 2])),
        "lshlrev" => each(|a: u32, b: u32| (b << (a & 15)) & 0xffff),
        "lshrrev" | "ashrrev" => each(|a: u32, b: i32| b >> (a & 15)),
        "sat_pk_u8" => {
            let byte = |half: i32| half.clamp(0, 255);
            return Some(each(move |a: i32| byte(a << 16 >> 16) | byte(a >> 16) << 8).giving(Type::U16));
        }
        "sad" => return Some(sum_of_differences(16, 0, false)).filter(|_| !clamp),
        _ => ordered::<i32>(stem)?,
    };
    Some(op.narrowed(narrow))
}

fn multiply_add() -> Lanewise {
    each(|a: u32, b: u32, c: u32| a.wrapping_mul(b).wrapping_add(c))
}

fn ordered<T: Source + Outcome + Ord>(stem: &str) -> Option<Lanewise> {
    Some(match stem {
        "min" => each(T::min),
        "max" => each(T::max),
        "min3" => each(|a: T, b: T, c: T| a.min(b).min(c)),
        "max3" => each(|a: T, b: T, c: T| a.max(b).max(c)),
        "minmax" => each(|a: T, b: T, c: T| a.min(b).max(c)),
        "maxmin" => each(|a: T, b: T, c: T| a.max(b).min(c)),
        "med3" => each(|a: T, b: T, c: T| c.clamp(a.min(b), a.max(b))),
        _ => return None,
    })
}

fn saturating(name: &str) -> Option<Lanewise> {
    let stopped = |(value, carries): (u32, bool), end: u32| (if carries { end } else { value }, carries);
    let unsigned = |a: u32, b: u32, c: u32| (a & 0xff_ffff).saturating_mul(b & 0xff_ffff).saturating_add(c);
    let signed = |a: i32, b: i32, c: i32| {
        let exact = i64::from(a << 8 >> 8) * i64::from(b << 8 >> 8) + i64::from(c);
        exact.clamp(i32::MIN.into(), i32::MAX.into()) as i32
    };
    Some(match name {
        "add_nc_u32" => each(u32::saturating_add),
        "sub_nc_u32" => each(u32::saturating_sub),
        "subrev_nc_u32" => each(|a: u32, b: u32| b.saturating_sub(a)),
        "add_nc_i32" => each(i32::saturating_add),
        "sub_nc_i32" => each(i32::saturating_sub),
        "add_co_u32" => each(|a: u32, b: u32| (a.saturating_add(b), a.checked_add(b).is_none())),
        "sub_co_u32" => each(|a: u32, b: u32| (a.saturating_sub(b), a < b)),
        "subrev_co_u32" => each(|a: u32, b: u32| (b.saturating_sub(a), b < a)),
        "add_co_ci_u32" => each(move |a, b, carry| stopped(add_with_carry(a, b, carry), u32::MAX)),
        "sub_co_ci_u32" => each(move |a, b, borrow| stopped(subtract_with_borrow(a, b, borrow), 0)),
        "subrev_co_ci_u32" => each(move |a, b, borrow| stopped(subtract_with_borrow(b, a, borrow), 0)),
        "mul_u32_u24" => each(move |a, b| unsigned(a, b, 0)),
        "mul_i32_i24" => each(move |a, b| signed(a, b, 0)),
        "mad_u32_u24" => each(unsigned),
        "mad_i32_i24" => each(signed),
        _ => return None,
    })
}

#[inline(always)]
fn add_with_carry(a: u32, b: u32, carry: bool) -> (u32, bool) {
    let (partial, sum) = (a.wrapping_add(b), a.wrapping_add(b).wrapping_add(carry.into()));
    (sum, (partial < a) | (sum < partial))
}

#[inline(always)]
fn subtract_with_borrow(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    (a.wrapping_sub(b).wrapping_sub(borrow.into()), (a < b) | ((a == b) & borrow))
}

fn word(name: &str) -> Option<Lanewise> {
    let (u24, i24) = (|a: u32| a & 0xff_ffff, |a: i32| a << 8 >> 8);
    let ones = |count: u32| (1u32 << (count & 31)) - 1;
    let joined = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let found = |count: u32| if count == 32 { u32::MAX } else { count };
    Some(match name {
        "mov_b32" | "accvgpr_mov_b32" | "accvgpr_read_b32" | "accvgpr_write_b32" => each(|a: u32| a),
        "mov_b64" => each(|a: u64| a),
        "cndmask_b32" => each(|a: u32, b: u32, second: bool| if second { b } else { a }),
        "add_nc_u32" | "add_nc_i32" => each(u32::wrapping_add),
        "sub_nc_u32" | "sub_nc_i32" => each(u32::wrapping_sub),
        "subrev_nc_u32" => each(|a: u32, b: u32| b.wrapping_sub(a)),
        "add_co_u32" => each(|a, b| add_with_carry(a, b, false)),
        "sub_co_u32" => each(|a, b| subtract_with_borrow(a, b, false)),
        "subrev_co_u32" => each(|a, b| subtract_with_borrow(b, a, false)),
        "add_co_ci_u32" => each(add_with_carry),
        "sub_co_ci_u32" => each(subtract_with_borrow),
        "subrev_co_ci_u32" => each(|a, b, borrow| subtract_with_borrow(b, a, borrow)),
        "add3_u32" => each(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        "xad_u32" => each(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        "lshl_add_u32" => each(|a: u32, b: u32, c: u32| a.wrapping_shl(b).wrapping_add(c)),
        "lshl_add_u64" => each(|a: u64, b: u32, c: u64| (a << (b & 7)).wrapping_add(c)),
        "add_lshl_u32" => each(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_shl(c)),
        "mul_lo_u32" => each(u32::wrapping_mul),
        "mul_hi_u32" => each(|a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        "mul_hi_i32" => each(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        "mul_u32_u24" => each(move |a, b| u24(a).wrapping_mul(u24(b))),
        "mul_i32_i24" => each(move |a, b| i24(a).wrapping_mul(i24(b))),
        "mul_hi_u32_u24" => each(move |a, b| ((u64::from(u24(a)) * u64::from(u24(b))) >> 32) as u32),
        "mul_hi_i32_i24" => each(move |a, b| ((i64::from(i24(a)) * i64::from(i24(b))) >> 32) as i32),
        "mad_u32_u24" => each(move |a, b, c: u32| u24(a).wrapping_mul(u24(b)).wrapping_add(c)),
        "mad_i32_i24" => each(move |a, b, c: i32| i24(a).wrapping_mul(i24(b)).wrapping_add(c)),
        "mad_u64_u32" => each(|a: u32, b: u32, c: u64| (u64::from(a) * u64::from(b)).overflowing_add(c)),
        // The flag is bit 64 of the exact sum.
        "mad_i64_i32" => each(|a: i32, b: i32, c: i64| {
            let (sum, overflows) = (i64::from(a) * i64::from(b)).overflowing_add(c);
            (sum, (sum < 0) != overflows)
        }),
        "not_b32" => each(|a: u32| !a),
        "and_b32" => each(|a: u32, b: u32| a & b),
        "or_b32" => each(|a: u32, b: u32| a | b),
        "xor_b32" => each(|a: u32, b: u32| a ^ b),
        "xnor_b32" => each(|a: u32, b: u32| !(a ^ b)),
        "or3_b32" => each(|a: u32, b: u32, c: u32| a | b | c),
        "xor3_b32" => each(|a: u32, b: u32, c: u32| a ^ b ^ c),
        "and_or_b32" => each(|a: u32, b: u32, c: u32| a & b | c),
        "lshl_or_b32" => each(|a: u32, b: u32, c: u32| a.wrapping_shl(b) | c),
        "lshlrev_b32" => each(|a: u32, b: u32| b.wrapping_shl(a)),
        "lshrrev_b32" => each(|a: u32, b: u32| b.wrapping_shr(a)),
        "ashrrev_i32" => each(|a: u32, b: i32| b.wrapping_shr(a)),
        // Addresses are made with this, and 32-bit steps vectorise twice as well.
        "lshlrev_b64" => each(move |a: u32, b: u64| {
            let (low, high) = (b as u32, (b >> 32) as u32);
            let (low, high) = if a & 32 == 0 { (low, high) } else { (0, low) };
            joined(high.wrapping_shl(a) | (low >> 1).wrapping_shr(!a), low.wrapping_shl(a))
        }),
        "lshrrev_b64" => each(|a: u32, b: u64| b.wrapping_shr(a)),
        "ashrrev_i64" => each(|a: u32, b: i64| b.wrapping_shr(a)),
        "alignbit_b32" => each(move |a, b, c: u32| (joined(a, b) >> (c & 31)) as u32),
        "alignbyte_b32" => each(move |a, b, c: u32| (joined(a, b) >> (c % 4 * 8)) as u32),
        "bfe_u32" => each(move |a: u32, b: u32, c| a.wrapping_shr(b) & ones(c)),
        "bfe_i32" => each(|a: i32, b: u32, c: u32| match c & 31 {
            0 => 0,
            width => a.wrapping_shr(b) << (32 - width) >> (32 - width),
        }),
        "bfi_b32" => each(|a: u32, b: u32, c: u32| a & b | !a & c),
        "bfm_b32" => each(move |a, b: u32| ones(a).wrapping_shl(b)),
        "bfrev_b32" => each(u32::reverse_bits),
        "bcnt_u32_b32" => each(|a: u32, b: u32| a.count_ones().wrapping_add(b)),
        "clz_i32_u32" => each(move |a: u32| found(a.leading_zeros())),
        "ctz_i32_b32" => each(move |a: u32| found(a.trailing_zeros())),
        "cls_i32" => each(move |a: i32| found((a ^ a >> 31).leading_zeros())),
        "mbcnt_lo_u32_b32" | "mbcnt_hi_u32_b32" => {
            let shift = if name.contains("_hi_") { 32 } else { 0 };
            each(move |a: u32, b: u32, lane: u32| {
                (a & (((1u64 << (lane & 63)) - 1) >> shift) as u32).count_ones().wrapping_add(b)
            })
            .with(Implicit::Lane)
        }
        "perm_b32" => permute(),
        "pack_b32_f16" => each(|a: u32, b: u32| a | b << 16).reading(&[Type::U16; 2]),
        "lerp_u8" => each(|a: u32, b: u32, c: u32| {
            let mean = |at: u32| ((a >> at & 0xff) + (b >> at & 0xff) + (c >> at & 1)) >> 1 << at;
            mean(0) | mean(8) | mean(16) | mean(24)
        }),
        "sad_u8" => sum_of_differences(8, 0, false),
        "sad_hi_u8" => sum_of_differences(8, 16, false),
        "msad_u8" => sum_of_differences(8, 0, true),
        "sad_u32" => sum_of_differences(32, 0, false),
        _ => return None,
    })
}

fn permute() -> Lanewise {
    let any = each(|a, b, c: u32| {
        let pick = |index: u32| permuted_byte(a, b, c >> (8 * index) & 0xff) << (8 * index);
        pick(0) | pick(1) | pick(2) | pick(3)
    });
    let general = Arc::clone(&any.run);
    // Compilers pack halves and bytes with one selector for the whole wave, which then takes only shifts.
    let run = move |registers: &mut [Value], wiring: &Wiring, lanes: usize| {
        let is_done = vectorised(
            #[inline(always)]
            || {
                let source = |index| wiring.source(registers, index, 0);
                let (high, low, selectors) = (source(0), source(1), source(2));
                let (selector, mut odd) = (selectors[0], 0);
                for (lane, other) in selectors.iter().enumerate() {
                    odd |= if lane < 32 || lanes == 64 { other ^ selector } else { 0 };
                }
                if odd | selector & 0xf8f8_f8f8 != 0 {
                    return false;
                }
                let mut words = [0; 64];
                for at in [0, 8, 16, 24] {
                    let source = if selector >> at & 4 == 0 { low } else { high };
                    let turn = ((selector >> at & 3) * 8).wrapping_sub(at);
                    for lane in 0..64 {
                        words[lane] |= source[lane].rotate_right(turn) & 0xff << at;
                    }
                }
                *wiring.output(registers, 0) = words;
                true
            },
        );
        if !is_done {
            general(registers, wiring, lanes);
        }
    };
    Lanewise { run: Arc::new(run), ..any }
}

/// Written with 32-bit selects, which vectorise.
#[inline(always)]
fn permuted_byte(high: u32, low: u32, selector: u32) -> u32 {
    let byte = (if selector & 4 == 0 { low } else { high }) >> (selector % 4 * 8);
    let sign = ((if selector & 2 == 0 { low } else { high }) << (16 - selector % 2 * 16)) as i32 >> 31;
    let constant = if selector == 12 { 0 } else { 0xff };
    0xff & if selector < 8 {
        byte
    } else if selector < 12 {
        sign as u32
    } else {
        constant
    }
}

/// With `masked`, a zero in the second source leaves its pair out.
fn sum_of_differences(bits: usize, shift: u32, masked: bool) -> Lanewise {
    each(move |a: u32, b: u32, c: u32| {
        let part = |word: u32, at: usize| word >> at & u32::MAX >> (32 - bits);
        let places = (0..32).step_by(bits).filter(|at| !masked || part(b, *at) != 0);
        (places.map(|at| part(a, at).abs_diff(part(b, at))).sum::<u32>() << shift).wrapping_add(c)
    })
}
