//! A wave's counters of accesses in flight, and the registers that those will fill.
//!
//! The emulator carries out an access when it is issued. On a card it may finish at any time before a wait says
//! that it has, so until then its registers count as not ready.

use crate::emulator::decode::{Operand, Place, SCC, Stream};
use crate::emulator::isa::Family;

const FIRST_VECTOR_SLOT: usize = SCC as usize + 1;

/// The numbers by which the counters know an operand's registers.
#[inline(always)]
pub fn slots(operand: &Operand) -> std::ops::Range<usize> {
    match operand.vectors() {
        vectors if vectors.is_empty() => operand.scalars(),
        vectors => FIRST_VECTOR_SLOT + vectors.start..FIRST_VECTOR_SLOT + vectors.end,
    }
}

/// A bit for each of an operand's registers, which others share. Operands with no bit in common do not overlap.
#[inline(always)]
pub fn footprint(operand: &Operand) -> u128 {
    let ones = (1u64 << operand.words) - 1;
    match operand.place {
        Place::Scalar(first) => u128::from((ones as u32).rotate_left(first.into())),
        Place::Vector(first) => {
            let bits = u128::from(ones) << (first % 96);
            (bits | bits >> 96) << 32
        }
        _ => 0,
    }
}

/// The accesses that fill one register.
#[derive(Clone, Copy, Default)]
struct Pending {
    /// The place of the last one in each stream.
    sequence: [u32; 4],
    lanes: u64,
    /// Of the last one's instruction.
    address: u32,
    /// The half that the last one leaves alone, as a mask, and the places of those that fill that half.
    spared: (u32, [u32; 4]),
}

pub struct Counters {
    issued: [u32; 4],
    done: [u32; 4],
    /// A wave stalls when a counter is full, which is as good as a wait.
    capacity: [u32; 4],
    registers: Vec<Pending>,
    /// For each stream, the footprint of what it has been filling since it was last empty.
    busy: [u128; 4],
    /// Those footprints together, in two halves. The host stalls if it reads as one what it has just written as two.
    all_busy: [u64; 2],
}

impl Counters {
    pub fn new(family: Family, vector_registers: usize) -> Self {
        Self {
            issued: [0; 4],
            done: [0; 4],
            busy: [0; 4],
            all_busy: [0; 2],
            capacity: [63, 63, if family.is_cdna() { 15 } else { 63 }, u32::MAX],
            registers: vec![Pending::default(); FIRST_VECTOR_SLOT + vector_registers],
        }
    }

    /// Counts one more access, and gives its place in the stream.
    #[inline(always)]
    pub fn issue(&mut self, stream: Stream) -> u32 {
        let index = stream as usize;
        self.issued[index] += 1;
        self.done[index] = self.done[index].max(self.issued[index].saturating_sub(self.capacity[index]));
        self.issued[index]
    }

    /// Notes that the last access of `stream` fills these lanes of `result`.
    #[inline(always)]
    pub fn expect(&mut self, stream: Stream, result: &Operand, lanes: u64, address: u32) {
        let footprint = footprint(result);
        self.busy[stream as usize] |= footprint;
        self.all_busy = [self.all_busy[0] | footprint as u64, self.all_busy[1] | (footprint >> 64) as u64];
        for slot in slots(result) {
            let earlier =
                if self.in_flight(slot, [false; 4]).is_some() { self.registers[slot].lanes } else { 0 };
            let pending = &mut self.registers[slot];
            if pending.spared.0 != result.field.kept() {
                pending.spared = (result.field.kept(), pending.sequence);
            }
            pending.sequence[stream as usize] = self.issued[stream as usize];
            (pending.lanes, pending.address) = (earlier | lanes, address);
        }
    }

    #[inline(always)]
    pub fn wait(&mut self, limits: [u8; 4]) {
        for (index, limit) in limits.into_iter().enumerate() {
            // Scalar loads finish in any order, so a count above zero says nothing of any one of them.
            if limit == 0 || (limit != u8::MAX && index != Stream::Scalar as usize) {
                self.done[index] = self.done[index].max(self.issued[index].saturating_sub(limit.into()));
                self.busy[index] = if limit == 0 { 0 } else { self.busy[index] };
            }
        }
        let all = self.busy.into_iter().fold(0, |all, busy| all | busy);
        self.all_busy = [all as u64, (all >> 64) as u64];
    }

    pub fn issued(&self, stream: Stream) -> u32 {
        self.issued[stream as usize]
    }

    /// How many accesses of `stream` are known to have finished.
    pub fn done(&self, stream: Stream) -> u32 {
        self.done[stream as usize]
    }

    /// `false` if no register of this footprint is being filled.
    #[inline(always)]
    pub fn may_be_filling(&self, footprint: u128) -> bool {
        self.all_busy[0] & footprint as u64 != 0 || self.all_busy[1] & (footprint >> 64) as u64 != 0
    }

    #[inline(always)]
    fn in_flight(&self, slot: usize, ignored: [bool; 4]) -> Option<&Pending> {
        let pending = &self.registers[slot];
        let is_late = |index: usize| (pending.sequence[index] > self.done[index]) & !ignored[index];
        (is_late(0) | is_late(2) | is_late(3)).then_some(pending)
    }

    /// Whether `bits` of this register are ready, though a load is still filling its other half.
    pub fn is_spared(&self, slot: usize, bits: u32) -> bool {
        let (half, sequence) = self.registers[slot].spared;
        bits & !half == 0 && sequence.iter().zip(self.done).all(|(place, done)| *place <= done)
    }

    /// The instruction that has yet to fill one of `lanes` in this register, leaving out the `ignored` streams.
    #[inline(always)]
    pub fn filling(&self, slot: usize, lanes: u64, ignored: [bool; 4]) -> Option<u32> {
        let pending = self.in_flight(slot, ignored)?;
        (slot < FIRST_VECTOR_SLOT || pending.lanes & lanes != 0).then_some(pending.address)
    }
}
