//! The code that can be reached from one address, decoded once and linked up.

use super::plain::{Plain, Spares};
use super::stretch::Stretch;
use crate::emulator::checks::{self, Hazard};
use crate::emulator::decode::{
    Action, Address, Context, Control, Instruction, Operand, Scope, Transfer, decode,
};
use std::collections::BTreeMap;

/// An instruction, with what is known about it before it runs.
/// What every execution needs comes first, in two cache lines.
#[repr(C, align(64))]
pub struct Step {
    /// Its registers, as `checks::footprint` sums them up.
    pub footprint: u128,
    pub plain: Option<Plain>,
    /// The stretch that starts here.
    pub stretch: Option<Box<Stretch>>,
    pub address: u32,
    /// It has hazards or an excess.
    pub is_suspect: bool,
    pub writes_exec: bool,
    /// The indexes of the next step, and of a branch's target.
    pub next: u32,
    pub target: u32,
    pub instruction: Instruction,
    /// The counters' numbers for the registers that it reads, and then for those that it writes.
    pub slots: Vec<u16>,
    pub read_slots: usize,

    /// It decides whether global memory is stored to.
    pub guards_store: bool,
    /// If it is a load that repeats or checks a value which other waves change, the scope in which it sees that.
    pub synchronises: Option<Scope>,
    /// Those in which it is the later instruction.
    pub hazards: Vec<Hazard>,
    /// An operand that lies beyond the kernel's vector registers.
    pub excess: Option<Operand>,
}

pub struct Routine {
    /// By address.
    pub steps: Vec<Step>,
}

impl Routine {
    pub(super) fn decode(
        image: &[u8],
        entry: u32,
        context: Context,
        processor: &str,
        registers: usize,
    ) -> Self {
        let code = reachable(image, entry, context);
        let addresses: Vec<u32> = code.iter().map(|instruction| instruction.address).collect();
        let index = |address: u32| addresses.partition_point(|other| *other < address) as u32;
        let spares = Spares(registers as u16);
        let hazards = checks::hazards(&code, context, processor);
        let flows: Vec<(bool, Option<Scope>)> = (0..code.len()).map(|at| flow(&code, at)).collect();
        let step = |(instruction, (guards_store, synchronises)): (Instruction, (bool, Option<Scope>))| {
            let slots = |operands: &[Operand]| {
                operands.iter().flat_map(checks::slots).map(|slot| slot as u16).collect()
            };
            let [reads, writes]: [Vec<u16>; 2] = [slots(&instruction.reads), slots(&instruction.writes)];
            Step {
                next: index(instruction.end()),
                target: instruction.successors().last().map_or(0, index),
                read_slots: reads.len(),
                address: instruction.address,
                is_suspect: false,
                footprint: instruction
                    .reads
                    .iter()
                    .chain(&instruction.writes)
                    .fold(0, |all, operand| all | checks::footprint(operand)),
                plain: Plain::of(&instruction, spares),
                stretch: None,
                slots: [reads, writes].concat(),
                writes_exec: instruction.writes_exec(),
                guards_store,
                synchronises,
                hazards: Vec::new(),
                excess: instruction
                    .reads
                    .iter()
                    .chain(&instruction.writes)
                    .copied()
                    .find(|operand| operand.vectors().end > registers),
                instruction,
            }
        };
        let mut steps: Vec<Step> = code.into_iter().zip(flows).map(step).collect();
        hazards.into_iter().for_each(|hazard| steps[index(hazard.later) as usize].hazards.push(hazard));
        steps.iter_mut().for_each(|step| step.is_suspect = step.excess.is_some() || !step.hazards.is_empty());
        mark_stretches(&mut steps, context.lanes, spares);
        Self { steps }
    }

    pub fn index_of(&self, address: u32) -> Option<u32> {
        self.steps
            .binary_search_by_key(&address, |step| step.instruction.address)
            .ok()
            .map(|index| index as u32)
    }
}

/// A stretch ends before a branch's target, and before a step that needs a look of its own.
fn mark_stretches(steps: &mut [Step], lanes: usize, spares: Spares) {
    let mut is_target = vec![false; steps.len()];
    for step in
        steps.iter().filter(|step| matches!(step.instruction.action, Action::Control(Control::Branch { .. })))
    {
        is_target[step.target as usize] = true;
    }
    let mut first = 0;
    while first < steps.len() {
        let follows = |at: usize| at == first || (!is_target[at] && steps[at - 1].next as usize == at);
        let code = (first..steps.len())
            .take_while(|at| follows(*at) && !steps[*at].is_suspect && !steps[*at].writes_exec)
            .map(|at| (&steps[at].instruction, steps[at].plain.as_ref(), steps[at].footprint));
        let stretch = Stretch::of(code, lanes, spares);
        let length = stretch.as_ref().map_or(1, |stretch| stretch.addresses.len());
        steps[first].stretch = stretch.map(Box::new);
        first += length;
    }
}

/// The instructions that can be reached from `entry` without a computed jump, by address.
pub(super) fn reachable(image: &[u8], entry: u32, context: Context) -> Vec<Instruction> {
    let (mut found, mut open) = (BTreeMap::new(), vec![entry]);
    while let Some(address) = open.pop() {
        found.entry(address).or_insert_with(|| {
            let instruction = decode(image, address, context);
            open.extend(instruction.successors());
            instruction
        });
    }
    found.into_values().collect()
}

fn flow(code: &[Instruction], index: usize) -> (bool, Option<Scope>) {
    match &code[index].action {
        Action::Memory(accesses) => {
            let is_load = matches!(accesses[0].transfer, Transfer::Load)
                && !matches!(accesses[0].address, Address::Uniform { .. } | Address::Scratch { .. });
            (false, is_load.then(|| checks::synchronises(code, index)).flatten())
        }
        Action::Control(Control::Branch { condition: Some(_), .. }) => {
            (checks::guards_store(&code[index..]), None)
        }
        _ => (code[index].writes_exec() && checks::guards_store(&code[index..]), None),
    }
}
