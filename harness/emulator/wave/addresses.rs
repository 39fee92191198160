//! Works out where each lane of an access goes.

use super::registers::Word;
use super::state::Wave;
use super::surroundings::Surroundings;
use crate::emulator::checks::{Cause, Finding};
use crate::emulator::decode::{Access, Address, Operand, PRIVATE_APERTURE, Place, SHARED_APERTURE, Transfer};
use crate::emulator::isa::Family;
use crate::emulator::simd::vectorised;
use crate::emulator::value::{Register, Space, each_lane};

/// Where a wave's scratch memory starts, as its buffer descriptor has it.
pub const SCRATCH_BASE: u64 = 0xff00_0000_0000;

const EFFECT: &str = "reaches an address";

pub(super) struct Resolved {
    pub addresses: [u64; 64],
    /// The lanes that go to each `Space`. Those that a buffer descriptor clips go to none.
    pub lanes: [u64; 3],
    /// The global lanes that are clipped to one, two and three words.
    pub clipped: [u64; 3],
    /// An element's bytes and whether it is signed, where a buffer's format makes it narrower than the instruction says.
    pub narrowed: Option<(u8, bool)>,
}

impl Resolved {
    /// The bytes that each lane moves, and whether a load extends their sign.
    #[inline(always)]
    pub fn element(&self, access: &Access) -> (u8, bool) {
        self.narrowed.unwrap_or((access.bytes, access.signed))
    }
}

/// The four words of a buffer descriptor.
struct Buffer {
    base: u64,
    stride: u64,
    records: u64,
    is_swizzled: bool,
    last: u32,
}

impl Wave {
    #[inline(always)]
    fn uniform(&self, operand: &Operand, around: &Surroundings) -> Result<u64, Box<Finding>> {
        let word = self.registers.word(operand);
        around.require_known(word, EFFECT)?;
        Ok(word.bits)
    }

    /// One word of an address's vector part.
    #[inline(always)]
    fn per_lane(
        &self,
        operand: &Operand,
        word: usize,
        lanes: u64,
        around: &Surroundings,
    ) -> Result<&Register, Box<Finding>> {
        static ZERO: Register = [0; 64];
        static FOUR_A_LANE: Register = {
            let (mut offsets, mut lane) = ([0; 64], 0);
            while lane < 64 {
                offsets[lane] = 4 * lane as u32;
                lane += 1;
            }
            offsets
        };
        let Some(index) = operand.vectors().nth(word) else {
            return Ok(if operand.place == Place::Lane { &FOUR_A_LANE } else { &ZERO });
        };
        let value = &self.registers.vectors[index];
        around
            .require_known(Word { bits: 0, unknown: value.doubted & lanes, origin: value.origin }, EFFECT)?;
        Ok(&value.bits)
    }

    #[inline(never)]
    pub(super) fn resolve(
        &self,
        access: &Access,
        lanes: u64,
        around: &Surroundings,
        to: &mut Resolved,
    ) -> Result<(), Box<Finding>> {
        vectorised(
            #[inline(always)]
            || {
                (to.lanes, to.clipped) = ([0; 3], [0; 3]);
                if lanes == 0 {
                    return Ok(());
                }
                let offset = access.address.offset();
                match &access.address {
                    Address::Global { vector, .. } | Address::Flat { vector, .. } => {
                        let scalar = if let Address::Global { scalar, .. } = &access.address {
                            self.uniform(scalar, around)?
                        } else {
                            0
                        };
                        let (low, high) = (
                            self.per_lane(vector, 0, lanes, around)?,
                            self.per_lane(vector, 1, lanes, around)?,
                        );
                        let start = scalar.wrapping_add_signed(offset);
                        for lane in 0..64 {
                            to.addresses[lane] =
                                start.wrapping_add(u64::from(high[lane]) << 32 | u64::from(low[lane]));
                        }
                        if let Address::Flat { .. } = access.address {
                            for (space, aperture) in
                                [(Space::Shared, SHARED_APERTURE), (Space::Scratch, PRIVATE_APERTURE)]
                            {
                                for lane in
                                    each_lane(lanes).filter(|lane| u64::from(high[*lane]) == aperture >> 32)
                                {
                                    to.lanes[space as usize] |= 1 << lane;
                                    to.addresses[lane] &= u64::from(u32::MAX);
                                }
                            }
                        }
                        to.lanes[Space::Global as usize] = lanes & !(to.lanes[1] | to.lanes[2]);
                    }
                    Address::Shared { scalar, vector, .. } | Address::Scratch { scalar, vector, .. } => {
                        let is_shared = matches!(access.address, Address::Shared { .. });
                        let scalar =
                            self.uniform(scalar, around)? & if is_shared { 0xffff } else { u64::MAX };
                        let (start, vector) = (
                            scalar.wrapping_add_signed(offset) as u32,
                            self.per_lane(vector, 0, lanes, around)?,
                        );
                        (0..64).for_each(|lane| to.addresses[lane] = start.wrapping_add(vector[lane]).into());
                        to.lanes[if is_shared { Space::Shared } else { Space::Scratch } as usize] = lanes;
                    }
                    Address::Buffer { .. } => self.resolve_buffer(access, lanes, around, to)?,
                    Address::Uniform { base, scalar, .. } => {
                        let offset = self.uniform(scalar, around)?.wrapping_add_signed(offset);
                        let (start, size) = match base.words {
                            4 => self
                                .buffer(base, around)
                                .map(|buffer| (buffer.base, buffer.records * buffer.stride.max(1)))?,
                            _ => (self.uniform(base, around)?, u64::MAX),
                        };
                        let bytes = u64::from(access.bytes.min(4));
                        for word in each_lane(lanes) {
                            let offset = offset.wrapping_add(4 * word as u64);
                            to.addresses[word] = start.wrapping_add(offset) & !(bytes - 1);
                            to.lanes[Space::Global as usize] |=
                                u64::from(offset.saturating_add(bytes) <= size) << word;
                        }
                    }
                }
                Ok(())
            },
        )
    }

    fn buffer(&self, descriptor: &Operand, around: &Surroundings) -> Result<Buffer, Box<Finding>> {
        let (low, high) =
            (self.uniform(&descriptor.slice(0, 2), around)?, self.uniform(&descriptor.slice(2, 2), around)?);
        Ok(Buffer {
            base: low & ((1 << 48) - 1),
            stride: low >> 48 & 0x3fff,
            records: high & u64::from(u32::MAX),
            is_swizzled: low >> if self.family >= Family::Rdna3 { 62 } else { 63 } != 0,
            last: (high >> 32) as u32,
        })
    }

    fn resolve_buffer(
        &self,
        access: &Access,
        lanes: u64,
        around: &Surroundings,
        to: &mut Resolved,
    ) -> Result<(), Box<Finding>> {
        let Address::Buffer { descriptor, index, vector, scalar, offset, formatted } = &access.address else {
            return Ok(());
        };
        let (buffer, scalar) = (self.buffer(descriptor, around)?, self.uniform(scalar, around)?);
        let (indexes, offsets) =
            (self.per_lane(index, 0, lanes, around)?, self.per_lane(vector, 0, lanes, around)?);
        let adds_lane = buffer.last >> 23 & 1 != 0;
        if buffer.is_swizzled && adds_lane && buffer.base >> 32 == SCRATCH_BASE >> 32 {
            // The scalar offset counts the bytes of the whole wave.
            let start = ((buffer.base as u32).wrapping_add(scalar as u32) / self.registers.lanes as u32)
                .wrapping_add(*offset as u32);
            (0..64).for_each(|lane| to.addresses[lane] = start.wrapping_add(offsets[lane]).into());
            to.lanes[Space::Scratch as usize] = lanes;
            return Ok(());
        }
        let is_one_word = access.bytes == 4 && matches!(access.transfer, Transfer::Load);
        to.narrowed = buffer.narrow_integer(self.family).filter(|_| *formatted && is_one_word);
        if buffer.is_swizzled
            || (*formatted && to.narrowed.is_none() && !buffer.is_plain(self.family, access.bytes / 4))
        {
            let what = if buffer.is_swizzled {
                "swizzled buffer descriptor"
            } else {
                "format in a buffer descriptor"
            };
            return Err(Finding::new(Cause::Unsupported, what));
        }
        let (is_indexed, bytes) = (!index.vectors().is_empty() || adds_lane, u64::from(to.element(access).0));
        // RDNA's descriptors say what is checked: 0 the index and the stride, 1 the index, 2 nothing, 3 the offset.
        let check = match self.family.is_cdna() {
            true if buffer.stride == 0 || !is_indexed => 3,
            true => 1,
            false => buffer.last >> 28 & 3,
        };
        for lane in each_lane(lanes) {
            let index = u64::from(indexes[lane]) + if adds_lane { lane as u64 } else { 0 };
            let offset = u64::from(offsets[lane]) + *offset as u64;
            to.addresses[lane] = buffer.base + scalar + offset + index * buffer.stride;
            let room = match check {
                3 => buffer.records.saturating_sub(scalar + offset),
                0 | 1 if index >= buffer.records => 0,
                0 => buffer.stride.saturating_sub(offset),
                _ => buffer.records.min(1) * bytes,
            };
            // Each word is clipped on its own.
            match room {
                _ if room >= bytes => to.lanes[Space::Global as usize] |= 1 << lane,
                4.. => to.clipped[room as usize / 4 - 1] |= 1 << lane,
                _ => {}
            }
        }
        Ok(())
    }
}

impl Buffer {
    /// The bytes and the sign of an element that is one integer of 8 or 16 bits, as in a texture of characters.
    fn narrow_integer(&self, family: Family) -> Option<(u8, bool)> {
        let format = self.last >> 12 & if family >= Family::Rdna3 { 0x3f } else { 0x7f };
        let codes = if family.is_cdna() { [12, 13, 20, 21] } else { [5, 6, 11, 12] };
        let index = codes.into_iter().position(|code| code == format && self.last & 7 == 4)?;
        Some((1 + index as u8 / 2, index % 2 == 1))
    }

    /// Whether its elements start with `count` components of 32 bits, in their own order.
    fn is_plain(&self, family: Family, count: u8) -> bool {
        let components = match (family, self.last >> 12 & 0x7f) {
            (Family::Cdna2 | Family::Cdna3, format) => {
                [4, 11, 13, 14].into_iter().position(|code| code == format >> 3)
            }
            (Family::Rdna2, format) => {
                [20, 62, 72, 75].into_iter().position(|code| (code..code + 3).contains(&format))
            }
            (_, format) => {
                [20, 48, 58, 61].into_iter().position(|code| (code..code + 3).contains(&(format & 0x3f)))
            }
        };
        let is_in_order =
            (0..u32::from(count)).all(|component| self.last >> (3 * component) & 7 == 4 + component);
        is_in_order && components.is_some_and(|last| usize::from(count) <= last + 1)
    }
}
