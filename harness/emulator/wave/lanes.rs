//! Executes the instructions that move values between lanes.

use super::registers::{Registers, Word};
use super::state::Wave;
use super::surroundings::Workspace;
use crate::emulator::decode::{CrossLane, Instruction, Operand, Shuffle, Stream};
use crate::emulator::isa::{Family, Format};
use crate::emulator::value::each_lane;

impl Wave {
    #[inline(never)]
    pub(super) fn cross_lane(&mut self, instruction: &Instruction, cross: &CrossLane, work: &mut Workspace) {
        let (exec, registers) = (self.registers.exec(), &mut self.registers);
        let (data, last) = (&cross.sources[0], registers.lanes - 1);
        // These permute within each half of a wave of 64.
        let reach = if matches!(self.family, Family::Rdna2 | Family::Rdna3) { 31 } else { last };
        let moved = &mut work.values[0][0];
        moved.trust();
        let mut put = |lane: usize, word: Word| {
            moved.bits[lane] = word.bits as u32;
            moved.doubt(lane, word.unknown as u32, word.origin);
        };
        let from = |lane: usize, readable: u64| {
            if readable >> lane & 1 != 0 { registers.lane(data, lane) } else { Word::known(0) }
        };
        // A value is unknown if the choice of its lane is.
        let chosen = |word: Word, choice: Word, bits: u64| {
            if choice.unknown & bits == 0 {
                word
            } else {
                Word { unknown: u64::MAX, origin: choice.origin, ..word }
            }
        };
        let mut lanes = exec;
        match cross.shuffle {
            Shuffle::ReadFirstLane => {
                return registers
                    .set_word(&cross.result, from(each_lane(exec).next().unwrap_or(0), u64::MAX));
            }
            Shuffle::ReadLane => {
                let choice = registers.word(&cross.sources[1]);
                let word = chosen(from(choice.bits as usize & last, u64::MAX), choice, last as u64);
                return registers.set_word(&cross.result, word);
            }
            Shuffle::WriteLane => {
                let lane = registers.word(&cross.sources[1]).bits as usize & last;
                put(lane, registers.word(data));
                lanes = 1 << lane;
            }
            Shuffle::SwapHalves if last == 31 => return,
            Shuffle::SwapHalves => each_lane(exec).for_each(|lane| put(lane, from(lane ^ 32, u64::MAX))),
            Shuffle::Swizzle(pattern) => {
                each_lane(exec).for_each(|lane| put(lane, from(swizzled(pattern.into(), lane), exec)))
            }
            Shuffle::Rows { across, fetch_inactive, zero_fill } => {
                let readable = if fetch_inactive { u64::MAX } else { exec };
                for lane in each_lane(exec) {
                    let choice = column(registers, &cross.sources[1..], lane);
                    let source = (lane & !15 ^ if across { 16 } else { 0 }) | choice.bits as usize & 15;
                    put(lane, chosen(from(source, readable), choice, 15));
                    lanes &= !(u64::from(readable >> source & 1 == 0 && !zero_fill) << lane);
                }
            }
            Shuffle::Gather { offset, fetch_inactive } => {
                for lane in each_lane(exec) {
                    let choice = registers.lane(&cross.sources[1], lane);
                    let source = lane & !reach | (choice.bits as usize + usize::from(offset)) >> 2 & reach;
                    put(
                        lane,
                        chosen(
                            from(source, if fetch_inactive { u64::MAX } else { exec }),
                            choice,
                            4 * reach as u64,
                        ),
                    );
                }
            }
            Shuffle::Scatter { offset } => {
                let mut received = [Word::known(0); 64];
                for lane in each_lane(exec) {
                    let choice = registers.lane(&cross.sources[1], lane);
                    let target = lane & !reach | (choice.bits as usize + usize::from(offset)) >> 2 & reach;
                    received[target] = chosen(from(lane, exec), choice, 4 * reach as u64);
                }
                each_lane(exec).for_each(|lane| put(lane, received[lane]));
            }
        }
        cross.result.vectors().for_each(|index| registers.vectors[index].merge(moved, lanes, 0));
        if instruction.format == Format::Ds {
            self.counters.issue(Stream::Shared);
            self.counters.expect(Stream::Shared, &cross.result, lanes, instruction.address);
        }
    }
}

/// The column that `lane` picks: from a vector register, or from four bits of a pair of scalar ones.
fn column(registers: &Registers, choices: &[Operand], lane: usize) -> Word {
    let [low, high] = choices else { return registers.lane(&choices[0], lane) };
    let (word, shift) = (registers.lane(if lane & 8 == 0 { low } else { high }, lane), lane % 8 * 4);
    Word { bits: word.bits >> shift, unknown: word.unknown >> shift, ..word }
}

fn swizzled(pattern: usize, lane: usize) -> usize {
    let (mask, second) = (pattern & 31, pattern >> 5 & 31);
    let step = if pattern & 0x400 == 0 { second } else { 32 - second };
    lane & 32
        | 31 & match pattern {
            // The order of an FFT, a rotation, a choice within each four, and masks.
            0xe000.. => usize::from((lane as u8).reverse_bits() >> 3) >> mask.count_ones() | lane & mask,
            0xc000.. => lane & mask | (lane + step) & !mask,
            0x8000.. => lane & !3 | pattern >> (lane % 4 * 2) & 3,
            _ => (lane & mask | second) ^ pattern >> 10,
        }
}
