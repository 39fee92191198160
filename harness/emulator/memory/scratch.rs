//! A wave's scratch memory: the stack and the spilled registers of each lane.

use super::view::Request;
use crate::emulator::simd::vectorised;
use crate::emulator::value::{Origin, Space, Value, each_lane};

/// It is laid out as more vector registers, so that a spill is a copy of one.
pub struct Scratch {
    /// Grows as it is touched.
    words: Vec<Value>,
    /// How many bytes a lane may use.
    pub size: usize,
}

impl Scratch {
    pub fn new(size: usize) -> Self {
        Self { words: Vec::new(), size }
    }

    fn word(&mut self, offset: u64) -> Option<&mut Value> {
        let index = (offset < self.size as u64).then_some(offset as usize / 4)?;
        if index >= self.words.len() {
            self.words.resize(index + 1, Value::UNWRITTEN);
        }
        Some(&mut self.words[index])
    }

    /// The offset of whole words that every lane asks for, if there is one.
    #[inline(never)]
    fn common_offset(&self, request: &Request) -> Option<u64> {
        vectorised(
            #[inline(always)]
            || {
                let offset = request.addresses[each_lane(request.lanes).next()?];
                let differing = (0..64)
                    .fold(0, |lanes, lane| lanes | u64::from(request.addresses[lane] != offset) << lane);
                let is_whole = (offset | request.bytes as u64).is_multiple_of(4)
                    && offset + request.bytes as u64 <= self.size as u64;
                (is_whole && differing & request.lanes == 0).then_some(offset)
            },
        )
    }

    /// Fills the lanes of `values`, whose bits must all be known. `by` is the instruction.
    pub fn load(&mut self, request: &Request, values: &mut [Value; 4], by: u32) {
        let loaded = |address, outside| Origin::load(Space::Scratch, address, by, outside);
        if let Some(offset) = self.common_offset(request) {
            for (address, value) in (offset..).step_by(4).zip(&mut values[..request.bytes / 4]) {
                let Some(word) = self.word(address) else { continue };
                value.merge(word, request.lanes, 0);
                value.origin = value.origin.or(loaded(address, false));
            }
            return;
        }
        for lane in each_lane(request.lanes) {
            (0..request.bytes.div_ceil(4)).for_each(|word| values[word].bits[lane] = 0);
            for index in 0..request.bytes {
                let address = request.addresses[lane] + index as u64;
                let byte = |word: u32| (word >> (address % 4 * 8) & 0xff) << (index % 4 * 8);
                let (bits, unknown, origin) = match self.word(address) {
                    Some(word) => {
                        (word.bits[lane], word.unknown[lane], word.origin.or(loaded(address, false)))
                    }
                    None => (u32::MAX, u32::MAX, loaded(address, true)),
                };
                values[index / 4].bits[lane] |= byte(bits);
                values[index / 4].doubt(lane, byte(unknown), origin);
            }
        }
    }

    /// Fails with the first offset that lies outside.
    pub fn store(&mut self, request: &Request, values: &[Value; 4]) -> Result<(), u64> {
        if let Some(offset) = self.common_offset(request) {
            for (address, value) in (offset..).step_by(4).zip(&values[..request.bytes / 4]) {
                self.word(address).ok_or(address)?.merge(value, request.lanes, 0);
            }
            return Ok(());
        }
        for lane in each_lane(request.lanes) {
            for index in 0..request.bytes {
                let (address, value) = (request.addresses[lane] + index as u64, &values[index / 4]);
                let byte = |word: u32| (word >> (index % 4 * 8) & 0xff) << (address % 4 * 8);
                let word = self.word(address).ok_or(address)?;
                word.bits[lane] = word.bits[lane] & !byte(u32::MAX) | byte(value.bits[lane]);
                word.unknown[lane] &= !byte(u32::MAX);
                word.doubted &= !(u64::from(word.unknown[lane] == 0) << lane);
                word.doubt(lane, byte(value.unknown[lane]), value.origin);
            }
        }
        Ok(())
    }
}
