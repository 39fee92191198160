//! Executes MFMA and WMMA, which take every lane whether it is active or not.

use super::state::Wave;
use super::surroundings::{Device, MatrixRegisters};
use crate::emulator::checks::{Cause, Filling, Finding};
use crate::emulator::decode::{MatrixPart, Operand, Place};
use crate::emulator::ops::Type;
use crate::emulator::simd::vectorised;
use crate::emulator::value::{Register, Value};

impl Wave {
    #[inline(never)]
    pub(super) fn matrix(&mut self, part: &MatrixPart, device: &mut Device) -> Result<(), Box<Finding>> {
        device.cost.matrix += 1;
        let (registers, work) = (&mut self.registers, &mut *device.work);
        let (all, flushes) = (registers.all_lanes(), registers.flushes(Type::F32, false));
        if registers.exec() == 0 {
            return Ok(());
        }
        let [a, b, c, d, other] = &mut work.matrices;
        // Only a result of 16 bits can keep part of what was there.
        let keeps_half = part.matrix.accumulator().size() == 2;
        let count = usize::from(part.result.words);
        let gather = |operand: &Operand, filling, words: &mut MatrixRegisters| {
            gather(&registers.vectors, operand, filling, &mut words[..count.max(operand.words.into())])
        };
        let mut multiply = |filling, d: &mut MatrixRegisters| {
            part.sources
                .iter()
                .zip([&mut *a, &mut *b, &mut *c])
                .for_each(|(source, words)| gather(source, filling, words));
            if keeps_half {
                gather(&part.result, filling, d);
            }
            part.matrix.run(a, b, c, d, flushes);
            part.matrix.differing_lane(a).or_else(|| part.matrix.differing_lane(b))
        };
        let differing = multiply(None, d);

        let doubted = |operands: &[Operand]| {
            let mut origin = None;
            for operand in operands {
                for value in
                    registers.vectors[operand.vectors()].iter().filter(|value| value.doubted & all != 0)
                {
                    origin = Some(value.origin.or(origin.unwrap_or_default()));
                }
            }
            origin
        };
        if let Some(lane) = differing.filter(|_| doubted(&part.sources[..2]).is_none()) {
            let text = format!(
                "WMMA in a wave64 whose quarters differ: lane {lane} must repeat the A and B of lane {}",
                lane % 16
            );
            return Err(Finding::new(Cause::Unsupported, text));
        }
        let kept = doubted(&[part.result]).filter(|_| keeps_half);
        let Some(origin) = doubted(&part.sources).or(kept) else {
            vectorised(
                #[inline(always)]
                || {
                    for (value, bits) in registers.vectors[part.result.vectors()].iter_mut().zip(&*d) {
                        value.bits = *bits;
                        value.trust();
                    }
                },
            );
            return Ok(());
        };
        let mut results: Vec<Value> = d[..count]
            .iter()
            .map(|bits| Value { bits: *bits, origin: origin.computed(), ..Value::ZERO })
            .collect();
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

/// Copies an operand's registers, or repeats its constant.
fn gather(vectors: &[Value], operand: &Operand, filling: Option<Filling>, words: &mut [Register]) {
    vectorised(
        #[inline(always)]
        || {
            if let Place::Constant(pair) = operand.place {
                for (index, word) in words.iter_mut().enumerate() {
                    *word = [(pair >> (index % 2 * 32)) as u32; 64];
                }
            }
            for (index, word) in operand.vectors().zip(words) {
                let value = &vectors[index];
                *word = value.bits;
                if let Some(filling) = filling {
                    word.iter_mut()
                        .zip(value.unknown)
                        .for_each(|(bits, unknown)| *bits = filling.apply(*bits, unknown, index));
                }
            }
        },
    );
}
