//! The times that a comparison of two records leaves unchecked.

use crate::model::id::CaseId;
use crate::model::record::{CaseResult, Timing};
use crate::model::status::Status;
use serde::Serialize;
use std::collections::{HashMap, HashSet};

/// A result that passes, was timed in at least one of the records, and whose time was not compared.
#[derive(Debug, Serialize)]
pub struct Uncompared {
    pub case: CaseId,
    pub device: String,
    pub variant: Option<String>,
    pub reason: String,
    /// It leaves the comparison incomplete. A time that is new or in doubt does so only if no other was compared.
    pub incomplete: bool,
}

fn is_compared(result: &CaseResult) -> bool {
    result.timing.as_ref().is_some_and(|timing| timing.baseline.is_some() && timing.doubts.is_empty())
}

/// `before` and `now` are one device's results in the two records. `now` has been judged against `before`.
pub(super) fn uncompared(before: &[&CaseResult], now: &[&CaseResult]) -> Vec<Uncompared> {
    let timed = || before.iter().filter_map(|result| Some((result, result.timing.as_ref()?)));
    let by_build: HashMap<_, &Timing> =
        timed().map(|(result, timing)| (result.key().on_any_device(), timing)).collect();
    let by_case: HashMap<_, &Timing> = timed().map(|(result, timing)| (&result.case, timing)).collect();
    let compared: HashSet<&CaseId> =
        now.iter().filter(|result| is_compared(result)).map(|result| &result.case).collect();
    let open = now.iter().filter(|result| result.status == Status::Pass && !is_compared(result));
    let found = open.filter_map(|result| {
        let other_build = by_case.get(&result.case).filter(|_| !compared.contains(&result.case));
        let old = by_build.get(&result.key().on_any_device()).or(other_build);
        let in_doubt =
            |which: &str, timing: &Timing| format!("the {which} time is in doubt: {}", timing.doubts[0]);
        let (reason, is_excused) = match (old, &result.timing) {
            (None, None) => return None,
            (None, Some(_)) => ("the older run did not time it".to_owned(), true),
            (Some(_), None) => ("the newer run did not time it".to_owned(), false),
            (Some(old), Some(_)) if !old.doubts.is_empty() => (in_doubt("older", old), true),
            (Some(_), Some(new)) if new.baseline.is_some() => (in_doubt("newer", new), true),
            (Some(_), Some(new)) => {
                let other = || "the older run timed another build of it".to_owned();
                (new.notes.first().cloned().unwrap_or_else(other), false)
            }
        };
        let (case, device, variant) = (result.case.clone(), result.device.clone(), result.variant.clone());
        Some(Uncompared { case, device, variant, reason, incomplete: !is_excused || compared.is_empty() })
    });
    found.collect()
}
