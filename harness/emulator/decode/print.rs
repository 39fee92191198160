//! An instruction as text for a message: its mnemonic, its results and its sources.

use super::instruction::{Action, Control, Instruction};
use super::operand::{EXEC, Field, M0, Operand, Place, SCC, VCC};
use crate::emulator::isa::Format;
use std::fmt::{self, Display};

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let registers = |letter: &str, first: u16| match self.words {
            1 => format!("{letter}{first}"),
            words => format!("{letter}[{first}:{}]", first + u16::from(words) - 1),
        };
        let pair = |name: &str, high: bool| match (self.words, high) {
            (1, false) => format!("{name}_lo"),
            (1, true) => format!("{name}_hi"),
            _ => name.to_owned(),
        };
        let name = match (self.place, self.accumulator) {
            (_, Some(first)) => registers("a", first.into()),
            (Place::Vector(first), _) => registers("v", first),
            (Place::Scalar(index), _) if index & !1 == VCC => pair("vcc", index != VCC),
            (Place::Scalar(index), _) if index & !1 == EXEC => pair("exec", index != EXEC),
            (Place::Scalar(first @ 108..M0), _) => registers("ttmp", first - 108),
            (Place::Scalar(M0), _) => "m0".to_owned(),
            (Place::Scalar(SCC), _) => "scc".to_owned(),
            (Place::Scalar(first), _) => registers("s", first),
            (Place::Constant(value), _) if (-16..=64).contains(&(value as i64)) => (value as i64).to_string(),
            (Place::Constant(value), _) => format!("{value:#x}"),
            (Place::Empty(register), _) => if register == VCC { "vccz" } else { "execz" }.to_owned(),
            (Place::Lane, _) => "lane".to_owned(),
        };
        let is_high = matches!(
            self.field,
            Field::Bits { shift: 16, bits: 16, .. } | Field::Inserted { shift: 16, bits: 16 }
        );
        let (sign, bar) = (if self.flip == 0 { "" } else { "-" }, if self.clear == 0 { "" } else { "|" });
        write!(f, "{sign}{bar}{name}{}{bar}", if is_high { ".h" } else { "" })
    }
}

fn list<'a>(f: &mut fmt::Formatter<'_>, operands: impl Iterator<Item = &'a Operand>) -> fmt::Result {
    let shown = operands.filter(|operand| !matches!(operand.place, Place::Scalar(SCC) | Place::Lane));
    shown
        .enumerate()
        .try_for_each(|(index, operand)| write!(f, "{}{operand}", if index == 0 { " " } else { ", " }))
}

impl Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.mnemonic)?;
        match &self.action {
            Action::Vector(vector) if vector.parts.len() > 1 => {
                for (index, part) in vector.parts.iter().enumerate() {
                    match (index, self.format) {
                        (0, _) => {}
                        (_, Format::Vopd) => write!(f, " :: v_dual_{}", part.recipe.0)?,
                        _ => f.write_str(" ::")?,
                    }
                    list(f, part.result.iter().chain(&part.sources))?;
                }
                Ok(())
            }
            Action::Control(Control::Branch { target, .. }) => write!(f, " {target:#x}"),
            Action::Control(Control::Hint(value @ 1..) | Control::Trap(value)) => write!(f, " {value}"),
            Action::Control(Control::Wait(limits)) => {
                let named = ["loads", "stores", "shared", "scalar"].iter().zip(limits);
                named
                    .filter(|(_, limit)| **limit < 63)
                    .try_for_each(|(name, limit)| write!(f, " {name}({limit})"))
            }
            Action::Memory(accesses) => {
                let mut seen = Vec::new();
                self.writes.iter().chain(&self.reads).enumerate().for_each(|(index, operand)| {
                    if index < self.writes.len() || !seen[self.writes.len()..].contains(&operand) {
                        seen.push(operand);
                    }
                });
                list(f, seen.into_iter())?;
                let offsets = accesses.iter().map(|access| access.address.offset());
                offsets
                    .filter(|offset| *offset != 0 || accesses.len() > 1)
                    .try_for_each(|offset| write!(f, " offset:{offset}"))
            }
            _ => list(f, self.writes.iter().chain(&self.reads)),
        }
    }
}
