//! Lists the harsh passes of a case.
//!
//! The rows of one pass take different families, so a case with several rows needs few passes for them all.

use super::families::{self, FINITE, has_masks};
use super::inputs::{Input, inputs};
use super::values::{PEAK_COLUMNS, Setting};
use crate::model::number::DType;
use crate::model::problem::{Family, Fill, Operation, Probe, Problem, Special, Tolerance};
use crate::model::status::Fault;
use crate::verify::element_rule::Allowance;
use crate::verify::memory::{Content, Interval, Overlay, Pattern, Random};
use crate::verify::passes::{InputPass, builtin_of};
use serde::{Deserialize, Serialize};

/// The passes that move a maximum's peak along its rows hold at most this many elements between them.
const ELEMENTS_FOR_PEAKS: usize = 1 << 18;

/// Which harsh inputs a case gets.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Harshness {
    /// Only the test's `special` values, as in a project with `harsh = false`.
    SpecialOnly,
    /// Those, and the families that suit its reference.
    Usual,
    /// One draw of `hunt`.
    Probe(Probe),
}

/// One run on harsh inputs.
#[derive(Clone, Debug)]
pub struct HarshPass {
    pub probes: Vec<Probe>,
    pub inputs: InputPass,
    /// Where there are several families, a pass of each alone. They tell which one made a kernel fail.
    pub singles: Vec<HarshPass>,
}

/// Makes the passes of one case.
pub(super) struct Planner<'a> {
    problem: &'a Problem,
    first: InputPass,
    pub inputs: Vec<Input<'a>>,
    pub setting: Setting,
}

pub fn passes(problem: &Problem, harshness: Harshness, random: Random) -> Result<Vec<HarshPass>, Fault> {
    let mut planner = Planner::new(problem, random)?;
    let strict = Allowance {
        nan_for_infinity: problem.arithmetic.flushes_subnormals,
        worst_case: true,
        ..Allowance::default()
    };
    let lenient = Allowance { undefined: true, finite_misses: true, ..strict };
    let special = Special::ALL.map(|special| planner.for_special(special, strict));
    let finite = match (harshness, planner.setting.operation) {
        (Harshness::Probe(probe @ Probe { family: Family::Special(_), .. }), _) => {
            return Ok(Vec::from_iter(planner.pass(&[probe], strict)));
        }
        (Harshness::Probe(probe), _) => return Ok(Vec::from_iter(planner.pass(&[probe], lenient))),
        (Harshness::SpecialOnly, _) => Vec::new(),
        (Harshness::Usual, Some(operation)) if matches!(problem.tolerance, None | Some(Tolerance::Exact)) => {
            // `"exact"` was chosen for ordinary inputs. The derived bound is exact too wherever nothing rounds.
            planner.for_builtin(operation, Allowance { undefined: true, derived_bound: true, ..strict })
        }
        (Harshness::Usual, _) => planner.for_stated_tolerance(lenient),
    };
    Ok(finite.into_iter().chain(special.into_iter().flatten()).collect())
}

/// Every family that changes something in the inputs of `problem`.
pub fn families_to_hunt(problem: &Problem) -> Result<Vec<Family>, Fault> {
    let planner = Planner::new(problem, Random(0))?;
    // A declared domain has no room for -inf, unless `special` names it.
    let masks = planner.inputs.iter().take(2).all(Input::is_unbounded).then_some(Family::Masks);
    let all = FINITE.into_iter().chain(masks).chain(Special::ALL.map(Family::Special));
    Ok(all.filter(|family| planner.applies(*family)).collect())
}

/// Whether a draw of `probe` would try anything on `problem`.
pub fn changes_an_input(problem: &Problem, probe: Probe) -> bool {
    passes(problem, Harshness::Probe(probe), Random(0)).is_ok_and(|passes| !passes.is_empty())
}

impl<'a> Planner<'a> {
    pub fn new(problem: &'a Problem, random: Random) -> Result<Self, Fault> {
        let first = InputPass::first(problem)?;
        let output = problem
            .buffers()
            .find(|buffer| buffer.role.is_output())
            .map_or(DType::F32, |buffer| buffer.dtype);
        let operation = builtin_of(problem).map(|builtin| families::model_for(builtin.operation));
        let inputs = inputs(problem, &first);
        let largest = [0, 1].map(|operand| {
            let input = inputs.iter().find(|input| input.operand == Some(operand));
            input.map_or(1.0, |input| input.limits.map_or(input.ordinary, |limits| limits.range).size())
        });
        let setting = Setting { operation, output, largest, random, peaks_done: 0 };
        Ok(Self { problem, inputs, first, setting })
    }

    fn applies(&self, family: Family) -> bool {
        self.inputs.iter().any(|input| self.setting.pattern(input, Probe::of(family)).is_some())
    }

    fn for_builtin(&mut self, operation: Operation, allowance: Allowance) -> Vec<HarshPass> {
        let mut families = families::for_run(operation).to_vec();
        families.retain(|family| self.applies(*family));
        if self.inputs.iter().all(|input| input.buffer.elements() == 1) {
            families.drain(..families.len().saturating_sub(1));
        }
        let mut passes = Vec::new();
        if operation == Operation::Max
            && families.extract_if(.., |family| *family == Family::Outliers).count() > 0
        {
            // A maximum shows only its peak, so the peak must visit every part of the row.
            let x = &self.inputs[0];
            let (rows, columns) = (x.room_for_families(), PEAK_COLUMNS.min(x.axis(0)));
            for nth in 0..columns.div_ceil(rows).min(ELEMENTS_FOR_PEAKS.div_ceil(x.buffer.elements())) {
                self.setting.peaks_done = nth * rows;
                passes.extend(self.pass(&[Probe::of(Family::Outliers)], allowance));
            }
        }
        let apart: Vec<Family> =
            families.extract_if(.., |family| self.keeps_ordinary_bound(*family)).collect();
        passes.extend(self.mixed(families, allowance));
        passes.extend(apart.into_iter().filter_map(|family| self.pass(&[Probe::of(family)], allowance)));
        passes
    }

    /// NaN or an infinity from one input can cover the results that another's should reach. So each has a pass alone too.
    fn for_special(&self, special: Special, allowance: Allowance) -> Vec<HarshPass> {
        let in_all = Probe::of(Family::Special(special));
        let is_mask = special == Special::NegativeInfinity && self.setting.operation.is_some_and(has_masks);
        let mut takers: Vec<&Input> = self.inputs.iter().collect();
        takers.retain(|input| self.setting.pattern(input, in_all).is_some());
        if takers.len() == 1 || is_mask || special == Special::Subnormal {
            takers.clear();
        }
        let alone = takers.into_iter().map(|input| Probe { only: Some(input.index), ..in_all });
        std::iter::once(in_all).chain(alone).filter_map(|probe| self.pass(&[probe], allowance)).collect()
    }

    /// A tolerance that the test states holds for ordinary values, and for bytes over their whole range.
    /// An input with a `domain` is tried within it too, for results that are not finite.
    fn for_stated_tolerance(&mut self, lenient: Allowance) -> Vec<HarshPass> {
        let mut bytes =
            InputPass { allowance: Allowance { finite_misses: false, ..lenient }, ..self.first.clone() };
        for Input { index, buffer, limits, .. } in &self.inputs {
            let is_byte = matches!(buffer.dtype, DType::U8 | DType::I8) && buffer.fill == Fill::Seeded;
            if let Some(Interval { low, high }) = limits.filter(|_| is_byte).map(|limits| limits.range) {
                bytes.contents[*index] = Some(Content::Integers { low: low as i128, high: high as i128 });
            }
        }
        let is_wider = bytes.contents != self.first.contents;
        let bytes = is_wider.then(|| HarshPass {
            probes: vec![Probe::of(Family::Wide)],
            inputs: bytes,
            singles: Vec::new(),
        });
        self.inputs.retain(|input| input.buffer.domain.is_some());
        let families = FINITE.into_iter().filter(|family| self.applies(*family)).collect();
        bytes.into_iter().chain(self.mixed(families, lenient)).collect()
    }

    /// As few passes as give each of `families` rows of its own.
    fn mixed(&self, mut families: Vec<Family>, allowance: Allowance) -> Vec<HarshPass> {
        families.sort();
        let varied =
            self.inputs.iter().filter(|input| input.limits.is_some() && !self.is_shared_by_rows(input));
        let room = varied.map(Input::room_for_families).min().unwrap_or(1);
        let probes: Vec<Probe> = families.into_iter().map(Probe::of).collect();
        let size = probes.len().div_ceil(probes.len().div_ceil(room).max(1)).max(1);
        probes.chunks(size).filter_map(|group| self.pass(group, allowance)).collect()
    }

    /// `None` if it would change no input.
    fn pass(&self, probes: &[Probe], allowance: Allowance) -> Option<HarshPass> {
        let worst_case = !probes.iter().all(|probe| self.keeps_ordinary_bound(probe.family));
        let mut inputs = InputPass { allowance: Allowance { worst_case, ..allowance }, ..self.first.clone() };
        for input in &self.inputs {
            let pattern = |probe: &Probe| self.setting.pattern(input, *probe);
            let patterns: Vec<Pattern> = match self.is_shared_by_rows(input) {
                true => Vec::from_iter(probes.iter().rev().find_map(pattern)),
                false => probes.iter().map(|probe| pattern(probe).unwrap_or(Pattern::Ordinary)).collect(),
            };
            if patterns.iter().any(|pattern| *pattern != Pattern::Ordinary) {
                let domain = input.limits.map_or(Interval::around_zero(f64::MAX), |limits| limits.range);
                let base = Box::new(inputs.contents[input.index].take()?);
                inputs.contents[input.index] =
                    Some(Content::Harsh { base, overlay: Overlay { patterns, units: input.units, domain } });
            }
        }
        let singles = probes
            .chunks(1)
            .filter(|_| probes.len() > 1)
            .filter_map(|one| self.pass(one, allowance))
            .collect();
        (inputs.contents != self.first.contents).then_some(HarshPass {
            probes: probes.to_vec(),
            inputs,
            singles,
        })
    }

    /// Attention's keys meet every query, so they cannot follow the queries' families row by row.
    fn is_shared_by_rows(&self, input: &Input) -> bool {
        matches!((self.setting.operation, input.operand), (Some(Operation::Attention { .. }), Some(1)))
    }

    /// Layer norm's far rows are independent draws, which the ordinary bound is derived for.
    /// Only that bound is tight enough to show a variance that has cancelled.
    fn keeps_ordinary_bound(&self, family: Family) -> bool {
        let is_wide = self.problem.buffers().all(|buffer| buffer.dtype.size() >= 4);
        matches!(self.setting.operation, Some(Operation::LayerNorm { .. }))
            && matches!(family, Family::FarAbove | Family::FarBelow)
            && is_wide
    }
}
