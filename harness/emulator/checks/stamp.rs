//! The record of one instruction's access to memory, from which races are judged.

use super::WaveId;
use crate::emulator::decode::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Load,
    Store,
    /// A load that writes shared memory when it arrives.
    Delivery,
    Atomic {
        accumulates: bool,
        returns: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    pub wave: WaveId,
    pub kind: Kind,
    pub scope: Scope,
    /// Of its instruction.
    pub address: u32,
    /// How many accesses its wave had made, this one included.
    pub time: u32,
    /// The barrier that hands it over to the block, counted from 0.
    pub barrier: u32,
    /// It was still in flight at the barrier before that one.
    pub late: bool,
    /// How many barriers its wave had passed.
    pub passed: u32,
    /// Its place in its stream of accesses.
    pub sequence: u32,
    /// How many of its wave's stores had finished, and how many of those the whole device could see.
    pub finished: u32,
    pub visible: u32,
    /// The last node of what its wave had learnt from flags.
    pub learnt: u32,
    /// Its wave had done or learnt something that a reader of this access could rely on.
    pub releases: bool,
}

/// The stamps of one address space, numbered from 1. One that is forgotten counts as ordered before everything.
pub struct Stamps {
    first: u32,
    list: Vec<Stamp>,
}

impl Default for Stamps {
    fn default() -> Self {
        Self { first: 1, list: Vec::new() }
    }
}

impl Stamps {
    /// The most that are remembered. It bounds the memory that an endless loop takes.
    const KEPT: usize = 1 << 23;

    pub fn add(&mut self, stamp: Stamp) -> u32 {
        if self.list.len() == Self::KEPT {
            self.list.drain(..Self::KEPT / 2);
            self.first += Self::KEPT as u32 / 2;
        }
        self.list.push(stamp);
        self.newest()
    }

    pub fn newest(&self) -> u32 {
        self.first + self.list.len() as u32 - 1
    }

    #[inline(always)]
    pub fn get(&self, id: u32) -> Option<&Stamp> {
        self.list.get(id.wrapping_sub(self.first) as usize)
    }

    /// Holds a write back until the next barrier, because it was still in flight at this one.
    pub fn defer(&mut self, id: u32) {
        if let Some(stamp) = self.list.get_mut(id.wrapping_sub(self.first) as usize) {
            (stamp.barrier, stamp.late) = (stamp.barrier + 1, true);
        }
    }

    /// Forgets them all, if `passed` barriers have handed over every one.
    pub fn settle(&mut self, passed: u32) {
        if self.list.iter().all(|stamp| stamp.barrier < passed) {
            self.first += self.list.len() as u32;
            self.list.clear();
        }
    }
}
