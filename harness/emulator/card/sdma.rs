//! Carries out the packets of a copy engine. ROCr's `sdma_registers.h` gives their fields.

use super::dispatch::{Executor, Halt};
use super::queue::{Queue, field};
use super::signal::ticks;
use super::space::{Space, Unmapped};

const NOP: u8 = 0;
const COPY: u8 = 1;
const FENCE: u8 = 5;
const TRAP: u8 = 6;
const POLL: u8 = 8;
const ATOMIC: u8 = 10;
const FILL: u8 = 11;
const TIMESTAMP: u8 = 13;
const CACHE_CONTROL: u8 = 17;

/// The kinds of copy.
const LINEAR: u8 = 0;
const WINDOW: u8 = 4;
const ADD_64: u8 = 47;

const LONGEST_PACKET: usize = 52;

/// Takes one packet, and says whether there was one that could be finished.
pub fn step(queue: &mut Queue, executor: &mut Executor, is_gfx12: bool) -> Result<bool, Halt> {
    let next = fetch(queue, &executor.space).map_err(|unmapped| executor.outside(unmapped))?;
    let Some(packet) = next else { return Ok(false) };
    let words = match (packet[0], packet[1]) {
        (NOP, _) => 1 + (field(&packet, 2, 2) & 0x3fff),
        (COPY, LINEAR) => 7,
        (COPY, WINDOW) => 13,
        (FENCE, _) => 4,
        (TRAP, _) => 2,
        (POLL, _) => 6,
        (ATOMIC, _) if packet[3] >> 1 == ADD_64 => 8,
        (FILL | CACHE_CONTROL, _) => 5,
        (TIMESTAMP, _) => 3,
        _ => return Err(executor.unsupported(format!("SDMA packet {:#010x}", field(&packet, 0, 4)))),
    };
    let advance =
        |space: &Space| space.update(queue.read_index, |read| read.wrapping_add(4 * words)).map(|()| true);
    let done = perform(&packet, executor, is_gfx12)
        .and_then(|done| if done { advance(&executor.space) } else { Ok(false) });
    done.map_err(|unmapped| executor.outside(unmapped))
}

fn fetch(queue: &mut Queue, space: &Space) -> Result<Option<[u8; LONGEST_PACKET]>, Unmapped> {
    let (read, end) = queue.indexes(space)?;
    let (offset, mut packet) = (read % queue.size, [0; LONGEST_PACKET]);
    // No packet lies across the end of the ring.
    let count = LONGEST_PACKET.min((queue.size - offset) as usize);
    if read.cast_signed() >= end {
        return Ok(None);
    }
    space.read(queue.ring.wrapping_add(offset), &mut packet[..count]).map(|()| Some(packet))
}

fn perform(packet: &[u8], executor: &mut Executor, is_gfx12: bool) -> Result<bool, Unmapped> {
    let (word, address) =
        (|index: usize| field(packet, 4 * index, 4), |index: usize| field(packet, 4 * index, 8));
    let space = &mut executor.space;
    match packet[0] {
        COPY => {
            match packet[1] {
                LINEAR => space
                    .memory
                    .copy(address(5), address(3), (word(1) & 0x3fff_ffff) + 1)
                    .map_err(Unmapped)?,
                _ => copy_window(packet, space, is_gfx12)?,
            }
            executor.review_copy();
        }
        FILL => fill(space, address(1), word(3) as u32, (word(4) & 0x3fff_fffc) + 4)?,
        FENCE => space.write(address(1), &packet[12..16])?,
        TRAP => executor.events.set(word(1) as u32 & 0xfff_ffff),
        // Without this bit it polls a register, to flush a cache.
        POLL if word(0) >> 31 != 0 => {
            let mut value = [0; 4];
            space.read(address(1), &mut value)?;
            return Ok(field(&value, 0, 4) & word(4) == word(3));
        }
        ATOMIC => space.update(address(1), |old| old.wrapping_add(address(3)))?,
        TIMESTAMP => space.store(address(1), ticks())?,
        _ => {}
    }
    Ok(true)
}

fn fill(space: &mut Space, start: u64, pattern: u32, count: u64) -> Result<(), Unmapped> {
    let (bytes, end) =
        (pattern.to_le_bytes().repeat(count.min(1 << 20) as usize / 4), start.saturating_add(count));
    let mut at = start;
    while at < end {
        let allocation = space.memory.containing_mut(at).ok_or(Unmapped(at))?;
        let step = (end.min(allocation.end()) - at).min(bytes.len() as u64);
        allocation.overwrite(at, &bytes[..step as usize]);
        at += step;
    }
    Ok(())
}

/// Copies a box of elements between two arrays, each with a pitch for its rows and one for its slices.
fn copy_window(packet: &[u8], space: &mut Space, is_gfx12: bool) -> Result<(), Unmapped> {
    let word = |index: usize| field(packet, 4 * index, 4);
    let (element, (plane_mask, depth_mask, pitch_shift)) =
        (word(0) >> 29, if is_gfx12 { (0xffff, 0x3fff, 16) } else { (0x3fff, 0x7ff, 13) });
    let point = |first: usize| {
        [word(first) & plane_mask, word(first) >> 16 & plane_mask, word(first + 1) & depth_mask]
    };
    // Each side has its address, its corner, and its pitches less one.
    let row = |first: usize, y: u64, z: u64| {
        let ([left, top, front], pitch) = (point(first + 2), (word(first + 3) >> pitch_shift) + 1);
        let offset = left + (top + y) * pitch + (front + z) * (word(first + 4) + 1);
        field(packet, 4 * first, 8).wrapping_add(offset << element)
    };
    let [width, height, depth] = point(11).map(|last| last + 1);
    for (y, z) in (0..depth).flat_map(|z| (0..height).map(move |y| (y, z))) {
        space.memory.copy(row(6, y, z), row(1, y, z), width << element).map_err(Unmapped)?;
    }
    Ok(())
}
