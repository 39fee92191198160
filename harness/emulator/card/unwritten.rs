//! Follows unknown bits from launch to launch, until they reach the host.
//!
//! A program has no declared outputs, and right code copies padding to the host all the time. So unwritten bits are a
//! bug there only if arithmetic has used them. A value from out of bounds is a bug as soon as it is stored.

use super::code::Loaded;
use super::space::Space;
use crate::emulator::checks::{Finding, Trail};
use crate::emulator::launch::{Dispatch, shared_memory};
use crate::emulator::memory::Review;
use crate::emulator::value::Origin;
use crate::emulator::wave::describe;
use crate::model::diagnosis::Diagnosis;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// One launch, as a message names it.
#[derive(Clone)]
pub struct Launch {
    pub loaded: Arc<Loaded>,
    /// Among its process's own, from 1.
    pub number: u64,
    pub dispatch: Arc<Dispatch>,
}

/// How a launch came to store unknown bits. It becomes a finding if they matter.
#[derive(Clone)]
pub struct Note {
    pub launch: Launch,
    pub finding: Box<Finding>,
    computed: bool,
}

#[derive(Default)]
pub struct Notes {
    list: Vec<Note>,
}

impl Notes {
    /// Beyond this, a program only copies padding about, and no more is noted of that.
    const MOST_COPIES: usize = 100_000;

    pub fn get(&self, note: u32) -> &Note {
        &self.list[note as usize]
    }

    /// Looks at the unknown bits that one of the program's own launches has stored. Gives those that are bugs already.
    pub fn review_launch(
        &mut self,
        space: &mut Space,
        launch: &Launch,
        unchecked: &[Diagnosis],
    ) -> Vec<Note> {
        // An instruction stands for all the words that it loaded.
        let key = |trail: Trail| match trail.origin {
            Origin::Load { by, computed, outside, .. } => Some((Ok(by), computed, outside)),
            Origin::Noted { note, computed } if computed != self.get(note).computed => {
                Some((Err(note), true, false))
            }
            Origin::ComputedFromRegister => Some((Ok(trail.stored_by), true, false)),
            Origin::Noted { .. } | Origin::Register => None,
        };
        let (mut numbers, mut fresh) = (HashMap::new(), Vec::new());
        for allocation in space.memory.allocations_mut().filter(|allocation| allocation.needs_review()) {
            allocation.review(|address, trail| match trail {
                None => Review::NeverWritten,
                Some(trail) if unchecked.contains(&trail.origin.diagnosis()) => Review::Known,
                Some(trail) => match key(trail) {
                    None => Review::From(trail.origin),
                    Some((_, false, false)) if self.list.len() >= Self::MOST_COPIES => Review::NeverWritten,
                    Some(key @ (_, computed, outside)) => {
                        let note = *numbers.entry(key).or_insert_with(|| {
                            fresh.push((address, trail, computed));
                            (self.list.len() + fresh.len() - 1) as u32
                        });
                        if outside { Review::Known } else { Review::From(Origin::Noted { note, computed }) }
                    }
                },
            });
        }
        let first = self.list.len();
        for (address, trail, computed) in fresh {
            let shared = shared_memory(launch.loaded.kernel.descriptor.shared_bytes + launch.dispatch.shared);
            let effect = format!("reaches {}", space.memory.describe(address));
            let finding =
                trail.origin.finding(&effect, |within, at| describe(&space.memory, &shared, within, at));
            let finding = finding.with("stored by", trail.stored_by, Some(trail.wave));
            self.list.push(Note { launch: launch.clone(), finding, computed });
        }
        let is_outside = |note: &&Note| note.finding.diagnosis() == Some(Diagnosis::OutOfBounds);
        self.list[first..].iter().filter(is_outside).cloned().collect()
    }

    /// Looks at the unknown bits that have arrived where the host can read them, which then count as known.
    /// Gives those that are bugs.
    pub fn review_arrivals(&self, space: &mut Space, hosts: &[u64]) -> Vec<Note> {
        let mut arrived = BTreeSet::new();
        for address in hosts {
            space.memory.containing_mut(*address).into_iter().for_each(|allocation| {
                allocation.review_all(|_, trail| {
                    if let Some(Trail { origin: Origin::Noted { note, computed: true }, .. }) = trail {
                        arrived.insert(note);
                    }
                    Review::Known
                })
            });
        }
        let with_end = |mut note: Note| {
            note.finding.text += ", and from there the host";
            note
        };
        arrived.into_iter().map(|note| with_end(self.get(note).clone())).collect()
    }

    /// After a copy by the runtime, whose own loads and stores say nothing about the program.
    pub fn review_copy(&self, space: &mut Space) {
        for allocation in space.memory.allocations_mut().filter(|allocation| allocation.needs_review()) {
            allocation.review(|_, trail| match trail.map(|trail| trail.origin) {
                Some(Origin::Noted { note, .. }) => {
                    Review::From(Origin::Noted { note, computed: self.get(note).computed })
                }
                Some(Origin::Register) => Review::From(Origin::Register),
                Some(Origin::Load { outside: true, .. }) => Review::Known,
                _ => Review::NeverWritten,
            });
        }
    }
}

/// The allocations that have just got unknown bits, and that the host can read.
pub fn touched_hosts(space: &Space) -> Vec<u64> {
    let touched = space.memory.allocations().iter().filter(|allocation| allocation.needs_review());
    touched.map(|allocation| allocation.address).filter(|address| space.is_hosts(*address)).collect()
}
