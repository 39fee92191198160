//! Tries both ends, to learn which result differs between them and how.

use super::outcome::percent;
use super::symptom::{Symptom, is_a_change, ratio};
use super::trials::{NoRecord, Results, Trials};
use crate::measure::Estimate;
use crate::model::id::CaseId;
use crate::model::record::CaseResult;
use crate::model::status::Status;
use crate::support::exit::ExitError;

/// How often a time is taken before noise is blamed.
pub const ATTEMPTS: usize = 3;

/// What the search follows.
pub struct Quarry {
    pub symptom: Symptom,
    /// Its result at the good end.
    pub good: CaseResult,
    /// It is tried with `bench`, and not with `run`.
    pub is_timed: bool,
    /// What the bad end gave, in a few words.
    pub detail: String,
}

/// Leaves `trials` set to the one case and device that show the symptom.
pub fn quarry(trials: &mut Trials, case: &CaseId, [good, bad]: [&str; 2]) -> Result<Quarry, ExitError> {
    let (mut reasons, mut absences) = (Vec::new(), Vec::new());
    for is_timed in [false, true] {
        let against = is_timed.then_some(good);
        let before = match find_case(trials, case, good, against)? {
            Ok(results) => results,
            Err(cause) => {
                let reason = format!("`{}` at {good:.10}: {cause}", if is_timed { "bench" } else { "run" });
                if matches!(cause, NoRecord::Absent(_)) {
                    absences.push(reason);
                    continue;
                }
                reasons.push(reason);
                break;
            }
        };
        let mut seen = Vec::new();
        for _ in 0..if is_timed { ATTEMPTS } else { 1 } {
            let after = match trials.run(bad, against)? {
                Err(NoRecord::Broken(cause)) => {
                    return Err(ExitError::machine(format!(
                        "the bad end, {bad:.10}, cannot be tried: {cause}"
                    )));
                }
                after => after.unwrap_or_default(),
            };
            seen.clear();
            for good in before.iter().filter_map(|result| pick(&before, result)) {
                let bad = pick(&after, good);
                let ratio = bad.and_then(|bad| ratio(bad, Some(good)));
                let change = bad.zip(ratio).filter(|(bad, ratio)| is_a_change(bad, *ratio));
                let time = change.map(|(_, ratio)| Symptom::Time(ratio.median));
                if let Some(symptom) = Symptom::between(good, bad).or(time) {
                    trials.device = Some(good.device.clone());
                    return Ok(Quarry { symptom, good: good.clone(), is_timed, detail: detail(bad, ratio) });
                }
                let (at_good, at_bad) = (detail(Some(good), None), detail(bad, ratio));
                seen.push(format!(
                    "{} on {}: {at_good} at the good end, and {at_bad} at the bad one",
                    good.case, good.device
                ));
            }
        }
        reasons.append(&mut seen);
        if before.iter().all(|result| result.simulated || result.status.is_failure()) {
            break;
        }
    }
    Err(ExitError::machine(format!(
        "there is nothing to bisect: the good end must pass, and the bad one must fail, lose the case, or differ in time \
         beyond the noise on a card\n{}",
        if reasons.is_empty() { absences } else { reasons }.join("\n")
    )))
}

/// The results of `case` at `commit`. It is an id, a test that a command reports, or else a filter.
fn find_case(
    trials: &mut Trials,
    case: &CaseId,
    commit: &str,
    against: Option<&str>,
) -> Result<Results, ExitError> {
    for id in case.lineage().filter(|id| id.matches('/').count() >= 2) {
        trials.filter = ["--exact", "--", id].map(str::to_owned).into();
        match trials.run(commit, against)? {
            Err(NoRecord::Absent(_)) => {}
            Err(broken) => return Ok(Err(broken)),
            Ok(mut results) => {
                results
                    .retain(|result| result.case == *case || result.status.is_failure() && result.case == id);
                if !results.is_empty() {
                    return Ok(Ok(results));
                }
            }
        }
    }
    trials.filter = vec!["--".to_owned(), case.to_string()];
    trials.run(commit, against)
}

/// The worst of `results` with the case and device of `like`. A command that failed stands for a test that it lacks.
pub fn pick<'a>(results: &'a [CaseResult], like: &CaseResult) -> Option<&'a CaseResult> {
    let here = || results.iter().filter(|result| result.device == like.device);
    let own = here().filter(|result| result.case == like.case).min_by_key(|result| result.status.is_ok());
    own.or_else(|| {
        here().find(|result| result.status.is_failure() && like.case.lineage().any(|id| result.case == id))
    })
}

pub fn detail(result: Option<&CaseResult>, ratio: Option<Estimate>) -> String {
    let Some(result) = result else { return "no such case".to_owned() };
    let doubts = result.timing.iter().flat_map(|timing| &timing.doubts).map(|doubt| format!("; {doubt}"));
    match (ratio, &result.message) {
        (Some(Estimate { median, low, high }), _) => {
            format!(
                "{}, between {} and {}{}",
                percent(median),
                percent(low),
                percent(high),
                String::from_iter(doubts)
            )
        }
        (None, Some(message)) if result.status != Status::Pass => {
            format!("{}: {:.100}", result.status, message.lines().next().unwrap_or_default())
        }
        (None, _) => {
            let variant = result.variant.as_deref().unwrap_or_default();
            let notes = result.timing.iter().flat_map(|timing| &timing.notes).map(|note| format!("; {note}"));
            format!("{} with {variant}{}", result.status, String::from_iter(notes))
        }
    }
}
