//! The `printf` of `-mprintf-kind=buffered`: waves append records to a buffer, which the host reads afterwards.

use super::format::{format, take_string};
use super::mailbox::{Mailbox, word};
use crate::emulator::wave::MAILBOXES;

/// It starts with two 32-bit counts: the bytes that records have taken, and the room for them.
pub const BUFFER: u64 = MAILBOXES.start + (16 << 32);
/// As in AMD's runtime, a `printf` that finds it full fails.
const BYTES: usize = 1 << 20;

pub(super) fn buffer() -> (u64, Vec<u8>) {
    let mut bytes = vec![0; BYTES];
    bytes[4..8].copy_from_slice(&(BYTES as u32 - 8).to_le_bytes());
    (BUFFER, bytes)
}

/// The text of each record. `formats` are the code object's, each as `0:0:HASH,FORMAT`.
pub(super) fn read(mailbox: &mut Mailbox, formats: &[String]) -> Vec<Vec<u8>> {
    let used = (mailbox.read(BUFFER) as u32 as usize).min(BYTES);
    let (bytes, mut texts) = (mailbox.bytes(BUFFER + 8, used), Vec::new());
    let with_hash = |hash: u64| {
        let mut entries = formats.iter().filter_map(|entry| entry.strip_prefix("0:0:")?.split_once(','));
        entries.find(|(own, _)| u64::from_str_radix(own, 16) == Ok(hash)).map(|(_, text)| text.as_bytes())
    };
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        // A record starts with its size, above a flag which says that a hash stands for its format.
        let control = word(rest) as u32;
        let text = rest.split_off(..(control >> 2) as usize).and_then(|record| {
            let mut record = record.get(4..)?;
            let template = match control & 2 {
                0 => take_string(&mut record),
                _ => with_hash(word(record.split_off(..8)?))?,
            };
            Some(format(template, record))
        });
        let Some(text) = text else {
            texts.push(b"(the rest is unfinished, or not in HIP's format)\n".to_vec());
            break;
        };
        texts.push(text);
    }
    texts
}
