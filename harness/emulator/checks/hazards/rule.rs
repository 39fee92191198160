//! The common form of a rule: two instructions that share a register must be some way apart.

use super::roles::{MATRIX, Port, Roles, overlap};
use super::walk::{Graph, Hazard, Node, Verdict};
use crate::emulator::decode::{Action, Operand};
use std::borrow::Cow;

pub struct Rule {
    pub first: (Roles, Port),
    pub then: (Roles, Port),
    pub needs: Needs,
    pub gap: Gap,
    /// The start of the message, with `{}` for the register.
    pub text: &'static str,
}

pub enum Needs {
    Always(u8),
    /// By the passes of the first, a matrix instruction.
    ByPasses(fn(u8) -> u8),
    /// The most that it can be, and what it is for these two.
    ByPair(u8, fn(&Node, &Node) -> u8),
}

/// What the distance is counted in.
pub struct Gap {
    pub unit: &'static str,
    /// How many an instruction counts for.
    pub worth: fn(&Node) -> u8,
    /// The code that adds so many.
    pub filler: fn(u8) -> String,
}

pub const WAIT_STATES: Gap = Gap {
    unit: "wait state",
    worth: |node| 1 + (node.hint("s_nop").unwrap_or(0) & 15) as u8,
    filler: |count| match count {
        ..=16 => format!("`s_nop {}`", count - 1),
        _ => format!("`s_nop 15` and `s_nop {}`", count - 17),
    },
};

/// A rule that is counted in wait states.
pub const fn rule(first: (Roles, Port), then: (Roles, Port), needs: Needs, text: &'static str) -> Rule {
    Rule { first, then, needs, gap: WAIT_STATES, text }
}

pub fn passes(node: &Node) -> u8 {
    if let Action::Matrix(part) = &node.instruction.action { part.matrix.passes() as u8 } else { 0 }
}

/// The first of `these` that has a register in common with one of `those`, without its modifiers.
pub fn shared(these: &[Operand], those: &[Operand]) -> Option<Operand> {
    let found = these.iter().find(|this| those.iter().any(|that| overlap(this, that)))?;
    Some(Operand { accumulator: found.accumulator, ..Operand::new(found.place, found.kind, found.words) })
}

/// What is left of `registers` outside `others`.
fn without<'a>(registers: &'a [Operand], others: &[Operand]) -> Cow<'a, [Operand]> {
    if others.is_empty() {
        return registers.into();
    }
    let words = registers.iter().flat_map(|register| (0..register.words).map(|word| register.slice(word, 1)));
    words.filter(|word| shared(&[*word], others).is_none()).collect()
}

impl Rule {
    pub fn broken(&self, graph: &Graph) -> Vec<Hazard> {
        if graph.roles & self.then.0 == 0 {
            return Vec::new();
        }
        graph.with(self.first.0).flat_map(|first| self.broken_after(first, graph)).collect()
    }

    fn broken_after(&self, first: &Node, graph: &Graph) -> Vec<Hazard> {
        let registers = self.first.1(first.instruction);
        let most = match self.needs {
            Needs::Always(most) | Needs::ByPair(most, _) => most,
            Needs::ByPasses(needs) => needs(passes(first)),
        };
        if registers.is_empty() || most == 0 {
            return Vec::new();
        }
        graph.follow(first, |(found, replaced): &mut (u8, Vec<Operand>), node| {
            if node.is(self.then.0)
                && let Some(register) = shared(&self.then.1(node.instruction), &without(&registers, replaced))
            {
                let needed = if let Needs::ByPair(_, needs) = self.needs { needs(first, node) } else { most };
                if *found < needed {
                    return self.verdict(register, needed, *found);
                }
            }
            *found = found.saturating_add((self.gap.worth)(node));
            // A chain of matrix instructions may move its sum to registers that overlap the old ones.
            if first.is(MATRIX) && node.is(self.first.0) && registers[0].words > 1 {
                replaced.extend(self.first.1(node.instruction));
            }
            // A later instruction of the same kind, on the same registers, takes the hazard over.
            let is_taken_over = || {
                let later = self.first.1(node.instruction);
                let is_same = |a: &Operand, b: &Operand| (a.place, a.words) == (b.place, b.words);
                registers.iter().all(|register| later.iter().any(|other| is_same(register, other)))
            };
            if *found >= most || (node.is(self.first.0) && is_taken_over()) {
                Verdict::Safe
            } else {
                Verdict::Open
            }
        })
    }

    fn verdict(&self, register: Operand, needed: u8, found: u8) -> Verdict {
        let (what, missing) = (self.text.replace("{}", &register.to_string()), needed - found);
        let (unit, plural) = (self.gap.unit, if needed == 1 { "" } else { "s" });
        let filler = (self.gap.filler)(missing);
        let text = format!("{what}: {needed} {unit}{plural} needed, {found} found; insert {filler}");
        Verdict::Broken { missing, text }
    }
}
