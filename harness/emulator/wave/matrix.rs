//! Executes MFMA and WMMA, which take every lane whether it is active or not.

use super::state::Wave;
use super::surroundings::Device;
use crate::emulator::checks::{Cause, Filling, Finding, Origin, Value};
use crate::emulator::decode::{MatrixPart, Operand, Place};
use crate::emulator::ops::{Register, Type};

impl Wave {
    pub(super) fn matrix(&mut self, part: &MatrixPart, device: &mut Device) -> Result<(), Box<Finding>> {
        device.cost.matrix += 1;
        let (registers, work) = (&mut self.registers, &mut *device.work);
        let (all, flushes) = (registers.all_lanes(), registers.flushes(Type::F32, false));
        if registers.exec() == 0 {
            return Ok(());
        }
        let [a, b, c, d, other] = &mut work.matrices;
        let gather = |operand: &Operand, filling: Option<Filling>, words: &mut Vec<Register>| {
            words.clear();
            if let Place::Constant(pair) = operand.place {
                words.extend((0..part.result.words).map(|index| [(pair >> (index % 2 * 32)) as u32; 64]));
            }
            words.extend(operand.vectors().map(|index| match (&registers.vectors[index], filling) {
                (value, None) => value.bits,
                (value, Some(filling)) => {
                    std::array::from_fn(|lane| filling.apply(value.bits[lane], value.unknown[lane], index))
                }
            }));
        };
        let mut multiply = |filling, d: &mut Vec<Register>| {
            part.sources
                .iter()
                .zip([&mut *a, &mut *b, &mut *c])
                .for_each(|(source, words)| gather(source, filling, words));
            gather(&part.result, filling, d);
            part.matrix.run(a, b, c, d, flushes);
            let differing = part.matrix.differing_lane(a).or_else(|| part.matrix.differing_lane(b));
            differing.filter(|_| !(part.matrix.is_swapped(a) && part.matrix.is_swapped(b)))
        };
        let differing = multiply(None, d);

        let doubted = |operands: &[Operand]| {
            let values = operands.iter().flat_map(Operand::vectors).map(|index| &registers.vectors[index]);
            values.filter(|value| value.doubted & all != 0).map(|value| value.origin).reduce(Origin::or)
        };
        if let Some(lane) = differing.filter(|_| doubted(&part.sources[..2]).is_none()) {
            let text = format!(
                "WMMA whose half-waves differ: lane {lane} must repeat the A and B of lane {}",
                lane % 16
            );
            return Err(Finding::new(Cause::Unsupported, text));
        }
        // Only a result of 16 bits can keep part of what was there.
        let kept = doubted(&[part.result]).filter(|_| part.matrix.accumulator().size() == 2);
        let Some(origin) = doubted(&part.sources).or(kept) else {
            for (value, bits) in registers.vectors[part.result.vectors()].iter_mut().zip(&*d) {
                value.bits = *bits;
                value.trust();
            }
            return Ok(());
        };
        let mut results: Vec<Value> =
            d.iter().map(|bits| Value { bits: *bits, origin, ..Value::ZERO }).collect();
        for filling in Filling::ALL {
            multiply(Some(filling), other);
            for (result, other) in results.iter_mut().zip(&*other) {
                (0..64).for_each(|lane| result.unknown[lane] |= result.bits[lane] ^ other[lane]);
            }
        }
        for (value, mut result) in registers.vectors[part.result.vectors()].iter_mut().zip(results) {
            result.recount();
            value.merge(&result, u64::MAX, 0);
        }
        Ok(())
    }
}
