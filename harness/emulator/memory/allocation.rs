//! Memory as it stands between launches.

use super::page::{PAGE, Page, Shadow};
use crate::emulator::checks::{Trail, Watch};
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// A store to it is a fault.
    Constant,
    /// It is expected to be only read, so reads are not recorded. A store starts the launch again, as `Written`.
    Read,
    Written,
    /// As `Written`, and no byte of it is known until it is stored.
    Unwritten,
}

pub struct Allocation {
    /// As a message names it, such as `` `x` ``.
    pub name: String,
    pub address: u64,
    pub bytes: Vec<u8>,
    /// The buffer that it is all or part of. Messages count bytes from its start.
    pub buffer: Range<u64>,
    pub usage: Use,
    /// The pages that have been stored to, with their shadows unless every bit is known.
    stored: BTreeMap<usize, Option<Box<Shadow>>>,
}

impl Allocation {
    pub fn new(name: impl Into<String>, address: u64, bytes: Vec<u8>, usage: Use) -> Self {
        let buffer = address..address + bytes.len() as u64;
        Self { name: name.into(), address, bytes, buffer, usage, stored: BTreeMap::new() }
    }

    /// Whether a launch works on copies of its pages.
    pub fn is_watched(&self) -> bool {
        matches!(self.usage, Use::Written | Use::Unwritten)
    }

    fn shadow(&self, page: usize) -> Shadow {
        match self.stored.get(&page) {
            Some(Some(shadow)) => (**shadow).clone(),
            stored => Shadow::all(stored.is_none() && self.usage == Use::Unwritten),
        }
    }

    #[cold]
    pub(super) fn copy_page(&self, index: usize) -> Box<Page> {
        let mut page =
            Box::new(Page { bytes: [0; PAGE], shadow: self.shadow(index), watch: Watch::new(PAGE) });
        let bytes = &self.bytes[index * PAGE..self.bytes.len().min((index + 1) * PAGE)];
        page.bytes[..bytes.len()].copy_from_slice(bytes);
        page
    }

    /// Takes over what was written in a copy of a page.
    pub(super) fn merge_page(&mut self, index: usize, page: &Page) {
        let mut shadow = None;
        for run in page.watch.written() {
            let shadow = shadow.get_or_insert_with(|| self.shadow(index));
            self.bytes[index * PAGE..][run.clone()].copy_from_slice(&page.bytes[run.clone()]);
            shadow.unknown[run.clone()].copy_from_slice(&page.shadow.unknown[run.clone()]);
            shadow.copy_trails(&page.shadow, run);
        }
        shadow.into_iter().for_each(|shadow| self.keep_shadow(index, shadow));
    }

    /// Writes as the host would. What does not fit is dropped.
    pub fn overwrite(&mut self, address: u64, bytes: &[u8]) {
        let start = (address - self.address) as usize;
        let end = self.bytes.len().min(start + bytes.len());
        self.bytes[start..end].copy_from_slice(&bytes[..end - start]);
        for page in start / PAGE..end.div_ceil(PAGE) {
            let mut shadow = self.shadow(page);
            shadow.unknown[start.saturating_sub(page * PAGE)..PAGE.min(end - page * PAGE)].fill(0);
            self.keep_shadow(page, shadow);
        }
    }

    fn keep_shadow(&mut self, page: usize, shadow: Shadow) {
        self.stored.insert(page, (!shadow.is_clear()).then(|| Box::new(shadow)));
    }

    /// The address of each byte in which a kernel has stored unknown bits.
    pub fn tainted(&self) -> impl Iterator<Item = (u64, Trail)> {
        let shadows = self.stored.iter().filter_map(|(page, shadow)| Some((page * PAGE, shadow.as_deref()?)));
        shadows.flat_map(move |(start, shadow)| {
            let unknown = (0..PAGE).filter(|offset| shadow.unknown[*offset] != 0);
            unknown.filter_map(move |offset| {
                Some((self.address + (start + offset) as u64, shadow.trail(offset)?))
            })
        })
    }

    fn distance(&self, address: u64) -> u64 {
        self.address
            .saturating_sub(address)
            .max(address.saturating_sub(self.address + self.bytes.len() as u64))
    }
}

/// One address space.
#[derive(Default)]
pub struct Memory {
    /// By address.
    pub(super) allocations: Vec<Allocation>,
}

impl Memory {
    /// An address further than this from every allocation is not described by the nearest one.
    const FAR: u64 = 1 << 38;

    pub fn allocations(&self) -> &[Allocation] {
        &self.allocations
    }

    /// Replaces any allocation that starts at the same address.
    pub fn insert(&mut self, allocation: Allocation) {
        match self.allocations.binary_search_by_key(&allocation.address, |other| other.address) {
            Ok(index) => self.allocations[index] = allocation,
            Err(index) => self.allocations.insert(index, allocation),
        }
    }

    /// Takes out the allocations that start in `addresses`.
    pub fn remove(&mut self, addresses: Range<u64>) -> Vec<Allocation> {
        self.allocations.extract_if(.., |allocation| addresses.contains(&allocation.address)).collect()
    }

    /// The index of the allocation that holds `address`.
    #[inline(always)]
    pub(super) fn find(&self, address: u64) -> Option<usize> {
        let is_below = |allocation: &Allocation| allocation.address <= address;
        // For the usual handful, counting is quicker than a search, each of whose steps waits for the last.
        let below = match self.allocations.len() {
            ..=16 => self.allocations.iter().filter(|other| is_below(other)).count(),
            _ => self.allocations.partition_point(is_below),
        };
        let index = below.checked_sub(1)?;
        let allocation = &self.allocations[index];
        (address - allocation.address < allocation.bytes.len() as u64).then_some(index)
    }

    pub fn containing(&self, address: u64) -> Option<&Allocation> {
        self.find(address).map(|index| &self.allocations[index])
    }

    pub fn containing_mut(&mut self, address: u64) -> Option<&mut Allocation> {
        self.find(address).map(|index| &mut self.allocations[index])
    }

    fn nearest(&self, address: u64) -> Option<&Allocation> {
        self.containing(address)
            .or_else(|| self.allocations.iter().min_by_key(|allocation| allocation.distance(address)))
    }

    /// How far `address` is from the nearest allocation.
    pub fn distance(&self, address: u64) -> u64 {
        self.nearest(address).map_or(u64::MAX, |allocation| allocation.distance(address))
    }

    /// Says where `address` is, as in "byte 12 of `x`".
    pub fn describe(&self, address: u64) -> String {
        let Some(near) = self.nearest(address).filter(|near| near.distance(address) < Self::FAR) else {
            return format!("address {address:#x}, which is in no buffer");
        };
        let (offset, size) =
            (address.wrapping_sub(near.buffer.start) as i64, near.buffer.end - near.buffer.start);
        match (near.buffer.contains(&address), self.find(address)) {
            (true, Some(_)) => format!("byte {offset} of {}", near.name),
            (true, None) => format!("byte {offset} of {}, in a gap between its rows", near.name),
            (false, _) => format!("byte {offset} of {} (which has {size} bytes)", near.name),
        }
    }
}
