//! Follows every path from an instruction, for as long as a hazard can last.

use super::roles::{Roles, roles};
use crate::emulator::decode::{Action, Control, Instruction};
use crate::emulator::isa::Family;

/// A wave remembers this many instructions between two others, and no more.
const MOST_BETWEEN: usize = 62;
/// Bounds the work on code that is nothing but branches.
const MOST_PATHS: usize = 64;

/// How far LLVM looks back from an instruction, at the most.
const LOOK_BACK: usize = 19;

/// A path on which one instruction comes too soon after another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hazard {
    pub earlier: u32,
    pub later: u32,
    /// How many instructions lie between them on that path.
    pub between: usize,
    /// How many more wait states, or instructions, it needs.
    pub missing: u8,
    /// What is wrong, and what would mend it.
    pub text: String,
}

pub struct Node<'a> {
    pub instruction: &'a Instruction,
    roles: Roles,
    next: [Option<usize>; 2],
    /// A branch leads to it.
    is_target: bool,
}

impl Node<'_> {
    /// Whether it has any of `roles`.
    #[inline(always)]
    pub fn is(&self, roles: Roles) -> bool {
        self.roles & roles != 0
    }

    /// The field of a hint such as `s_nop`, if it is that `operation`.
    pub fn hint(&self, operation: &str) -> Option<u16> {
        match self.instruction.action {
            Action::Control(Control::Hint(field)) if self.instruction.operation == operation => Some(field),
            _ => None,
        }
    }
}

/// What one more instruction on a path means.
pub enum Verdict {
    Open,
    Safe,
    Broken { missing: u8, text: String },
}

pub struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    /// Those that any instruction has.
    pub roles: Roles,
}

impl<'a> Graph<'a> {
    pub fn new(code: &'a [Instruction], family: Family) -> Self {
        let node = |(index, instruction): (usize, &'a Instruction)| {
            let find = |address: u32| match code.get(index + 1) {
                Some(next) if next.address == address => Some(index + 1),
                _ => code.binary_search_by_key(&address, |other| other.address).ok(),
            };
            // What follows a call does not come next: the function does.
            let is_call = matches!(
                instruction.action,
                Action::Control(Control::Branch { link: Some(_), .. } | Control::Jump { link: Some(_), .. })
            );
            let mut next = instruction.successors().skip(is_call.into()).filter_map(find);
            Node {
                instruction,
                is_target: false,
                roles: roles(instruction, family),
                next: [next.next(), next.next()],
            }
        };
        let mut nodes: Vec<Node> = code.iter().enumerate().map(node).collect();
        for index in 0..nodes.len() {
            for next in nodes[index].next.into_iter().flatten().filter(|next| *next != index + 1) {
                nodes[next].is_target = true;
            }
        }
        Self { roles: nodes.iter().fold(0, |all, node| all | node.roles), nodes }
    }

    pub fn with(&self, roles: Roles) -> impl Iterator<Item = &Node<'a>> {
        self.nodes.iter().filter(move |node| node.is(roles))
    }

    /// Shows `judge` each instruction on the paths that leave `first`, with what it has noted on that path.
    pub fn follow<State: Clone + Default + PartialEq>(
        &self,
        first: &Node,
        judge: impl Fn(&mut State, &Node) -> Verdict,
    ) -> Vec<Hazard> {
        let found = self.walk(first, judge);
        found.iter().filter(|hazard| !self.has_safe_detour(first, hazard, &found)).cloned().collect()
    }

    /// Whether a slightly longer way between the same two instructions is safe by its work alone.
    ///
    /// Where two ways join, LLVM up to 22 measures only one, so its own code can be short on the other. It pads
    /// after the join, and so a detour that has padding of its own is no excuse.
    fn has_safe_detour(&self, first: &Node, hazard: &Hazard, found: &[Hazard]) -> bool {
        let arrivals = self.walk(first, |(has_forked, is_padded): &mut (bool, bool), node| {
            let address = node.instruction.address;
            if address == hazard.earlier || (*is_padded && node.is_target) {
                return Verdict::Safe;
            }
            if address == hazard.later {
                return Verdict::Broken { missing: 0, text: String::new() };
            }
            *is_padded |= *has_forked && matches!(node.instruction.operation, "s_nop" | "v_nop");
            *has_forked |= node.next[1].is_some();
            Verdict::Open
        });
        let is_safe =
            |way: &Hazard| found.iter().all(|other| (other.later, other.between) != (way.later, way.between));
        arrivals
            .iter()
            .any(|way| (1..=LOOK_BACK).contains(&way.between.wrapping_sub(hazard.between)) && is_safe(way))
    }

    fn walk<State: Clone + Default + PartialEq>(
        &self,
        first: &Node,
        judge: impl Fn(&mut State, &Node) -> Verdict,
    ) -> Vec<Hazard> {
        let mut found = Vec::new();
        let mut paths = vec![(first.next, State::default())];
        for between in 0..=MOST_BETWEEN {
            let mut longer = Vec::new();
            for (next, state) in &paths {
                for node in next.iter().flatten().map(|index| &self.nodes[*index]) {
                    let mut path = (node.next, state.clone());
                    match judge(&mut path.1, node) {
                        Verdict::Open if longer.len() < MOST_PATHS && !longer.contains(&path) => {
                            longer.push(path);
                        }
                        Verdict::Open | Verdict::Safe => {}
                        Verdict::Broken { missing, text } => {
                            let (earlier, later) = (first.instruction.address, node.instruction.address);
                            found.push(Hazard { earlier, later, between, missing, text });
                        }
                    }
                }
            }
            if longer.is_empty() {
                break;
            }
            paths = longer;
        }
        found
    }
}
