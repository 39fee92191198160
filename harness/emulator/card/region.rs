//! Memory that the card shares with a process.
#![allow(unsafe_code)]

use crate::emulator::memory::Lent;
use memmap2::{MmapOptions, MmapRaw};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// The process may write to it at any time, as it may to a real card's. The emulator then reads old or new bytes.
pub enum Region {
    /// A part of the card's memory, which both have mapped.
    Mapped(MmapRaw),
    /// A part of the process's own memory that it has pinned: its `/proc/self/mem`, and the address there.
    Pinned(Arc<File>, u64),
}

impl Region {
    pub fn map(memory: &File, offset: u64, size: u64) -> io::Result<Self> {
        MmapOptions::new().offset(offset).len(size as usize).map_raw(memory).map(Self::Mapped)
    }

    fn atomic(&self, offset: usize) -> Option<&AtomicU64> {
        let Self::Mapped(map) = self else { return None };
        let is_inside = offset.is_multiple_of(8) && offset < map.len() && map.len() - offset >= 8;
        // SAFETY: the word is aligned, and lies in a mapping that lives as long as `self`.
        is_inside.then(|| unsafe { AtomicU64::from_ptr(map.as_mut_ptr().add(offset).cast()) })
    }

    /// Reads a word that the process changes atomically.
    pub fn load(&self, offset: usize) -> u64 {
        let mut bytes = [0; 8];
        self.atomic(offset).map(|word| word.load(SeqCst)).unwrap_or_else(|| {
            self.read(offset, &mut bytes);
            u64::from_le_bytes(bytes)
        })
    }

    /// Changes a word atomically, where the process's own atomics can reach it.
    pub fn update(&self, offset: usize, change: impl Fn(u64) -> u64) {
        match self.atomic(offset) {
            Some(word) => _ = word.fetch_update(SeqCst, SeqCst, |old| Some(change(old))),
            None => self.write(offset, &change(self.load(offset)).to_le_bytes()),
        }
    }
}

impl Lent for Region {
    fn direct(&self) -> Option<&[u8]> {
        let Self::Mapped(map) = self else { return None };
        // SAFETY: the mapping lives as long as `self`, its file cannot shrink, and any bytes are valid.
        Some(unsafe { std::slice::from_raw_parts(map.as_ptr(), map.len()) })
    }

    /// Pinned memory that the process has unmapped since reads as whatever `into` held, and drops what is written.
    fn read(&self, offset: usize, into: &mut [u8]) {
        match self {
            Self::Mapped(_) => {
                into.copy_from_slice(&self.direct().unwrap_or_default()[offset..][..into.len()])
            }
            Self::Pinned(process, address) => _ = process.read_exact_at(into, address + offset as u64),
        }
    }

    fn write(&self, offset: usize, from: &[u8]) {
        match self {
            Self::Mapped(map) => {
                assert!(offset <= map.len() && from.len() <= map.len() - offset, "a write beyond a region");
                // SAFETY: the bytes lie in the mapping. Writes are made between launches, when none of it is borrowed.
                unsafe { std::ptr::copy(from.as_ptr(), map.as_mut_ptr().add(offset), from.len()) };
            }
            Self::Pinned(process, address) => _ = process.write_all_at(from, address + offset as u64),
        }
    }
}
