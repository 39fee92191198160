//! Whether a time has changed.

use crate::measure::Estimate;
use crate::model::record::{Comparison, Timing, Verdict};

/// In percent. Two cards of one model differ by up to half of this.
pub const STORED_THRESHOLD: f64 = 3.0;
/// In percent, for two versions timed in turns on one card.
pub const INTERLEAVED_THRESHOLD: f64 = 0.5;

/// Gives `timing` its verdict, from its `ratio` to an `older` time. The whole interval must lie
/// beyond the threshold for a change, or within it for none.
pub fn judge(timing: &mut Timing, older: f64, ratio: Estimate, threshold: f64) {
    let threshold = timing.threshold.unwrap_or(threshold);
    let limit = 1.0 + threshold / 100.0;
    timing.verdict = match ratio {
        _ if !timing.doubts.is_empty() => Verdict::Inconclusive,
        Estimate { low, .. } if low > limit => Verdict::Slower,
        Estimate { high, .. } if high < 1.0 / limit => Verdict::Faster,
        Estimate { low, high, .. } if low >= 1.0 / limit && high <= limit => Verdict::Same,
        _ => Verdict::Inconclusive,
    };
    timing.baseline = Some(Comparison {
        median_us: older,
        ratio: ratio.median,
        low: ratio.low,
        high: ratio.high,
        threshold,
    });
}

/// A slowdown must show twice, or `second` becomes inconclusive. `slower_first` is the first
/// measurement, if that one was slower.
pub fn confirm(slower_first: Option<&Timing>, second: &mut Timing) {
    let (verdict, note) = match (slower_first.map(|first| first.median_us), second.verdict == Verdict::Slower)
    {
        (None, false) => return,
        (Some(first), true) => {
            (Verdict::Slower, format!("confirmed by a second measurement; the first gave {first} µs"))
        }
        (Some(first), false) => (
            Verdict::Inconclusive,
            format!("a first measurement was slower, at {first} µs, and this one does not confirm it"),
        ),
        (None, true) => (Verdict::Inconclusive, "slower in only one of two measurements".to_owned()),
    };
    second.verdict = verdict;
    second.notes.push(note);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{STEADY_CASES, recorded};
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    fn judged(mut timing: Timing, low: f64, high: f64) -> Timing {
        judge(&mut timing, 1.0, Estimate { median: f64::midpoint(low, high), low, high }, 3.0);
        timing
    }

    #[test]
    fn the_whole_interval_decides() {
        for (low, high, verdict) in [
            (1.04, 1.06, Verdict::Slower),
            (1.02, 1.06, Verdict::Inconclusive),
            (0.98, 1.02, Verdict::Same),
            (0.90, 1.10, Verdict::Inconclusive),
            (0.95, 0.99, Verdict::Inconclusive),
            (0.90, 0.96, Verdict::Faster),
            (f64::NAN, f64::NAN, Verdict::Inconclusive),
        ] {
            assert_eq!(judged(Timing::default(), low, high).verdict, verdict, "{low} to {high}");
        }
    }

    #[test]
    fn a_doubt_or_the_tests_own_threshold_comes_first() {
        let doubted = Timing { doubts: vec!["throttled by heat".into()], ..Timing::default() };
        assert_eq!(judged(doubted, 1.5, 1.6).verdict, Verdict::Inconclusive);
        assert_eq!(
            judged(Timing { threshold: Some(10.0), ..Timing::default() }, 1.04, 1.06).verdict,
            Verdict::Same
        );
    }

    #[test]
    fn a_slowdown_must_show_twice() {
        let [slower, same] = [1.1, 1.0].map(|ratio| judged(Timing::default(), ratio, ratio));
        for (first, second, verdict) in [
            (Some(&slower), &slower, Verdict::Slower),
            (Some(&slower), &same, Verdict::Inconclusive),
            (None, &slower, Verdict::Inconclusive),
            (None, &same, Verdict::Same),
        ] {
            let mut second = second.clone();
            confirm(first, &mut second);
            assert_eq!(second.verdict, verdict);
        }
    }

    #[test]
    fn recorded_samples_are_the_same_across_processes_until_they_are_slowed() {
        for case in STEADY_CASES {
            let runs = recorded(case).concat();
            let estimates: Vec<_> = runs.chunks(12).map(|run| Estimate::of(run, 0.01)).collect();
            for ratio in estimates.iter().flat_map(|new| estimates.iter().map(|old| new.over(old))) {
                let verdict = |by: f64| judged(Timing::default(), ratio.low * by, ratio.high * by).verdict;
                assert_eq!([1.0, 1.05].map(verdict), [Verdict::Same, Verdict::Slower], "{case}: {ratio:?}");
            }
        }
    }

    #[test]
    fn noise_and_spikes_raise_no_alarm_and_hide_no_slowdown() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
        let mut estimate = |time: f64| {
            let mut sample =
                || time * random.random_range(0.99..1.01) * if random.random_bool(0.05) { 1.3 } else { 1.0 };
            Estimate::of(&(0..40).map(|_| sample()).collect::<Vec<_>>(), 0.001)
        };
        let mut slower_among_1000 = |factor: f64| {
            let ratios = (0..1000).map(|_| estimate(factor).over(&estimate(1.0)));
            ratios
                .filter(|ratio| judged(Timing::default(), ratio.low, ratio.high).verdict == Verdict::Slower)
                .count()
        };
        assert_eq!(slower_among_1000(1.0), 0);
        assert!(slower_among_1000(1.06) >= 995);
    }
}
