//! Decides which runs a variant must get right to pass a case.

use super::Closures;
use super::case_runs::CaseRuns;
use super::harsh::{self, Harshness};
use super::judge::Evidence;
use super::memory::{Content, Memory, Poison, Random, check_python_fills};
use super::passes::InputPass;
use super::reference::Oracles;
use crate::backend::{Image, Subject};
use crate::model::problem::{Buffer, Problem, Reference};
use crate::model::record::Accuracy;
use crate::model::status::Fault;
use crate::toolchain::compile::Cache;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Labels for `Random::branch`, for the order of waves and for the later passes. Lower labels are the draws of the
/// first pass.
const ORDERS: usize = 1 << 16;
const FURTHER_PASSES: usize = ORDERS + 1;
const HARSH_PASSES: usize = 2 * ORDERS;

/// How a case is verified.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
    pub seed: u64,
    /// How many times each pass runs.
    pub repeat: u32,
    /// The folder for this result's inputs, outputs and reference.
    pub dump: Option<PathBuf>,
}

/// Judges variants, and keeps the references that it has built.
pub struct Verifier {
    oracles: Oracles,
    /// A kernel that multiplies f64 matrices of the next problem's sizes. What it returns is checked before it is used.
    pub multiplier: Option<Box<dyn Subject>>,
}

impl Verifier {
    pub fn new(cache: &Cache, closures: Closures) -> Self {
        Self { oracles: Oracles::new(cache.clone(), closures), multiplier: None }
    }

    /// Builds or imports the user's own code, and checks that it fits the problem.
    pub fn prepare(&mut self, problem: &Problem) -> Result<(), Fault> {
        check_python_fills(problem)?;
        self.oracles.get(problem).map(drop)
    }

    /// Runs `subject` at least twice. The first run that is wrong ends it.
    pub fn verify(
        &mut self,
        problem: &Problem,
        subject: &mut dyn Subject,
        options: &Options,
    ) -> Result<Accuracy, Fault> {
        let (random, repeat) = (Random(options.seed), options.repeat.max(1));
        let oracle = self.oracles.get(problem)?;
        let mut runs =
            CaseRuns::new(problem, oracle, subject, options.dump.as_deref(), random.branch(ORDERS))?;
        runs.multiplier = self.multiplier.take();
        let first = InputPass::first(problem)?;
        if !problem.has_output_elements() {
            runs.load(&first, random.branch(0))?;
            return runs.repeat(&first, repeat.max(2), poisons(problem)).map(|()| runs.accuracy);
        }
        let further_passes = first.further(problem);
        let outputs = || problem.buffers().filter(|buffer| buffer.role.is_output());
        let poisons = poisons(problem);
        // An integer output's poison may equal its right answer. So the same inputs run under every poison.
        let every_poison = further_passes.is_empty() || outputs().any(|buffer| !buffer.dtype.is_float());
        let reruns = repeat.max(if every_poison { poisons.len() as u32 } else { 1 }) - 1;

        // With few outputs, all may by chance be near zero or near their starting values. A kernel that does
        // nothing would pass, so draw again.
        let mut unproven = None;
        for draw in 0..draws(problem, &first) {
            runs.load(&first, random.branch(draw))?;
            runs.run(&first, poisons[0], reruns > 0)?;
            let weak = |(buffer, evidence): &(&Buffer, &Evidence)| {
                buffer.elements() > 0 && !evidence.is_conclusive()
            };
            let mut weak = outputs().zip(&runs.evidence).filter(weak).peekable();
            let conclusive = weak.peek().is_none();
            unproven = weak.find_map(|(buffer, evidence)| why_inconclusive(problem, buffer, *evidence));
            if conclusive {
                break;
            }
        }
        if let Some(message) = unproven {
            return Err(Fault::error(message));
        }
        runs.repeat(&first, reruns, poisons)?;
        for (index, pass) in further_passes.iter().enumerate() {
            runs.load(pass, random.branch(FURTHER_PASSES + index))?;
            runs.repeat(pass, repeat, poisons)?;
        }
        Ok(runs.accuracy)
    }

    /// Runs `subject` on harsh inputs. Returns notes on what was amiss and fails nothing.
    pub fn verify_harsh(
        &mut self,
        problem: &Problem,
        subject: &mut dyn Subject,
        options: &Options,
        harshness: Harshness,
    ) -> Result<Vec<String>, Fault> {
        if !problem.has_output_elements() {
            return Ok(vec![
                "no output has an element, so only the launch and the memory around it were checked"
                    .to_owned(),
            ]);
        }
        let random = Random(options.seed).branch(HARSH_PASSES);
        let passes = harsh::passes(problem, harshness, random)?;
        if passes.is_empty() {
            return Ok(Vec::new());
        }
        let dump = options.dump.as_ref().map(|folder| folder.join("harsh"));
        let mut runs = CaseRuns::new(
            problem,
            self.oracles.get(problem)?,
            subject,
            dump.as_deref(),
            random.branch(ORDERS),
        )?;
        let mut notes = Vec::new();
        for (pass, nth) in passes.iter().cycle().zip(0..passes.len() * options.repeat.max(1) as usize) {
            notes.extend(
                harsh::run(problem, &mut runs, pass, random.branch(nth))?
                    .filter(|note| !notes.contains(note)),
            );
        }
        Ok(notes)
    }
}

/// The poisons to run under. `Low` matters only to a minimum, which no built-in computes and a user's reference
/// may.
fn poisons(problem: &Problem) -> &'static [Poison] {
    match problem.reference {
        Reference::Builtin(_) => &[Poison::Nan, Poison::Large],
        Reference::Source { .. } | Reference::Closure(_) | Reference::Python(_) | Reference::Files(_) => {
            &[Poison::Nan, Poison::Large, Poison::Low]
        }
    }
}

/// How many sets of inputs to try before concluding that the check is too loose.
fn draws(problem: &Problem, first: &InputPass) -> usize {
    let elements: usize = problem.buffers().map(Buffer::elements).sum();
    let random = first.contents.iter().flatten().any(Content::is_random);
    if random { ((1 << 20) / elements).clamp(4, 32) } else { 1 }
}

/// Why this output's check proves nothing. `None` if zeros, or no change, is really the right answer.
fn why_inconclusive(problem: &Problem, output: &Buffer, evidence: Evidence) -> Option<String> {
    let name = &output.name;
    if !evidence.has_number {
        return Some(format!(
            "the reference for `{name}` is all NaN, so it checks nothing; look at the `fill`"
        ));
    }
    let (what, cure) = match problem.tolerance {
        Some(_) => ("tolerance", "tighten it"),
        None => ("derived bound", "shorten the sums, or widen the accumulator or the output's type"),
    };
    let (idle, fill) = match evidence {
        Evidence { has_nonzero: true, rejects_zero: false, .. } => ("all zeros", "gives larger results"),
        Evidence { has_change: true, rejects_unchanged: false, .. } => {
            ("a kernel that does nothing", "changes it more")
        }
        _ => return None,
    };
    Some(format!(
        "the {what} is so loose that {idle} would pass for `{name}`; {cure}, or choose a `fill` that {fill}"
    ))
}

/// Fails if a `domain` has changed the inputs of the first pass, which are the ones to be timed.
pub fn check_timed_fills(problem: &Problem) -> Result<(), Fault> {
    let first = InputPass::first(problem)?;
    let undeclared = InputPass::first(&problem.without_domains())?;
    // A baseline's digest names the fills, so a `domain` must not change what is timed.
    let mut pairs = problem.buffers().zip(first.contents.iter().zip(&undeclared.contents));
    if let Some((buffer, _)) = pairs.find(|(_, (verified, timed))| verified != timed) {
        return Err(Fault::error(format!(
            "the default fill of `{}` leaves its `domain`; give it a `fill` to be timed on",
            buffer.name
        )));
    }
    Ok(())
}

/// The inputs that are timed, which are those of the first run. The other images are not filled.
pub fn images(problem: &Problem, seed: u64) -> Result<Vec<Image>, Fault> {
    check_timed_fills(problem)?;
    let mut memory = first_inputs(problem, seed)?;
    memory.poison_outside(Poison::Nan);
    crate::backend::packing::pack_all(problem, &mut memory.images)?;
    Ok(memory.images)
}

/// The images with which the first pass starts.
pub fn ordinary_images(problem: &Problem, seed: u64) -> Result<Vec<Image>, Fault> {
    let mut memory = first_inputs(problem, seed)?;
    memory.poison(Poison::Nan);
    Ok(memory.images)
}

fn first_inputs(problem: &Problem, seed: u64) -> Result<Memory<'_>, Fault> {
    let mut memory = Memory::new(problem)?;
    memory.load(&InputPass::first(problem)?.contents, Random(seed).branch(0))?;
    Ok(memory)
}
