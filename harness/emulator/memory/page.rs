//! A piece of an allocation that a launch has touched.

use crate::emulator::checks::{Trail, Watch};
use std::ops::Range;

pub const PAGE: usize = 1024;

/// Which bits of a page are unknown.
#[derive(Clone)]
pub struct Shadow {
    pub unknown: [u8; PAGE],
    /// For each word, how unknown bits were stored in it.
    trails: Vec<Option<Trail>>,
}

impl Shadow {
    pub fn all(unknown: bool) -> Self {
        Self { unknown: [if unknown { 0xff } else { 0 }; PAGE], trails: Vec::new() }
    }

    pub fn is_clear(&self) -> bool {
        self.unknown == [0; PAGE]
    }

    pub fn trail(&self, offset: usize) -> Option<Trail> {
        self.trails.get(offset / 4).copied().flatten()
    }

    /// Takes the trails of the unknown bytes in `run`.
    pub fn copy_trails(&mut self, other: &Self, run: Range<usize>) {
        if !other.trails.is_empty() {
            for offset in run.filter(|offset| other.unknown[*offset] != 0) {
                other.trail(offset).into_iter().for_each(|trail| self.set_trail(offset, trail));
            }
        }
    }

    pub fn set_trail(&mut self, offset: usize, trail: Trail) {
        self.trails.resize(PAGE / 4, None);
        self.trails[offset / 4] = Some(trail);
    }
}

pub struct Page {
    pub bytes: [u8; PAGE],
    pub shadow: Shadow,
    pub watch: Watch,
}
