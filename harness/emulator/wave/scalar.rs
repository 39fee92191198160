//! Executes the scalar unit's arithmetic.

use super::registers::Word;
use super::state::Wave;
use crate::emulator::checks::{Filling, Finding};
use crate::emulator::decode::{M0, Operand, Place, SCC, ScalarPart};
use crate::emulator::ops::Flag;
use crate::emulator::value::Origin;
use crate::model::diagnosis::Diagnosis;

const FLAG: Operand = Operand::scalar(SCC, 1);

impl Wave {
    #[inline(never)]
    pub(super) fn scalar(&mut self, part: &ScalarPart) -> Result<(), Box<Finding>> {
        if part.relative == [false; 2] {
            self.compute_scalar(part, &part.sources[0], &part.result);
            return Ok(());
        }
        let index = self.registers.word(&Operand::scalar(M0, 1)).bits;
        let moved = |operand: Operand, is_moved: bool| match operand.place {
            _ if !is_moved => Ok(operand),
            Place::Scalar(first) if u64::from(first) + index + u64::from(operand.words) <= M0.into() => {
                Ok(Operand { place: Place::Scalar(first + index as u16), ..operand })
            }
            _ => Err(Finding::bug(
                Diagnosis::OutOfBounds,
                format!("{operand} plus {index} is no scalar register"),
            )),
        };
        self.compute_scalar(
            part,
            &moved(part.sources[0], part.relative[0])?,
            &moved(part.result, part.relative[1])?,
        );
        Ok(())
    }

    #[inline(always)]
    fn compute_scalar(&mut self, part: &ScalarPart, first: &Operand, result: &Operand) {
        let (op, registers) = (&part.op, &mut self.registers);
        let read = |operand, is_read: bool| if is_read { registers.word(operand) } else { Word::default() };
        let inputs = [
            read(first, true),
            read(&part.sources[1], true),
            read(&FLAG, op.reads_flag),
            read(result, op.reads_result),
        ];
        let run = |[a, b, flag, old]: [u64; 4]| {
            let (value, own) = (op.run)([a, b, flag & 1, old]);
            let value = if result.words == 1 { value & u64::from(u32::MAX) } else { value };
            (value, u64::from(if op.flag == Flag::Own { own } else { value != 0 }))
        };
        let (value, flag) = run([inputs[0].bits, inputs[1].bits, inputs[2].bits, inputs[3].bits]);
        let (mut value, mut flag) = (Word::known(value), Word::known(flag));
        if inputs[0].unknown | inputs[1].unknown | inputs[2].unknown | inputs[3].unknown != 0 {
            let registers = [first, &part.sources[1], &FLAG, result].map(|operand| operand.scalars().start);
            for filling in Filling::ALL {
                let other = run(std::array::from_fn(|index| inputs[index].filled(filling, registers[index])));
                (value.unknown, flag.unknown) =
                    (value.unknown | other.0 ^ value.bits, flag.unknown | other.1 ^ flag.bits);
            }
            // No filling is likely to equal the other side of a comparison, though a wholly unknown value may.
            flag.unknown |=
                u64::from(op.result.is_none() && inputs.iter().any(|input| input.unknown as u32 == u32::MAX));
            value.origin = inputs.iter().map(|input| input.origin).fold(Origin::Register, Origin::or);
            if part.effect.is_arithmetic([value.unknown]) {
                value.origin = value.origin.computed();
            }
            flag.origin = value.origin;
        }
        if let Some((copy, takes_new)) = &part.copy {
            registers.set_word(copy, if *takes_new { value } else { inputs[1] });
        }
        if op.result.is_some() {
            registers.set_word(result, value);
        }
        if op.flag != Flag::Kept {
            registers.set_word(&FLAG, flag);
        }
    }
}
