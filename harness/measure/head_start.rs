//! Keeps the host ahead of the device, so that the time of a short kernel is not that of launching it.

use crate::backend::gpu::Gpu;
use crate::toolchain::driver::{Error, Event, Memory, Stream};

/// A fill of this size takes the host one call, and the device as long as dozens of calls.
const FILL_BYTES: usize = 256 << 20;
/// On an emulated card, this much takes as long.
const EMULATED_FILL_BYTES: usize = 4096;
/// A quicker fill costs the host about as much as the device, and gains it nothing.
const SHORTEST_FILL_US: f64 = 20.0;
const MOST_FILLS: usize = 1024;

/// Untimed work that keeps the device busy while the host enqueues a sample.
///
/// A stream could be made to wait for a value instead, but on some cards such a wait has never ended.
pub struct HeadStart {
    memory: Memory,
    fill_us: f64,
    fills: usize,
}

impl HeadStart {
    /// It has no length yet.
    pub fn new(gpu: &Gpu, fenced: bool) -> Result<Self, Error> {
        let (context, stream) = (gpu.context(), gpu.stream());
        let bytes = if gpu.is_emulated() { EMULATED_FILL_BYTES } else { FILL_BYTES };
        let memory = Memory::new(context, bytes.min(context.free_bytes()? / 4 / 4096 * 4096))?;
        let (start, end) = (Event::new(context, fenced)?, Event::new(context, fenced)?);
        for event in [&start, &end] {
            stream.fill(&memory, 0..memory.size(), 0)?;
            stream.record(event)?;
        }
        Ok(Self { memory, fill_us: f64::from(end.milliseconds_since(&start)?) * 1e3, fills: 0 })
    }

    /// Makes it last for `microseconds`, and at least twice as long as before. False if it cannot grow.
    pub fn lengthen(&mut self, microseconds: f64) -> bool {
        let can_grow = self.fill_us >= SHORTEST_FILL_US && self.fills < MOST_FILLS;
        if can_grow {
            self.fills =
                ((microseconds / self.fill_us).ceil() as usize).max(2 * self.fills).clamp(1, MOST_FILLS);
        }
        can_grow
    }

    pub fn has_length(&self) -> bool {
        self.fills > 0
    }

    pub fn enqueue(&self, stream: &Stream) -> Result<(), Error> {
        (0..self.fills).try_for_each(|_| stream.fill(&self.memory, 0..self.memory.size(), 0))
    }
}
