//! Executes plain vector instructions whose sources are all known. Most of a kernel's time is spent here.

use super::registers::{Registers, Word};

use crate::emulator::decode::Operand;
use crate::emulator::ops::Wiring;
use crate::emulator::program::{Plain, Spares, Stretch};
use crate::emulator::simd::mask_of;
use crate::emulator::value::Register;
use std::ops::Range;

/// Gives each lane its bit of `mask`, as zero or not.
#[inline(always)]
pub(super) fn spread(mask: u64, register: &mut Register) {
    for (half, mask) in register.as_chunks_mut::<32>().0.iter_mut().zip([mask as u32, (mask >> 32) as u32]) {
        for (lane, word) in half.iter_mut().enumerate() {
            *word = mask & 1 << lane;
        }
    }
}

impl Registers {
    /// Executes the parts of `plain` until one has a source with unknown bits, or the mode is unusual for it. Gives that
    /// one's index.
    #[inline(always)]
    pub(super) fn execute(&mut self, mut plain: &Plain, lanes: u64) -> Option<usize> {
        for index in 0.. {
            let mut obstacles = self.obstacles(plain.mode, plain.wiring.sources[..3].as_flattened(), lanes);
            for what in plain.spreads() {
                obstacles |= match what.is_mask {
                    true => self.word(&self.mask(what.register)).unknown,
                    false => {
                        self.word(&Operand::scalar(what.register.into(), 1)).unknown & u64::from(what.taken)
                    }
                };
            }
            if obstacles != 0 {
                return Some(index);
            }
            self.execute_part(plain, lanes);
            plain = plain.then.as_deref()?;
        }
        None
    }

    /// Whether no part in `stretch` would meet an obstacle. Known sources give known results, so only the first reads count.
    #[inline(always)]
    pub(super) fn is_clear(&self, stretch: &Stretch, lanes: u64) -> bool {
        let unknown = |register: &u8| self.word(&Operand::scalar((*register).into(), 1)).unknown;
        stretch
            .scalar_inputs
            .iter()
            .fold(self.obstacles(stretch.mode, &stretch.vector_inputs, lanes), |all, register| {
                all | unknown(register)
            })
            == 0
    }

    /// Not zero if the mode is unusual, or if one of `vectors` has unknown bits.
    #[inline(always)]
    fn obstacles(&self, mode: [u8; 2], vectors: &[u16], lanes: u64) -> u64 {
        let doubted = vectors.iter().fold(0, |all, index| all | self.vectors[usize::from(*index)].doubted);
        doubted & lanes | u64::from(self.mode as u8 & mode[0] ^ mode[1])
    }

    #[inline(always)]
    fn mask(&self, register: u8) -> Operand {
        Operand::scalar(register.into(), self.lanes as u8 / 32)
    }

    /// The caller has found no obstacle.
    #[inline(always)]
    pub(super) fn execute_part(&mut self, plain: &Plain, lanes: u64) {
        for what in plain.spreads() {
            let (bits, spare) = (self.pair(what.register), usize::from(what.to));
            if what.is_mask {
                spread(bits, &mut self.vectors[spare].bits);
            } else {
                self.vectors[spare].bits = [bits as u32 & what.taken | what.constant; 64];
            }
        }
        if lanes == self.all_lanes() {
            (plain.run)(&mut self.vectors, &plain.wiring, self.lanes);
            let Range { start, end } = plain.result;
            if start < end {
                self.vectors[usize::from(start)].trust_lanes(lanes);
                self.vectors[usize::from(end - 1)].trust_lanes(lanes);
            }
        } else {
            let aside = Wiring { outputs: Spares(self.count() as u16).outputs(), ..plain.wiring };
            (plain.run)(&mut self.vectors, &aside, self.lanes);
            let (own, spare) = self.vectors.split_at_mut(aside.outputs[0].into());
            for (index, output) in plain.result.clone().zip(&*spare) {
                own[usize::from(index)].set(&output.bits, lanes);
            }
        }
        if let Some(register) = plain.flag {
            let flags = mask_of(&self.vectors[usize::from(plain.wiring.outputs[2])].bits, u32::MAX);
            self.set_word(&self.mask(register), Word::known(flags & lanes));
        }
    }
}
