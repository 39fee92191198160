//! What an atomic instruction leaves in memory.

use super::float::extreme_number;
use super::half;
use super::rounding::Real;
use crate::model::number::Format;

#[derive(Clone, Copy)]
pub struct Atomic {
    /// Takes the old value and the instruction's two operands, each extended with zeros.
    pub run: fn(u64, u64, u64) -> u64,
    pub bytes: u8,
    /// It takes a second operand.
    pub binary: bool,
    /// Every update counts, as in a sum. Right code never peeks at such a value while others update it.
    pub accumulates: bool,
}

impl Atomic {
    /// `name` is such as `add_u32` or `cmpswap_b64`.
    pub fn named(name: &str) -> Option<Self> {
        let (stem, suffix) = name.rsplit_once('_')?;
        fn single(bits: u64) -> f32 {
            f32::from_bits(bits as u32)
        }
        let run: fn(u64, u64, u64) -> u64 = match (stem, suffix) {
            ("swap" | "storexchg", _) => |_, a, _| a,
            ("cmpswap" | "cmpstore", "b32" | "b64") => |old, new, seen| if old == seen { new } else { old },
            ("cmpst", "b32" | "b64") => |old, seen, new| if old == seen { new } else { old },
            ("cmpswap" | "cmpstore", "f32") => {
                |old, new, seen| if single(old) == single(seen) { new } else { old }
            }
            ("cmpswap" | "cmpstore", "f64") => {
                |old, new, seen| if f64::from_bits(old) == f64::from_bits(seen) { new } else { old }
            }
            ("cmpst", "f32") => |old, seen, new| if single(old) == single(seen) { new } else { old },
            ("cmpst", "f64") => {
                |old, seen, new| if f64::from_bits(old) == f64::from_bits(seen) { new } else { old }
            }
            ("add", "f32") => |old, a, _| single(old).plus(single(a)).to_bits().into(),
            ("min", "f32") => |old, a, _| extreme_number(single(old), single(a), false).to_bits().into(),
            ("max", "f32") => |old, a, _| extreme_number(single(old), single(a), true).to_bits().into(),
            ("add", "f64") => |old, a, _| f64::from_bits(old).plus(f64::from_bits(a)).to_bits(),
            ("min", "f64") => {
                |old, a, _| extreme_number(f64::from_bits(old), f64::from_bits(a), false).to_bits()
            }
            ("max", "f64") => {
                |old, a, _| extreme_number(f64::from_bits(old), f64::from_bits(a), true).to_bits()
            }
            ("pk_add", "f16") => |old, a, _| {
                halves(old, a, |x, y| half::narrow(half::widen(x as u32).plus(half::widen(y as u32))).into())
            },
            ("pk_add", "bf16") => |old, a, _| {
                halves(old, a, |x, y| {
                    Format::BF16.encode(Format::BF16.decode(x).plus(Format::BF16.decode(y)))
                })
            },
            ("add", _) => |old, a, _| old.wrapping_add(a),
            ("sub", _) => |old, a, _| old.wrapping_sub(a),
            ("rsub", _) => |old, a, _| a.wrapping_sub(old),
            ("csub", _) => |old, a, _| old.saturating_sub(a),
            ("cond_sub", _) => |old, a, _| old.checked_sub(a).unwrap_or(old),
            ("inc", _) => |old, a, _| if old >= a { 0 } else { old + 1 },
            ("dec", _) => |old, a, _| if old == 0 || old > a { a } else { old - 1 },
            ("min", "i32") => |old, a, _| (old as i32).min(a as i32) as u64,
            ("max", "i32") => |old, a, _| (old as i32).max(a as i32) as u64,
            ("min", "i64") => |old, a, _| (old as i64).min(a as i64) as u64,
            ("max", "i64") => |old, a, _| (old as i64).max(a as i64) as u64,
            ("min", _) => |old, a, _| old.min(a),
            ("max", _) => |old, a, _| old.max(a),
            ("and", _) => |old, a, _| old & a,
            ("or", _) => |old, a, _| old | a,
            ("xor", _) => |old, a, _| old ^ a,
            ("mskor", _) => |old, mask, bits| old & !mask | bits,
            _ => return None,
        };
        Some(Self {
            run,
            bytes: if suffix.ends_with("64") { 8 } else { 4 },
            binary: stem.starts_with("cmp") || stem == "mskor",
            accumulates: matches!(stem, "add" | "pk_add" | "sub" | "inc" | "dec" | "xor"),
        })
    }
}

fn halves(a: u64, b: u64, add: fn(u64, u64) -> u64) -> u64 {
    add(a & 0xffff, b & 0xffff) | add(a >> 16, b >> 16) << 16
}
