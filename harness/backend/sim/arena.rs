//! Simulated device memory.

use super::interface::{Piece, Slots, Span};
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
    /// Where the image starts and where the buffer in it lies, as offsets into the arena.
    image: usize,
    buffer: Range<usize>,
    /// None unless the image has several segments.
    pieces: Vec<Piece>,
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
                image: start,
                pieces: pieces(image),
                buffer: start + image.buffer.start..start + image.buffer.end,
            }
        };
        Ok(Self { memory, slot, buffers: buffers.zip(images).enumerate().map(place).collect() })
    }

    pub fn upload(&mut self, images: &[Image]) {
        for (placed, image) in self.buffers.iter().zip(images) {
            for (offset, bytes) in image.stored() {
                self.memory[placed.image + offset..][..bytes.len()].copy_from_slice(bytes);
            }
        }
    }

    pub fn download(&self, images: &mut [Image]) {
        for (placed, image) in self.buffers.iter().zip(images) {
            for segment in &image.segments {
                image.bytes[segment.clone()].copy_from_slice(&self.memory[placed.image..][segment.clone()]);
            }
        }
    }

    /// Clears the elements of `buffer`, which is the one at `index`. Its gaps keep their poison.
    pub fn clear(&mut self, index: usize, buffer: &Buffer) {
        let memory = &mut self.memory[self.buffers[index].buffer.clone()];
        Coverage::on_device(buffer).into_iter().for_each(|run| memory[run].fill(0));
    }

    /// Puts `bytes` at the start of the buffer at `index`.
    pub fn write(&mut self, index: usize, bytes: &[u8]) {
        self.memory[self.buffers[index].buffer.start..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Lends the memory to `run`, with the address of each buffer.
    pub fn lend<T>(&mut self, run: impl FnOnce(&[u64], Slots) -> T) -> T {
        let base = self.memory.as_mut_ptr().expose_provenance();
        let addresses = |placed: &Placed| base + placed.buffer.start..base + placed.buffer.end;
        let starts: Vec<u64> = self.buffers.iter().map(|placed| addresses(placed).start as u64).collect();
        let spans: Vec<Span> = self
            .buffers
            .iter()
            .map(|b| Span::new(&b.name, addresses(b), b.element, b.watched).in_pieces(&b.pieces))
            .collect();
        run(&starts, Slots { spans: (&spans).into(), base, shift: self.slot.ilog2() })
    }
}

fn pieces(image: &Image) -> Vec<Piece> {
    let mut packed = 0;
    let piece = |segment: Range<usize>| {
        packed += segment.len();
        Piece { offset: segment.start, packed: packed - segment.len(), size: segment.len() }
    };
    if image.segments.len() > 1 { image.segments_of_span().map(piece).collect() } else { Vec::new() }
}
