//! Reads the fields and operands of one instruction.

use super::operand::{EXEC, M0, Operand, PRIVATE_APERTURE, Place, SCC, SHARED_APERTURE, VCC};
use crate::emulator::isa::Family;
use crate::emulator::ops::{Type, half};

/// What the meaning of a kernel's code depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context {
    pub family: Family,
    /// 32 or 64.
    pub lanes: usize,
    /// The vector register at which the accumulation registers start.
    pub first_accumulator: u16,
    /// The registers have ECC, so a load into one half of a register clears the other.
    pub corrects_errors: bool,
}

pub(super) struct Reader<'a> {
    /// The code from this instruction on.
    code: &'a [u8],
    pub address: u32,
    pub family: Family,
    pub context: Context,
    /// How many words the instruction has before its literal.
    pub words: u8,
    pub has_literal: bool,
}

impl<'a> Reader<'a> {
    pub fn new(code: &'a [u8], address: u32, context: Context) -> Self {
        Self { code, address, family: context.family, context, words: 1, has_literal: false }
    }

    /// Bits `high` down to `low`, numbered across the instruction's words. Beyond the code they are zero.
    pub fn bits(&self, high: u32, low: u32) -> u32 {
        let word = self.code.as_chunks().0.get(low as usize / 32).map_or(0, |word| u32::from_le_bytes(*word));
        word >> (low % 32) & u32::MAX >> (31 - (high - low))
    }

    pub fn bit(&self, index: u32) -> bool {
        self.bits(index, index) != 0
    }

    pub fn signed(&self, high: u32, low: u32) -> i64 {
        i64::from(self.bits(high, low)) << (63 - (high - low)) >> (63 - (high - low))
    }

    fn words_of(&self, kind: Type) -> u8 {
        if kind == Type::Mask { self.context.lanes as u8 / 32 } else { kind.bits().div_ceil(32) }
    }

    pub fn mask(&self, register: u16) -> Operand {
        Operand::new(Place::Scalar(register), Type::Mask, self.words_of(Type::Mask))
    }

    pub fn vector(&self, index: u32, kind: Type) -> Operand {
        Operand::new(Place::Vector(index as u16), kind, self.words_of(kind))
    }

    /// `words` vector registers, or as many accumulation registers.
    pub fn vectors(&self, index: u32, words: u8, accumulators: bool) -> Operand {
        let first = index as u16 + if accumulators { self.context.first_accumulator } else { 0 };
        let operand = Operand::new(Place::Vector(first), Type::B32, words);
        Operand { accumulator: accumulators.then_some(index as u8), ..operand }
    }

    /// The scalar register with the seven-bit number `code`.
    pub fn scalar(&self, code: u32, kind: Type) -> Operand {
        let place = match (code & 0x7f, self.family >= Family::Rdna3) {
            (124, false) | (125, true) => Place::Scalar(M0),
            (124 | 125, _) => Place::Constant(0),
            (index, _) => Place::Scalar(index as u16),
        };
        Operand::new(place, kind, self.words_of(kind))
    }

    pub fn scalars(&self, code: u32, words: u8) -> Operand {
        Operand { words, ..self.scalar(code, Type::B32) }
    }

    pub fn literal(&mut self, kind: Type) -> Operand {
        self.has_literal = true;
        let word = self.bits(32 * u32::from(self.words) + 31, 32 * u32::from(self.words));
        let value = match kind {
            Type::F64 => u64::from(word) << 32,
            Type::I64 => word as i32 as u64,
            _ => word.into(),
        };
        Operand::new(Place::Constant(value), kind, self.words_of(kind))
    }

    /// The source with the nine-bit number `code`.
    pub fn source(&mut self, code: u32, kind: Type) -> Option<Operand> {
        let place = match code {
            0..128 => return Some(self.scalar(code, kind)),
            128..=192 => Place::Constant((code - 128).into()),
            193..=208 => Place::Constant((192 - i64::from(code)) as u64),
            235 | 236 => Place::Constant(SHARED_APERTURE + u64::from(code - 235) * 0xffff_ffff),
            237 | 238 => Place::Constant(PRIVATE_APERTURE + u64::from(code - 237) * 0xffff_ffff),
            240..=248 => Place::Constant(float_constant(code, kind)),
            251 => Place::Empty(VCC),
            252 => Place::Empty(EXEC),
            253 => return Some(Operand::new(Place::Scalar(SCC), kind, 1)),
            255 => return Some(self.literal(kind)),
            256.. => return Some(self.vector(code - 256, kind)),
            _ => return None,
        };
        Some(Operand::new(place, kind, self.words_of(kind)))
    }
}

fn float_constant(code: u32, kind: Type) -> u64 {
    // The hardware's 1/2π is one below the nearest f64.
    let inverse_turn = f64::from_bits(0x3fc4_5f30_6dc9_c882);
    let value = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, inverse_turn][code as usize - 240];
    match kind {
        Type::F16 | Type::F16Pair => half::narrow(value as f32).into(),
        Type::Bf16Pair => ((value as f32).to_bits() >> 16).into(),
        _ if kind.bits() == 64 => value.to_bits(),
        _ => (value as f32).to_bits().into(),
    }
}
