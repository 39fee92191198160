//! What is being looked for, and whether one result shows it.

use crate::measure::Estimate;
use crate::model::record::{CaseResult, Timing};
use crate::model::status::Status;
use crate::results::baseline::INTERLEAVED_THRESHOLD;
use crate::suite::Command;
use serde::Serialize;

/// A command's two versions cannot be timed in turns, so their ratio is taken to be this much less certain.
const APART: f64 = 1.01;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symptom {
    Failure(Status),
    /// The case is now missing, skipped, expected to fail, or falling back.
    Lost {
        fell_back: bool,
    },
    /// The time at the bad end, over that at the good one.
    Time(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Good,
    Bad,
    /// It does not build, or does not run the case.
    PassedOver,
    /// Its time fits both ends.
    Unclear,
}

impl Symptom {
    /// The difference in status between the ends. `None` unless the good one passes.
    pub fn between(good: &CaseResult, bad: Option<&CaseResult>) -> Option<Self> {
        let lost = |fell_back| Some(Self::Lost { fell_back });
        match bad.map(|bad| (bad.status, bad.fallback)) {
            _ if good.status != Status::Pass => None,
            None | Some((Status::Skip | Status::Xfail, _)) => lost(false),
            Some((Status::Pass, true)) if !good.fallback => lost(true),
            Some((Status::Pass | Status::Xpass | Status::NotRun, _)) => None,
            Some((status, _)) => Some(Self::Failure(status)),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Failure(_) => "failure",
            Self::Lost { .. } => "lost",
            Self::Time(ratio) if ratio > 1.0 => "slower",
            Self::Time(_) => "faster",
        }
    }

    /// `result` is `None` at a commit without the case. `ratio` is its time over the good end's.
    pub fn judge(self, result: Option<&CaseResult>, ratio: Option<Estimate>) -> Verdict {
        let status = result.map_or(Status::Skip, |result| result.status);
        let bad_if = |is_bad| if is_bad { Verdict::Bad } else { Verdict::Good };
        match (self, status) {
            (Self::Failure(Status::Error), Status::Error) => Verdict::Bad,
            (Self::Failure(_), Status::Pass | Status::Xpass) => Verdict::Good,
            (Self::Failure(Status::Error), Status::Fail | Status::Xfail) => Verdict::Good,
            (Self::Failure(_), Status::Fail | Status::Crash | Status::Timeout | Status::Xfail) => {
                Verdict::Bad
            }
            (Self::Lost { fell_back: true }, Status::Pass) => {
                bad_if(result.is_some_and(|result| result.fallback))
            }
            (Self::Lost { fell_back: false }, Status::Skip | Status::Xfail) => Verdict::Bad,
            (
                Self::Lost { fell_back: false },
                Status::Pass | Status::Fail | Status::Crash | Status::Timeout,
            ) => Verdict::Good,
            (Self::Time(total), Status::Pass) => match ratio {
                None => Verdict::PassedOver,
                Some(_) if is_doubted(result) => Verdict::Unclear,
                // The whole interval must lie nearer to one end than to the other.
                Some(ratio) => {
                    side(ratio, total.sqrt()).map_or(Verdict::Unclear, |above| bad_if(above == (total > 1.0)))
                }
            },
            _ => Verdict::PassedOver,
        }
    }
}

/// Whether all of `ratio` lies above `level`, or all below it.
fn side(ratio: Estimate, level: f64) -> Option<bool> {
    (ratio.low > level || ratio.high < level).then_some(ratio.low > level)
}

fn is_doubted(result: Option<&CaseResult>) -> bool {
    result.and_then(|result| result.timing.as_ref()).is_some_and(|timing| !timing.doubts.is_empty())
}

/// Whether `ratio`, which `result` gave, is a change beyond doubt.
pub fn is_a_change(result: &CaseResult, ratio: Estimate) -> bool {
    let least = 1.0 + INTERLEAVED_THRESHOLD / 100.0;
    !is_doubted(Some(result)) && (ratio.low > least || ratio.high < 1.0 / least)
}

/// The time of `result` over the older version's. A command is set against the `older` result instead.
pub fn ratio(result: &CaseResult, older: Option<&CaseResult>) -> Option<Estimate> {
    let timing = result.timing.as_ref()?;
    if !is_command(result) {
        return timing.baseline.map(|older| Estimate {
            median: older.ratio,
            low: older.low,
            high: older.high,
        });
    }
    let alike = |older: &&Timing| (&older.method, &older.inputs) == (&timing.method, &timing.inputs);
    let ratio = Estimate::from(timing).over(&older?.timing.as_ref().filter(alike)?.into());
    Some(Estimate { low: ratio.low / APART, high: ratio.high * APART, ..ratio })
}

pub fn is_command(result: &CaseResult) -> bool {
    result.variant.as_deref() == Some(Command::VARIANT)
}

#[cfg(test)]
mod tests {
    use super::*;
    use Verdict::*;

    #[test]
    fn a_commit_is_good_or_bad_only_if_it_shows_that() {
        let (fails, unbuilt) = (Symptom::Failure(Status::Fail), Symptom::Failure(Status::Error));
        let (lost, slower, faster) =
            (Symptom::Lost { fell_back: false }, Symptom::Time(1.04), Symptom::Time(0.5));
        for (symptom, status, interval, expected) in [
            (fails, Some(Status::Pass), None, Good),
            (fails, Some(Status::Crash), None, Bad),
            (fails, Some(Status::Xfail), None, Bad),
            (fails, Some(Status::Error), None, PassedOver),
            (fails, Some(Status::Skip), None, PassedOver),
            (fails, None, None, PassedOver),
            (unbuilt, Some(Status::Error), None, Bad),
            (unbuilt, Some(Status::Fail), None, Good),
            (lost, None, None, Bad),
            (lost, Some(Status::Error), None, PassedOver),
            (slower, Some(Status::Pass), Some([0.99, 1.015]), Good),
            (slower, Some(Status::Pass), Some([1.025, 1.05]), Bad),
            (slower, Some(Status::Pass), Some([1.0, 1.03]), Unclear),
            (slower, Some(Status::Pass), None, PassedOver),
            (slower, Some(Status::Fail), None, PassedOver),
            (faster, Some(Status::Pass), Some([0.49, 0.51]), Bad),
            (faster, Some(Status::Pass), Some([0.99, 1.01]), Good),
        ] {
            let result = status.map(|status| CaseResult::new("s/t/", "hip:0", status));
            let ratio = interval.map(|[low, high]| Estimate { median: f64::midpoint(low, high), low, high });
            assert_eq!(
                symptom.judge(result.as_ref(), ratio),
                expected,
                "{symptom:?} {status:?} {interval:?}"
            );
        }
    }

    #[test]
    fn a_time_in_doubt_decides_nothing() {
        let timing = Some(Timing { doubts: vec!["throttled by heat".into()], ..Timing::default() });
        let result = CaseResult { timing, ..CaseResult::new("s/t/", "hip:0", Status::Pass) };
        let ratio = Estimate { median: 1.1, low: 1.1, high: 1.1 };
        assert_eq!(Symptom::Time(1.1).judge(Some(&result), Some(ratio)), Unclear);
        assert!(!is_a_change(&result, ratio));
    }
}
