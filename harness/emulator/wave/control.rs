//! Executes branches, calls, waits, barriers, and the instructions that read or set the wave's mode.

use super::registers::Word;
use super::state::{Pause, Wave};
use super::surroundings::{Device, Interrupt, Surroundings};
use crate::emulator::checks::{Cause, Finding, Kind};
use crate::emulator::decode::{Control, M0, Operand, PRIVATE_APERTURE, SHARED_APERTURE, Scope, Stream};
use crate::emulator::isa::Family;
use crate::emulator::program::Step;
use crate::model::diagnosis::Diagnosis;
use std::sync::Arc;

/// The numbers of the hardware registers that `s_getreg` and `s_setreg` name.
const MODE: u16 = 1;
const APERTURES: u16 = 15;
const FLAT_SCRATCH: [u16; 2] = [20, 21];
const HARDWARE_IDS: [u16; 3] = [4, 23, 24];
const CYCLES: u16 = 29;
const HIGH_CYCLES: u16 = 30;
/// On CDNA 3 alone.
const DIE: u16 = 20;

/// The bits of MODE that are not modelled: clamping of f16 overflow, and the modes that skip instructions.
const UNMODELLED_MODES: u32 = 1 << 23 | 3 << 27;

/// How many open calls are remembered for messages.
const DEEPEST: usize = 64;

impl Wave {
    #[inline(always)]
    pub(super) fn control(
        &mut self,
        step: &Step,
        control: &Control,
        around: &mut Surroundings,
    ) -> Result<(), Interrupt> {
        match *control {
            Control::Hint(_) => {}
            Control::Wait(limits) => self.counters.wait(limits),
            Control::Branch { condition: Some(condition), .. } => {
                let word = self.registers.word(&condition.register);
                if step.guards_store && word.bits & !word.unknown == 0 {
                    around.require_known(word, "decides whether a store is made")?;
                }
                if (word.bits == 0) == condition.zero {
                    self.next = step.target;
                }
            }
            _ => self.rare_control(step, control, around)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn rare_control(
        &mut self,
        step: &Step,
        control: &Control,
        around: &mut Surroundings,
    ) -> Result<(), Interrupt> {
        let (instruction, base) = (&step.instruction, around.device.kernel.program.base);
        let after = Word::known(base + u64::from(instruction.end()));
        match *control {
            Control::Hint(_) | Control::Wait(_) => {}
            Control::End => self.pause = Pause::Ended,
            Control::Yield if around.device.is_apart => return Err(Interrupt::Communicates),
            Control::Yield => (self.pause, around.device.polls) = (Pause::Yielded, around.device.polls + 1),
            Control::Locate(result) => self.registers.set_word(&result, after),
            Control::Branch { link, .. } => {
                self.link(link, step, after, around.device);
                self.next = step.target;
            }
            Control::Jump { to, link } => {
                let to = self.registers.word(&to);
                around.require_known(to, "is the address of a jump")?;
                self.link(link, step, after, around.device);
                self.jump(to.bits, around.device)?;
            }
            Control::Barrier { arrives, waits } => {
                if arrives {
                    let checks_waits = around.device.checks(Diagnosis::MissingWait);
                    self.arrive([&mut around.block.stamps, &mut around.device.stamps], checks_waits);
                }
                self.pause = if waits { Pause::AtBarrier } else { Pause::Yielded };
            }
            Control::GridBarrier(count) => self.grid_barrier(step, &count, around.device)?,
            Control::Trap(_) => {
                let trap =
                    Finding::new(Cause::Crash, "the kernel trapped, as `abort` and a failed `assert` do");
                // Several checks may share one trap, and then only the way to it tells which failed.
                let before = self.executed.checked_sub(2).map(|turn| self.recent[turn as usize % 64]);
                return Err(before.into_iter().fold(trap, |trap, at| trap.with("after", at, None)).into());
            }
            Control::Cache { invalidates, writes_back } => {
                if invalidates {
                    self.knowledge.fresh = self.knowledge.learnt;
                }
                if writes_back {
                    self.written_back = self.counters.issued(self.stores());
                }
                // These chips count it as an access.
                if self.family.is_cdna() || self.family == Family::Rdna4 {
                    self.counters.issue(if instruction.operation.ends_with("_inv") {
                        Stream::Load
                    } else {
                        self.stores()
                    });
                }
            }
            Control::GetRegister { field, result } => {
                let value = self.hardware_register(field & 63)? >> (field >> 6 & 31)
                    & u32::MAX >> (31 - (field >> 11));
                self.registers.set_word(&result, Word::known(value.into()));
            }
            Control::SetRegister { field, source } => {
                let (shift, value) = (field >> 6 & 31, self.registers.word(&source).bits as u32);
                let bits = u32::MAX >> (31 - (field >> 11)) << shift;
                match field & 63 {
                    MODE if value << shift & bits & UNMODELLED_MODES == 0 => {
                        self.registers.mode = self.registers.mode & !bits | value << shift & bits;
                    }
                    id if FLAT_SCRATCH.contains(&id) => {}
                    id => {
                        return Err(Finding::new(
                            Cause::Unsupported,
                            format!("value {value:#x} for hardware register {id}"),
                        )
                        .into());
                    }
                }
            }
            Control::Ask { for_time, result } => {
                self.registers.set_word(&result, Word::known(if for_time { self.executed } else { 0 }));
                self.counters.issue(Stream::Scalar);
                self.counters.expect(Stream::Scalar, &result, u64::MAX, instruction.address);
            }
            Control::Index { index, operands } => {
                self.indexed = operands.unwrap_or(self.indexed);
                if let Some(index) = index {
                    let bits = self.registers.word(&index).bits & 0xff | u64::from(self.indexed) << 12;
                    self.registers.set_word(&Operand::scalar(M0, 1), Word::known(bits));
                }
            }
        }
        Ok(())
    }

    /// A wave's clock counts its instructions, so that a run can be repeated.
    fn hardware_register(&self, id: u16) -> Result<u32, Box<Finding>> {
        match id {
            MODE => Ok(self.registers.mode),
            APERTURES => Ok((SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48) as u32),
            CYCLES => Ok(self.executed as u32),
            HIGH_CYCLES => Ok((self.executed >> 32) as u32),
            DIE if self.family == Family::Cdna3 => Ok(0),
            _ if HARDWARE_IDS.contains(&id) => Ok(0),
            _ => Err(Finding::new(Cause::Unsupported, format!("read of hardware register {id}"))),
        }
    }

    fn link(&mut self, link: Option<Operand>, step: &Step, after: Word, device: &mut Device) {
        let Some(link) = link else { return };
        self.registers.set_word(&link, after);
        if self.calls.len() == DEEPEST {
            self.calls.remove(0);
        }
        self.calls.push((step.instruction.address, step.instruction.end()));
        device
            .routines
            .entry(step.instruction.end())
            .or_insert_with(|| (Arc::clone(&self.routine), step.next));
    }

    fn jump(&mut self, to: u64, device: &mut Device) -> Result<(), Box<Finding>> {
        let (kernel, program) = (device.kernel, &device.kernel.program);
        let address = to.wrapping_sub(program.base);
        if address >= program.image.len() as u64 || !address.is_multiple_of(4) {
            return Err(Finding::new(
                Cause::Crash,
                format!("a jump to {to:#x}, which is not in the code object"),
            ));
        }
        let address = address as u32;
        self.calls.pop_if(|(_, back)| *back == address);
        let (routine, index) = device.routines.entry(address).or_insert_with(|| {
            let is_near = self.routine.index_of(address).is_some();
            let routine = if is_near { Arc::clone(&self.routine) } else { kernel.routine(address) };
            let index = routine.index_of(address).unwrap_or(0);
            (routine, index)
        });
        (self.routine, self.next) = (Arc::clone(routine), *index);
        Ok(())
    }

    /// The wave executes the instruction again and again, until the barrier has opened.
    fn grid_barrier(&mut self, step: &Step, count: &Operand, device: &mut Device) -> Result<(), Interrupt> {
        if device.is_apart {
            return Err(Interrupt::Communicates);
        }
        let barrier = &mut device.grid_barrier;
        if self.grid_round.is_none() {
            self.grid_round = Some(barrier.round);
            let stamp = self.stamp(Kind::Store, Scope::Device, step.instruction.address, Stream::Shared);
            device.order.publish(stamp, &mut barrier.pooled);
            barrier.arrived += 1;
            if barrier.arrived
                > self.registers.lane(count, self.registers.exec().trailing_zeros() as usize & 63).bits
            {
                (barrier.arrived, barrier.round) = (0, barrier.round + 1);
            }
        }
        if self.grid_round == Some(barrier.round) {
            self.next = self.routine.index_of(step.instruction.address).unwrap_or(0);
            (self.pause, device.polls) = (Pause::Yielded, device.polls + 1);
        } else {
            (self.grid_round, self.knowledge) = (None, device.order.pool(self.knowledge, barrier.pooled));
        }
        Ok(())
    }
}
