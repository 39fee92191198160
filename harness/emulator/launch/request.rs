//! What a caller asks of a launch, and what it gets back.

use crate::emulator::checks::Finding;
use crate::model::diagnosis::Diagnosis;
use crate::model::record::Cost;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

#[derive(Clone, Debug)]
pub struct Dispatch {
    /// In threads, as the hardware counts it. The last block along an axis may be partial.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory.
    pub shared: u32,
    pub arguments: Arguments,
}

#[derive(Clone, Debug)]
pub enum Arguments {
    /// The bytes of each argument that is not hidden. Any beyond its size are ignored.
    Listed(Vec<Vec<u8>>),
    /// All of them, as a runtime has laid them out.
    LaidOut(Vec<u8>),
}

impl Dispatch {
    /// How many blocks there are along each axis.
    pub fn blocks(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.grid[axis].div_ceil(self.block[axis].max(1)))
    }

    /// The id along each axis of the block with this number.
    pub fn block_id(&self, number: u32) -> [u32; 3] {
        let [x, y, _] = self.blocks().map(|count| count.max(1));
        [number % x, number / x % y, number / x / y]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Chooses the order of the waves. The same seed gives the same run on any machine.
    pub seed: u64,
    pub unchecked: Vec<Diagnosis>,
    /// When the launch is given up as a hang.
    pub deadline: Option<Instant>,
    /// Another thread sets this to give the launch up, which then ends as a hang.
    pub cancelled: Option<Arc<AtomicBool>>,
    /// After its waves have looked at flags this often with no block ending, it is given up as a hang too.
    pub most_polls: Option<u64>,
    /// The block, and the wave in it, whose instructions are traced.
    pub trace: Option<([u32; 3], u8)>,
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub cost: Cost,
    /// If there is one, memory is as it was before the launch.
    pub finding: Option<Box<Finding>>,
    /// What the kernel printed.
    pub printed: String,
    /// The same, as the messages that it sent to the host.
    pub messages: Vec<Vec<u8>>,
    pub trace: Vec<String>,
}
