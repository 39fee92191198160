//! A wave's registers, with their shadows.

use crate::emulator::checks::Filling;
use crate::emulator::decode::{EXEC, Operand, Place, SCC};
use crate::emulator::program::Spares;
use crate::emulator::value::{Origin, Value};

/// Up to two scalar registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Word {
    pub bits: u64,
    pub unknown: u64,
    pub origin: Origin,
}

impl Word {
    pub fn known(bits: u64) -> Self {
        Self { bits, ..Self::default() }
    }

    /// `index` tells it from other words that are filled.
    #[inline(always)]
    pub fn filled(&self, filling: Filling, index: usize) -> u64 {
        let half =
            |shift: u32| filling.apply((self.bits >> shift) as u32, (self.unknown >> shift) as u32, index);
        u64::from(half(0)) | u64::from(half(32)) << 32
    }
}

/// Two more than there are, so that any one can be read as a pair.
const SCALARS: usize = SCC as usize + 2;

pub struct Registers {
    pub vectors: Vec<Value>,
    scalars: [u32; SCALARS],
    unknown: [u32; SCALARS],
    origins: [Origin; SCALARS],
    /// 32 or 64.
    pub lanes: usize,
    /// The MODE register.
    pub mode: u32,
}

impl Registers {
    pub fn new(vectors: usize, lanes: usize, mode: u32) -> Self {
        let (scalars, origins) = ([u32::MAX; SCALARS], [Origin::Register; SCALARS]);
        let mut all = Vec::with_capacity(vectors + Spares::COUNT);
        all.resize(vectors, Value::UNWRITTEN);
        all.resize(vectors + Spares::COUNT, Value::ZERO);
        Self { vectors: all, scalars, unknown: scalars, origins, lanes, mode }
    }

    /// How many vector registers the kernel has.
    pub fn count(&self) -> usize {
        self.vectors.len() - Spares::COUNT
    }

    #[inline(always)]
    pub fn all_lanes(&self) -> u64 {
        u64::MAX >> (64 - self.lanes)
    }

    #[inline(always)]
    pub fn exec(&self) -> u64 {
        pair(&self.scalars, EXEC.into()) & self.all_lanes()
    }

    /// The bits of a scalar register and of the next.
    #[inline(always)]
    pub fn pair(&self, first: u8) -> u64 {
        pair(&self.scalars, first.into())
    }

    #[inline(always)]
    pub fn exec_mask(&self) -> Operand {
        Operand::scalar(EXEC, self.lanes as u8 / 32)
    }

    /// An operand of one or two words that is the same in every lane. Its field and its modifiers are not applied.
    #[inline(always)]
    pub fn word(&self, operand: &Operand) -> Word {
        let width = if operand.words == 1 { u32::MAX.into() } else { u64::MAX };
        match operand.place {
            Place::Scalar(index) => {
                let index = usize::from(index);
                let mut word = Word::known(pair(&self.scalars, index) & width);
                word.unknown = pair(&self.unknown, index) & width;
                if word.unknown != 0 {
                    word.origin = self.origins[index + usize::from(word.unknown as u32 == 0)];
                }
                word
            }
            Place::Constant(value) => Word::known(value & width),
            _ => self.rare_word(operand.place, width),
        }
    }

    #[cold]
    fn rare_word(&self, place: Place, width: u64) -> Word {
        match place {
            Place::Empty(mask) => {
                Word::known((pair(&self.scalars, mask.into()) & self.all_lanes() == 0).into())
            }
            _ => Word { unknown: width, ..Word::default() },
        }
    }

    #[inline(always)]
    pub fn set_word(&mut self, operand: &Operand, word: Word) {
        let Place::Scalar(index) = operand.place else { return };
        let index = usize::from(index);
        (self.scalars[index], self.unknown[index]) = (word.bits as u32, word.unknown as u32);
        if operand.words > 1 {
            (self.scalars[index + 1], self.unknown[index + 1]) =
                ((word.bits >> 32) as u32, (word.unknown >> 32) as u32);
        }
        if word.unknown != 0 {
            self.origins[index..][..operand.words.min(2).into()].fill(word.origin);
        }
    }

    /// One lane of a one-word operand of any kind.
    pub fn lane(&self, operand: &Operand, lane: usize) -> Word {
        match operand.place {
            Place::Vector(index) => {
                let value = &self.vectors[usize::from(index)];
                Word {
                    bits: value.bits[lane].into(),
                    unknown: value.unknown[lane].into(),
                    origin: value.origin,
                }
            }
            _ => self.word(operand),
        }
    }
}

#[inline(always)]
fn pair(words: &[u32; SCALARS], index: usize) -> u64 {
    u64::from(words[index]) | u64::from(words[index + 1]) << 32
}
