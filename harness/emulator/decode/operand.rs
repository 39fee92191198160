//! Where an instruction takes a value from, or puts one.

use crate::emulator::ops::Type;
use std::ops::Range;

pub const VCC: u16 = 106;
pub const M0: u16 = 124;
pub const EXEC: u16 = 126;
/// The condition code is kept as one more scalar register.
pub const SCC: u16 = 128;

/// The flat addresses at which shared memory and a lane's scratch memory appear, each for 4 GiB.
pub const SHARED_APERTURE: u64 = 1 << 48;
pub const PRIVATE_APERTURE: u64 = 2 << 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Scalar(u16),
    /// Accumulation registers follow the others, as they do in the hardware.
    Vector(u16),
    /// A result that goes here is dropped.
    Constant(u64),
    /// The lane's own number.
    Lane,
    /// 1 if the lane mask in this register is empty.
    Empty(u16),
}

/// The part of a 32-bit register that an operand uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Whole,
    /// The other bits are zero, or copies of the sign. In a result, those below are zero.
    Bits {
        shift: u8,
        bits: u8,
        signed: bool,
    },
    /// A result that leaves the other bits as they were.
    Inserted {
        shift: u8,
        bits: u8,
    },
    /// Two halves, each from the high half if its flag is set.
    Halves(bool, bool),
}

impl Field {
    pub(super) fn source_half(high: bool) -> Self {
        if high { Self::Bits { shift: 16, bits: 16, signed: false } } else { Self::Whole }
    }

    pub(super) fn result_half(high: bool) -> Self {
        Self::Inserted { shift: 16 * u8::from(high), bits: 16 }
    }

    #[inline(always)]
    pub fn extract(self, word: u32) -> u32 {
        match self {
            Self::Whole => word,
            Self::Bits { shift, bits, signed: true } => {
                ((word << (32 - shift - bits)) as i32 >> (32 - bits)) as u32
            }
            Self::Bits { shift, bits, .. } | Self::Inserted { shift, bits } => {
                word << (32 - shift - bits) >> (32 - bits)
            }
            Self::Halves(low, high) => {
                word >> (16 * u8::from(low)) & 0xffff | word >> (16 * u8::from(high)) << 16
            }
        }
    }

    /// The register's new bits, less those that it keeps.
    #[inline(always)]
    pub fn place(self, value: u32) -> u32 {
        match self {
            Self::Bits { shift, bits, signed } => {
                Self::Bits { shift: 0, bits, signed }.extract(value) << shift
            }
            Self::Inserted { shift, bits } => value << (32 - bits) >> (32 - bits - shift),
            Self::Whole | Self::Halves(..) => value,
        }
    }

    /// The bits that a result leaves as they were.
    #[inline(always)]
    pub fn kept(self) -> u32 {
        if let Self::Inserted { .. } = self { !self.place(u32::MAX) } else { 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub place: Place,
    /// How many registers it spans.
    pub words: u8,
    pub kind: Type,
    pub field: Field,
    /// The bits of its last word that `abs` clears, and then those that `neg` flips.
    pub clear: u32,
    pub flip: u32,
    /// Its number as an accumulation register.
    pub accumulator: Option<u8>,
}

impl Operand {
    pub const NULL: Self = Self::constant(0);

    pub const fn new(place: Place, kind: Type, words: u8) -> Self {
        Self { place, words, kind, field: Field::Whole, clear: 0, flip: 0, accumulator: None }
    }

    pub const fn constant(value: u64) -> Self {
        Self::new(Place::Constant(value), Type::B32, 1)
    }

    pub const fn scalar(index: u16, words: u8) -> Self {
        Self::new(Place::Scalar(index), Type::B32, words)
    }

    /// The vector registers that it spans.
    pub fn vectors(&self) -> Range<usize> {
        if let Place::Vector(first) = self.place { self.span(first) } else { 0..0 }
    }

    /// The scalar registers that it spans.
    pub fn scalars(&self) -> Range<usize> {
        if let Place::Scalar(first) = self.place { self.span(first) } else { 0..0 }
    }

    fn span(&self, first: u16) -> Range<usize> {
        first.into()..usize::from(first) + usize::from(self.words)
    }

    /// `words` of its registers, from the one at `skipped` on.
    pub fn slice(self, skipped: u8, words: u8) -> Self {
        let place = match self.place {
            Place::Scalar(first) => Place::Scalar(first + u16::from(skipped)),
            Place::Vector(first) => Place::Vector(first + u16::from(skipped)),
            other => other,
        };
        Self { place, words, accumulator: self.accumulator.map(|first| first.wrapping_add(skipped)), ..self }
    }

    pub(super) fn in_field(self, field: Field) -> Self {
        Self { field, ..self }
    }

    /// An f16 has been widened by the time that these apply.
    pub(super) fn modified(self, abs: bool, neg: bool) -> Self {
        let sign = if self.kind == Type::U16 { 0x8000 } else { 1 << 31 };
        Self { clear: if abs { sign } else { 0 }, flip: if neg { sign } else { 0 }, ..self }
    }
}
