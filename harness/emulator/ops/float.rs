//! Floating-point arithmetic. f16 operands arrive as f32.

use super::divide;
use super::lanewise::{Implicit, Lanewise, Type, each};
use super::rounding::{Real, Rounding};
use std::f64::consts::TAU;

/// The first 1,201 bits of 2/π, which are those that the hardware holds.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b0000,
];

/// The operation `v_{stem}_f16`.
pub fn f16(stem: &str, rounding: Rounding) -> Option<Lanewise> {
    let twice_rounded = |value: f32| super::half::widen(super::half::narrow(value));
    let op = match stem {
        "fract" => each(|a: f32| fract(a, 1.0 - 1.0 / 2048.0)),
        "mad" | "mad_legacy" | "mac" | "madak" | "madmk" if rounding == Rounding::Nearest => {
            fused_form(stem, each(move |a: f32, b: f32, c: f32| twice_rounded(a.times(b)).plus(c)))
        }
        // An f32 holds enough bits for two roundings to nearest to count as one, except after a fused operation.
        _ if rounding != Rounding::Nearest || stem.starts_with("fma") => {
            directed::<f32>(stem, Rounding::Odd).or_else(|| f32(stem, Rounding::Nearest))?
        }
        _ => f32(stem, Rounding::Nearest)?,
    };
    Some(op.narrowed(Type::F16))
}

/// The operation `v_{stem}_f32`.
pub fn f32(stem: &str, rounding: Rounding) -> Option<Lanewise> {
    // These units flush subnormal numbers in every mode.
    let estimate =
        |function: fn(f64) -> f64| each(move |a: f32| (function(a.flushed().into()) as f32).flushed());
    let dx9 = |a: f32, b: f32| if a == 0.0 || b == 0.0 { (0.0, 0.0) } else { (a, b) };
    let unfused =
        |a: f32, b: f32, c: f32| a.flushed().times(b.flushed()).flushed().plus(c.flushed()).flushed();
    Some(match stem {
        "rcp" | "rcp_iflag" => each(|a: f32| a.flushed().recip().flushed()),
        "sqrt" => each(|a: f32| a.flushed().sqrt()),
        "rsq" => estimate(|a| a.sqrt().recip()),
        "exp" | "exp_legacy" => estimate(f64::exp2),
        "log" | "log_legacy" => estimate(f64::log2),
        "sin" => each(|a: f32| sine_of_turns(a.into()) as f32),
        "cos" => each(|a: f32| sine_of_turns(f64::from(a).fract() + 0.25) as f32),
        _ if rounding != Rounding::Nearest => return real::<f32>(stem, rounding),
        "mad" | "mac" | "madak" | "madmk" => fused_form(stem, each(unfused)),
        "mul_dx9_zero" => each(move |a, b| dx9(a, b).0.times(dx9(a, b).1)).rounding(),
        "mad_dx9_zero" => each(move |a, b, c| unfused(dx9(a, b).0, dx9(a, b).1, c)).rounding(),
        "fma_dx9_zero" | "fmac_dx9_zero" => {
            fused_form(stem, each(move |a, b, c: f32| dx9(a, b).0.fused(dx9(a, b).1, c)))
        }
        _ => return real::<f32>(stem, rounding),
    })
}

/// The operation `v_{stem}_f64`.
pub fn f64(stem: &str, rounding: Rounding) -> Option<Lanewise> {
    Some(match stem {
        "rcp" => each(f64::recip),
        "sqrt" => each(f64::sqrt),
        "rsq" => each(|a: f64| a.sqrt().recip()),
        "trig_preop" => each(part_of_two_over_pi),
        _ => return real::<f64>(stem, rounding),
    })
}

fn real<T: Real>(stem: &str, rounding: Rounding) -> Option<Lanewise> {
    let op = match stem {
        "add" => each(|a: T, b: T| a.plus(b)).rounding(),
        "sub" => each(|a: T, b: T| a.plus(-b)).rounding(),
        "subrev" => each(|a: T, b: T| b.plus(-a)).rounding(),
        "mul" => each(|a: T, b: T| a.times(b)).rounding(),
        "fma" | "fma_legacy" | "fmac" | "fmaak" | "fmamk" => fused_form(
            stem,
            each(
                #[inline(always)]
                |a: T, b: T, c: T| a.fused(b, c),
            ),
        ),
        "ldexp" => each(|a: T, b: i32| T::of(libm::scalbn(a.wide(), b))).rounding(),
        "trunc" => each(T::trunc),
        "ceil" => each(T::ceil),
        "floor" => each(T::floor),
        "rndne" => each(|a: T| T::of(a.wide().round_ties_even())),
        "fract" => each(|a: T| fract(a, T::of_bits(T::one().bits() - 1))),
        "frexp_mant" => each(|a: T| T::of(libm::frexp(a.wide()).0)),
        "frexp_exp_i32" | "frexp_exp_i16" => each(|a: T| libm::frexp(a.wide()).1),
        "div_scale" => each(divide::scale::<T>),
        "div_fmas" => each(divide::last_step::<T>).rounding(),
        "div_fixup" | "div_fixup_legacy" => each(divide::fix_up::<T>),
        _ => extreme::<T>(stem)?,
    };
    if op.rounds && rounding != Rounding::Nearest { directed::<T>(stem, rounding) } else { Some(op) }
}

fn directed<T: Real>(stem: &str, rounding: Rounding) -> Option<Lanewise> {
    let sum = move |a: T, b: T| rounding.fma(a, T::one(), b);
    let op = match stem {
        "add" => each(sum),
        "sub" => each(move |a: T, b: T| sum(a, -b)),
        "subrev" => each(move |a: T, b: T| sum(b, -a)),
        "mul" => each(move |a: T, b: T| rounding.fma(a, b, T::zero().copysign(a * b))),
        "fma" | "fma_legacy" | "fmac" | "fmaak" | "fmamk" => {
            fused_form(stem, each(move |a: T, b: T, c: T| rounding.fma(a, b, c)))
        }
        _ => return None,
    };
    Some(op.rounding())
}

/// Says where the forms of a multiply-add take their third source from.
fn fused_form(stem: &str, op: Lanewise) -> Lanewise {
    op.rounding().with(match stem {
        "mac" | "fmac" | "fmac_dx9_zero" => Implicit::Accumulator,
        "madmk" | "fmamk" => Implicit::Literal(1),
        "madak" | "fmaak" => Implicit::Literal(2),
        _ => Implicit::None,
    })
}

/// Which NaN decides a minimum or a maximum. Any other counts as a missing value.
#[derive(Clone, Copy)]
enum Decides {
    None,
    Signalling,
    Any,
}

impl Decides {
    #[inline(always)]
    fn pick<T: Real>(self, a: T, b: T, larger: bool) -> T {
        let decides = |value: T| match self {
            Self::None => false,
            Self::Signalling => value.is_nan() && value.quiet().bits() != value.bits(),
            Self::Any => value.is_nan(),
        };
        if decides(a) || (a.is_nan() && b.is_nan()) {
            a.quiet()
        } else if decides(b) {
            b.quiet()
        } else if a.is_nan() || (!b.is_nan() && (a < b || (a == b && a.is_sign_negative())) == larger) {
            b
        } else {
            a
        }
    }
}

/// The larger or the smaller, where a NaN counts as a missing value and -0 is less than 0.
pub(super) fn extreme_number<T: Real>(a: T, b: T, larger: bool) -> T {
    Decides::None.pick(a, b, larger)
}

/// `min`, `max3`, `minmax_num`, `maximumminimum` and the like.
fn extreme<T: Real>(stem: &str) -> Option<Lanewise> {
    let (stem, nan) = match stem.strip_suffix("_num") {
        Some(stem) => (stem.to_owned(), Decides::None),
        None if stem.contains("imum") => (stem.replace("imum", ""), Decides::Any),
        None => (stem.to_owned(), Decides::Signalling),
    };
    let first = stem.starts_with("max");
    let second = first == stem.ends_with('3');
    Some(match stem.as_str() {
        "min" | "max" => each(move |a: T, b: T| nan.pick(a, b, first)),
        "min3" | "max3" | "minmax" | "maxmin" => {
            each(move |a: T, b: T, c: T| nan.pick(nan.pick(a, b, first), c, second))
        }
        "med3" => each(move |a: T, b: T, c: T| {
            let (low, high) = (nan.pick(a, b, false), nan.pick(a, b, true));
            if a.is_nan() || b.is_nan() || c.is_nan() {
                nan.pick(low, c, false)
            } else {
                nan.pick(low, nan.pick(high, c, false), true)
            }
        }),
        _ => return None,
    })
}

fn fract<T: Real>(value: T, below_one: T) -> T {
    let part = value - value.floor();
    if part > below_one { below_one } else { part }
}

/// Exact at whole quarters, as the hardware is.
fn sine_of_turns(turns: f64) -> f64 {
    let part = turns - turns.round();
    let folded = if part.abs() > 0.25 { 0.5f64.copysign(part) - part } else { part };
    if turns == 0.0 { turns } else { (folded * TAU).sin() }
}

/// The 53 bits of 2/π that step `segment` of an angle's reduction needs.
fn part_of_two_over_pi(angle: f64, segment: u32) -> f64 {
    let shift = (segment as i32 & 31) * 53 + (angle.exponent() - 1077).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let bits = (word(shift / 64) << 64 | word(shift / 64 + 1)) << (shift % 64) >> 75;
    libm::scalbn(bits as f64, if angle.exponent() >= 1968 { 75 } else { -53 } - shift)
}
