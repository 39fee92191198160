//! Finds a vector operation by its name.

use super::lanewise::Lanewise;
use super::rounding::Rounding;
use super::{compare, convert, dot, float, integer};
use crate::emulator::isa::Family;

/// What changes an operation's function, apart from its name.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    pub family: Family,
    pub rounding: Rounding,
    pub clamp: bool,
    /// The instruction's `neg` bits, which integer dot products read as the signs of their sources.
    pub signs: u8,
}

impl Lanewise {
    /// The operation `v_{name}`.
    pub fn named(name: &str, variant: Variant) -> Option<Self> {
        let Variant { family, rounding, clamp, signs } = variant;
        match name.split_once('_')? {
            ("cmp" | "cmpx", rest) => return compare::named(rest),
            ("cvt", rest) => return convert::named(rest, family, rounding),
            _ => {}
        }
        if let Some(rest) = name.strip_prefix("dot") {
            return dot::named(rest, family, clamp, signs);
        }
        integer::named(name, clamp).or_else(|| match name.rsplit_once('_')? {
            (stem, "f16") => float::f16(stem, rounding),
            (stem, "f32") => float::f32(stem, rounding),
            (stem, "f64") => float::f64(stem, rounding),
            _ => None,
        })
    }
}
