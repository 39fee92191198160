//! One process's buffers, and the addresses at which the card sees them.

use super::region::Region;
use crate::emulator::memory::{Allocation, Lent, Memory, Use};
use nix::errno::Errno;
use nix::fcntl::{FallocateFlags, FcntlArg, SealFlag, fallocate, fcntl};
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

/// The card's memory is a sparse file of this size, in which no place is used twice.
const FILE_BYTES: u64 = 1 << 60;
/// The doorbells' place in it. Older runtimes take the low 32 bits for a doorbell's place in its page.
pub const DOORBELLS: u64 = 1 << 32;
pub const DOORBELL_BYTES: u64 = 8192;
const PAGE: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Device,
    Host,
    /// Memory that the process had already. Its `offset` is the address there.
    Pinned,
    Doorbells,
}

#[derive(Clone, Copy)]
pub struct Buffer {
    pub kind: Kind,
    /// Where the card will see it.
    pub address: u64,
    pub size: u64,
    /// In the card's memory.
    pub offset: u64,
}

#[derive(Clone)]
pub struct Mapping {
    pub address: u64,
    pub size: u64,
    pub kind: Kind,
    pub region: Arc<Region>,
}

/// The card was told to touch an address at which nothing is mapped.
#[derive(Debug)]
pub struct Unmapped(pub u64);

pub struct Space {
    /// What kernels and copies see: the mappings, each cut down to the size that the program asked for.
    pub memory: Memory,
    pub doorbells: Region,
    pub free_bytes: u64,
    file: File,
    process: Arc<File>,
    buffers: HashMap<u64, Buffer>,
    mappings: BTreeMap<u64, Mapping>,
    next_handle: u64,
    next_offset: u64,
}

impl Space {
    /// `file` is the card's memory, and `process` the process's own.
    pub fn new(file: File, process: Arc<File>, free_bytes: u64) -> std::io::Result<Self> {
        file.set_len(FILE_BYTES)?;
        fcntl(&file, FcntlArg::F_ADD_SEALS(SealFlag::F_SEAL_SHRINK))?;
        Ok(Self {
            memory: Memory::of_program(),
            doorbells: Region::map(&file, DOORBELLS, DOORBELL_BYTES)?,
            free_bytes,
            file,
            process,
            buffers: HashMap::new(),
            mappings: BTreeMap::new(),
            next_handle: 1,
            next_offset: 2 * DOORBELLS,
        })
    }

    /// Gives the new buffer's handle and its offset.
    pub fn allocate(&mut self, mut buffer: Buffer) -> Result<(u64, u64), Errno> {
        if buffer.size == 0 || buffer.address.saturating_add(buffer.size) > 1 << 47 {
            return Err(Errno::EINVAL);
        }
        if buffer.kind == Kind::Device {
            self.free_bytes = self.free_bytes.checked_sub(buffer.size).ok_or(Errno::ENOMEM)?;
        }
        match buffer.kind {
            Kind::Pinned => {}
            Kind::Doorbells => buffer.offset = DOORBELLS,
            Kind::Device | Kind::Host => {
                buffer.offset = self.next_offset;
                self.next_offset += buffer.size.next_multiple_of(PAGE);
            }
        }
        self.next_handle += 1;
        self.buffers.insert(self.next_handle, buffer);
        Ok((self.next_handle, buffer.offset))
    }

    pub fn buffer(&self, handle: u64) -> Result<Buffer, Errno> {
        self.buffers.get(&handle).copied().ok_or(Errno::EINVAL)
    }

    pub fn free(&mut self, handle: u64) -> Result<(), Errno> {
        let buffer = self.buffers.remove(&handle).ok_or(Errno::EINVAL)?;
        if buffer.kind == Kind::Device {
            self.free_bytes += buffer.size;
        }
        if matches!(buffer.kind, Kind::Device | Kind::Host) {
            let hole = FallocateFlags::FALLOC_FL_PUNCH_HOLE | FallocateFlags::FALLOC_FL_KEEP_SIZE;
            fallocate(&self.file, hole, buffer.offset as i64, buffer.size as i64)?;
        }
        Ok(())
    }

    /// Lets the card see `size` bytes of a buffer, from `offset` in it.
    pub fn map(&mut self, address: u64, size: u64, buffer: Buffer, offset: u64) -> Result<(), Errno> {
        if offset.saturating_add(size) > buffer.size || address.saturating_add(size) > 1 << 47 {
            return Err(Errno::EINVAL);
        }
        if self.mappings.contains_key(&address) {
            return Ok(());
        }
        let region = Arc::new(match buffer.kind {
            Kind::Pinned => Region::Pinned(Arc::clone(&self.process), buffer.offset),
            _ => Region::map(&self.file, buffer.offset + offset, size).map_err(|_| Errno::ENOMEM)?,
        });
        let mapping = Mapping { address, size, kind: buffer.kind, region };
        self.memory.insert(mapping.allocation(size, Use::Read));
        self.mappings.insert(address, mapping);
        Ok(())
    }

    pub fn unmap(&mut self, addresses: Range<u64>) {
        self.memory.remove(addresses.clone());
        self.mappings.extract_if(addresses, |_, _| true).for_each(drop);
    }

    /// Cuts a new mapping down to the size that the program asked for.
    pub fn allocated(&mut self, address: u64, size: u64, checks_unwritten: bool) {
        if let Some(mapping) = self.mappings.get(&address).filter(|mapping| size <= mapping.size) {
            // The host writes to its own memory unseen.
            let is_unwritten = checks_unwritten && mapping.kind == Kind::Device;
            self.memory
                .insert(mapping.allocation(size, if is_unwritten { Use::Unwritten } else { Use::Read }));
        }
    }

    /// Gives the size of the mapping that the program is about to free.
    pub fn freeing(&mut self, address: u64) -> u64 {
        self.memory.free(address);
        self.mappings.get(&address).map_or(0, |mapping| mapping.size)
    }

    pub fn mapping(&self, address: u64) -> Result<&Mapping, Unmapped> {
        let below = self.mappings.range(..=address).next_back().map(|(_, mapping)| mapping);
        below.filter(|mapping| address - mapping.address < mapping.size).ok_or(Unmapped(address))
    }

    /// Whether the host can read `address` with no copy.
    pub fn is_hosts(&self, address: u64) -> bool {
        self.mapping(address).is_ok_and(|mapping| mapping.kind != Kind::Device)
    }

    /// The region that holds `count` bytes from `address`, and their offset in it. No check sees what is done there.
    fn locate(&self, address: u64, count: usize) -> Result<(&Region, usize), Unmapped> {
        let mapping = self.mapping(address)?;
        let offset = address - mapping.address;
        let fits = count as u64 <= mapping.size - offset;
        fits.then(|| (&*mapping.region, offset as usize)).ok_or(Unmapped(mapping.address + mapping.size))
    }

    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<(), Unmapped> {
        self.locate(address, into.len()).map(|(region, offset)| region.read(offset, into))
    }

    pub fn write(&self, address: u64, from: &[u8]) -> Result<(), Unmapped> {
        self.locate(address, from.len()).map(|(region, offset)| region.write(offset, from))
    }

    pub fn load(&self, address: u64) -> Result<u64, Unmapped> {
        self.locate(address, 8).map(|(region, offset)| region.load(offset))
    }

    pub fn update(&self, address: u64, change: impl Fn(u64) -> u64) -> Result<(), Unmapped> {
        self.locate(address, 8).map(|(region, offset)| region.update(offset, change))
    }

    pub fn store(&self, address: u64, value: u64) -> Result<(), Unmapped> {
        self.update(address, |_| value)
    }
}

impl Mapping {
    fn allocation(&self, size: u64, usage: Use) -> Allocation {
        let what = if self.kind == Kind::Device { "device" } else { "host" };
        let name = format!("the {what} allocation at {:#x}", self.address);
        Allocation::lent(name, self.address, size as usize, Arc::clone(&self.region) as _, usage)
    }
}
