//! One interface to every kind of reference.

use super::closure::{self, Closure};
use super::source::Compiled;
use super::{Closures, arrays, builtin};
use crate::model::problem::{Builtin, Problem, PythonFunction, Reference, Tolerance};
use crate::model::status::Fault;
use crate::toolchain::compile::Cache;
use crate::verify::judge::Judge;
use crate::verify::memory::{Memory, check_room};
use std::collections::BTreeMap;
use std::collections::hash_map::{Entry, HashMap};
use std::path::PathBuf;

/// A reference that is built and checked, and can compute the expected outputs.
#[derive(Clone, Copy)]
pub enum Oracle<'a> {
    Builtin(&'a Builtin),
    Source(&'a Compiled),
    Closure(&'a str, &'a Closure),
    Python(&'a PythonFunction),
    Files(&'a BTreeMap<String, PathBuf>),
}

/// The references that a process has built or been given.
pub struct Oracles {
    cache: Cache,
    closures: Closures,
    compiled: HashMap<(PathBuf, String, Vec<PathBuf>), Compiled>,
}

impl Oracles {
    pub fn new(cache: Cache, closures: Closures) -> Self {
        Self { cache, closures, compiled: HashMap::new() }
    }

    pub fn get<'a>(&'a mut self, problem: &'a Problem) -> Result<Oracle<'a>, Fault> {
        let limits = match problem.tolerance {
            None => match problem.reference {
                Reference::Builtin(_) => [0.0; 2],
                Reference::Source { .. }
                | Reference::Closure(_)
                | Reference::Python(_)
                | Reference::Files(_) => {
                    return Err(Fault::error(
                        "only a built-in reference has a derived bound; give the test a `tolerance`",
                    ));
                }
            },
            Some(Tolerance::Exact) => [0.0; 2],
            Some(Tolerance::Ulps(ulps)) => [ulps; 2],
            Some(Tolerance::Relative { rtol, atol }) => [rtol, atol],
        };
        if let Some(limit) = limits.iter().find(|limit| !(0.0..f64::INFINITY).contains(*limit)) {
            return Err(Fault::error(format!(
                "the tolerance holds {limit}; it must be finite and not negative"
            )));
        }
        Ok(match &problem.reference {
            Reference::Builtin(builtin) => Oracle::Builtin(builtin),
            Reference::Python(function) => {
                arrays::check_python(function, problem).map(|()| Oracle::Python(function))?
            }
            Reference::Files(files) => Oracle::Files(files),
            Reference::Closure(name) => Oracle::Closure(name, self.closures.get(name)?),
            Reference::Source { source, function, include } => {
                let compiled = match self.compiled.entry((source.clone(), function.clone(), include.clone()))
                {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => {
                        new.insert(Compiled::build(source, function, include, &self.cache)?)
                    }
                };
                compiled.check(&problem.args)?;
                Oracle::Source(compiled)
            }
        })
    }
}

impl Oracle<'_> {
    /// Gives each of `judges`, one for each output, its reference. `slack` replaces the derived bound.
    pub fn answer(
        self,
        problem: &Problem,
        memory: &Memory,
        slack: Option<f64>,
        judges: &[Judge],
    ) -> Result<(), Fault> {
        let room = || {
            let elements: f64 = memory.buffers().map(|(_, buffer)| buffer.elements() as f64).sum();
            check_room(16.0 * elements, "the reference's f64 arrays")
        };
        match self {
            Self::Builtin(bound) => builtin::answer(bound, problem, memory, slack, judges),
            Self::Source(compiled) => room().and_then(|()| compiled.answer(problem, memory, judges)),
            Self::Python(function) => {
                room().and_then(|()| arrays::answer_from_python(function, memory, judges))
            }
            Self::Files(files) => room().and_then(|()| arrays::answer_from_files(files, judges)),
            Self::Closure(name, body) => {
                room().and_then(|()| closure::answer(name, body, problem, memory, judges))
            }
        }
    }

    /// A quick check that the outputs are right. After `false`, `answer` must decide.
    pub fn confirms(self, problem: &Problem, memory: &Memory, slack: Option<f64>) -> bool {
        match self {
            Self::Builtin(bound) => {
                slack.is_some_and(|slack| builtin::confirms(bound, problem, memory, slack))
            }
            Self::Source(_) | Self::Closure(..) | Self::Python(_) | Self::Files(_) => false,
        }
    }
}
