//! Runs a variant on one case, and judges each run.

use super::element_rule::{Allowance, ElementRule};
use super::explain;
use super::judge::{Evidence, Findings, Judge, WrongElement};
use super::memory::{Memory, Poison, Random, check_room};
use super::passes::InputPass;
use super::reference::{Oracle, offload};
use crate::backend::{Digest, Subject};
use crate::model::problem::{Problem, Role, Tolerance};
use crate::model::record::Accuracy;
use crate::model::status::Fault;
use std::path::Path;

/// The runs of one case.
pub struct CaseRuns<'a> {
    problem: &'a Problem,
    oracle: Oracle<'a>,
    subject: &'a mut dyn Subject,
    /// See `Verifier::multiplier`.
    pub multiplier: Option<Box<dyn Subject>>,
    dump: Option<&'a Path>,
    memory: Memory<'a>,
    /// Gives each run the seed from which a back end with no card orders its waves.
    orders: Random,
    runs: usize,
    /// The hashes of the outputs that were judged right for the inputs now loaded.
    accepted: Option<Vec<Digest>>,
    /// How strict the check of each output has been, over the runs so far.
    pub evidence: Vec<Evidence>,
    pub accuracy: Accuracy,
    /// Samples of the wrong elements of each output, in the last run that was judged.
    pub wrong: Vec<Vec<WrongElement>>,
    /// The finite misses of that run, which fail nothing.
    pub noted: usize,
}

impl<'a> CaseRuns<'a> {
    pub fn new(
        problem: &'a Problem,
        oracle: Oracle<'a>,
        subject: &'a mut dyn Subject,
        dump: Option<&'a Path>,
        orders: Random,
    ) -> Result<Self, Fault> {
        let memory = Memory::new(problem)?;
        let elements: usize = memory.outputs().map(|index| memory.buffer(index).elements()).sum();
        if dump.is_some() {
            check_room(24.0 * elements as f64, "the files of --dump")?;
        }
        let evidence = vec![Evidence::default(); memory.outputs().count()];
        let accuracy = Accuracy { elements: elements as u64, ..Accuracy::default() };
        Ok(Self {
            problem,
            oracle,
            subject,
            multiplier: None,
            dump,
            memory,
            orders,
            runs: 0,
            accepted: None,
            evidence,
            accuracy,
            wrong: Vec::new(),
            noted: 0,
        })
    }

    pub fn load(&mut self, pass: &InputPass, random: Random) -> Result<(), Fault> {
        self.accepted = None;
        self.memory.load(&pass.contents, random)
    }

    /// Runs the variant `count` times on the loaded inputs, under `poisons` in turn from the second.
    pub fn repeat(&mut self, pass: &InputPass, count: u32, poisons: &[Poison]) -> Result<(), Fault> {
        for (done, poison) in (0..count).zip(poisons.iter().cycle().skip(1)) {
            self.run(pass, *poison, done + 1 < count)?;
        }
        Ok(())
    }

    /// `again` says that another run on these inputs will follow.
    pub fn run(&mut self, pass: &InputPass, poison: Poison, again: bool) -> Result<(), Fault> {
        self.memory.prepare_run(poison)?;
        self.runs += 1;
        self.subject.execute(&mut self.memory.images, self.orders.at(self.runs))?;
        let illegal_writes = self.memory.illegal_writes()?;
        if !self.problem.has_output_elements() {
            return if illegal_writes.is_empty() {
                Ok(())
            } else {
                Err(Fault::fail(illegal_writes.join("\n")))
            };
        }
        let outputs = (again || self.accepted.is_some()).then(|| self.memory.outputs_digest());
        let known = outputs.is_some() && outputs == self.accepted;
        if illegal_writes.is_empty()
            && (known || self.oracle.confirms(self.problem, &self.memory, pass.slack))
        {
            self.accepted = outputs;
            return Ok(());
        }

        let findings = self.judge(pass, self.dump.is_some())?;
        self.wrong = findings.iter().map(|found| found.samples.clone()).collect();
        self.noted = findings.iter().map(|found| found.noted).sum();
        // Harsh inputs can take an integer result out of its type, and then no answer is the right one.
        if illegal_writes.is_empty() && findings.iter().any(|found| found.unrepresentable.is_some()) {
            return Ok(());
        }
        let outputs_and_findings = || self.memory.outputs().zip(&findings);
        let wrong = outputs_and_findings().filter(|(_, found)| found.wrong > 0);
        let mut lines = illegal_writes;
        lines.extend(
            wrong.map(|(index, found)| explain::message(&self.memory, index, self.rule(index, pass), found)),
        );
        let dumped = match self.dump {
            Some(folder) if self.runs == 1 && pass.allowance == Allowance::default() => {
                Some(folder.to_owned())
            }
            Some(folder) if !lines.is_empty() => Some(folder.join(format!("run-{}", self.runs))),
            _ => None,
        };
        let dumped = dumped.map(|folder| explain::dump(&folder, &self.memory, &findings).map(|()| folder));
        if !lines.is_empty() {
            lines.extend(self.context(pass));
            lines.extend(dumped.map(|dumped| {
                dumped.map_or_else(|fault| fault.message, |to| format!("dumped to {}", to.display()))
            }));
            return Err(Fault::fail(lines.join("\n")));
        }
        dumped.transpose()?;
        for (evidence, found) in self.evidence.iter_mut().zip(findings).filter(|_| pass.note.is_none()) {
            evidence.merge(found.evidence);
            self.accuracy.max_error = self.accuracy.max_error.max(found.max_error);
            self.accuracy.bound_used = self.accuracy.bound_used.max(found.bound_used);
        }
        self.accepted = outputs;
        Ok(())
    }

    fn rule(&self, index: usize, pass: &InputPass) -> ElementRule {
        let dtype = self.memory.buffer(index).dtype;
        // An integer output beside a floating-point one holds indexes or counts. The tolerance is not for it.
        let beside_floats = self.memory.outputs().any(|other| self.memory.buffer(other).dtype.is_float());
        let exact = !dtype.is_float() && beside_floats;
        ElementRule::new(
            dtype,
            self.problem.tolerance.map(|stated| if exact { Tolerance::Exact } else { stated }),
        )
        .allowing(pass.allowance)
    }

    /// The whole reference of each output for the loaded inputs, without running the variant.
    pub fn references(&mut self, pass: &InputPass) -> Result<Vec<Vec<f64>>, Fault> {
        Ok(self.judge(pass, true)?.into_iter().filter_map(|found| found.reference).collect())
    }

    fn judge(&mut self, pass: &InputPass, keep_reference: bool) -> Result<Vec<Findings>, Fault> {
        // It serves the first run that is judged, which has the ordinary inputs.
        let multiplier = self.multiplier.take().filter(|_| pass.slack.is_none());
        let judge = |index| {
            let before = (self.memory.buffer(index).role == Role::InOut).then(|| self.memory.input(index));
            Judge::new(self.memory.output(index), before, self.rule(index, pass), keep_reference)
        };
        let judges: Vec<Judge> = self.memory.outputs().map(judge).collect();
        let offloaded = multiplier
            .and_then(|mut kernel| offload::answer(self.problem, &self.memory, &mut *kernel, &judges[0]));
        if offloaded.is_none() {
            self.oracle.answer(self.problem, &self.memory, pass.slack, &judges)?;
        }
        let finish = |judge: Judge| {
            let (buffer, found) = (judge.got.buffer, judge.finish());
            let (name, dtype) = (&buffer.name, buffer.dtype);
            match found.unrepresentable.filter(|_| pass.allowance == Allowance::default()) {
                _ if found.compared != buffer.elements() => Err(format!(
                    "the reference gave {} of the {} elements of `{name}`",
                    found.compared,
                    buffer.elements()
                )),
                Some(value) if dtype.size() == 8 && value.abs() > 1e15 => Err(format!(
                    "the reference for `{name}` reaches {value:e}, and only a C++ reference is exact beyond 2^53; narrow the `fill`"
                )),
                Some(value) => Err(format!(
                    "the reference for `{name}` holds {value}, which does not fit in {dtype}; narrow the `fill` or widen the type"
                )),
                None => Ok(found),
            }
        };
        judges.into_iter().map(finish).collect::<Result<_, _>>().map_err(Fault::error)
    }

    /// How this run differed from those that were right.
    fn context(&self, pass: &InputPass) -> Option<String> {
        let cause = match (self.accepted.is_some(), pass.note) {
            (true, _) => {
                "it was right on the same inputs before, so it races or reads memory that it has not written"
            }
            (false, note) => note?,
        };
        Some(format!("this was run {} of the case: {cause}", self.runs))
    }
}
