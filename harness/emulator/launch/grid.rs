//! What every block of a launch has in common, and the registers that each wave starts with.

use super::arguments::{self, ARGUMENTS, PACKET, QUEUE};
use super::request::{Dispatch, Options};
use crate::emulator::checks::{Cause, Finding, WaveId, garbage};
use crate::emulator::decode::EXEC;
use crate::emulator::isa::Family;
use crate::emulator::memory::{Allocation, Memory, Use};
use crate::emulator::program::{Kernel, Routine, Setup};
use crate::emulator::wave::{SCRATCH_BASE, Wave};
use std::sync::Arc;

const MOST_THREADS: u64 = 1024;
/// A lane's scratch memory ends here on every chip.
const MOST_SCRATCH_BYTES: u32 = 256 << 10;
/// The trap handler's registers, in which RDNA 4 gives the block's and the wave's ids.
const TTMP: usize = 108;

pub struct Grid<'a> {
    pub kernel: &'a Kernel,
    pub dispatch: &'a Dispatch,
    pub options: &'a Options,
    pub blocks: u32,
    pub arguments: Vec<u8>,
    /// A block's shared memory as it starts.
    pub shared: Memory,
    entry: Arc<Routine>,
    /// The first scalar registers, which are the same in every wave.
    user: Vec<u32>,
}

/// The shared memory of a block, before anything is written to it.
pub fn shared_memory(bytes: u32) -> Memory {
    let contents = (0..bytes as usize).map(|byte| garbage(byte / 4).to_le_bytes()[byte % 4]).collect();
    let mut memory = Memory::default();
    memory.insert(Allocation::new("the block's shared memory", 0, contents, Use::Unwritten));
    memory
}

impl<'a> Grid<'a> {
    pub fn new(
        kernel: &'a Kernel,
        dispatch: &'a Dispatch,
        options: &'a Options,
    ) -> Result<Self, Box<Finding>> {
        let descriptor = &kernel.descriptor;
        let product =
            |sizes: [u32; 3]| sizes.into_iter().fold(1u64, |all, size| all.saturating_mul(size.into()));
        let (blocks, shared) =
            (product(dispatch.blocks()), u64::from(descriptor.shared_bytes) + u64::from(dispatch.shared));
        for (what, count, allowed) in [
            ("threads in a block", product(dispatch.block), 1..=MOST_THREADS),
            ("blocks", blocks, 0..=u32::MAX.into()),
            ("bytes of shared memory", shared, 0..=u64::from(kernel.program.processor.shared_kib) << 10),
            (
                "bytes of scratch memory for a thread",
                descriptor.scratch_bytes.into(),
                0..=MOST_SCRATCH_BYTES.into(),
            ),
        ] {
            if !allowed.contains(&count) {
                return Err(Finding::new(Cause::Unsupported, format!("launch with {count} {what}")));
            }
        }
        let arguments = arguments::arguments(kernel, dispatch)?;
        let pair = |value: u64| vec![value as u32, (value >> 32) as u32];
        let setup = descriptor.setup.iter().flat_map(|item| match item {
            // It is swizzled, has no end, and adds the lane's number to the index.
            Setup::ScratchDescriptor => [pair(SCRATCH_BASE | 1 << 63), vec![u32::MAX, 1 << 23]].concat(),
            Setup::Packet => pair(PACKET),
            Setup::Queue => pair(QUEUE),
            Setup::Arguments => pair(ARGUMENTS),
            Setup::DispatchId => pair(0),
            Setup::FlatScratch => pair(SCRATCH_BASE),
            Setup::ScratchSize => vec![descriptor.scratch_bytes],
        });
        let preloaded = arguments.as_chunks().0[descriptor.preloaded.clone()]
            .iter()
            .map(|word| u32::from_le_bytes(*word));
        let user = setup.chain(preloaded).take(descriptor.user_registers).collect();
        let (entry, shared) = (kernel.routine(descriptor.entry), shared_memory(shared as u32));
        Ok(Self { kernel, dispatch, options, blocks: blocks as u32, arguments, shared, entry, user })
    }

    /// The waves of the block with this number.
    pub fn waves(&self, block: u32) -> Vec<Wave> {
        let (id, dispatch) = (self.dispatch.block_id(block), self.dispatch);
        let size = [0, 1, 2]
            .map(|axis| dispatch.block[axis].min(dispatch.grid[axis] - id[axis] * dispatch.block[axis]));
        let count = (size.iter().product::<u32>() as usize).div_ceil(self.kernel.descriptor.lanes);
        (0..count)
            .map(|index| self.wave(WaveId { block, index: index as u8 }, id, size, count as u32))
            .collect()
    }

    fn wave(&self, wave_id: WaveId, id: [u32; 3], size: [u32; 3], waves: u32) -> Wave {
        let (descriptor, family, index) =
            (&self.kernel.descriptor, self.kernel.context.family, u32::from(wave_id.index));
        let mut wave = Wave::new(self.kernel, Arc::clone(&self.entry), wave_id);
        if self.options.trace == Some((id, wave_id.index)) {
            wave.trace = Some(Vec::new());
        }
        self.user.iter().enumerate().for_each(|(register, value)| wave.set_scalar(register, *value));
        let place =
            u32::from(index == 0) << 31 | waves | if family.is_cdna() { index << 6 } else { index << 20 };
        let system = [id[0], id[1], id[2], place, 0]
            .into_iter()
            .zip(descriptor.system_registers)
            .filter(|(_, is_asked)| *is_asked);
        (descriptor.user_registers..)
            .zip(system)
            .for_each(|(register, (value, _))| wave.set_scalar(register, value));
        if family == Family::Rdna4 {
            for (register, value) in [(7, id[1] & 0xffff | id[2] << 16), (8, index << 25), (9, id[0])] {
                wave.set_scalar(TTMP + register, value);
            }
        }

        let first = index * descriptor.lanes as u32;
        let active = (size.iter().product::<u32>() - first).min(descriptor.lanes as u32);
        let exec = u64::MAX >> (64 - active);
        wave.set_scalar(EXEC.into(), exec as u32);
        wave.set_scalar(usize::from(EXEC) + 1, (exec >> 32) as u32);
        let (mut ids, mut thread) =
            ([[0; 64]; 3], [first % size[0], first / size[0] % size[1], first / size[0] / size[1]]);
        for lane in 0..active as usize {
            ids.iter_mut().zip(thread).take(descriptor.thread_axes).for_each(|(ids, id)| ids[lane] = id);
            thread = match thread {
                [x, y, z] if x + 1 < size[0] => [x + 1, y, z],
                [_, y, z] if y + 1 < size[1] => [0, y + 1, z],
                [.., z] => [0, 0, z + 1],
            };
        }
        if family == Family::Rdna2 {
            (0..descriptor.thread_axes).for_each(|axis| wave.set_vector(axis, ids[axis]));
        } else {
            wave.set_vector(
                0,
                std::array::from_fn(|lane| ids[0][lane] | ids[1][lane] << 10 | ids[2][lane] << 20),
            );
        }
        wave
    }
}
