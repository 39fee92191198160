//! What the code around an instruction says about it.

use crate::emulator::decode::{Access, Action, Address, Control, Instruction, Operand, Transfer};

/// How many instructions make a loop too long for a spin, or an atomic too far from its check.
const NEAR: usize = 24;

fn accesses(instruction: &Instruction) -> &[Access] {
    if let Action::Memory(accesses) = &instruction.action { accesses } else { &[] }
}

/// Whether the first of `code`, a branch or a change of the active lanes, decides if global memory is stored to.
pub fn guards_store(code: &[Instruction]) -> bool {
    let is_guarded = |next: &&Instruction| match code[0].action {
        Action::Control(Control::Branch { target, .. }) => next.address < target,
        _ => !next.writes_exec(),
    };
    let mut guarded = code[1..].iter().take_while(is_guarded).flat_map(accesses);
    guarded
        .any(|access| matches!((access.transfer, access.address), (Transfer::Store, Address::Global { .. })))
}

/// Whether the load at `index` is meant to see what other waves write meanwhile.
///
/// Machine code does not always mark a `volatile` or atomic load. So a load counts as one if a short loop does
/// nothing but repeat it, or if an atomic on the same address follows it.
pub fn synchronises(code: &[Instruction], index: usize) -> bool {
    let [Access { transfer: Transfer::Load, address, bytes: ..=8, .. }] = accesses(&code[index]) else {
        return false;
    };
    let parts = address.operands();
    let overlap =
        |a: &Operand, b: &Operand| super::slots(a).any(|slot| super::slots(b).any(|other| other == slot));
    let moves_address = |next: &Instruction| {
        next.writes.iter().any(|written| parts.iter().any(|part| overlap(written, part)))
    };
    let updates_it = |next: &Access| {
        matches!(next.transfer, Transfer::Atomic(_))
            && next.address.operands() == parts
            && next.address.offset() == address.offset()
    };
    let following = &code[index..code.len().min(index + NEAR)];
    if following.iter().take_while(|next| !moves_address(next)).flat_map(accesses).any(updates_it) {
        return true;
    }
    let only_reads = |next: &Instruction| {
        !moves_address(next)
            && !matches!(next.action, Action::Control(Control::Barrier { .. }))
            && accesses(next).iter().all(|access| matches!(access.transfer, Transfer::Load))
    };
    following.iter().enumerate().any(|(distance, next)| {
        let Action::Control(Control::Branch { target, .. }) = next.action else { return false };
        let start = code.partition_point(|other| other.address < target);
        start <= index && index - start < NEAR && code[start..=index + distance].iter().all(only_reads)
    })
}
