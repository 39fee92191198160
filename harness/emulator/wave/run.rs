//! The loop that executes a wave's instructions. It knows their kinds, and none of them by name.

use super::registers::Word;
use super::state::{Pause, Wave};
use super::surroundings::{Interrupt, Surroundings};
use crate::emulator::checks::{Cause, Finding, Site, slots};
use crate::emulator::decode::{Access, Action, Field, Operand, Transfer};
use crate::emulator::isa::Format;
use crate::emulator::program::{Step, Stretch};
use crate::emulator::simd::vectorised;
use crate::model::diagnosis::Diagnosis;
use std::sync::Arc;

impl Wave {
    /// Executes up to `budget` instructions, and leaves the reason for stopping in `pause`.
    pub fn run(&mut self, around: &mut Surroundings, budget: u64) -> Result<(), Interrupt> {
        let (start, mut routine) = (self.executed, Arc::clone(&self.routine));
        self.pause = Pause::Ready;
        let outcome = vectorised(
            #[inline(always)]
            || {
                while self.pause == Pause::Ready && self.executed - start < budget {
                    if !Arc::ptr_eq(&routine, &self.routine) {
                        routine = Arc::clone(&self.routine);
                    }
                    let step = &routine.steps[self.next as usize];
                    if let Some(stretch) = &step.stretch
                        && self.executed - start + stretch.addresses.len() as u64 <= budget
                        && self.is_clear(stretch)
                    {
                        self.next = routine.steps[self.next as usize + stretch.addresses.len() - 1].next;
                        self.stretch(stretch);
                    } else if let Err(interrupt) = self.step(step, around) {
                        return Err(self.locate(interrupt, step));
                    }
                }
                Ok(())
            },
        );
        around.device.cost.instructions += self.executed - start;
        outcome
    }

    /// Whether `step` would find nothing to check in any instruction of `stretch`.
    #[inline(always)]
    fn is_clear(&self, stretch: &Stretch) -> bool {
        self.indexed == 0
            && self.trace.is_none()
            && !self.counters.may_be_filling(stretch.footprint)
            && self.registers.is_clear(stretch, self.registers.exec())
    }

    #[inline(always)]
    fn stretch(&mut self, stretch: &Stretch) {
        for (address, turn) in stretch.addresses.iter().zip(self.executed as usize..) {
            self.recent[turn % 64] = *address;
        }
        self.executed += stretch.addresses.len() as u64;
        let registers = &mut self.registers;
        // In a function of its own, this loop keeps its values in the host's registers.
        vectorised(
            #[inline(always)]
            move || {
                let exec = registers.exec();
                for part in &stretch.parts {
                    registers.execute_part(part, exec);
                }
            },
        );
    }

    #[inline(always)]
    fn step(&mut self, step: &Step, around: &mut Surroundings) -> Result<(), Interrupt> {
        let (instruction, exec) = (&step.instruction, self.registers.exec());
        if step.is_suspect {
            self.check_code(step, around)?;
        }
        if self.counters.may_be_filling(step.footprint) {
            self.check_waits(step, exec, around)?;
        }
        self.recent[self.executed as usize % 64] = step.address;
        self.executed += 1;
        self.next = step.next;
        let left = match &step.plain {
            Some(plain) if self.indexed == 0 => self.registers.execute(plain, exec),
            _ => Some(0),
        };
        if let Some(first_part) = left {
            self.act(step, first_part, around)?;
        }
        if step.writes_exec
            && (self.registers.word(&self.registers.exec_mask()).unknown | self.steered.unknown) != 0
        {
            self.steer(step, exec, around)?;
        }
        if self.trace.is_some() {
            self.record(instruction);
        }
        Ok(())
    }

    #[inline(always)]
    fn act(&mut self, step: &Step, first_part: usize, around: &mut Surroundings) -> Result<(), Interrupt> {
        match &step.instruction.action {
            Action::Scalar(part) => self.scalar(part)?,
            Action::Vector(vector) => {
                self.vector(vector, &vector.parts[first_part..], &mut around.device.work)?
            }
            Action::Memory(accesses) => {
                if self.load_input(step, &accesses[0], around.device).is_none() {
                    self.access(step, accesses, around)?;
                }
            }
            Action::Control(control) => self.control(step, control, around)?,
            Action::CrossLane(cross) => self.cross_lane(&step.instruction, cross, &mut around.device.work),
            Action::Matrix(part) => self.matrix(part, around.device)?,
            Action::Unsupported(what) => return Err(Finding::new(Cause::Unsupported, what).into()),
        }
        Ok(())
    }

    /// Makes the instruction that was interrupted the first site of its finding.
    #[cold]
    fn locate(&mut self, mut interrupt: Interrupt, step: &Step) -> Interrupt {
        if let Interrupt::Found(finding) = &mut interrupt {
            let address = step.instruction.address;
            finding.sites.insert(0, Site { role: "at", address, wave: Some(self.id), calls: self.callers() });
        }
        interrupt
    }

    #[cold]
    fn check_code(&self, step: &Step, around: &Surroundings) -> Result<(), Box<Finding>> {
        if let Some(operand) = step.excess {
            let count = self.registers.count();
            let text = format!(
                "{operand} lies beyond the {count} vector registers that the kernel's descriptor asks for"
            );
            return Err(Finding::bug(Diagnosis::OutOfBounds, text));
        }
        let was_taken = |between: usize, address| {
            self.executed
                .checked_sub(between as u64 + 1)
                .is_some_and(|turn| self.recent[turn as usize % 64] == address)
        };
        match step.hazards.iter().find(|hazard| was_taken(hazard.between, hazard.earlier)) {
            Some(hazard) if around.device.checks(Diagnosis::Hazard) => {
                Err(Finding::bug(Diagnosis::Hazard, &hazard.text).with("after", hazard.earlier, None))
            }
            _ => Ok(()),
        }
    }

    #[inline(never)]
    fn check_waits(&self, step: &Step, exec: u64, around: &Surroundings) -> Result<(), Box<Finding>> {
        let instruction = &step.instruction;
        // Results of one stream arrive in order, so a later one may overwrite an earlier one.
        let in_order = match instruction.format {
            Format::Global | Format::Scratch | Format::Buffer => [true, false, false, false],
            Format::Flat => [true, false, true, false],
            Format::Ds => [false, false, true, false],
            _ => [false; 4],
        };
        let lanes = if matches!(instruction.action, Action::CrossLane(_) | Action::Matrix(_)) {
            u64::MAX
        } else {
            exec
        };
        for (index, slot) in step.slots.iter().enumerate() {
            let is_read = index < step.read_slots;
            let load =
                self.counters.filling((*slot).into(), lanes, if is_read { [false; 4] } else { in_order });
            if let Some(load) = load.filter(|_| around.device.checks(Diagnosis::MissingWait))
                && !self.counters.is_spared((*slot).into(), bits_used(step, (*slot).into()))
            {
                return Err(missing_wait(step, (*slot).into(), is_read, load));
            }
        }
        Ok(())
    }

    /// After a change of the active lanes: notes those that unknown bits chose, and treats the mask as known from
    /// then on. A mask that gains lanes is the end of a branch, whichever way each lane went.
    #[inline(never)]
    fn steer(&mut self, step: &Step, before: u64, around: &Surroundings) -> Result<(), Box<Finding>> {
        let register = self.registers.exec_mask();
        let mask = self.registers.word(&register);
        self.steered = Word::default();
        if mask.unknown == 0 {
            return Ok(());
        }
        self.registers.set_word(&register, Word::known(mask.bits));
        if mask.bits & !before == 0 && !step.instruction.operation.starts_with("s_or_") {
            self.steered = Word { unknown: mask.unknown & before, ..mask };
        }
        if step.guards_store {
            around.require_known(self.steered, "decides whether a store is made")
        } else {
            Ok(())
        }
    }
}

/// Only a store can use half of a register while the other half is being loaded. Arithmetic may rewrite both.
#[cold]
fn bits_used(step: &Step, slot: usize) -> u32 {
    let holds = |operand: &Operand| slots(operand).any(|other| other == slot);
    let Action::Memory(accesses) = &step.instruction.action else { return u32::MAX };
    match &accesses[..] {
        [Access { transfer: Transfer::Store, bytes: ..=2, data, address, .. }]
            if !address.operands().iter().any(holds) =>
        {
            if data[0].field == Field::Whole {
                0xffff
            } else {
                0xffff_0000
            }
        }
        _ => u32::MAX,
    }
}

#[cold]
fn missing_wait(step: &Step, slot: usize, is_read: bool, load: u32) -> Box<Finding> {
    let operands = step.instruction.reads.iter().chain(&step.instruction.writes);
    let mut registers = operands.flat_map(|operand| (0..operand.words).map(|word| operand.slice(word, 1)));
    let register =
        registers.find(|register| slots(register).any(|other| other == slot)).unwrap_or(Operand::NULL);
    let register =
        Operand { accumulator: register.accumulator, ..Operand::new(register.place, register.kind, 1) };
    let verb = if is_read { "read" } else { "overwritten" };
    let text = format!("{register} is {verb} while the access that fills it may be in flight");
    Finding::bug(Diagnosis::MissingWait, text).with("filled by", load, None)
}
