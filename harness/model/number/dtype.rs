//! The element types that `args` can name.

use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::ops::RangeInclusive;

/// The type of a buffer's elements, or of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DType {
    F64,
    F32,
    F16,
    Bf16,
    F8E4M3,
    F8E5M2,
    F8E4M3Fnuz,
    F8E5M2Fnuz,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    Bool,
    /// A power of two, as the scale of a block of narrow values.
    E8M0,
    I4,
    U4,
    F4E2M1,
}

impl DType {
    #[rustfmt::skip]
    pub const ALL: [Self; 21] = [
        Self::F64, Self::F32, Self::F16, Self::Bf16,
        Self::F8E4M3, Self::F8E5M2, Self::F8E4M3Fnuz, Self::F8E5M2Fnuz,
        Self::I8, Self::U8, Self::I16, Self::U16, Self::I32, Self::U32, Self::I64, Self::U64,
        Self::Bool, Self::E8M0, Self::I4, Self::U4, Self::F4E2M1,
    ];

    /// The name in `args`.
    pub fn name(self) -> &'static str {
        match self {
            Self::F64 => "f64",
            Self::F32 => "f32",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::F8E4M3 => "f8e4m3",
            Self::F8E5M2 => "f8e5m2",
            Self::F8E4M3Fnuz => "f8e4m3fnuz",
            Self::F8E5M2Fnuz => "f8e5m2fnuz",
            Self::I8 => "i8",
            Self::U8 => "u8",
            Self::I16 => "i16",
            Self::U16 => "u16",
            Self::I32 => "i32",
            Self::U32 => "u32",
            Self::I64 => "i64",
            Self::U64 => "u64",
            Self::Bool => "bool",
            Self::E8M0 => "e8m0",
            Self::I4 => "i4",
            Self::U4 => "u4",
            Self::F4E2M1 => "f4e2m1",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dtype| dtype.name().eq_ignore_ascii_case(name))
    }

    /// Whether a device keeps two elements in each byte. The host gives each a byte of its own.
    pub fn is_packed(self) -> bool {
        matches!(self, Self::I4 | Self::U4 | Self::F4E2M1)
    }

    /// The usual integer type whose bytes the host uses for a smaller one.
    pub fn widened(self) -> Self {
        match self {
            Self::I4 => Self::I8,
            Self::U4 | Self::Bool => Self::U8,
            other => other,
        }
    }

    /// Whether it has fewer than a hundred values.
    pub fn is_tiny(self) -> bool {
        self.is_packed() || self == Self::Bool
    }

    /// Bytes per element, on the host.
    pub fn size(self) -> usize {
        match self {
            Self::F64 | Self::I64 | Self::U64 => 8,
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F16 | Self::Bf16 | Self::I16 | Self::U16 => 2,
            _ => 1,
        }
    }

    pub fn is_float(self) -> bool {
        self.integer_range().is_none()
    }

    /// The values that an integer type holds; `None` for a floating-point type.
    pub fn integer_range(self) -> Option<RangeInclusive<i128>> {
        let bits = 8 * self.size();
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Some(-(1 << (bits - 1))..=(1 << (bits - 1)) - 1),
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Some(0..=(1 << bits) - 1),
            Self::Bool => Some(0..=1),
            Self::I4 => Some(-8..=7),
            Self::U4 => Some(0..=15),
            _ => None,
        }
    }
}

impl Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
