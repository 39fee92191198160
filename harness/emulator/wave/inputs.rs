//! A shortcut for the commonest access: a global load from one buffer that the launch only reads.
//!
//! Such a load cannot race, and every bit of it is known.

use super::plain::spread;
use super::state::Wave;
use super::surroundings::Device;
use crate::emulator::decode::{Access, Address, Field, Scope, Stream, Transfer};
use crate::emulator::program::Step;
use crate::emulator::simd::vectorised;
use crate::emulator::value::Register;
use std::hint::black_box;

/// Where the lanes of a load read.
struct Places<'a> {
    buffer: &'a [u8],
    /// The two words of each lane's address. With `shift` added, it is an offset in the buffer.
    low: &'a Register,
    high: &'a Register,
    shift: u64,
    /// The active lanes, and how many the wave has.
    lanes: u64,
    count: usize,
}

impl Places<'_> {
    /// Reads `BYTES` for each lane, as words. `None` if an active lane is outside the buffer.
    #[inline(always)]
    fn read<const BYTES: usize>(&self, words: &mut [Register; 4]) -> Option<()> {
        if self.read_rows::<BYTES>(words).is_none() {
            gather::<BYTES>(self.buffer, &self.offsets(BYTES)?[..self.count], words);
        }
        Some(())
    }

    /// The same, if each 16 lanes read neighbouring elements, as most kernels arrange.
    #[inline(always)]
    fn read_rows<const BYTES: usize>(&self, words: &mut [Register; 4]) -> Option<()> {
        if self.low[1].wrapping_sub(self.low[0]) != BYTES as u32 {
            return None;
        }
        let mut mismatches = [0; 16];
        for group in 0..(self.count / 16).min(4) {
            let [low, high] = [&self.low.as_chunks::<16>().0[group], &self.high.as_chunks::<16>().0[group]];
            // Hidden from the compiler, which would otherwise treat lane 0 apart, and not vectorise the loop.
            let [end, upper] = black_box([low[0].checked_add(16 * BYTES as u32)?, high[0]]);
            for lane in 0..16 {
                mismatches[lane] |=
                    (low[lane].wrapping_add(((16 - lane) * BYTES) as u32) ^ end) | (high[lane] ^ upper);
            }
            let offset = self.shift.wrapping_add(u64::from(high[0]) << 32 | u64::from(low[0]));
            let row = self.buffer.get(offset as usize..)?.get(..16 * BYTES)?.as_chunks::<BYTES>().0;
            for (word, register) in words[..BYTES.div_ceil(4)].iter_mut().enumerate() {
                let mut loaded = [0; 16];
                for lane in 0..16 {
                    loaded[lane] = word_of(&row[lane], word);
                }
                register.as_chunks_mut().0[group] = loaded;
            }
        }
        (mismatches == [0; 16]).then_some(())
    }

    /// Each lane's offset, which is 0 for an inactive one.
    #[inline(always)]
    fn offsets(&self, size: usize) -> Option<Register> {
        let last = u32::try_from(self.buffer.len().checked_sub(size)?).ok()?;
        let Self { low, high, shift, .. } = *self;
        let (mut offsets, mut active, mut strays) = ([0; 64], [0; 64], 0);
        spread(self.lanes, &mut active);
        for lane in 0..64 {
            let offset = low[lane].wrapping_add(shift as u32);
            let above =
                high[lane].wrapping_add((shift >> 32) as u32).wrapping_add((offset < low[lane]).into());
            let mask = if active[lane] == 0 { 0 } else { u32::MAX };
            strays |= (above | u32::from(offset > last)) & mask;
            offsets[lane] = offset & mask;
        }
        (strays == 0).then_some(offsets)
    }
}

/// One word of an element, which is padded with zeros.
#[inline(always)]
fn word_of<const BYTES: usize>(element: &[u8; BYTES], word: usize) -> u32 {
    let mut bytes = [0; 4];
    bytes[..BYTES.min(4)].copy_from_slice(&element[4 * word..][..BYTES.min(4)]);
    u32::from_le_bytes(bytes)
}

/// Reads `BYTES` at each offset, as words.
#[inline(never)]
fn gather<const BYTES: usize>(bytes: &[u8], offsets: &[u32], words: &mut [Register; 4]) {
    // Eight at a time, so that the loop is unrolled.
    for (group, offsets) in offsets.as_chunks::<8>().0.iter().enumerate().take(8) {
        for (index, offset) in offsets.iter().enumerate() {
            let offset = *offset as usize;
            let element = &bytes[offset..offset + BYTES].as_chunks::<BYTES>().0[0];
            for (word, register) in words[..BYTES.div_ceil(4)].iter_mut().enumerate() {
                register[8 * group + index] = word_of(element, word);
            }
        }
    }
}

impl Wave {
    /// Carries the access out if it is such a load. `None` leaves it to the general path, with nothing changed.
    #[inline(always)]
    pub(super) fn load_input(&mut self, step: &Step, access: &Access, device: &mut Device) -> Option<()> {
        let Access {
            transfer: Transfer::Load,
            scope: Scope::Wave,
            signed: false,
            result: Some(result),
            address: Address::Global { scalar, vector, offset },
            ..
        } = access
        else {
            return None;
        };
        let registers = &mut self.registers;
        let (lanes, base) = (registers.exec(), registers.word(scalar));
        if base.unknown != 0 || lanes == 0 || step.synchronises.is_some() || result.field != Field::Whole {
            return None;
        }
        let (start, first) = (base.bits.wrapping_add_signed(*offset), lanes.trailing_zeros() as usize % 64);
        vectorised(
            #[inline(always)]
            || {
                let (low, high) = match &registers.vectors[vector.vectors()] {
                    [low, high] => (low, high),
                    parts => (parts.first()?, &registers.vectors[registers.count()]),
                };
                if (low.doubted | high.doubted) & lanes != 0 {
                    return None;
                }
                let (low, high) = (&low.bits, &high.bits);
                let address = start.wrapping_add(u64::from(high[first]) << 32 | u64::from(low[first]));
                let allocation =
                    device.memory.memory.containing(address).filter(|found| !found.is_watched())?;
                let shift = start.wrapping_sub(allocation.address);
                let places =
                    Places { buffer: allocation.bytes(), low, high, shift, lanes, count: registers.lanes };
                let words = &mut device.work.loaded;
                match access.bytes {
                    1 => places.read::<1>(words)?,
                    2 => places.read::<2>(words)?,
                    4 => places.read::<4>(words)?,
                    8 => places.read::<8>(words)?,
                    16 => places.read::<16>(words)?,
                    _ => return None,
                }
                for (value, word) in registers.vectors[result.vectors()].iter_mut().zip(&*words) {
                    value.set(word, lanes);
                }
                Some(())
            },
        )?;
        device.cost.global_bytes += u64::from(lanes.count_ones()) * u64::from(access.bytes);
        self.accesses += 1;
        self.counters.issue(Stream::Load);
        self.counters.expect(Stream::Load, result, lanes, step.instruction.address);
        Some(())
    }
}
