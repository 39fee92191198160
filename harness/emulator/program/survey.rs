//! What can be said of a kernel without running it.

use super::kernel::Kernel;
use super::routine::reachable;
use crate::emulator::checks::hazards;
use crate::emulator::decode::{Action, Control, Instruction, Place};
use crate::model::record::HazardRecord;
use object::{Object, ObjectSegment};
use std::collections::BTreeMap;

impl Kernel {
    /// Its instructions by address, with those of the functions whose address it computes.
    pub fn code(&self) -> Vec<Instruction> {
        let file = object::File::parse(&*self.program.file).expect("it was parsed when it was loaded");
        let is_code = |address: &u32| {
            file.segments().any(|segment| {
                segment.permissions().executable()
                    && u64::from(*address).wrapping_sub(segment.address()) < segment.size()
            })
        };
        let (mut found, mut open) = (BTreeMap::new(), vec![self.descriptor.entry]);
        while let Some(entry) = open.pop() {
            if !found.contains_key(&entry) {
                let code = reachable(&self.program.image, entry, self.context);
                open.extend((0..code.len()).filter_map(|index| located(&code[index..])).filter(is_code));
                found.extend(code.into_iter().map(|instruction| (instruction.address, instruction)));
            }
        }
        found.into_values().collect()
    }

    /// For each instruction that can come too soon, on any path, the hazard that needs the most.
    pub fn hazards(&self) -> Vec<HazardRecord> {
        let mut found = hazards(&self.code(), self.context, &self.program.processor.name);
        found.dedup_by_key(|hazard| hazard.later);
        let place = |address: u32| format!("`{}` ({address:#x})", self.instruction(address));
        let records = found.into_iter().map(|hazard| HazardRecord {
            message: hazard.text,
            at: place(hazard.later),
            after: place(hazard.earlier),
        });
        records.collect()
    }
}

/// The address that `code` starts by computing, as compilers do for a call or a far jump: its own, plus a constant.
fn located(code: &[Instruction]) -> Option<u32> {
    let Action::Control(Control::Locate(pair)) = code[0].action else { return None };
    let mut additions = code.iter().take(5).filter(|next| next.operation == "s_add_u32");
    additions.find_map(|addition| match addition.reads[..] {
        [base, offset] if base.place == pair.place => match offset.place {
            Place::Constant(offset) => Some(code[0].end().wrapping_add(offset as u32)),
            _ => None,
        },
        _ => None,
    })
}
