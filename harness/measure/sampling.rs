//! Decides when the warm-up is over and when there are enough samples. It sees the GPU only as a [`Clock`].

use super::statistics::{Estimate, drift, fewest_samples, median};
use crate::model::status::Fault;
use std::time::Duration;

/// Drift shows only if each third of the samples has three.
const FEWEST_SAMPLES: usize = 9;
/// A few samples can lie close together by chance, or inside a brief disturbance. So with fewer than this, the interval
/// must be half as wide, and the window before them must agree as closely.
const ENOUGH_SAMPLES: usize = 16;
const MOST_SAMPLES: usize = 10_000;
/// Each round that is enqueued at once needs events of its own.
const LARGEST_BATCH: usize = 256;
/// An interval this narrow ends the sampling.
const TIGHT: f64 = 0.005;
/// The same for the ratio of a pair, whose threshold is finer.
const TIGHT_RATIO: f64 = 0.003;
/// A warm-up goes on while each window is this much faster than the one before.
const STILL_WARMING: f64 = 0.005;
const DRIFTING: f64 = 0.02;
/// With more than this share of samples impossible, the rest are not to be believed either.
const MOST_REJECTED: f64 = 0.25;

/// A sustained time is the median of at least this many spells, which follow half as many that do not count.
const SPELLS: usize = 20;
const SPELL: Duration = Duration::from_millis(100);

/// A source of samples.
pub trait Clock {
    /// Takes `count` rounds. A round has each contender's time for one iteration, in microseconds.
    fn rounds(&mut self, count: usize) -> Result<Vec<Vec<f64>>, Fault>;
    /// Wall time since any fixed moment.
    fn now(&self) -> Duration;
}

pub struct Limits {
    /// The time over which a warm-up must stop gaining.
    pub window: Duration,
    pub budget: Duration,
    pub risk: f64,
    /// A card that settles at a lower speed, as at its power limit, raises no doubt.
    pub may_slow_down: bool,
}

/// What sampling found.
#[derive(Debug)]
pub struct Sampled {
    /// For each contender.
    pub times: Vec<Estimate>,
    /// The first contender over the second, if there are two.
    pub ratio: Option<Estimate>,
    pub count: usize,
    pub rejected: usize,
    pub doubts: Vec<String>,
}

/// Warms up, then samples until the interval is tight and steady or the budget ends.
pub fn sample(clock: &mut dyn Clock, limits: &Limits) -> Result<Sampled, Fault> {
    let mut source = CheckedClock { clock, taken: 0, rejected: 0 };
    let WarmUp { earlier, mut rounds, settled } = warm_up(&mut source, limits)?;
    let mut doubts =
        Vec::from_iter((!settled).then(|| "still speeding up when the warm-up's time ended".to_owned()));
    let (start, before) = (source.clock.now(), median(&watched(&earlier)));
    let at_first = Estimate::of(&watched(&rounds), limits.risk);
    loop {
        let (paired, watched) = (rounds[0].len() == 2, watched(&rounds));
        let (estimate, drift) = (Estimate::of(&watched, limits.risk), drift(&watched));
        let drifting = drift.abs() > DRIFTING;
        let step = (before / estimate.median - 1.0).abs();
        let width =
            if rounds.len() < ENOUGH_SAMPLES { 2.0 * estimate.spread().max(step) } else { estimate.spread() };
        let tight = width <= if paired { TIGHT_RATIO } else { TIGHT };
        if (tight && !drifting) || source.clock.now() - start >= limits.budget || rounds.len() >= MOST_SAMPLES
        {
            if drifting {
                doubts.push(format!("drifted by {:+.1}% while it was sampled", drift * 100.0));
            } else if !limits.may_slow_down && !paired && estimate.low > at_first.high * (1.0 + DRIFTING) {
                // The sensors cannot be relied on here, since they report a power limit late.
                doubts.push(format!(
                    "settled {:.1}% above its first samples; if that is the power limit, --allow-power-limit accepts it",
                    (estimate.median / at_first.median - 1.0) * 100.0
                ));
            }
            return Ok(source.conclude(&rounds, limits.risk, doubts));
        }
        let more = source.take(rounds.len() / 2)?;
        if drifting {
            // The card may have settled since, and then the oldest samples only mislead.
            rounds.drain(..more.len());
        }
        rounds.extend(more);
    }
}

/// Keeps the card under load for seconds. At its power limit the clocks never settle, so each sample is the mean
/// over a spell, and their swings widen the interval instead of counting as drift.
pub fn sustain(clock: &mut dyn Clock, risk: f64) -> Result<Sampled, Fault> {
    let mut source = CheckedClock { clock, taken: 0, rejected: 0 };
    let spell = |_| {
        let rounds = source.take_for(SPELL, 1)?;
        let mean = |index: usize| rounds.iter().map(|round| round[index]).sum::<f64>() / rounds.len() as f64;
        Ok((0..rounds[0].len()).map(mean).collect())
    };
    let spells = 0..SPELLS / 2 + SPELLS.max(fewest_samples(risk));
    let spells = spells.map(spell).collect::<Result<Vec<Vec<f64>>, Fault>>()?;
    Ok(source.conclude(&spells[SPELLS / 2..], risk, Vec::new()))
}

/// The times of one contender, or the ratios of a pair, in which drift that the two share cancels.
fn watched(rounds: &[Vec<f64>]) -> Vec<f64> {
    rounds.iter().map(|round| round[0] / round.get(1).unwrap_or(&1.0)).collect()
}

/// Exactly `count` rounds, none of them impossible.
pub fn take_rounds(clock: &mut dyn Clock, count: usize) -> Result<Vec<Vec<f64>>, Fault> {
    CheckedClock { clock, taken: 0, rejected: 0 }.take(count)
}

/// The last two windows of a warm-up.
struct WarmUp {
    earlier: Vec<Vec<f64>>,
    /// These are the first samples.
    rounds: Vec<Vec<f64>>,
    /// They are no faster than the earlier ones.
    settled: bool,
}

/// Comparing whole windows catches clocks that ramp in slow steps.
fn warm_up(source: &mut CheckedClock<'_>, limits: &Limits) -> Result<WarmUp, Fault> {
    let (start, fewest) = (source.clock.now(), FEWEST_SAMPLES.max(fewest_samples(limits.risk)));
    let typical =
        |rounds: &[Vec<f64>]| median(&Vec::from_iter(rounds.iter().map(|round| round.iter().sum())));
    // The first two windows are taken together, since each batch costs an untimed sample.
    let mut rounds = source.take_for(2 * limits.window, 1 + fewest)?;
    let first = limits.window.div_duration_f64(source.clock.now() - start) * rounds.len() as f64;
    let mut earlier: Vec<_> = rounds.drain(..(first as usize).clamp(1, rounds.len() - fewest)).collect();
    let mut windows = 2;
    loop {
        let settled = typical(&rounds) > typical(&earlier) * (1.0 - STILL_WARMING);
        if settled || (windows >= 4 && source.clock.now() - start > limits.budget.max(limits.window * 20)) {
            return Ok(WarmUp { earlier, rounds, settled });
        }
        (earlier, rounds, windows) = (rounds, source.take_for(limits.window, fewest)?, windows + 1);
    }
}

/// A clock whose impossible samples are counted and taken again.
struct CheckedClock<'a> {
    clock: &'a mut dyn Clock,
    taken: usize,
    rejected: usize,
}

impl CheckedClock<'_> {
    fn conclude(&self, rounds: &[Vec<f64>], risk: f64, mut doubts: Vec<String>) -> Sampled {
        if self.rejected as f64 > MOST_REJECTED * self.taken as f64 {
            doubts.push(format!("{} of {} samples were impossible", self.rejected, self.taken));
        }
        let time =
            |index: usize| Estimate::of(&Vec::from_iter(rounds.iter().map(|round| round[index])), risk);
        let ratio = (rounds[0].len() == 2).then(|| Estimate::of(&watched(rounds), risk));
        Sampled {
            times: (0..rounds[0].len()).map(time).collect(),
            ratio,
            count: rounds.len(),
            rejected: self.rejected,
            doubts,
        }
    }

    /// At least `fewest` rounds, and more until `window` has passed.
    fn take_for(&mut self, window: Duration, fewest: usize) -> Result<Vec<Vec<f64>>, Fault> {
        let opened = self.clock.now();
        let mut rounds = self.take(fewest)?;
        while self.clock.now() - opened < window {
            rounds.extend(self.take(LARGEST_BATCH.min(1 + rounds.len() / 2))?);
        }
        Ok(rounds)
    }

    fn take(&mut self, count: usize) -> Result<Vec<Vec<f64>>, Fault> {
        let mut kept = Vec::new();
        while kept.len() < count {
            for round in self.clock.rounds(LARGEST_BATCH.min(count - kept.len()))? {
                self.taken += 1;
                match round.iter().find(|time| !(time.is_finite() && **time > 0.0)) {
                    None => kept.push(round),
                    Some(time) if self.rejected >= ENOUGH_SAMPLES && self.rejected * 4 > self.taken * 3 => {
                        return Err(Fault::error(format!(
                            "the device's events gave impossible times, such as {time} µs, in {} of {} samples",
                            self.rejected + 1,
                            self.taken
                        )));
                    }
                    Some(_) => self.rejected += 1,
                }
            }
        }
        Ok(kept)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{STEADY_CASES, recorded};
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    /// A clock on which each round takes a millisecond, and gives what `round` says for that millisecond.
    struct Scripted<F>(u32, F);

    impl<F: FnMut(f64) -> Vec<f64>> Clock for Scripted<F> {
        fn rounds(&mut self, count: usize) -> Result<Vec<Vec<f64>>, Fault> {
            let times = (self.0..).take(count).map(|at| self.1(at.into())).collect();
            self.0 += count as u32;
            Ok(times)
        }

        fn now(&self) -> Duration {
            Duration::from_millis(self.0.into())
        }
    }

    fn limits(window: u64) -> Limits {
        Limits {
            window: Duration::from_millis(window),
            budget: Duration::from_secs(1),
            risk: 0.05,
            may_slow_down: false,
        }
    }

    fn sampled(window: u64, round: impl FnMut(f64) -> Vec<f64>) -> Result<Sampled, Fault> {
        sample(&mut Scripted(0, round), &limits(window))
    }

    #[test]
    fn a_quiet_card_needs_few_samples() {
        let found = sampled(2, |_| vec![50.0]).unwrap();
        assert_eq!((found.times[0].median, found.count, found.doubts.len()), (50.0, FEWEST_SAMPLES, 0));
    }

    #[test]
    fn waits_out_clocks_that_ramp_in_steps() {
        let found = sampled(100, |ms| vec![50.0 * (2.0 - (ms / 80.0).floor() * 0.2).max(1.0)]).unwrap();
        assert_eq!((found.times[0].median, found.doubts.len()), (50.0, 0));
    }

    #[test]
    fn a_sustained_time_follows_the_burst_and_takes_in_the_swings() {
        let swinging = |ms: f64| vec![if ms < 50.0 { 296.0 } else { 330.0 + 6.0 * (ms / 160.0).sin() }];
        assert_eq!(sampled(1, swinging).unwrap().times[0].median, 296.0);
        let Sampled { times, doubts, .. } = sustain(&mut Scripted(0, swinging), 0.05).unwrap();
        assert!(
            (times[0].low..times[0].high).contains(&330.0) && times[0].low > 324.0 && doubts.is_empty(),
            "{times:?}"
        );
    }

    #[test]
    fn a_noisy_card_is_sampled_until_the_interval_is_tight() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
        let found = sampled(2, |_| vec![50.0 + random.random_range(-1.0..1.0)]).unwrap();
        assert!(found.count > 40 && found.times[0].spread() <= TIGHT, "{found:?}");
    }

    #[test]
    fn doubts_a_card_that_never_settles() {
        let slowing = sampled(2, |ms| vec![50.0 * 1.005_f64.powf(ms)]).unwrap();
        assert!(slowing.doubts[0].starts_with("drifted by +"), "{slowing:?}");
        let gaining = sampled(100, |ms| vec![50.0 * 0.9995_f64.powf(ms)]).unwrap();
        assert!(gaining.doubts[0].contains("still speeding up"), "{gaining:?}");
    }

    #[test]
    fn doubts_a_card_that_settles_below_its_first_speed_unless_that_is_allowed() {
        // The burst is too noisy to end the sampling before the power limit is reached.
        let fading = |ms: f64| vec![if ms < 15.0 { 92.0 + ms % 3.0 } else { 106.0 }];
        let found = sampled(1, fading).unwrap();
        assert!(
            found.times[0].median == 106.0 && found.doubts[0].starts_with("settled 14.0% above"),
            "{found:?}"
        );
        let allowed = sample(&mut Scripted(0, fading), &Limits { may_slow_down: true, ..limits(1) }).unwrap();
        assert!(allowed.doubts.is_empty(), "{allowed:?}");
    }

    #[test]
    fn a_pair_cancels_the_drift_that_it_shares() {
        let found = sampled(2, |ms| [50.5, 50.0].map(|time| time * 1.005_f64.powf(ms)).into()).unwrap();
        assert!((found.ratio.unwrap().median - 1.01).abs() < 1e-9 && found.doubts.is_empty(), "{found:?}");
    }

    /// Samples `contenders` as if the card gave their recorded times, from each of several starts.
    fn replayed<const N: usize>(contenders: [&[f64]; N]) -> impl Iterator<Item = Sampled> {
        (0..100).step_by(10).map(move |start| {
            let round = |ms: f64| contenders.map(|times| times[(start + ms as usize) % times.len()]).into();
            sampled(1, round).unwrap()
        })
    }

    #[test]
    fn recorded_samples_raise_no_doubt_and_give_medians_that_agree_across_processes() {
        for case in STEADY_CASES {
            let processes: Vec<Vec<_>> =
                recorded(case).iter().map(|times| replayed([times]).collect()).collect();
            for start in 0..processes[0].len() {
                let runs = || processes.iter().map(|runs| &runs[start]);
                assert!(runs().all(|run| run.doubts.is_empty() && run.times[0].spread() <= TIGHT), "{case}");
                let medians = || runs().map(|run| run.times[0].median);
                let range = medians().fold(0.0, f64::max) / medians().fold(f64::INFINITY, f64::min);
                assert!(range <= 1.005, "{case}, start {start}: {range}");
            }
        }
    }

    #[test]
    fn recorded_pairs_show_a_one_percent_slowdown_and_no_other() {
        let [shorter, longer] = [STEADY_CASES[3], STEADY_CASES[4]].map(recorded);
        for (index, old) in shorter.iter().enumerate() {
            assert!(replayed([&longer[index], old]).all(|run| run.ratio.unwrap().low > 1.005));
            let same = &shorter[(index + 1) % shorter.len()];
            assert!(replayed([same, old]).all(|run| (run.ratio.unwrap().median - 1.0).abs() < 0.001));
        }
    }

    #[test]
    fn rejects_impossible_samples() {
        let some = sampled(2, |ms| vec![if ms % 9.0 == 0.0 { -3.0 } else { 50.0 }]).unwrap();
        assert!(some.times[0].low == 50.0 && some.rejected > 0 && some.doubts.is_empty(), "{some:?}");
        let many = sampled(2, |ms| vec![if ms % 2.0 == 0.0 { f64::NAN } else { 50.0 }]).unwrap();
        assert!(many.doubts[0].contains("impossible"), "{many:?}");
        assert!(sampled(2, |_| vec![0.0]).unwrap_err().message.contains("impossible times"));
    }
}
