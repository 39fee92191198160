//! Where a case's buffers lie in the emulator's memory.

use crate::backend::Image;
use crate::emulator::{Allocation, Memory, Use};
use crate::model::problem::{Buffer, Coverage, Role};
use std::ops::Range;

/// Each buffer has this much room, so a wild index still lands nearest to its own buffer.
const ROOM: u64 = 1 << 40;

/// The addresses of all buffers.
pub const ALL: Range<u64> = ROOM..0x7e00_0000_0000;

/// One buffer's place.
pub struct Placed<'a> {
    pub buffer: &'a Buffer,
    /// Of its first element.
    pub address: u64,
}

impl<'a> Placed<'a> {
    /// A multiple of 4 GiB falls in the middle of the buffer, as it may on a card. A lost carry then shows.
    pub fn new(index: usize, buffer: &'a Buffer) -> Self {
        let half = (buffer.span_bytes() as u64 / 2) & !255;
        Self { buffer, address: ALL.start + index as u64 * ROOM + ROOM / 2 - half }
    }

    /// With `guarded`, the guard zones can be touched too, as on a card.
    pub fn upload(&self, image: &Image, guarded: bool, memory: &mut Memory) {
        let usage = match self.buffer.role {
            Role::In => Use::Read,
            Role::InOut => Use::Written,
            Role::Out | Role::Scratch => Use::Unwritten,
        };
        let origin = self.address - image.buffer.start as u64;
        for segment in &image.segments {
            let inside =
                |at: usize| if guarded { at } else { at.clamp(image.buffer.start, image.buffer.end) };
            let bytes = inside(segment.start)..inside(segment.end);
            let name = format!("`{}`", self.buffer.name);
            let mut allocation =
                Allocation::new(name, origin + bytes.start as u64, image.bytes[bytes].to_vec(), usage);
            allocation.buffer = self.address..self.address + image.buffer.len() as u64;
            memory.insert(allocation);
        }
    }

    pub fn download(&self, image: &mut Image, memory: &Memory) {
        let origin = self.address - image.buffer.start as u64;
        for allocation in self.allocations(memory) {
            image.bytes[(allocation.address - origin) as usize..][..allocation.size]
                .copy_from_slice(allocation.bytes());
        }
    }

    pub fn allocations<'m>(&self, memory: &'m Memory) -> impl Iterator<Item = &'m Allocation> {
        memory.allocations().iter().filter(|allocation| allocation.buffer.start == self.address)
    }

    /// Sets every element to zero.
    pub fn clear(&self, memory: &mut Memory) {
        for run in Coverage::on_device(self.buffer) {
            self.write(run.start, &vec![0; run.len()], memory);
        }
    }

    pub fn write(&self, offset: usize, bytes: &[u8], memory: &mut Memory) {
        let start = self.address + offset as u64;
        memory.containing_mut(start).into_iter().for_each(|allocation| allocation.overwrite(start, bytes));
    }
}
