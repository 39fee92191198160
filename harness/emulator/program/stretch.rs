//! Plain instructions in a row. They need their checks only once, before the first, and they can share what is spread.

use super::plain::{Plain, Spares, Spread};
use crate::emulator::decode::{Action, Control, Instruction};
use std::ops::Range;

/// Long enough to make the checks cheap, and short enough to fit into most of a wave's turns.
const LONGEST: usize = 24;

#[derive(Default)]
pub struct Stretch {
    /// Its instructions' addresses.
    pub addresses: Vec<u32>,
    /// Their parts, in order. A hint has none. They are right only if all are executed, in the same lanes.
    pub parts: Vec<Plain>,
    /// The footprints of them all.
    pub footprint: u128,
    /// The registers that it reads before it has written them.
    pub vector_inputs: Vec<u16>,
    pub scalar_inputs: Vec<u8>,
    /// As `Plain::mode`.
    pub mode: [u8; 2],
}

impl Stretch {
    /// The one that starts with the first of `code`, if that is worth having. Each item is an instruction, its plain
    /// form and its footprint. A wave has this many `lanes`.
    pub(super) fn of<'a>(
        code: impl Iterator<Item = (&'a Instruction, Option<&'a Plain>, u128)>,
        lanes: usize,
        spares: Spares,
    ) -> Option<Self> {
        let (mut stretch, width) = (Self::default(), MaskWidth { words: lanes as u8 / 32 });
        for (instruction, plain, footprint) in code.take(LONGEST) {
            if plain.is_none() && !matches!(instruction.action, Action::Control(Control::Hint(_))) {
                break;
            }
            let parts = std::iter::successors(plain, |part| part.then.as_deref());
            stretch.parts.extend(parts.map(|part| Plain { then: None, ..part.clone() }));
            stretch.addresses.push(instruction.address);
            stretch.footprint |= footprint;
        }
        if stretch.addresses.len() < 2 {
            return None;
        }
        stretch.find_needs(width, spares);
        stretch.share_spares(width, spares);
        stretch.drop_unread_flags(width);
        Some(stretch)
    }

    fn find_needs(&mut self, width: MaskWidth, spares: Spares) {
        let (mut vectors, mut scalars) = (Vec::new(), Vec::new());
        for part in &self.parts {
            note_reads(
                part.spreads().iter().flat_map(|one| width.read_by(one)),
                &mut scalars,
                &mut self.scalar_inputs,
            );
            let sources = part.wiring.sources.into_iter().flatten().filter(|index| *index < spares.zeros());
            note_reads(sources, &mut vectors, &mut self.vector_inputs);
            vectors.extend(part.result.clone());
            scalars.extend(width.written_by(part));
            self.mode = [self.mode[0] | part.mode[0], self.mode[1] | part.mode[1]];
        }
    }

    /// Spreads nothing that a spare register still holds. So a carry or a comparison reaches its user as it is.
    fn share_spares(&mut self, width: MaskWidth, spares: Spares) {
        // What each holds, from the one that was used longest ago.
        let mut held: Vec<(u16, Option<Spread>)> =
            spares.for_spreading().map(|register| (register, None)).collect();
        let mut flag = None;
        for part in &mut self.parts {
            let before = part.clone();
            part.spread_count = 0;
            for one in before.spreads() {
                let mut place = spares.flag();
                if !one.is_mask || flag != Some(one.register) {
                    let content = Some(Spread { to: 0, ..*one });
                    let found = held.iter().position(|(_, other)| *other == content);
                    place = held.remove(found.unwrap_or(0)).0;
                    held.push((place, content));
                    if found.is_none() {
                        part.spread[usize::from(part.spread_count)] = Spread { to: place, ..*one };
                        part.spread_count += 1;
                    }
                }
                let sources =
                    part.wiring.sources.iter_mut().flatten().zip(before.wiring.sources.as_flattened());
                sources.filter(|(_, old)| **old == one.to).for_each(|(source, _)| *source = place);
            }
            if part.has_flag {
                flag = part.flag;
            }
            for (_, content) in &mut held {
                content.take_if(|one| overlap(width.read_by(one), width.written_by(part)));
            }
        }
    }

    /// A flag need not become a mask if another replaces it before anything reads that mask.
    fn drop_unread_flags(&mut self, width: MaskWidth) {
        let mut replaced: Vec<Range<u8>> = Vec::new();
        for part in self.parts.iter_mut().rev() {
            match width.written_by(part) {
                written if replaced.contains(&written) => part.flag = None,
                written => replaced.push(written),
            }
            replaced
                .retain(|mask| !part.spreads().iter().any(|one| overlap(width.read_by(one), mask.clone())));
        }
    }
}

/// How many scalar registers a lane mask takes.
#[derive(Clone, Copy)]
struct MaskWidth {
    words: u8,
}

impl MaskWidth {
    fn read_by(self, spread: &Spread) -> Range<u8> {
        spread.register
            ..spread.register + if spread.is_mask { self.words } else { u8::from(spread.taken != 0) }
    }

    fn written_by(self, part: &Plain) -> Range<u8> {
        part.flag.map_or(0..0, |first| first..first + self.words)
    }
}

fn overlap(one: Range<u8>, other: Range<u8>) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

/// Adds to `first_read` those of `registers` that have not been `seen` yet.
fn note_reads<T: Copy + PartialEq>(
    registers: impl Iterator<Item = T>,
    seen: &mut Vec<T>,
    first_read: &mut Vec<T>,
) {
    for register in registers {
        if !seen.contains(&register) {
            seen.push(register);
            first_read.push(register);
        }
    }
}
