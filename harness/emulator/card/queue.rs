//! A ring of packets that the runtime fills and the card empties.

use super::events::Events;
use super::signal::Signal;
use super::space::{Space, Unmapped};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::time::Instant;

/// Where `amd_queue_t` keeps its inactive signal, counted from its read index.
const INACTIVE_SIGNAL: u64 = 64;
/// Where the header of the area for saved waves names a signal's value, and then its event.
const ERROR_SIGNAL: u64 = 24;

/// How older and newer runtimes are told of a trap.
const DEBUG_TRAP: u64 = 1 << 31;
const WAVE_TRAP: u64 = 1 << 1;

pub struct Queue {
    pub id: u32,
    /// It feeds a copy engine, and holds SDMA packets. Otherwise it holds AQL packets.
    pub copies: bool,
    pub ring: u64,
    pub size: u64,
    /// The address of the count of what has been taken: packets for AQL, and bytes for SDMA.
    pub read_index: u64,
    /// The process's address of its area for saved waves.
    pub saved_waves: u64,
    /// The highest value that its doorbell has had. Threads may ring out of order.
    pub rung: i64,
    pub put_off: Option<PutOff>,
}

/// The first packet of a queue is a kernel that waits for a flag.
#[derive(Clone, Copy)]
pub struct PutOff {
    pub until: Instant,
    /// How often it has been tried in vain while nothing else happened.
    pub tries: u32,
    /// Something has happened since its last try, and whoever did that may yet set the flag.
    pub has_hope: bool,
}

impl Queue {
    pub fn doorbell(&self) -> usize {
        8 * self.id as usize
    }

    /// The read index, and how far the runtime has filled the ring.
    pub fn indexes(&mut self, space: &Space) -> Result<(u64, i64), Unmapped> {
        self.rung = self.rung.max(space.doorbells.load(self.doorbell()).cast_signed());
        Ok((space.load(self.read_index)?, self.rung))
    }

    /// Tells the runtime that a wave has trapped. Which of the two ways it listens on depends on its release.
    pub fn report_trap(&self, space: &Space, events: &Events, process: &File) -> Result<(), Unmapped> {
        let mut header = [[0; 8]; 2];
        let is_read =
            process.read_exact_at(header.as_flattened_mut(), self.saved_waves.wrapping_add(ERROR_SIGNAL));
        if let (Ok(()), [value @ (1..), event]) = (is_read, header.map(u64::from_le_bytes)) {
            space.update(value, |reasons| reasons | WAVE_TRAP)?;
            events.set(event as u32);
        }
        let inactive = Signal::at(space.load(self.read_index + INACTIVE_SIGNAL)?);
        inactive.map_or(Ok(()), |signal| signal.change(space, events, |_| DEBUG_TRAP))
    }
}

/// The little-endian number in `count` bytes of a packet.
pub fn field(packet: &[u8], offset: usize, count: usize) -> u64 {
    packet[offset..][..count].iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte))
}
