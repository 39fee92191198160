//! The hazards of gfx1030, gfx11 and gfx12. These chips stall for most dependencies, so few are left.

use super::roles::*;
use super::rule::Needs::Always;
use super::rule::{Gap, Rule, WAIT_STATES, shared};
use super::walk::{Graph, Hazard, Node, Verdict};
use crate::emulator::decode::{Action, Field, Operand, Place};

pub const RDNA2: &[Rule] = &[Rule {
    first: (FLOAT_ATOMIC, ANY),
    then: (DENORM_MODE, ANY),
    needs: Always(3),
    gap: Gap {
        worth: |node| {
            let waits = node.instruction.operation.starts_with("s_wait");
            if waits || node.is(VALU) { u8::MAX } else { (WAIT_STATES.worth)(node) }
        },
        ..WAIT_STATES
    },
    text: "`s_denorm_mode` comes too soon after a float atomic",
}];

const VECTOR_INSTRUCTIONS: Gap =
    Gap { unit: "vector instruction", worth: |node| node.is(VALU).into(), filler: |_| "`v_nop`".to_owned() };

pub const SINCE_RDNA3: &[Rule] = &[
    Rule {
        first: (MATRIX, VGPR_OUT),
        then: (MATRIX, FACTORS),
        needs: Always(1),
        gap: VECTOR_INSTRUCTIONS,
        text: "{} is taken as A or B too soon after a matrix instruction writes it",
    },
    Rule {
        first: (TO_SCALAR, SGPR_OUT),
        then: (PERMLANE, THE_EXEC),
        needs: Always(1),
        gap: Gap {
            worth: |node| (node.is(VALU) && node.hint("v_nop").is_none()).into(),
            filler: |_| "`v_mov_b32 v0, v0`, since `v_nop` does not count here".to_owned(),
            ..VECTOR_INSTRUCTIONS
        },
        text: "`v_permlane` comes too soon after a vector instruction writes {}",
    },
];

const DRAIN: &str = "insert `s_waitcnt_depctr 0xfff`";

/// Whether it waits until the vector unit has written all its results.
fn drains(node: &Node) -> bool {
    node.is(VMEM | LDS) || node.hint("s_waitcnt_depctr").is_some_and(|field| field >> 12 == 0)
}

/// The half that an instruction keeps has the same bits before and after it, so it cannot be read too soon.
fn is_other_half(source: &Operand, result: &Operand) -> bool {
    let bits = match source.field {
        Field::Whole if source.kind.bits() == 16 => 0xffff,
        Field::Bits { shift: 16, .. } => 0xffff_0000,
        _ => u32::MAX,
    };
    bits & !result.field.kept() == 0
}

/// A transcendental result is ready after six vector instructions, or after two more transcendental ones.
pub fn transcendental_use(graph: &Graph) -> Vec<Hazard> {
    let broken_after = |first: &Node| {
        let result = VGPR_OUT(first.instruction);
        graph.follow(first, |(all, slow): &mut (u8, u8), node| {
            if !node.is(VALU) {
                return if drains(node) { Verdict::Safe } else { Verdict::Open };
            }
            let is_affected = |source: &Operand| !result.iter().any(|result| is_other_half(source, result));
            let sources: Vec<Operand> = node.instruction.reads.iter().copied().filter(is_affected).collect();
            if let Some(register) = shared(&sources, &result) {
                let text = format!(
                    "{register} is read too soon after a transcendental instruction writes it: \
                     6 vector instructions needed, {all} found; {DRAIN}"
                );
                return Verdict::Broken { missing: 6 - *all, text };
            }
            (*all, *slow) = (*all + 1, *slow + u8::from(node.is(TRANSCENDENTAL)));
            if *all == 6 || *slow == 2 { Verdict::Safe } else { Verdict::Open }
        })
    };
    graph.with(TRANSCENDENTAL).flat_map(broken_after).collect()
}

/// What has happened since a vector instruction.
#[derive(Clone, Default, PartialEq)]
struct Since {
    exec_changed: bool,
    /// The results of each vector instruction, and whether EXEC had changed by then.
    results: Vec<(Vec<Operand>, bool)>,
}

/// In a wave of 64, two fresh results cannot both be forwarded if EXEC changed between them. The second is among
/// the three vector instructions after the first, and its reader among the five after that.
pub fn partial_forwarding(graph: &Graph) -> Vec<Hazard> {
    let broken_after = |first: &Node| {
        let result = VGPR_OUT(first.instruction);
        graph.follow(first, |since: &mut Since, node| {
            if !node.is(VALU) {
                since.exec_changed |= node.is(SALU) && node.instruction.writes_exec();
                return if drains(node) { Verdict::Safe } else { Verdict::Open };
            }
            let sources = VGPR_IN(node.instruction);
            let last = since.results.iter().enumerate().rev().find_map(|(index, (results, changed))| {
                shared(&sources, results).map(|register| (register, index, *changed))
            });
            if let (Some(older), Some((newer, index @ ..3, true))) = (shared(&sources, &result), last)
                && let found @ ..5 = since.results.len() - index - 1
                && since.results.iter().all(|(results, _)| shared(results, &[older]).is_none())
            {
                let text = format!(
                    "{older} and {newer} are read too soon after they are written on either side of a change of \
                     exec: 5 vector instructions needed, {found} found; {DRAIN}"
                );
                return Verdict::Broken { missing: 5 - found as u8, text };
            }
            since.results.push((VGPR_OUT(node.instruction), since.exec_changed));
            let is_over = since.results.len() >= if since.exec_changed { 8 } else { 3 };
            if is_over { Verdict::Safe } else { Verdict::Open }
        })
    };
    graph.with(VALU).flat_map(broken_after).collect()
}

/// In a wave of 64, a mask that the vector unit has read and the scalar unit then rewrites can be read stale. No
/// source says for how long, so only the very next instruction counts.
pub fn mask_write(graph: &Graph) -> Vec<Hazard> {
    let broken_after = |first: &Node| {
        let masks = MASK_IN(first.instruction);
        if masks.is_empty() || shared(&masks, &THE_EXEC(first.instruction)).is_some() {
            return Vec::new();
        }
        graph.follow(first, |rewritten: &mut Option<Operand>, node| {
            let instruction = node.instruction;
            if let Some(register) = *rewritten {
                if !node.is(VALU | SALU) || shared(&instruction.reads, &[register]).is_none() {
                    return Verdict::Safe;
                }
                let text = format!(
                    "{register} is read too soon after a scalar instruction overwrites it as a mask in use: \
                     1 wait needed, 0 found; insert `s_waitcnt_depctr 0xfffe`"
                );
                return Verdict::Broken { missing: 1, text };
            }
            if matches!(instruction.action, Action::Scalar(_)) {
                *rewritten = shared(&instruction.writes, &masks);
            }
            // Any other scalar source, a literal included, takes the mask's place in the vector unit.
            let displaces = |source: &Operand| match source.place {
                Place::Constant(value) => !(-16..=64).contains(&(value as i64)),
                _ => is_scalar(source),
            };
            let waits = node.hint("s_waitcnt_depctr").is_some_and(|field| field & 1 == 0);
            if waits || (node.is(VALU) && instruction.reads.iter().any(displaces)) {
                Verdict::Safe
            } else {
                Verdict::Open
            }
        })
    };
    graph.with(VALU).flat_map(broken_after).collect()
}
