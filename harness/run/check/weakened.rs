//! How a patch has made it easier for a case to pass.

use super::files::Patch;
use crate::model::problem::{Buffer, Domain, Fill, Reference, Tolerance};
use crate::plan::Job;

/// The first way in which `new` is judged more mildly than `old`.
pub fn check(old: &Job, new: &Job) -> Option<&'static str> {
    let buffers = || {
        let namesake = |was: &Buffer| new.problem.buffers().find(|is| is.name == was.name);
        old.problem.buffers().filter_map(move |was| Some((was, namesake(was)?)))
    };
    let ways = [
        (is_looser(old.problem.tolerance, new.problem.tolerance), "its tolerance is looser"),
        (
            new.unchecked.iter().any(|check| !old.unchecked.contains(check)),
            "`unchecked` turns off a check that it had",
        ),
        (buffers().any(|(was, is)| is_narrower(was, is)), "its inputs have a narrower domain"),
        (
            buffers().any(|(was, is)| was.special.iter().any(|value| !is.special.contains(value))),
            "it gets fewer `special` values",
        ),
    ];
    ways.into_iter().find(|(holds, _)| *holds).map(|(_, how)| how)
}

/// A change to the answers may be right, but then a pass says only that the kernel agrees with them.
pub fn has_other_answers(patch: &Patch, old: &Job, new: &Job) -> bool {
    let is_changed =
        |file: &std::path::PathBuf| file.canonicalize().is_ok_and(|real| patch.files.contains(&real));
    let (was, is) = (&old.problem.reference, &new.problem.reference);
    std::mem::discriminant(was) != std::mem::discriminant(is)
        || old.problem.arithmetic.accumulator != new.problem.arithmetic.accumulator
        || match is {
            Reference::Builtin(_) | Reference::Closure(_) => was != is,
            Reference::Source { source, .. } => is_changed(source),
            Reference::Python(function) => is_changed(&function.source),
            Reference::Files(files) => files.values().any(is_changed),
        }
}

/// Two tolerances of different kinds cannot be compared, so the new one counts as looser.
fn is_looser(old: Option<Tolerance>, new: Option<Tolerance>) -> bool {
    match (old, new) {
        (_, Some(Tolerance::Exact)) => false,
        (Some(Tolerance::Ulps(was)), Some(Tolerance::Ulps(is))) => is > was,
        (
            Some(Tolerance::Relative { rtol, atol }),
            Some(Tolerance::Relative { rtol: new_rtol, atol: new_atol }),
        ) => new_rtol > rtol || new_atol > atol,
        _ => old != new,
    }
}

fn is_narrower(old: &Buffer, new: &Buffer) -> bool {
    let is_open =
        |buffer: &Buffer| buffer.domain.map_or(buffer.fill == Fill::Seeded, |domain| domain == Domain::Any);
    match (old.domain, new.domain) {
        (Some(Domain::Range { low, high }), Some(Domain::Range { low: from, high: to })) => {
            from > low || to < high
        }
        (Some(_), None) => !is_open(new),
        _ => is_open(old) && !is_open(new),
    }
}
