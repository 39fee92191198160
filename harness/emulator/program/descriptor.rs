//! The 64 bytes that tell the hardware how to start a kernel, as LLVM's AMDGPUUsage describes them.

use super::error::LoadError;
use crate::emulator::isa::Family;

/// What the first scalar registers can be given, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setup {
    ScratchDescriptor,
    Packet,
    Queue,
    Arguments,
    DispatchId,
    FlatScratch,
    ScratchSize,
}

#[derive(Clone, Debug)]
pub struct Descriptor {
    /// The first instruction's address in the code object.
    pub entry: u32,
    pub lanes: usize,
    /// A block may span two compute units, each with a cache of its own: RDNA's WGP mode.
    pub spans_units: bool,
    pub shared_bytes: u32,
    pub scratch_bytes: u32,
    /// Its calls may need more scratch memory than it states.
    pub has_dynamic_stack: bool,
    pub argument_bytes: u32,
    pub vector_registers: usize,
    pub first_accumulator: u16,
    /// The first value of the MODE register.
    pub mode: u32,
    pub setup: Vec<Setup>,
    /// The words of the arguments that come in scalar registers, after `setup`.
    pub preloaded: std::ops::Range<usize>,
    /// The register at which the block's ids start.
    pub user_registers: usize,
    /// Whether it asks for the block's id along each axis, for the wave's place in it, and for its scratch offset.
    pub system_registers: [bool; 5],
    /// Along how many axes it asks for the thread's id.
    pub thread_axes: usize,
}

impl Descriptor {
    pub(super) fn read(bytes: &[u8; 64], address: u64, family: Family) -> Result<Self, LoadError> {
        let word = |offset: usize| u32::from_le_bytes(bytes.as_chunks().0[offset / 4]);
        let bits = |offset, high: u32, low: u32| word(offset) >> low & u32::MAX >> (31 - (high - low));
        let bit = |offset, index| bits(offset, index, index) != 0;
        if bit(48, 26) {
            return Err(LoadError::Descriptor("clamping of f16 overflow"));
        }
        let lanes = if bit(56, 10) && !family.is_cdna() { 32 } else { 64 };
        let preloaded = bits(56, 31, 23) as usize..(bits(56, 31, 23) + bits(56, 22, 16)) as usize;
        // Firmware that preloads arguments skips the code that would load them.
        let entry =
            (address as u32).wrapping_add(word(16)).wrapping_add(if preloaded.is_empty() { 0 } else { 256 });
        use Setup::*;
        let setup = [ScratchDescriptor, Packet, Queue, Arguments, DispatchId, FlatScratch, ScratchSize];
        // RDNA 4 has no bits for clamping NaN and for IEEE mode.
        let clamping = if family == Family::Rdna4 { 3 } else { bits(48, 21, 21) | bits(48, 23, 23) << 1 };
        Ok(Self {
            entry,
            lanes,
            spans_units: bit(48, 29) && !family.is_cdna(),
            shared_bytes: word(0),
            scratch_bytes: word(4),
            has_dynamic_stack: bit(56, 11),
            argument_bytes: word(8),
            vector_registers: (bits(48, 5, 0) as usize + 1)
                * if lanes == 64 && !family.is_cdna() { 4 } else { 8 },
            first_accumulator: (bits(44, 5, 0) as u16 + 1) * 4,
            mode: bits(48, 19, 12) | clamping << 8,
            setup: (0..).zip(setup).filter(|(index, _)| bit(56, *index)).map(|(_, item)| item).collect(),
            preloaded,
            user_registers: bits(52, 5, 1) as usize,
            system_registers: [7, 8, 9, 10, 0].map(|index| bit(52, index)),
            thread_axes: (bits(52, 12, 11) as usize + 1).min(3),
        })
    }
}
