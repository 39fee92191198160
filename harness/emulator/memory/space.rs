//! The allocations of one address space.

use super::allocation::Allocation;
use std::collections::VecDeque;
use std::ops::Range;

/// An access further than this from every allocation faults on a card, even a load whose value is dropped.
pub const FAULTING_DISTANCE: u64 = 2 << 20;

/// One address space.
#[derive(Default)]
pub struct Memory {
    /// By address.
    pub(super) allocations: Vec<Allocation>,
    /// It is a whole program's. Names then say little, and the program must outlive a stray access.
    is_programs: bool,
    /// The allocations that were freed last, with their names.
    freed: VecDeque<(Range<u64>, String)>,
}

impl Memory {
    /// An address further than this from every allocation is not described by the nearest one.
    const FAR: u64 = 1 << 38;
    /// The same in a program, where allocations lie close together.
    const FAR_IN_PROGRAM: u64 = 16 << 20;
    const FREED_KEPT: usize = 4096;
    const COPIED_AT_ONCE: u64 = 256 << 10;

    pub fn of_program() -> Self {
        Self { is_programs: true, ..Self::default() }
    }

    pub fn allocations(&self) -> &[Allocation] {
        &self.allocations
    }

    pub fn allocations_mut(&mut self) -> impl Iterator<Item = &mut Allocation> {
        self.allocations.iter_mut()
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
        let [start, end] = [addresses.start, addresses.end]
            .map(|address| self.allocations.partition_point(|other| other.address < address));
        self.allocations.drain(start..end.max(start)).collect()
    }

    /// Takes out the allocation at `address`, and remembers it for messages.
    pub fn free(&mut self, address: u64) {
        for allocation in self.remove(address..address.saturating_add(1)) {
            self.freed.truncate(Self::FREED_KEPT - 1);
            self.freed.push_front((allocation.buffer, allocation.name));
        }
    }

    /// The index of the allocation that holds `address`.
    #[inline(always)]
    pub(super) fn find(&self, address: u64) -> Option<usize> {
        let is_below = |allocation: &Allocation| allocation.address <= address;
        // For the usual handful, a scan is quicker than a search, each of whose steps waits for the last.
        let index = match self.allocations.len() {
            ..=16 => self.allocations.iter().rposition(is_below)?,
            _ => self.allocations.partition_point(is_below).checked_sub(1)?,
        };
        let allocation = &self.allocations[index];
        (address - allocation.address < allocation.size as u64).then_some(index)
    }

    #[inline(always)]
    pub fn containing(&self, address: u64) -> Option<&Allocation> {
        self.find(address).map(|index| &self.allocations[index])
    }

    pub fn containing_mut(&mut self, address: u64) -> Option<&mut Allocation> {
        self.find(address).map(|index| &mut self.allocations[index])
    }

    /// Copies as a copy engine does. Fails with the first address that is in no allocation.
    pub fn copy(&mut self, mut to: u64, mut from: u64, mut count: u64) -> Result<(), u64> {
        let mut bytes = vec![0; count.min(Self::COPIED_AT_ONCE) as usize];
        while count > 0 {
            let (source, target) = (self.find(from).ok_or(from)?, self.find(to).ok_or(to)?);
            let room = (self.allocations[source].end() - from).min(self.allocations[target].end() - to);
            let step = count.min(room).min(Self::COPIED_AT_ONCE);
            let doubts = self.allocations[source].read(from, &mut bytes[..step as usize]);
            self.allocations[target].overwrite(to, &bytes[..step as usize]);
            doubts.iter().for_each(|doubt| self.allocations[target].doubt(doubt, to.wrapping_sub(from)));
            (to, from, count) = (to + step, from + step, count - step);
        }
        Ok(())
    }

    fn nearest(&self, address: u64) -> Option<&Allocation> {
        let above = self.allocations.partition_point(|allocation| allocation.address <= address);
        let neighbours = &self.allocations[above.saturating_sub(1)..self.allocations.len().min(above + 1)];
        neighbours.iter().min_by_key(|allocation| allocation.distance(address))
    }

    /// How far `address` is from the nearest allocation.
    pub fn distance(&self, address: u64) -> u64 {
        self.nearest(address).map_or(u64::MAX, |allocation| allocation.distance(address))
    }

    fn freed_at(&self, address: u64) -> Option<&(Range<u64>, String)> {
        self.freed.iter().find(|(place, _)| place.contains(&address)).filter(|_| self.find(address).is_none())
    }

    /// Whether an access to `address`, which is in no allocation, is dropped if bounds go unchecked. If not, it faults.
    pub fn tolerates(&self, address: u64) -> bool {
        self.is_programs && (self.distance(address) < FAULTING_DISTANCE || self.freed_at(address).is_some())
    }

    /// Says where `address` is, as in "byte 12 of `x`".
    pub fn describe(&self, address: u64) -> String {
        if let Some((place, name)) = self.freed_at(address) {
            let (offset, size) = (address - place.start, place.end - place.start);
            return format!(
                "byte {offset} of {name} (which had {size} bytes, and was freed: a use after free)"
            );
        }
        let far = if self.is_programs { Self::FAR_IN_PROGRAM } else { Self::FAR };
        let Some(near) = self.nearest(address).filter(|near| near.distance(address) < far) else {
            return format!("address {address:#x}, which is in no buffer");
        };
        let (offset, size) =
            (address.wrapping_sub(near.buffer.start) as i64, near.buffer.end - near.buffer.start);
        match (near.buffer.contains(&address) && !self.is_programs, self.find(address)) {
            (true, Some(_)) => format!("byte {offset} of {}", near.name),
            (true, None) => format!("byte {offset} of {}, in a gap between its rows", near.name),
            (false, _) => format!("byte {offset} of {} (which has {size} bytes)", near.name),
        }
    }
}
