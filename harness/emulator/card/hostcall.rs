//! Hands what a kernel has printed to the runtime's listener, so that it comes out with the program's own output.
//!
//! A launch may be run again, so the emulator answers its host calls itself. They are repeated here once it is over.

use super::events::Events;
use super::signal::Signal;
use super::space::{Space, Unmapped};
use crate::emulator::launch::hostcall::{BEGINS, ENDS, HEADER_BYTES, PAYLOAD_BYTES, PRINTF};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The words of the buffer that the hidden argument points to.
const HEADERS: u64 = 0;
const PAYLOADS: u64 = 8;
const DOORBELL: u64 = 16;
const FREE_STACK: u64 = 24;
const READY_STACK: u64 = 32;
const INDEX_MASK: u64 = 40;

const BUSY: u64 = 1 << 32;
/// A lane's payload has room for seven words after the one that describes them.
const PIECE_BYTES: usize = 56;
/// The listener is a thread of the process, which may be on its way out.
const PATIENCE: Duration = Duration::from_secs(60);

/// Says whether the listener has taken every message. It is not waited for once the process `has_ended`.
pub fn replay(
    space: &Space,
    events: &Events,
    buffer: u64,
    messages: &[Vec<u8>],
    has_ended: &AtomicBool,
) -> Result<bool, Unmapped> {
    let field = |offset| space.load(buffer.saturating_add(offset));
    // No kernel is running, so the packet on top of the free stack can be borrowed.
    let entry = field(FREE_STACK)?;
    let index = entry & field(INDEX_MASK)? & u64::from(u32::MAX);
    let header = space.mapping(field(HEADERS)?).and(field(HEADERS))? + index * HEADER_BYTES;
    let payload = space.mapping(field(PAYLOADS)?).and(field(PAYLOADS))? + index * PAYLOAD_BYTES;
    let (doorbell, next_free) = (Signal::at(field(DOORBELL)?).ok_or(Unmapped(0))?, space.load(header)?);
    for message in messages {
        let (mut descriptor, count) = (BEGINS, message.len().div_ceil(PIECE_BYTES));
        for (number, piece) in (1..).zip(message.chunks(PIECE_BYTES)) {
            let end = if number == count { ENDS } else { 0 };
            space.store(payload, descriptor | end | (piece.len() as u64 / 8) << 5)?;
            space.write(payload + 8, piece)?;
            for (offset, word) in [(0, 0), (8, 1), (16, BUSY | u64::from(PRINTF))] {
                space.store(header + offset, word)?;
            }
            space.store(buffer + READY_STACK, entry)?;
            doorbell.change(space, events, |rings| rings.wrapping_add(1))?;
            let start = Instant::now();
            while space.load(header + 16)? & BUSY != 0 {
                if start.elapsed() > PATIENCE || has_ended.load(Relaxed) {
                    return Ok(false);
                }
                std::thread::sleep(Duration::from_micros(20));
            }
            // The host has answered with the message's number.
            descriptor = space.load(payload)? & !0xff;
        }
    }
    space.store(header, next_free).map(|()| true)
}
