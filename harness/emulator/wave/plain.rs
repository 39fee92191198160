//! Executes plain vector instructions whose sources are all known. Most of a kernel's time is spent here.

use super::registers::{Registers, Word};

use crate::emulator::decode::Operand;
use crate::emulator::ops::{Outputs, Register};
use crate::emulator::program::Plain;
use crate::emulator::simd::mask_of;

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
    /// Executes the parts of `plain` until one meets an obstacle. Gives that one's index.
    #[inline(always)]
    pub(super) fn execute(&mut self, mut plain: &Plain, lanes: u64, outputs: &mut Outputs) -> Option<usize> {
        for index in 0.. {
            if !self.execute_part(plain, lanes, outputs) {
                return Some(index);
            }
            plain = plain.then.as_deref()?;
        }
        None
    }

    /// Executes `plain`, unless a source has unknown bits or the mode is unusual. Says whether it did.
    #[inline(always)]
    fn execute_part(&mut self, plain: &Plain, lanes: u64, outputs: &mut Outputs) -> bool {
        let mut obstacles = u64::from(self.mode as u8 & plain.mode[0] ^ plain.mode[1]);
        let (first_spare, mask) = (self.count() + 1, |register: u8, lanes: usize| {
            Operand::scalar(register.into(), lanes as u8 / 32)
        });
        for (spare, what) in (first_spare..).zip(&plain.spread[..plain.spread_count.into()]) {
            if what.is_mask {
                let word = self.word(&mask(what.register, self.lanes));
                obstacles |= word.unknown;
                spread(word.bits, &mut self.vectors[spare].bits);
            } else {
                let word = self.word(&Operand::scalar(what.register.into(), 1));
                obstacles |= word.unknown & u64::from(what.taken);
                self.vectors[spare].bits = [word.bits as u32 & what.taken | what.constant; 64];
            }
        }
        let mut read = |source: usize| {
            let [low, high] = plain.sources[source];
            let (low, high) = (&self.vectors[usize::from(low)], &self.vectors[usize::from(high)]);
            obstacles |= (low.doubted | high.doubted) & lanes;
            [&low.bits, &high.bits]
        };
        let [a, b, c] = [read(0), read(1), read(2)];
        if obstacles != 0 {
            return false;
        }
        (plain.run)(&[a, b, c, c], outputs, self.lanes);
        for (index, output) in plain.result.clone().zip(&outputs[..2]) {
            self.vectors[usize::from(index)].set(output, lanes);
        }
        if let Some(register) = plain.flag {
            self.set_word(&mask(register, self.lanes), Word::known(mask_of(&outputs[2], u32::MAX) & lanes));
        }
        true
    }
}
