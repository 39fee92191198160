//! Lost coverage: a case that passed, and is now missing, skipped, expected to fail or falling back.

use crate::model::id::CaseId;
use crate::model::record::{CaseResult, LostCase};
use crate::model::status::Status;
use std::collections::{BTreeMap, HashMap};

/// A case that used to pass, and the variant that a plain run took for it.
#[derive(Clone, Debug)]
pub struct Covered {
    pub case: CaseId,
    pub variant: String,
    pub fallback: bool,
}

/// What `results`, all from `device`, no longer cover. A case that now fails is a failure, and is not listed here.
pub fn lost<'a>(
    covered: &[Covered],
    device: &str,
    results: impl Iterator<Item = &'a CaseResult>,
) -> Vec<LostCase> {
    let now: HashMap<&CaseId, &CaseResult> = results
        .filter(|result| !result.alternative && !result.ad_hoc)
        .map(|result| (&result.case, result))
        .collect();
    let mut reasons = BTreeMap::new();
    for before in covered {
        let why = |result: &CaseResult| {
            result
                .message
                .as_deref()
                .and_then(|text| text.lines().next())
                .unwrap_or("no reason given")
                .to_owned()
        };
        let change = match now.get(&before.case) {
            None => "is now missing".to_owned(),
            Some(result) if result.status == Status::Skip => format!("is now skipped: {}", why(result)),
            Some(result) if result.status == Status::Xfail => {
                format!("is now an expected failure: {}", why(result))
            }
            Some(result) if result.fallback && !before.fallback => {
                format!("now falls back to {}", result.variant.as_deref().unwrap_or_default())
            }
            Some(_) => continue,
        };
        reasons.insert(&before.case, format!("passed with {}, and {change}", before.variant));
    }
    reasons
        .into_iter()
        .map(|(case, reason)| LostCase { case: case.clone(), device: device.to_owned(), reason })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_each_way_to_lose_a_case() {
        let now = |status, fallback| {
            vec![CaseResult {
                fallback,
                variant: Some("tiled".into()),
                ..CaseResult::new("s/t/", "hip:0", status)
            }]
        };
        let beside_the_first = CaseResult { alternative: true, ..now(Status::Pass, true).remove(0) };
        for (was_fallback, results, change) in [
            (false, now(Status::Pass, false), None),
            (true, now(Status::Pass, true), None),
            (false, now(Status::Fail, false), None),
            (false, [now(Status::Pass, false), vec![beside_the_first]].concat(), None),
            (false, now(Status::Pass, true), Some("now falls back to tiled")),
            (false, now(Status::Skip, false), Some("is now skipped")),
            (false, now(Status::Xfail, false), Some("is now an expected failure")),
            (true, vec![], Some("is now missing")),
        ] {
            let covered = [Covered { case: "s/t/".into(), variant: "mfma".into(), fallback: was_fallback }];
            let found = lost(&covered, "hip:0", results.iter());
            assert_eq!(found.len(), usize::from(change.is_some()), "{results:?}");
            assert!(found.iter().zip(change).all(|(lost, change)| lost.reason.contains(change)), "{found:?}");
        }
    }
}
