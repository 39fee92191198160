//! The host's access to the buffers that it shares with a running kernel.

use crate::emulator::memory::View;

pub(super) struct Mailbox<'m, 'a>(pub &'m mut View<'a>);

impl Mailbox<'_, '_> {
    /// A kernel may have left any address behind, so bytes outside every buffer read as zero.
    pub fn bytes(&mut self, address: u64, count: usize) -> Vec<u8> {
        let byte = |index| self.0.host_byte(address.wrapping_add(index)).map_or(0, |byte| *byte);
        (0..count as u64).map(byte).collect()
    }

    pub fn read(&mut self, address: u64) -> u64 {
        word(&self.bytes(address, 8))
    }

    pub fn write(&mut self, address: u64, value: u64) {
        for (index, new) in (0..).zip(value.to_le_bytes()) {
            self.0.host_byte(address.wrapping_add(index)).into_iter().for_each(|byte| *byte = new);
        }
    }
}

/// The little-endian number in the first eight of `bytes`, or in as many as there are.
pub(super) fn word(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |word, byte| word << 8 | u64::from(*byte))
}
