//! What a wave shares with its block, and with the rest of its launch.

use super::registers::Word;
use crate::emulator::checks::{Finding, Knowledge, Order, Stamps, Suspect};
use crate::emulator::memory::{Memory, View};
use crate::emulator::program::{Kernel, Routine};
use crate::emulator::value::{Register, Space, Value};
use crate::model::diagnosis::Diagnosis;
use crate::model::record::Cost;
use std::collections::HashMap;
use std::sync::Arc;

/// Why a wave cannot go on.
pub enum Interrupt {
    Found(Box<Finding>),
    /// Blocks may depend on each other, so they cannot be run apart.
    Communicates,
    /// It stores to this address, whose readers have not been recorded.
    Stores(u64),
}

impl From<Box<Finding>> for Interrupt {
    fn from(finding: Box<Finding>) -> Self {
        Self::Found(finding)
    }
}

/// What one lanewise operation gives.
pub(super) struct Computed {
    pub words: [Value; 2],
    pub flag: Word,
}

/// Two words for each of four sources, and then the three outputs.
pub(super) type Operands = [Value; 11];

/// The last register is padding, without which several of these would compete for the cache.
pub(super) type MatrixRegisters = [Register; 33];

/// Room for an instruction's intermediate values.
#[repr(C, align(64))]
pub(super) struct Workspace {
    pub loaded: [Register; 4],
    /// Those of a lanewise operation that is not plain.
    pub operands: Operands,
    /// A, B, C, and D twice.
    pub matrices: [MatrixRegisters; 5],
    pub computed: [Computed; 2],
    /// For each access of an instruction, what it loads. The last is what is stored.
    pub values: [[Value; 4]; 3],

    pub suspects: Vec<Suspect>,
}

#[derive(Default)]
pub struct GridBarrier {
    pub(super) arrived: u64,
    /// How many times it has opened.
    pub(super) round: u32,
    pub(super) pooled: Knowledge,
}

/// The state of one host thread's share of a launch.
pub struct Device<'a> {
    pub kernel: &'a Kernel,
    pub unchecked: &'a [Diagnosis],
    /// Other threads run other blocks.
    pub is_apart: bool,
    pub memory: View<'a>,
    pub stamps: Stamps,
    pub order: Order,
    pub cost: Cost,
    pub grid_barrier: GridBarrier,
    /// How often waves have looked for another block's progress.
    pub polls: u64,
    pub(super) routines: HashMap<u32, (Arc<Routine>, u32)>,
    pub(super) work: Box<Workspace>,
}

impl<'a> Device<'a> {
    pub fn new(kernel: &'a Kernel, memory: &'a Memory, unchecked: &'a [Diagnosis], is_apart: bool) -> Self {
        let work = Workspace {
            loaded: [[0; 64]; 4],
            operands: [Value::ZERO; _],
            computed: [(); 2].map(|()| Computed { words: [Value::ZERO; 2], flag: Word::default() }),
            values: [const { [Value::ZERO; 4] }; 3],
            matrices: [[[0; 64]; _]; 5],
            suspects: Vec::new(),
        };
        Self {
            kernel,
            unchecked,
            is_apart,
            memory: View::new(memory, Space::Global),
            stamps: Stamps::default(),
            order: Order::default(),
            cost: Cost::default(),
            grid_barrier: GridBarrier::default(),
            polls: 0,
            routines: HashMap::new(),
            work: Box::new(work),
        }
    }

    #[inline(always)]
    pub fn checks(&self, diagnosis: Diagnosis) -> bool {
        !self.unchecked.contains(&diagnosis)
    }
}

/// The state of one block.
pub struct Shared<'a> {
    pub memory: View<'a>,
    pub stamps: Stamps,
    /// Its shared memory can be raced on: it has several waves, or a load has been delivered to it.
    pub is_contended: bool,
    /// It has made a plain access to global memory that others might be told of.
    pub has_touched_global: bool,
    /// The present turn ends at the next access by which waves may talk, so that another can get between two.
    pub takes_short_turns: bool,
}

pub struct Surroundings<'s, 'a> {
    pub device: &'s mut Device<'a>,
    pub block: &'s mut Shared<'a>,
}

/// Names an address for a message.
pub fn describe(global: &Memory, shared: &Memory, space: Space, address: u64) -> String {
    match space {
        Space::Global => global.describe(address),
        Space::Shared => shared.describe(address),
        Space::Scratch => format!("byte {address} of the thread's scratch memory"),
    }
}

impl Surroundings<'_, '_> {
    pub(super) fn describe(&self, space: Space, address: u64) -> String {
        describe(self.device.memory.memory, self.block.memory.memory, space, address)
    }

    /// Fails if `word` has unknown bits, which would have `effect`.
    #[inline(always)]
    pub(super) fn require_known(&self, word: Word, effect: &str) -> Result<(), Box<Finding>> {
        if word.unknown != 0 && self.device.checks(word.origin.diagnosis()) {
            return Err(word.origin.finding(effect, |space, address| self.describe(space, address)));
        }
        Ok(())
    }
}
