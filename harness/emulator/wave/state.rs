//! The state of one wave.

use super::registers::{Registers, Word};
use crate::emulator::checks::{Counters, Kind, Knowledge, Stamp, Stamps, WaveId};
use crate::emulator::decode::{Operand, Scope, Stream};
use crate::emulator::isa::Family;
use crate::emulator::memory::Scratch;
use crate::emulator::program::{Kernel, Routine};
use crate::emulator::value::{Register, Value};
use std::collections::VecDeque;
use std::sync::Arc;

/// The stack that a kernel gets when its compiler could not tell how much it needs.
const DYNAMIC_STACK: usize = 128 << 10;

/// Why a wave hands control back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// It can go on at once.
    Ready,
    /// It is waiting for others, or for the host.
    Yielded,
    /// It may go on when every wave has arrived.
    AtBarrier,
    Ended,
}

pub struct Wave {
    pub id: WaveId,
    pub pause: Pause,
    /// How many barriers it has arrived at, and passed.
    pub arrived: u32,
    pub passed: u32,
    pub knowledge: Knowledge,
    /// The lines of its trace, if it is traced.
    pub trace: Option<Vec<String>>,
    pub(super) family: Family,
    pub(super) registers: Registers,
    pub(super) counters: Counters,
    pub(super) scratch: Scratch,
    pub(super) routine: Arc<Routine>,
    /// The index of its next step.
    pub(super) next: u32,
    /// The addresses of its open calls, and those that they return to.
    pub(super) calls: Vec<(u32, u32)>,
    /// How many instructions it has executed, and the addresses of the last ones.
    pub(super) executed: u64,
    pub(super) recent: [u32; 64],
    /// The active lanes that unknown bits chose, as the word's `unknown`.
    pub(super) steered: Word,
    /// The operands of vector instructions that M0 is added to: a bit for each source, and then for the result.
    pub(super) indexed: u8,
    /// The round of the grid's barrier that it waits in.
    pub(super) grid_round: Option<u32>,
    pub(super) accesses: u32,
    /// It has made a plain access since its last barrier.
    pub(super) has_touched: bool,
    /// The global address of its last access, if that read one word, and the newest stamp at the time.
    pub(super) looked_at: Option<(u64, u32)>,
    /// How many of its stores a write-back has covered.
    pub(super) written_back: u32,
    /// Its writes to shared memory that may be in flight: the stream, the place in it, and the stamp.
    pub(super) unfinished: Vec<(Stream, u32, u32)>,
    /// Its stores to global memory that another compute unit may not see yet: the place, and the stamp.
    pub(super) unsent: VecDeque<(u32, u32)>,
}

impl Wave {
    pub fn new(kernel: &Kernel, routine: Arc<Routine>, id: WaveId) -> Self {
        let (descriptor, family) = (&kernel.descriptor, kernel.context.family);
        let stack = if descriptor.has_dynamic_stack { DYNAMIC_STACK } else { 0 };
        Self {
            id,
            pause: Pause::Ready,
            arrived: 0,
            passed: 0,
            knowledge: Knowledge::default(),
            trace: None,
            family,
            registers: Registers::new(descriptor.vector_registers, descriptor.lanes, descriptor.mode),
            counters: Counters::new(family, descriptor.vector_registers),
            scratch: Scratch::new((descriptor.scratch_bytes as usize).next_multiple_of(4).max(stack)),
            next: routine.index_of(descriptor.entry).unwrap_or(0),
            routine,
            calls: Vec::new(),
            executed: 0,
            recent: [0; 64],
            steered: Word::default(),
            indexed: 0,
            grid_round: None,
            accesses: 0,
            has_touched: false,
            looked_at: None,
            written_back: 0,
            unfinished: Vec::new(),
            unsent: VecDeque::new(),
        }
    }

    pub fn set_scalar(&mut self, index: usize, value: u32) {
        self.registers.set_word(&Operand::scalar(index as u16, 1), Word::known(value.into()));
    }

    pub fn set_vector(&mut self, index: usize, bits: Register) {
        self.registers.vectors[index] = Value { bits, ..Value::ZERO };
    }

    /// The address of its next instruction.
    pub fn address(&self) -> u32 {
        self.routine.steps[self.next as usize].instruction.address
    }

    /// Where its open calls were made, outermost first.
    pub fn callers(&self) -> Vec<u32> {
        self.calls.iter().map(|(call, _)| *call).collect()
    }

    /// The stream in which its stores are counted.
    pub(super) fn stores(&self) -> Stream {
        if self.family.is_cdna() { Stream::Load } else { Stream::Store }
    }

    /// The record of an access that it makes now.
    #[inline(always)]
    pub(super) fn stamp(&self, kind: Kind, scope: Scope, address: u32, stream: Stream) -> Stamp {
        let finished = self.counters.done(self.stores());
        Stamp {
            wave: self.id,
            kind,
            scope,
            address,
            time: self.accesses,
            barrier: self.arrived,
            late: false,
            passed: self.passed,
            sequence: self.counters.issued(stream),
            finished,
            // CDNA 3 has a second-level cache on each die.
            visible: if self.family == Family::Cdna3 { finished.min(self.written_back) } else { finished },
            learnt: self.knowledge.learnt,
            releases: true,
        }
    }

    /// Forgets the writes that have finished.
    pub(super) fn prune(&mut self) {
        self.unfinished.retain(|(stream, sequence, _)| *sequence > self.counters.done(*stream));
        let done = self.counters.done(Stream::Store);
        while self.unsent.pop_front_if(|(sequence, _)| *sequence <= done).is_some() {}
    }

    /// Arrives at a barrier, which hands over only the writes that have finished.
    pub(super) fn arrive(&mut self, [shared, global]: [&mut Stamps; 2], checks_waits: bool) {
        self.prune();
        self.unfinished.iter().filter(|_| checks_waits).for_each(|(.., stamp)| shared.defer(*stamp));
        self.unsent.iter().filter(|_| checks_waits).for_each(|(_, stamp)| global.defer(*stamp));
        (self.arrived, self.has_touched) = (self.arrived + 1, false);
    }
}
