//! Executes lanewise operations.

use super::registers::{Registers, Word};
use super::state::Wave;
use super::surroundings::{Computed, Operands, Workspace};
use crate::emulator::checks::{Cause, Filling, Finding};
use crate::emulator::decode::{Dpp, M0, Operand, Part, Place, Vector};
use crate::emulator::isa::Family;
use crate::emulator::ops::{Effect, Lanewise, Rounding, Variant, Wiring};
use crate::emulator::value::{Origin, Value, each_lane, lanes_where};
use crate::model::diagnosis::Diagnosis;

/// One part of an instruction, as it is carried out now.
struct Task<'a> {
    part: &'a Part,
    op: &'a Lanewise,
    sources: &'a [Operand],
    /// For the first source, and the lanes that it can read.
    dpp: Option<(&'a Dpp, u64)>,
    family: Family,
    /// Those that write.
    lanes: u64,
}

impl Wave {
    /// Executes `parts`, which are the last of the instruction's.
    #[inline(never)]
    pub(super) fn vector(
        &mut self,
        vector: &Vector,
        parts: &[Part],
        work: &mut Workspace,
    ) -> Result<(), Box<Finding>> {
        let exec = if vector.uniform { 1 } else { self.registers.exec() };
        let (mut lanes, mut dpp) = (exec, None);
        if let Some(pattern) = &vector.dpp {
            let readable = if pattern.fetch_inactive { self.registers.all_lanes() } else { exec };
            let has_source = |lane: &usize| {
                pattern.zero_fill || pattern.from[*lane].is_some_and(|from| readable >> from & 1 != 0)
            };
            lanes =
                each_lane(exec & pattern.enabled).filter(has_source).fold(0, |lanes, lane| lanes | 1 << lane);
            dpp = Some((pattern, readable));
        }
        if self.indexed != 0 || vector.relative != [false; 2] || self.registers.mode & 0xf != 0 {
            return self.unusual(vector, parts, dpp, lanes, work);
        }
        for (index, part) in parts.iter().enumerate() {
            let task = Task { part, op: &part.op, sources: &part.sources, dpp, family: self.family, lanes };
            self.registers.compute(&task, work, index);
        }
        for (part, computed) in parts.iter().zip(&work.computed) {
            self.registers.commit(part.result.as_ref(), &part.flags, computed, lanes);
        }
        Ok(())
    }

    /// The same, with indexed registers or in another rounding mode.
    #[cold]
    fn unusual(
        &mut self,
        vector: &Vector,
        parts: &[Part],
        dpp: Option<(&Dpp, u64)>,
        lanes: u64,
        work: &mut Workspace,
    ) -> Result<(), Box<Finding>> {
        let indexed = self.indexed | u8::from(vector.relative[0]) | u8::from(vector.relative[1]) << 3;
        let index = self.registers.word(&Operand::scalar(M0, 1)).bits
            & if self.indexed == 0 { u64::MAX } else { 0xff };
        let count = self.registers.count() as u64;
        let moved = |operand: &Operand, position: usize| match operand.place {
            Place::Vector(first) if indexed >> position & 1 != 0 => (operand.vectors().end as u64 + index
                <= count)
                .then(|| Operand { place: Place::Vector(first + index as u16), ..*operand }),
            _ => Some(*operand),
        };
        let mut results = Vec::new();
        for (turn, part) in parts.iter().enumerate() {
            let rounding =
                part.result.map_or(Rounding::Nearest, |result| self.registers.rounding(result.kind));
            let mut directed = None;
            if part.op.rounds && rounding != Rounding::Nearest {
                let (name, variant) = &part.recipe;
                let unsupported = || Finding::new(Cause::Unsupported, format!("rounding mode for v_{name}"));
                directed =
                    Some(Lanewise::named(name, Variant { rounding, ..*variant }).ok_or_else(unsupported)?);
            }
            // A read beyond the registers gives v0, as compilers may count on for a value that they then drop.
            let source = |(position, source)| {
                moved(source, position).unwrap_or(Operand { place: Place::Vector(0), ..*source })
            };
            let sources: Vec<Operand> = part.sources.iter().enumerate().map(source).collect();
            let task = Task {
                part,
                op: directed.as_ref().unwrap_or(&part.op),
                sources: &sources,
                dpp,
                family: self.family,
                lanes,
            };
            self.registers.compute(&task, work, turn);
            if moved(&part.sources[0], 0).is_none() {
                each_lane(lanes)
                    .for_each(|lane| work.computed[turn].words[0].doubt(lane, u32::MAX, Origin::Register));
            }
            let beyond = |result| {
                Finding::bug(
                    Diagnosis::OutOfBounds,
                    format!("{result} plus {index} is no register of the kernel's"),
                )
            };
            results
                .push(part.result.map(|result| moved(&result, 3).ok_or_else(|| beyond(result))).transpose()?);
        }
        for ((part, computed), result) in parts.iter().zip(&work.computed).zip(results) {
            self.registers.commit(result.as_ref(), &part.flags, computed, lanes);
        }
        Ok(())
    }
}

impl Registers {
    /// Leaves a part's result in `work.computed[turn]`.
    fn compute(&self, task: &Task, work: &mut Workspace, turn: usize) {
        let Workspace { operands, computed, .. } = work;
        let computed = &mut computed[turn];
        let outputs = self.evaluate(task, None, operands);
        for (word, output) in computed
            .words
            .iter_mut()
            .zip(outputs)
            .take(task.part.result.map_or(0, |result| result.words.into()))
        {
            word.bits = output.bits;
            word.trust();
        }
        if task.op.flag {
            computed.flag = Word::known(lanes_where(&outputs[2].bits, 1) & task.lanes);
        }
        let relevant = if task.dpp.is_some() { self.all_lanes() } else { task.lanes };
        let mut doubted = 0;
        for source in task.sources {
            doubted |= self.doubted(source);
        }
        if doubted & relevant != 0 {
            self.spread_doubt(task, relevant, operands, computed);
        }
    }

    /// Gives the outputs, which are the last of `operands`.
    fn evaluate<'a>(
        &self,
        task: &Task,
        filling: Option<Filling>,
        operands: &'a mut Operands,
    ) -> &'a [Value; 3] {
        const WIRING: Wiring = Wiring { sources: [[0, 1], [2, 3], [4, 5], [6, 7]], outputs: [8, 9, 10] };
        for (index, (source, words)) in task.sources.iter().zip(operands.as_chunks_mut().0).enumerate() {
            self.fetch(source, filling, words);
            if let Some((dpp, readable)) = task.dpp.filter(|_| index == 0) {
                for word in &mut words[..usize::from(source.words).min(2)] {
                    word.bits = dpp.from.map(|from| {
                        from.filter(|from| readable >> from & 1 != 0)
                            .map_or(0, |from| word.bits[usize::from(from)])
                    });
                }
            }
        }
        (task.op.run)(operands, &WIRING, self.lanes);
        let outputs = operands.last_chunk_mut().expect("there are more operands than outputs");
        if let Some(result) = task.part.result.as_ref().filter(|result| !self.is_finished(task.part, result))
        {
            self.finish(task.part, result, task.family, outputs);
        }
        outputs
    }

    #[inline(never)]
    fn spread_doubt(&self, task: &Task, relevant: u64, operands: &mut Operands, computed: &mut Computed) {
        let words = task.part.result.map_or(0, |result| result.words.into());
        for filling in Filling::ALL {
            let outputs = self.evaluate(task, Some(filling), operands);
            for (word, other) in computed.words.iter_mut().zip(outputs).take(words) {
                (0..64).for_each(|lane| word.unknown[lane] |= word.bits[lane] ^ other.bits[lane]);
            }
            if task.op.flag {
                computed.flag.unknown |= (lanes_where(&outputs[2].bits, 1) ^ computed.flag.bits) & task.lanes;
            }
        }
        if task.part.result.is_none() && task.dpp.is_none() {
            // No filling is likely to equal the other side of a comparison, though a wholly unknown value may.
            for source in task.sources {
                let width = u32::MAX >> (32 - source.kind.bits().min(32));
                let is_open = |lane: &usize| {
                    source.field.extract(self.lane(source, *lane).unknown as u32) & width == width
                };
                computed.flag.unknown |=
                    each_lane(task.lanes).filter(is_open).fold(0, |lanes, lane| lanes | 1 << lane);
            }
        }
        let doubted = task.sources.iter().filter(|source| self.doubted(source) & relevant != 0);
        let registers = doubted.flat_map(|source| (0..source.words).map(|word| source.slice(word, 1)));
        let origin =
            registers.map(|register| self.lane(&register, 0).origin).fold(Origin::Register, Origin::or);
        let unknown = computed
            .words
            .iter()
            .take(words)
            .flat_map(|word| each_lane(task.lanes).map(|lane| word.unknown[lane].into()));
        let origin =
            if Effect::of(&task.part.recipe.0).is_arithmetic(unknown) { origin.computed() } else { origin };
        computed.flag.origin = origin;
        for word in computed.words.iter_mut().take(words) {
            word.origin = origin;
            word.recount();
        }
    }

    fn commit(&mut self, result: Option<&Operand>, flags: &[Operand], computed: &Computed, lanes: u64) {
        if let Some(result) = result {
            let first = &computed.words[0];
            for (index, word) in result.vectors().zip(&computed.words) {
                self.vectors[index].merge(word, lanes, result.field.kept());
            }
            if let Place::Scalar(_) = result.place {
                self.set_word(
                    result,
                    Word {
                        bits: first.bits[0].into(),
                        unknown: first.unknown[0].into(),
                        origin: first.origin,
                    },
                );
            }
        }
        for flag in flags {
            self.set_word(flag, computed.flag);
        }
    }
}
