//! The commonest vector instructions, in a form that needs the least work to execute.

use crate::emulator::decode::{Action, Field, Instruction, Operand, Part, Place, SCC};
use crate::emulator::ops::{Run, Type, Wiring};
use std::ops::Range;
use std::sync::Arc;

/// The vector registers that a wave has after the kernel's own: one of zeros, four that words are spread over, and three
/// for outputs. The number is that of the first.
#[derive(Clone, Copy)]
pub struct Spares(pub u16);

impl Spares {
    pub const COUNT: usize = 8;

    pub fn zeros(self) -> u16 {
        self.0
    }

    pub(super) fn for_spreading(self) -> Range<u16> {
        self.0 + 1..self.0 + 5
    }

    /// For a result's two words, if it is not wanted in every lane, and for the flag.
    #[inline(always)]
    pub fn outputs(self) -> [u16; 3] {
        [self.0 + 5, self.0 + 6, self.flag()]
    }

    #[inline(always)]
    pub(super) fn flag(self) -> u16 {
        self.0 + 7
    }
}

/// A word that is the same in every lane, or a lane mask. It is spread over a spare register first.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Spread {
    pub to: u16,
    /// It is this scalar register, masked by `taken`, and then `constant`. So reading it takes no branch.
    pub register: u8,
    pub is_mask: bool,
    pub taken: u32,
    pub constant: u32,
}

/// A lanewise operation on whole registers, with no modifier. It holds no list, to keep it in few cache lines.
#[derive(Clone)]
pub struct Plain {
    pub run: Arc<Run>,
    pub(super) spread: [Spread; 3],
    pub(super) spread_count: u8,
    /// Its vector registers. The flag goes to the last spare one.
    pub wiring: Wiring,
    pub result: Range<u16>,
    /// The lane mask that gets the flag.
    pub flag: Option<u8>,
    /// The operation gives a flag, whether or not a mask gets it.
    pub(super) has_flag: bool,
    /// The bits of MODE that matter, and their values if nothing is flushed or rounded in a direction.
    pub mode: [u8; 2],
    /// The instruction's second part.
    pub then: Option<Box<Self>>,
}

impl Plain {
    #[inline(always)]
    pub fn spreads(&self) -> &[Spread] {
        &self.spread[..self.spread_count.into()]
    }

    /// `None` unless every part is plain, and they can be executed one after the other.
    pub(super) fn of(instruction: &Instruction, spares: Spares) -> Option<Self> {
        let Action::Vector(vector) = &instruction.action else { return None };
        if vector.dpp.is_some() || vector.uniform || vector.relative != [false; 2] {
            return None;
        }
        let mut plain = Self::of_part(&vector.parts[0], spares)?;
        if let Some(second) = vector.parts.get(1) {
            if second
                .sources
                .iter()
                .flat_map(Operand::vectors)
                .any(|index| plain.result.contains(&(index as u16)))
            {
                return None;
            }
            plain.then = Some(Box::new(Self::of_part(second, spares)?));
        }
        Some(plain)
    }

    fn of_part(part: &Part, spares: Spares) -> Option<Self> {
        let (mut mode, zeros) = ([0; 2], spares.zeros());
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
        let (mut sources, mut spread, mut used) = ([[zeros; 2]; 4], [Spread::default(); _], 0);
        for (index, source) in part.sources.iter().enumerate() {
            for word in 0..source.kind.bits() / 32 {
                let mut spare = |what| {
                    let to = spares.for_spreading().start + used;
                    *spread.get_mut(usize::from(used))? = Spread { to, ..what };
                    used += 1;
                    Some(to)
                };
                sources[..3].get_mut(index)?[usize::from(word)] =
                    match (source.slice(word, 1).place, source.kind) {
                        (Place::Vector(register), _) => register,
                        (Place::Constant(0), _) => zeros,
                        (Place::Scalar(register), kind) if register < SCC => spare(Spread {
                            register: register as u8,
                            is_mask: kind == Type::Mask,
                            taken: u32::MAX,
                            ..Spread::default()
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
        let mut outputs = spares.outputs();
        outputs[..2].iter_mut().zip(result.clone()).for_each(|(output, register)| *output = register);
        is_plain.then_some(Self {
            run,
            spread,
            spread_count: used as u8,
            wiring: Wiring { sources, outputs },
            result,
            flag,
            has_flag: part.op.flag,
            mode,
            then: None,
        })
    }
}
