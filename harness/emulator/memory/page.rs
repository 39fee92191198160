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
    pub fn unknown_up_to(end: usize) -> Self {
        let mut shadow = Self { unknown: [0; PAGE], trails: Vec::new() };
        shadow.unknown[..end].fill(0xff);
        shadow
    }

    pub fn has_trails(&self) -> bool {
        !self.trails.is_empty()
    }

    pub fn is_clear(&self) -> bool {
        self.unknown == [0; PAGE]
    }

    pub fn trail(&self, offset: usize) -> Option<Trail> {
        self.trails.get(offset / 4).copied().flatten()
    }

    /// Makes the bytes from `start` as unknown as `run` is in `other`.
    pub fn take_over(&mut self, start: usize, other: &Self, run: Range<usize>) {
        self.unknown[start..][..run.len()].copy_from_slice(&other.unknown[run.clone()]);
        if self.has_trails() || other.has_trails() {
            self.trails.resize(PAGE / 4, None);
            for (to, from) in (start..).zip(run).filter(|(_, from)| other.unknown[*from] != 0) {
                self.trails[to / 4] = other.trail(from);
            }
        }
    }

    /// Gives `judge` the offset and trail of each word with unknown bits. It answers with the word's new trail, or with
    /// `None` to make the word known.
    pub fn review(&mut self, mut judge: impl FnMut(usize, Option<Trail>) -> Option<Option<Trail>>) {
        for (index, word) in self.unknown.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let Some(first) = word.iter().position(|byte| *byte != 0) else { continue };
            match (
                judge(4 * index + first, self.trails.get(index).copied().flatten()),
                self.trails.get_mut(index),
            ) {
                (None, _) => *word = [0; 4],
                (Some(new), Some(trail)) => *trail = new,
                (Some(_), None) => {}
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
