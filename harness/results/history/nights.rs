//! Which records make up one night.

use super::order::{natural, sort_versions};
use crate::model::record::Record;
use jiff::{SignedDuration, Timestamp};
use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;

/// Runs of one label that start within this of the first always belong together.
pub(super) const SESSION: SignedDuration = SignedDuration::from_hours(12);
/// How far two clocks may differ before one of them is wrong.
const DRIFT: SignedDuration = SignedDuration::from_mins(5);
/// An imported day is read as UTC, and may have begun this much sooner where it was written.
const EARLIEST_ZONE: SignedDuration = SignedDuration::from_hours(14);

/// Whether `date` is in the future.
pub(super) fn is_ahead(date: Timestamp) -> bool {
    date.duration_since(Timestamp::now()) > DRIFT
}

/// Whether `record` is dated in the future.
pub fn is_misdated(record: &Record) -> bool {
    let zone = if record.command == "import" { EARLIEST_ZONE } else { SignedDuration::ZERO };
    record.date.and_then(|date| date.checked_sub(zone).ok()).is_some_and(is_ahead)
}

/// Groups `runs`, each a label and a date, into nights in the order of the charts.
///
/// A label's runs make one night until a later session repeats some of their `work`. So a commit that is
/// tested for a week makes seven nights, and a release that each machine runs on another day makes one.
pub fn group<W: Eq + Hash>(
    runs: &[(&str, Option<Timestamp>)],
    work: impl Fn(usize) -> Vec<W>,
) -> Vec<Vec<usize>> {
    let mut by_date: Vec<usize> = (0..runs.len()).collect();
    by_date.sort_by_key(|run| runs[*run].1);
    let mut labels: BTreeMap<&str, Vec<Vec<usize>>> = BTreeMap::new();
    for run in by_date {
        let (label, date) = runs[run];
        let sessions = labels.entry(label).or_default();
        let is_near = |first: Option<Timestamp>| {
            first == date || first.zip(date).is_some_and(|(first, date)| date.duration_since(first) < SESSION)
        };
        match sessions.last_mut() {
            Some(session) if is_near(runs[session[0]].1) => session.push(run),
            _ => sessions.push(vec![run]),
        }
    }
    let mut nights: Vec<Vec<usize>> = Vec::new();
    for sessions in labels.into_values() {
        let mut done: Option<HashSet<W>> = None;
        for session in sessions {
            let fresh: HashSet<W> = session.iter().flat_map(|run| work(*run)).collect();
            match (&mut done, nights.last_mut()) {
                (Some(done), Some(night)) if done.is_disjoint(&fresh) => {
                    done.extend(fresh);
                    night.extend(session);
                }
                _ => {
                    done = Some(fresh);
                    nights.push(session);
                }
            }
        }
    }
    nights.sort_by_cached_key(|night| (runs[night[0]].1, natural(runs[night[0]].0)));
    let mut labelled: Vec<_> = nights.into_iter().map(|night| (runs[night[0]].0, night)).collect();
    sort_versions(&mut labelled, |night| night.0);
    labelled.into_iter().map(|night| night.1).collect()
}

/// Which of `nights` a run of ad hoc cases is filed with.
/// It is the last of its label that had begun by then or began in the same session, or else the first.
pub fn filed_with(
    runs: &[(&str, Option<Timestamp>)],
    nights: &[Vec<usize>],
    (label, date): (&str, Option<Timestamp>),
) -> Option<usize> {
    let start = |night: &usize| runs[nights[*night][0]];
    let labelled = || (0..nights.len()).filter(|night| start(night).0 == label);
    let had_begun = |night: &usize| {
        start(night).1.zip(date).is_none_or(|(start, date)| start.duration_since(date) < SESSION)
    };
    labelled().filter(had_begun).max_by_key(start).or_else(|| labelled().min_by_key(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each run is a label, an hour and the box that ran.
    fn nights(runs: &[(&str, i64, char)]) -> Vec<Vec<usize>> {
        let dated: Vec<_> =
            runs.iter().map(|run| (run.0, Timestamp::from_second(run.1 * 3600).ok())).collect();
        group(&dated, |run| vec![runs[run].2])
    }

    #[test]
    fn a_label_that_is_run_again_starts_a_night() {
        let runs = [("abc", 0, 'a'), ("abc", 1, 'b'), ("abc", 24, 'a'), ("abc", 48, 'b'), ("abc", 49, 'a')];
        assert_eq!(nights(&runs), [vec![0, 1], vec![2], vec![3, 4]]);
    }

    #[test]
    fn a_release_is_one_night_whenever_each_box_gets_to_it() {
        let runs = [("6.10", 0, 'a'), ("6.9", 30, 'a'), ("6.10", 90, 'b'), ("6.10", 91, 'b')];
        assert_eq!(nights(&runs), [vec![1], vec![0, 2, 3]]);
    }
}
