//! A shortcut for the commonest access: a global load from one buffer that the launch only reads.
//!
//! Such a load cannot race, and every bit of it is known.

use super::plain::spread;
use super::state::Wave;
use super::surroundings::Device;

use crate::emulator::decode::{Access, Address, Field, Scope, Stream, Transfer};
use crate::emulator::ops::{Outputs, Register};
use crate::emulator::program::Step;
use crate::emulator::simd::vectorised;

/// Reads `BYTES` at each offset, as words.
#[inline(never)]
fn gather<const BYTES: usize>(bytes: &[u8], offsets: &[u32], words: &mut [Register; 4]) {
    // Eight at a time, so that the loop is unrolled.
    for (group, offsets) in offsets.as_chunks::<8>().0.iter().enumerate().take(8) {
        for (index, offset) in offsets.iter().enumerate() {
            let (mut all, offset) = ([0; 16], *offset as usize);
            all[..BYTES].copy_from_slice(&bytes[offset..offset + BYTES]);
            for (word, bits) in words[..BYTES.div_ceil(4)].iter_mut().zip(all.as_chunks().0) {
                word[8 * group + index] = u32::from_le_bytes(*bits);
            }
        }
    }
}

impl Wave {
    /// Carries the access out if it is such a load. `None` leaves it to the general path, with nothing changed.
    #[inline(never)]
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
        let (registers, work) = (&mut self.registers, &mut *device.work);
        let (lanes, base, size) = (registers.exec(), registers.word(scalar), usize::from(access.bytes));
        let (low, high) = match &registers.vectors[vector.vectors()] {
            [low, high] => (low, high),
            parts => (parts.first()?, &registers.vectors[registers.count()]),
        };
        let is_known = (low.doubted | high.doubted) & lanes | base.unknown == 0;
        if !is_known || lanes == 0 || step.synchronises.is_some() || result.field != Field::Whole {
            return None;
        }
        let (start, first) = (base.bits.wrapping_add_signed(*offset), lanes.trailing_zeros() as usize % 64);
        let address = start.wrapping_add(u64::from(high.bits[first]) << 32 | u64::from(low.bits[first]));
        let allocation = device.memory.memory.containing(address).filter(|found| !found.is_watched())?;
        let last = u32::try_from(allocation.size.checked_sub(size)?).ok()?;
        let (shift, count) = (start.wrapping_sub(allocation.address), registers.lanes);
        let (low, high, [offsets, active, _]): (_, _, &mut Outputs) =
            (&low.bits, &high.bits, &mut work.outputs);
        let strays = vectorised(
            #[inline(always)]
            || {
                spread(lanes, active);
                let mut strays = 0;
                for lane in 0..(count & 96).min(64) {
                    let offset = low[lane].wrapping_add(shift as u32);
                    let above = high[lane]
                        .wrapping_add((shift >> 32) as u32)
                        .wrapping_add((offset < low[lane]).into());
                    let mask = if active[lane] == 0 { 0 } else { u32::MAX };
                    strays |= (above | u32::from(offset > last)) & mask;
                    offsets[lane] = offset & mask;
                }
                strays
            },
        );
        if strays != 0 {
            return None;
        }
        let words: &mut [Register; 4] = work.sources.as_flattened_mut().first_chunk_mut()?;
        let (bytes, offsets) = (allocation.bytes(), &offsets[..count]);
        match size {
            1 => gather::<1>(bytes, offsets, words),
            2 => gather::<2>(bytes, offsets, words),
            4 => gather::<4>(bytes, offsets, words),
            8 => gather::<8>(bytes, offsets, words),
            16 => gather::<16>(bytes, offsets, words),
            _ => return None,
        }
        vectorised(
            #[inline(always)]
            || {
                for (index, word) in result.vectors().zip(&*words) {
                    registers.vectors[index].set(word, lanes);
                }
            },
        );
        device.cost.global_bytes += u64::from(lanes.count_ones()) * size as u64;
        self.accesses += 1;
        self.counters.issue(Stream::Load);
        self.counters.expect(Stream::Load, result, lanes, step.instruction.address);
        Some(())
    }
}
