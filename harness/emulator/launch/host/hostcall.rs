//! Hostcall, by which ROCm's device libraries ask the host for a service.
//!
//! A wave takes a packet from a stack of free ones, fills in eight words for each lane, pushes the packet on the
//! ready stack, and sleeps until the host has cleared the packet's flag. A long message takes several packets.

use super::mailbox::Mailbox;
use crate::emulator::checks::{Cause, Finding};
use crate::emulator::value::each_lane;
use crate::emulator::wave::{DEVICE_MALLOC, MAILBOXES};
use std::collections::HashMap;

/// The structure that the hidden argument points to, and its two stacks.
pub const BUFFER: u64 = MAILBOXES.start;
const READY_STACK: u64 = BUFFER + 32;
const DOORBELL: u64 = BUFFER + 64;

/// For each packet: the next in its stack, its active lanes, and its service with its flag above it.
const HEADERS: u64 = BUFFER + (1 << 32);
pub const HEADER_BYTES: u64 = 24;
const PAYLOADS: u64 = HEADERS + (1 << 32);
const LANE_BYTES: u64 = 64;
pub const PAYLOAD_BYTES: u64 = 64 * LANE_BYTES;

pub const PRINTF: u32 = 2;
const MEMORY: u32 = 3;

/// The first word of a lane's payload has these flags, the count of words that follow, and the message's number.
pub const BEGINS: u64 = 1;
pub const ENDS: u64 = 2;

/// The most bytes that unfinished messages may hold.
const MOST_OPEN_BYTES: usize = 64 << 20;

/// Each buffer's address and contents. The device never checks for an empty stack, so every wave needs a packet.
pub(super) fn buffers(waves: u64) -> [(u64, Vec<u8>); 3] {
    let bytes = |words: &[u64]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    // Packet 0 stands for the end of a stack.
    let headers: Vec<u64> = (0..=waves).flat_map(|packet| [packet.saturating_sub(1), 0, 0]).collect();
    let mut buffer = bytes(&[HEADERS, PAYLOADS, DOORBELL, waves, 0, index_mask(waves)]);
    // The doorbell is a signal with no event, so the wave raises no interrupt.
    buffer.resize(128, 0);
    let payloads = vec![0; ((waves + 1) * PAYLOAD_BYTES) as usize];
    [(BUFFER, buffer), (HEADERS, bytes(&headers)), (PAYLOADS, payloads)]
}

/// The bits of a stack's entry that number its packet. The others count how often the packet was used.
fn index_mask(waves: u64) -> u64 {
    (waves + 1).next_power_of_two() - 1
}

#[derive(Default)]
pub(super) struct Hostcalls {
    /// The messages that have begun and not ended, by number.
    open: HashMap<u64, Vec<u8>>,
    open_bytes: usize,
    begun: u64,
}

impl Hostcalls {
    /// Answers every ready packet. `print` takes a whole message, and gives what `printf` returns.
    pub fn serve(
        &mut self,
        mailbox: &mut Mailbox,
        waves: u64,
        print: &mut dyn FnMut(&[u8]) -> u64,
    ) -> Result<(), Box<Finding>> {
        let (mut entry, mut ready) = (mailbox.read(READY_STACK), Vec::new());
        mailbox.write(READY_STACK, 0);
        // A stack that a wild store has made circular must still end.
        while entry != 0 && ready.len() as u64 <= waves {
            let packet = entry & index_mask(waves);
            entry = mailbox.read(HEADERS + packet * HEADER_BYTES);
            ready.push(packet);
        }
        for packet in ready.into_iter().rev() {
            let header = HEADERS + packet * HEADER_BYTES;
            let service = mailbox.read(header + 16) as u32;
            match service {
                PRINTF => {}
                MEMORY => return Err(Finding::new(Cause::Unsupported, DEVICE_MALLOC)),
                other => return Err(Finding::new(Cause::Unsupported, format!("service: hostcall {other}"))),
            }
            for lane in each_lane(mailbox.read(header + 8)) {
                self.receive(mailbox, PAYLOADS + packet * PAYLOAD_BYTES + lane as u64 * LANE_BYTES, print)?;
            }
            mailbox.write(header + 16, service.into());
        }
        Ok(())
    }

    fn receive(
        &mut self,
        mailbox: &mut Mailbox,
        payload: u64,
        print: &mut dyn FnMut(&[u8]) -> u64,
    ) -> Result<(), Box<Finding>> {
        let mut first = mailbox.read(payload);
        if first & BEGINS != 0 {
            self.begun += 1;
            first = self.begun << 8 | first & 0xff & !BEGINS;
        }
        let mut message = self.open.remove(&(first >> 8)).unwrap_or_default();
        self.open_bytes -= message.len();
        message.extend(mailbox.bytes(payload + 8, 8 * (first >> 5 & 7) as usize));
        if first & ENDS != 0 {
            mailbox.write(payload, print(&message));
            return Ok(());
        }
        mailbox.write(payload, first);
        self.open_bytes += message.len();
        self.open.insert(first >> 8, message);
        if self.open_bytes + 64 * self.open.len() > MOST_OPEN_BYTES {
            let text = format!("size of unfinished `printf` messages: over {} MiB", MOST_OPEN_BYTES >> 20);
            return Err(Finding::new(Cause::Unsupported, text));
        }
        Ok(())
    }
}
