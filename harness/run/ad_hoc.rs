//! The cases that `--case` asks for, which no suite need list.

use super::Suites;
use crate::suite::{Case, CaseList, Filter, Overrides, Purpose, Test};
use crate::support::exit::ExitError;
use crate::support::memory::MemoryWatch;
use crate::support::wording;
use std::collections::BTreeSet;

/// Each case that `filter` chooses, with `given` in place of its own parameters. Never empty.
///
/// A filter may match the listed case or the new one, so that `--exact` can name a result to run again.
/// A test that cannot take `given` is left out, and `note` is told. It is an error if a filter then chooses nothing.
pub fn cases<'a>(
    suites: &'a Suites,
    filter: &Filter,
    given: &Overrides,
    note: &dyn Fn(String),
) -> Result<Vec<(&'a Test, Case)>, ExitError> {
    let listed = |test: &'a Test| if test.cases.is_empty() { &test.bench } else { &test.cases };
    let mut memory = MemoryWatch::new(suites.tests().map(|test| listed(test).len()).sum());
    let (mut cases, mut matched, mut unfit) = (Vec::new(), Vec::new(), Vec::new());
    for test in suites.tests() {
        let (mut list, mut chosen) = (CaseList::default(), BTreeSet::new());
        for old in listed(test) {
            memory.count_one()?;
            let is_chosen = filter.chooses(&old.id);
            match given.apply(old).map(|new| list.add(new)) {
                Ok(index) if is_chosen || filter.chooses(&list.cases[index].id) => {
                    chosen.insert(index);
                    matched.push(old.id.as_str());
                }
                Err(_) if is_chosen => unfit.push(old),
                _ => {}
            }
        }
        cases.extend(chosen.into_iter().map(|index| (test, list.cases[index].clone())));
    }
    matched.extend(cases.iter().map(|(_, case)| case.id.as_str()));
    let idle = filter.unmatched_pattern(&matched);
    if cases.is_empty() || idle.is_some() {
        let idle = filter.only(idle);
        let wanted = unfit.iter().filter(|case| idle.chooses(&case.id));
        let nearest = wanted.min_by_key(|case| given.missing_from(case));
        if let Some((case, Err(error))) = nearest.map(|case| (case, given.apply(case))) {
            return Err(ExitError::usage(format!("--case does not fit {}: {error}", case.id.test())));
        }
        let unmatched = suites.cases(&idle, &[Purpose::Run]).err();
        return Err(unmatched.unwrap_or_else(|| ExitError::machine("nothing ran: no case was chosen")));
    }
    let mut left_out: BTreeSet<&str> = unfit.iter().map(|case| case.id.test()).collect();
    cases.iter().for_each(|(test, _)| _ = left_out.remove(test.id.as_str()));
    if let Some(first) = left_out.first() {
        note(format!(
            "leaving out {} that --case does not fit, such as {first}",
            wording::count(left_out.len(), "test")
        ));
    }
    Ok(cases)
}
