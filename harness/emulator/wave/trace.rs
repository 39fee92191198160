//! The trace of one wave: each instruction, and what it left in its results.

use super::state::Wave;
use crate::emulator::decode::{Instruction, Operand, Place};
use crate::emulator::value::each_lane;

/// A longer trace keeps its end, where a finding is.
const MOST_LINES: usize = 200_000;

impl Wave {
    #[cold]
    pub(super) fn record(&mut self, instruction: &Instruction) {
        let mut lines = vec![format!("{:#06x}  {instruction}", instruction.address)];
        for result in instruction.writes.iter().filter(|result| !matches!(result.place, Place::Constant(_))) {
            for register in (0..result.words).map(|word| result.slice(word, 1)) {
                let name = Operand {
                    accumulator: register.accumulator,
                    ..Operand::new(register.place, register.kind, 1)
                };
                lines.push(format!("          {name} = {}", self.contents(&name)));
            }
        }
        let trace = self.trace.get_or_insert_default();
        if trace.len() > MOST_LINES {
            trace.splice(..MOST_LINES / 2, ["(earlier lines are left out)".to_owned()]);
        }
        trace.extend(lines);
    }

    /// In hex, with `?` for a digit that has unknown bits, `-` for an inactive lane, and `*N` for N equal lanes.
    fn contents(&self, register: &Operand) -> String {
        let digits = |lane: usize| {
            let word = self.registers.lane(register, lane);
            let digit = |shift: u32| match word.unknown >> shift & 0xf {
                0 => char::from_digit((word.bits >> shift & 0xf) as u32, 16).unwrap_or('?'),
                _ => '?',
            };
            (0..8).rev().map(|index| digit(4 * index)).collect::<String>()
        };
        if register.vectors().is_empty() {
            return digits(0);
        }
        let mut lanes = vec!["-".to_owned(); self.registers.lanes];
        each_lane(self.registers.exec()).for_each(|lane| lanes[lane] = digits(lane));
        let run = |run: &[String]| {
            if run.len() == 1 { run[0].clone() } else { format!("{}*{}", run[0], run.len()) }
        };
        lanes.chunk_by(|a, b| a == b).map(run).collect::<Vec<_>>().join(" ")
    }
}
