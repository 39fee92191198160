//! What the code around an instruction says about it.

use crate::emulator::decode::{Access, Action, Address, Control, Instruction, Operand, Scope, Transfer};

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

/// If the load at `index` is meant to see what other waves write meanwhile, the scope in which it can.
///
/// Machine code does not always mark a `volatile` or atomic load. So a load counts as one if a short loop does
/// nothing but repeat it, or if such a loop or an atomic on the same address follows it.
pub fn synchronises(code: &[Instruction], index: usize) -> Option<Scope> {
    let address = flag_address(&code[index])?;
    let is_same = |next: &&Access| {
        next.address.operands() == address.operands() && next.address.offset() == address.offset()
    };
    let unmoved = (index..code.len().min(index + NEAR)).take_while(|later| !moves(&code[*later], address));
    // Compilers move the first look of a spin out of its loop.
    let later =
        unmoved.skip(1).find_map(|later| match accesses(&code[later]).iter().find(is_same)?.transfer {
            Transfer::Atomic(_) => Some(Scope::Block),
            _ => spin(code, later),
        });
    spin(code, index).max(later)
}

fn flag_address(instruction: &Instruction) -> Option<&Address> {
    let [Access { transfer: Transfer::Load, address, bytes: ..=8, .. }] = accesses(instruction) else {
        return None;
    };
    Some(address)
}

fn moves(instruction: &Instruction, address: &Address) -> bool {
    let overlap =
        |a: &Operand, b: &Operand| super::slots(a).any(|slot| super::slots(b).any(|other| other == slot));
    instruction.writes.iter().any(|written| address.operands().iter().any(|part| overlap(written, part)))
}

/// The scope of a short loop that only repeats the load at `index`. One that empties the caches sees the whole device.
fn spin(code: &[Instruction], index: usize) -> Option<Scope> {
    let address = flag_address(&code[index])?;
    let only_reads = |next: &Instruction| {
        !moves(next, address)
            && !matches!(next.action, Action::Control(Control::Barrier { .. }))
            && accesses(next).iter().all(|access| matches!(access.transfer, Transfer::Load))
    };
    let body = (index..code.len().min(index + NEAR)).find_map(|end| {
        let Action::Control(Control::Branch { target, .. }) = code[end].action else { return None };
        let start = code.partition_point(|other| other.address < target);
        code.get(start..=end)
            .filter(|body| start <= index && index - start < NEAR && body.iter().all(only_reads))
    })?;
    let invalidates =
        |next: &Instruction| matches!(next.action, Action::Control(Control::Cache { invalidates: true, .. }));
    Some(if body.iter().any(invalidates) { Scope::Device } else { Scope::Block })
}
