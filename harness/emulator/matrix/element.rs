//! The types of the elements of A and B. All but f64 fit an f32 exactly.
//!
//! `Format` decodes these too, but one at a time; the code here has no branch, so it vectorises.

use crate::emulator::isa::Family;
use crate::model::number::Format;

pub const SIGN: u32 = 1 << 31;
pub const INFINITY: u32 = 0x7f80_0000;
const QUIET_NAN: u32 = 0x7fc0_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    F64,
    F32,
    /// An f32 whose low 13 bits are ignored.
    Xf32,
    F16,
    Bf16,
    Fp8,
    Bf8,
    Fp8Fnuz,
    Bf8Fnuz,
    I8,
    U8,
    I4,
    U4,
}

impl Element {
    #[inline(always)]
    pub fn bits(self) -> usize {
        match self {
            Self::F64 => 64,
            Self::F32 | Self::Xf32 => 32,
            Self::F16 | Self::Bf16 => 16,
            Self::I4 | Self::U4 => 4,
            _ => 8,
        }
    }

    #[inline(always)]
    pub fn min_normal(self) -> f32 {
        let format = match self {
            Self::F16 => Format::F16,
            Self::Fp8 => Format::E4M3,
            Self::Bf8 => Format::E5M2,
            Self::Fp8Fnuz => Format::E4M3_FNUZ,
            Self::Bf8Fnuz => Format::E5M2_FNUZ,
            _ => Format::F32,
        };
        format.min_normal() as f32
    }

    /// The value in the low bits of `word`. A NaN of 16 bits keeps its payload.
    #[inline(always)]
    pub fn decode(self, word: u32) -> f32 {
        let byte = word & 0x7f;
        match self {
            Self::F64 => unreachable!("f64 elements fill two words, and are read as they are"),
            Self::F32 => f32::from_bits(word),
            Self::Xf32 => f32::from_bits(word & !0x1fff),
            Self::Bf16 => f32::from_bits(word << 16),
            Self::F16 => widen(word, 16, Format::F16, word & 0x7c00 == 0x7c00, INFINITY),
            Self::Bf8 => widen(word, 8, Format::E5M2, byte >= 0x7c, INFINITY),
            Self::Fp8 => widen(word, 8, Format::E4M3, byte == 0x7f, QUIET_NAN),
            Self::Fp8Fnuz => widen(word, 8, Format::E4M3_FNUZ, word & 0xff == 0x80, QUIET_NAN),
            Self::Bf8Fnuz => widen(word, 8, Format::E5M2_FNUZ, word & 0xff == 0x80, QUIET_NAN),
            Self::I8 => ((word << 24) as i32 >> 24) as f32,
            Self::U8 => (word as i32 & 0xff) as f32,
            Self::I4 => ((word << 28) as i32 >> 28) as f32,
            Self::U4 => (word as i32 & 0xf) as f32,
        }
    }
}

/// Reads a float of `width` bits. If it is not finite, `mark` goes over its sign and fraction.
#[inline(always)]
fn widen(word: u32, width: u32, format: Format, not_finite: bool, mark: u32) -> f32 {
    let (fraction, min_normal) = (format.precision - 1, format.min_normal() as f32);
    let moved = (word & ((1 << (width - 1)) - 1)) << (23 - fraction);
    let subnormal = (f32::from_bits(moved + min_normal.to_bits()) - min_normal).to_bits();
    let normal = moved + (min_normal.to_bits() - (1 << 23));
    let finite = if moved < 1 << 23 { subnormal } else { normal };
    f32::from_bits(if not_finite { moved | mark } else { finite } | (word << (32 - width) & SIGN))
}

/// An f16 whose subnormal values count as +0. It takes half the steps of decoding it and then clearing it.
#[inline(always)]
pub fn cleared_f16(word: u32) -> f32 {
    let (moved, exponent) = (((word << 16) as i32 >> 3) as u32 & 0x8fff_e000, word & 0x7c00);
    let bias = if exponent == 0x7c00 { 224 << 23 } else { 112 << 23 };
    f32::from_bits(if exponent == 0 { 0 } else { moved + bias })
}

/// What becomes of subnormal factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subnormals {
    Kept,
    /// They count as zero of the same sign.
    Flushed,
    /// They count as +0, as does −0.
    Cleared,
}

impl Subnormals {
    /// What `family` does whatever the modes, in dot products and matrices alike.
    #[inline(always)]
    pub fn of(family: Family, element: Element) -> Self {
        match (family, element) {
            (Family::Cdna2, Element::F16 | Element::Bf16) => Self::Cleared,
            (Family::Rdna3, Element::Bf16) => Self::Flushed,
            _ => Self::Kept,
        }
    }

    #[inline(always)]
    pub fn apply(self, min_normal: f32, value: f32) -> f32 {
        let kept = match self {
            Self::Kept => !0,
            Self::Flushed => SIGN,
            Self::Cleared => 0,
        };
        f32::from_bits(value.to_bits() & if value.abs() < min_normal { kept } else { !0 })
    }
}

/// Zero of the same sign, if `value` is a subnormal f32.
#[inline(always)]
pub fn flush(value: f32) -> f32 {
    Subnormals::Flushed.apply(f32::MIN_POSITIVE, value)
}

/// The type of a floating-point C and D, which `rule`s hold as the bits of an f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sum {
    F32,
    F16,
    Bf16,
}

impl Sum {
    #[inline(always)]
    pub fn widen(self, word: u32) -> u32 {
        match self {
            Self::F32 => word,
            Self::F16 => Element::F16.decode(word).to_bits(),
            Self::Bf16 => word << 16,
        }
    }

    /// The inverse of `widen`: it does not round.
    #[inline(always)]
    pub fn narrow(self, bits: u32) -> u32 {
        match self {
            Self::F32 => bits,
            Self::Bf16 => bits >> 16,
            Self::F16 => {
                let (size, min_normal) = (bits & !SIGN, Element::F16.min_normal());
                let moved = if size >= INFINITY {
                    size & 0x0fff_ffff
                } else if size < min_normal.to_bits() {
                    (f32::from_bits(size) + min_normal).to_bits().wrapping_sub(min_normal.to_bits())
                } else {
                    size.wrapping_sub(min_normal.to_bits() - (1 << 23))
                };
                (bits & SIGN) >> 16 | moved >> 13
            }
        }
    }
}
