//! Runs one harsh pass, and says what its failure was due to.

use super::advice::explain;
use super::passes::HarshPass;
use crate::model::number::Format;
use crate::model::problem::{Operation, Problem};
use crate::model::status::{Fault, Status};
use crate::support::wording;
use crate::verify::case_runs::CaseRuns;
use crate::verify::memory::{Content, Poison, Random};
use crate::verify::passes::{InputPass, builtin_of};

/// A reference that magnifies the last bit of its inputs this many times is ill-conditioned.
const MAGNIFICATION: f64 = 64.0;

/// Returns a note if finite values missed a stated tolerance.
pub fn run(
    problem: &Problem,
    runs: &mut CaseRuns<'_>,
    pass: &HarshPass,
    random: Random,
) -> Result<Option<String>, Fault> {
    runs.load(&pass.inputs, random)?;
    (runs.wrong, runs.noted) = (Vec::new(), 0);
    let Err(mut fault) = runs.run(&pass.inputs, Poison::Nan, false) else {
        let names: Vec<String> = pass.probes.iter().map(|probe| probe.family.to_string()).collect();
        return Ok((runs.noted > 0).then(|| {
            let count = wording::count(runs.noted, "finite value");
            format!(
                "{count} missed the stated tolerance on harsh inputs ({}), which it was not chosen for",
                names.join(", ")
            )
        }));
    };
    // After a crash the device cannot run anything more.
    if fault.status == Status::Fail {
        pass.singles.iter().try_for_each(|single| run(problem, runs, single, random).map(drop))?;
    }
    fault.message = format!("{}\n{}", fault.message, explain(problem, pass));
    if pass.singles.is_empty() && is_ill_conditioned(problem, runs, &pass.inputs, random) {
        fault.message += "\nthis may be only an ill-conditioned input: changing the last bit of the inputs moves the reference about as far";
    }
    Err(fault)
}

/// Whether the reference itself is unstable at most of the wrong elements. A derived bound allows for that already.
fn is_ill_conditioned(problem: &Problem, runs: &mut CaseRuns<'_>, pass: &InputPass, random: Random) -> bool {
    let only_moves_values = builtin_of(problem).is_some_and(|builtin| {
        matches!(
            builtin.operation,
            Operation::Convert
                | Operation::Transpose
                | Operation::Max
                | Operation::Histogram
                | Operation::ArgMax { .. }
                | Operation::TopK { .. }
        )
    });
    let wrong = std::mem::take(&mut runs.wrong);
    let floats =
        problem.buffers().filter(|buffer| buffer.role.is_input()).filter_map(|buffer| buffer.dtype.format());
    let last_bit = floats.map(Format::unit_roundoff).reduce(f64::max);
    let Some(last_bit) =
        last_bit.filter(|_| problem.tolerance.is_some() && !only_moves_values && !wrong.is_empty())
    else {
        return false;
    };
    let mut nudged = pass.clone();
    for (content, _) in
        nudged.contents.iter_mut().zip(problem.buffers()).filter(|(_, buffer)| buffer.dtype.is_float())
    {
        *content = content.take().map(|content| Content::Nudged(Box::new(content)));
    }
    let Ok(references) = runs.load(&nudged, random).and_then(|()| runs.references(&nudged)) else {
        return false;
    };
    let is_unstable = wrong.iter().zip(&references).flat_map(|(wrong, reference)| {
        wrong.iter().map(|wrong| {
            let (moved, size) = ((reference[wrong.index] - wrong.expected).abs(), wrong.expected.abs());
            moved > MAGNIFICATION * last_bit * size
                && 4.0 * moved >= (wrong.got - wrong.expected).abs().min(size)
        })
    });
    let (unstable, stable): (Vec<bool>, Vec<bool>) = is_unstable.partition(|is_unstable| *is_unstable);
    unstable.len() > stable.len()
}
