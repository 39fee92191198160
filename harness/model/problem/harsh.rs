//! What a test says about its inputs beyond their fill, and the families of harsh values that are tried on them.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// The values that an input may hold, as `domain` states them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Domain {
    Any,
    /// Both ends are included.
    Range {
        low: f64,
        high: f64,
    },
}

/// A kind of value that only `special` brings into a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Special {
    NegativeInfinity,
    Infinity,
    Nan,
    Subnormal,
}

impl Special {
    pub const ALL: [Self; 4] = [Self::NegativeInfinity, Self::Infinity, Self::Nan, Self::Subnormal];

    /// The word in `special`.
    pub fn name(self) -> &'static str {
        match self {
            Self::NegativeInfinity => "-inf",
            Self::Infinity => "inf",
            Self::Nan => "nan",
            Self::Subnormal => "subnormal",
        }
    }
}

/// A kind of valid input that shows bugs which ordinary random values hide. The mildest come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Family {
    Ties,
    Sorted,
    Zeros,
    Tiny,
    Outliers,
    Large,
    Edges,
    Wide,
    /// Values halfway between two results of a conversion.
    RoundingTies,
    FarAbove,
    FarBelow,
    Masks,
    Special(Special),
}

impl Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ties => "ties",
            Self::RoundingTies => "rounding ties",
            Self::Sorted => "sorted rows",
            Self::Zeros => "rows of zeros",
            Self::Tiny => "tiny magnitudes",
            Self::Outliers => "one outlier in each row",
            Self::Large => "large magnitudes",
            Self::Wide => "values over the whole range",
            Self::Edges => "values at the edges of saturation",
            Self::FarAbove => "rows far above zero",
            Self::FarBelow => "rows far below zero",
            Self::Masks => "rows masked with -inf",
            Self::Special(special) => return write!(f, "the special value {}", special.name()),
        })
    }
}

/// One set of harsh inputs that `hunt` tries. The seed decides the values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probe {
    pub family: Family,
    /// How far the values stray from ordinary ones: from 0, hardly at all, to [`Probe::FULL`].
    pub strength: u8,
    /// The index in `Problem::buffers` of the one input that gets harsh values. `None` means all of them.
    pub only: Option<usize>,
}

impl Probe {
    pub const FULL: u8 = 16;

    /// The family at full strength, on every input.
    pub fn of(family: Family) -> Self {
        Self { family, strength: Self::FULL, only: None }
    }
}
