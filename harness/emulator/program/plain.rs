//! The commonest vector instructions, in a form that needs the least work to execute.

use crate::emulator::decode::{Action, Field, Instruction, Operand, Part, Place, SCC};
use crate::emulator::ops::{Run, Type};
use std::ops::Range;
use std::sync::Arc;

/// A word that is the same in every lane, or a lane mask. It is spread over a spare register first.
#[derive(Clone, Copy, Default)]
pub struct Spread {
    /// It is this scalar register, masked by `taken`, and then `constant`. So reading it takes no branch.
    pub register: u8,
    pub is_mask: bool,
    pub taken: u32,
    pub constant: u32,
}

/// A lanewise operation on whole registers, with no modifier. It holds no list, to keep it in few cache lines.
pub struct Plain {
    pub run: Arc<Run>,
    /// What goes into each spare register after the first, which holds zeros.
    pub spread: [Spread; Self::SPARE - 1],
    pub spread_count: u8,
    /// The vector registers of the low and the high word of each source.
    pub sources: [[u16; 2]; 3],
    pub result: Range<u16>,
    /// The lane mask that gets the flag.
    pub flag: Option<u8>,
    /// The bits of MODE that matter, and their values if nothing is flushed or rounded in a direction.
    pub mode: [u8; 2],
    /// The instruction's second part.
    pub then: Option<Box<Self>>,
}

impl Plain {
    /// How many registers a wave has beyond the kernel's own.
    pub const SPARE: usize = 4;

    /// `None` unless every part is plain, and they can be executed one after the other.
    /// The kernel has this many `registers`.
    pub(super) fn of(instruction: &Instruction, registers: usize) -> Option<Self> {
        let Action::Vector(vector) = &instruction.action else { return None };
        if vector.dpp.is_some() || vector.uniform || vector.relative != [false; 2] {
            return None;
        }
        let mut plain = Self::of_part(&vector.parts[0], registers as u16)?;
        if let Some(second) = vector.parts.get(1) {
            if second
                .sources
                .iter()
                .flat_map(Operand::vectors)
                .any(|index| plain.result.contains(&(index as u16)))
            {
                return None;
            }
            plain.then = Some(Box::new(Self::of_part(second, registers as u16)?));
        }
        Some(plain)
    }

    fn of_part(part: &Part, zeros: u16) -> Option<Self> {
        let mut mode = [0; 2];
        for operand in part.sources.iter().chain(&part.result) {
            if operand.field != Field::Whole || operand.clear | operand.flip != 0 || operand.kind.bits() < 32
            {
                return None;
            }
            let rounding = match operand.kind {
                Type::F32 => 0b0011,
                Type::F64 => 0b1100,
                _ => 0,
            };
            mode = [mode[0] | rounding | rounding << 4, mode[1] | rounding << 4];
        }
        let (mut sources, mut spread, mut used) = ([[zeros; 2]; 3], [Spread::default(); _], 0);
        for (index, source) in part.sources.iter().enumerate() {
            for word in 0..source.kind.bits() / 32 {
                let mut spare = |what| {
                    *spread.get_mut(usize::from(used))? = what;
                    used += 1;
                    Some(zeros + used)
                };
                sources.get_mut(index)?[usize::from(word)] = match (source.slice(word, 1).place, source.kind)
                {
                    (Place::Vector(register), _) => register,
                    (Place::Constant(0), _) => zeros,

                    (Place::Scalar(register), kind) if register < SCC => spare(Spread {
                        register: register as u8,
                        is_mask: kind == Type::Mask,
                        taken: u32::MAX,
                        constant: 0,
                    })?,
                    (Place::Constant(bits), kind) if kind != Type::Mask => {
                        spare(Spread { constant: (bits >> (32 * word)) as u32, ..Spread::default() })?
                    }
                    _ => return None,
                };
            }
        }
        let result = part.result.map_or(0..0, |result| result.vectors());
        let flag = part.flags.iter().find_map(|mask| mask.scalars().next()).map(|register| register as u8);
        let is_plain = part.scale == 1.0 && !part.recipe.1.clamp && part.flags.len() < 2;
        let (run, result) = (Arc::clone(&part.op.run), result.start as u16..result.end as u16);
        is_plain.then_some(Self {
            run,
            spread,
            spread_count: used as u8,
            sources,
            result,
            flag,
            mode,
            then: None,
        })
    }
}
