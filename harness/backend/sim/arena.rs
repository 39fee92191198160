//! Simulated device memory.

use super::interface::{Slots, Span};
use crate::backend::Image;
use crate::model::problem::{Buffer, Coverage, Role};
use crate::model::status::Fault;
use memmap2::{MmapMut, MmapOptions};
use std::ffi::CString;
use std::ops::Range;

/// The least distance between buffers, so that an index which strays from one is not taken for another's.
const LEAST_SLOT: usize = 64 << 20;

struct Placed {
    name: CString,
    element: u32,
    /// Kernels do not write inputs, and verification checks that, so there is no race to find in one.
    watched: bool,
    /// The whole image and the buffer in it, as offsets into the arena.
    image: Range<usize>,
    buffer: Range<usize>,
}

/// One slot of address space for each buffer, with the buffer in its middle.
pub struct Arena {
    memory: MmapMut,
    slot: usize,
    buffers: Vec<Placed>,
}

impl Arena {
    pub fn new<'a>(buffers: impl Iterator<Item = &'a Buffer>, images: &[Image]) -> Result<Self, Fault> {
        let largest = images.iter().map(|image| image.bytes.len()).max().unwrap_or(0);
        let slot = (4 * largest).max(LEAST_SLOT).next_power_of_two();
        let memory = MmapOptions::new().len(slot * images.len().max(1)).no_reserve_swap().map_anon();
        let memory =
            memory.map_err(|error| Fault::error(format!("cannot map memory for the buffers: {error}")))?;
        let place = |(index, (buffer, image)): (usize, (&Buffer, &Image))| {
            // The start avoids the edge of a huge page. It differs between buffers, so that they use different
            // cache sets.
            let start = index * slot + slot / 2 + (64 << 10) + index % 16 * 256;
            Placed {
                name: CString::new(buffer.name.as_str()).unwrap_or_default(),
                element: buffer.dtype.size() as u32,
                watched: buffer.role != Role::In,
                image: start..start + image.bytes.len(),
                buffer: start + image.buffer.start..start + image.buffer.end,
            }
        };
        Ok(Self { memory, slot, buffers: buffers.zip(images).enumerate().map(place).collect() })
    }

    pub fn upload(&mut self, images: &[Image]) {
        for (placed, image) in self.buffers.iter().zip(images) {
            self.memory[placed.image.clone()].copy_from_slice(&image.bytes);
        }
    }

    pub fn download(&self, images: &mut [Image]) {
        for (placed, image) in self.buffers.iter().zip(images) {
            image.bytes.copy_from_slice(&self.memory[placed.image.clone()]);
        }
    }

    /// Clears the elements of `buffer`, which is the one at `index`. Its gaps keep their poison.
    pub fn clear(&mut self, index: usize, buffer: &Buffer) {
        let memory = &mut self.memory[self.buffers[index].buffer.clone()];
        Coverage::of(buffer).runs.into_iter().for_each(|run| memory[run].fill(0));
    }

    /// Lends the memory to `run`, with the address of each buffer.
    pub fn lend<T>(&mut self, run: impl FnOnce(&[u64], Slots) -> T) -> T {
        let base = self.memory.as_mut_ptr().expose_provenance();
        let addresses = |placed: &Placed| base + placed.buffer.start..base + placed.buffer.end;
        let starts: Vec<u64> = self.buffers.iter().map(|placed| addresses(placed).start as u64).collect();
        let spans: Vec<Span> =
            self.buffers.iter().map(|b| Span::new(&b.name, addresses(b), b.element, b.watched)).collect();
        run(&starts, Slots { spans: (&spans).into(), base, shift: self.slot.ilog2() })
    }
}
