//! What a user asks of a hunt, and what it tells them as it goes.

use crate::model::problem::{Family, Probe, Problem};
use crate::model::record::CaseResult;
use crate::support::wording::UnknownWord;
use crate::verify::{changes_an_input, families_to_hunt};
use std::collections::BTreeSet;
use std::time::Duration;

pub struct HuntOptions {
    /// How long to search. Shrinking comes on top.
    pub budget: Duration,
    /// The name of the one family to try.
    pub family: Option<String>,
    /// The strength of `family`.
    pub strength: u8,
    /// The name of the one input that gets `family`.
    pub only: Option<String>,
}

pub enum HuntEvent<'a> {
    /// One more draw has ended, this long into the search.
    Drew(Duration),
    /// A failure, as it was first seen.
    Found(&'a CaseResult),
    /// The search is over, and this many failures are being shrunk.
    Shrinking(usize),
}

#[derive(Debug, thiserror::Error)]
pub enum OptionsError {
    #[error(transparent)]
    Unknown(#[from] UnknownWord),
    #[error("'{0}' would change no value with this --only or --strength; leave one of them out")]
    ChangesNothing(String),
}

impl HuntOptions {
    /// Each family that may be tried on `problem`.
    pub(super) fn probes(&self, problem: &Problem) -> Vec<Probe> {
        let only = self.only.as_ref().map(|name| problem.buffers().position(|buffer| buffer.name == *name));
        let is_wanted = |family: &Family| self.family.as_ref().is_none_or(|name| *name == family.to_string());
        let wanted = families(problem).filter(is_wanted).filter(|_| only != Some(None));
        wanted.map(|family| Probe { family, strength: self.strength, only: only.flatten() }).collect()
    }

    /// Refuses a family or an input that none of `problems` has, since the hunt would try nothing in its place.
    pub(super) fn check<'a>(&self, problems: impl Iterator<Item = &'a Problem>) -> Result<(), OptionsError> {
        let Some(family) = &self.family else { return Ok(()) };
        let (mut known, mut inputs) = (BTreeSet::new(), BTreeSet::new());
        let mut changes_something = false;
        for problem in problems {
            changes_something |= self.probes(problem).iter().any(|probe| changes_an_input(problem, *probe));
            known.extend(families(problem).map(|family| family.to_string()));
            inputs
                .extend(problem.buffers().filter(|buffer| buffer.role.is_input()).map(|buffer| &buffer.name));
        }
        match &self.only {
            _ if !known.contains(family) => Err(UnknownWord::new("family", family, known).into()),
            Some(input) if !inputs.contains(input) => Err(UnknownWord::new("input", input, inputs).into()),
            _ if !changes_something => Err(OptionsError::ChangesNothing(family.clone())),
            _ => Ok(()),
        }
    }

    /// The flags that choose `probe` alone.
    pub(super) fn flags_for(probe: Probe, problem: &Problem) -> Vec<String> {
        let input = probe.only.and_then(|index| Some(problem.buffers().nth(index)?.name.clone()));
        let strength = (probe.strength < Probe::FULL).then(|| probe.strength.to_string());
        let flags =
            [("--family", Some(probe.family.to_string())), ("--strength", strength), ("--only", input)];
        flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten().collect()
    }
}

/// A fill that cannot be made has no families. The ordinary passes, which come first, report it.
fn families(problem: &Problem) -> impl Iterator<Item = Family> {
    families_to_hunt(problem).unwrap_or_default().into_iter()
}
