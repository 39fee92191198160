//! Compares an output with its reference piece by piece, so that the reference is never held whole.

use super::element_rule::ElementRule;
use super::memory::Array;
use crate::model::number::power_of_two;
use crate::model::problem::Tolerance;
use crate::support::simd::vectorised;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

const WORST_KEPT: usize = 5;
const SAMPLES_KEPT: usize = 256;

/// Compares one output with its reference. The reference may come in pieces, from any thread and in any order.
pub struct Judge<'a> {
    pub got: Array<'a>,
    /// What an `inout` buffer held before the run.
    before: Option<Array<'a>>,
    pub rule: ElementRule,
    /// Threads count apart, since a piece takes less time to judge than a wait for a lock does.
    tallies: Vec<Mutex<Tally>>,
    /// Only the wrong elements and the reference, until the tallies are added at the end.
    findings: Mutex<Findings>,
    keeps_reference: bool,
}

/// The figures of [`Findings`] over some pieces. Each has cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Tally {
    compared: usize,
    max_error: f64,
    bound_used: f64,
    evidence: Evidence,
    unrepresentable: Option<f64>,
    noted: usize,
}

/// A wrong element.
#[derive(Clone, Copy, Debug)]
pub struct WrongElement {
    pub index: usize,
    pub got: f64,
    pub expected: f64,
    /// What the arithmetic may lose; see `ElementRule::bound`.
    pub error: f64,
    /// The expected value where it is an integer that f64 may not hold.
    pub wide: Option<i128>,
    /// Its error as a multiple of its bound.
    excess: f64,
}

/// Shows whether the check of an output could have failed at all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    /// Some element of the reference is not NaN.
    pub has_number: bool,
    pub has_nonzero: bool,
    /// Some element would be wrong if it were zero.
    pub rejects_zero: bool,
    /// Some element of an `inout` buffer should change.
    pub has_change: bool,
    /// Some element would be wrong if it were left as it was.
    pub rejects_unchanged: bool,
}

impl Evidence {
    pub fn merge(&mut self, other: Self) {
        self.has_number |= other.has_number;
        self.has_nonzero |= other.has_nonzero;
        self.rejects_zero |= other.rejects_zero;
        self.has_change |= other.has_change;
        self.rejects_unchanged |= other.rejects_unchanged;
    }

    /// Whether a kernel that writes zeros would have failed, and one that does nothing.
    pub fn is_conclusive(self) -> bool {
        self.rejects_zero && self.rejects_unchanged
    }
}

/// The outcome for one output. None of it depends on the order in which pieces came.
#[derive(Debug, Default)]
pub struct Findings {
    pub compared: usize,
    pub max_error: f64,
    pub bound_used: f64,
    pub evidence: Evidence,
    /// An expected integer that the output's type, or f64, cannot hold.
    pub unrepresentable: Option<f64>,
    pub wrong: usize,
    /// Elements that miss a stated tolerance on harsh inputs, which fails nothing.
    pub noted: usize,
    /// A bit for each element, set if it is wrong; empty while none is.
    mask: Vec<u64>,
    /// The worst first.
    pub worst: Vec<WrongElement>,
    /// A random sample of the wrong elements.
    pub samples: Vec<WrongElement>,
    /// The whole reference, if it was asked for.
    pub reference: Option<Vec<f64>>,
}

impl Findings {
    /// The indexes of the wrong elements, in order.
    pub fn wrong_indexes(&self) -> impl Iterator<Item = usize> {
        let words = self.mask.iter().enumerate().filter(|(_, bits)| **bits != 0);
        words.flat_map(|(word, bits)| {
            (0..64).filter(move |bit| bits >> bit & 1 == 1).map(move |bit| 64 * word + bit)
        })
    }

    fn record(&mut self, wrong: &[WrongElement], elements: usize) {
        if wrong.is_empty() {
            return;
        }
        self.wrong += wrong.len();
        self.mask.resize(elements.div_ceil(64), 0);
        for found in wrong {
            self.mask[found.index / 64] |= 1 << (found.index % 64);
            keep(&mut self.worst, WORST_KEPT, *found, |kept| (!kept.excess.to_bits(), kept.index));
            keep(&mut self.samples, SAMPLES_KEPT, *found, |kept| {
                (kept.index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            });
        }
    }
}

/// Keeps the `limit` elements with the least keys, in order.
fn keep<K: Ord>(
    kept: &mut Vec<WrongElement>,
    limit: usize,
    found: WrongElement,
    key: impl Fn(&WrongElement) -> K,
) {
    if kept.get(limit - 1).is_none_or(|last| key(&found) < key(last)) {
        kept.insert(kept.partition_point(|other| key(other) < key(&found)), found);
        kept.truncate(limit);
    }
}

/// The largest error and the largest share of a bound, if every element is equal to its reference or strictly inside
/// its bound. That is the usual case, and it takes no branch.
fn all_inside(rule: ElementRule, got: &[f64], expected: &[f64], errors: &[f64]) -> Option<(f64, f64)> {
    let (largest, share) = vectorised(
        #[inline(always)]
        move || {
            if got.iter().zip(expected).fold(true, |all, (got, expected)| all & (got == expected)) {
                return (0, 0);
            }
            rule.specialised(
                #[inline(always)]
                |rule| largest_misses(rule, got, expected, errors),
            )
        },
    );
    (share < 1.0_f64.to_bits()).then(|| (f64::from_bits(largest), f64::from_bits(share)))
}

/// The same two figures, as bits. Sizes have the order of their bits, in which NaN is the largest of all.
#[inline(always)]
fn largest_misses(rule: ElementRule, got: &[f64], expected: &[f64], errors: &[f64]) -> (u64, u64) {
    let (mut largest, mut share) = (0, 0);
    for ((got, expected), error) in got.iter().zip(expected).zip(errors) {
        let (distance, differs) = ((got - expected).abs(), u64::from(got != expected).wrapping_neg());
        largest = largest.max(distance.to_bits() & differs);
        share = share.max((distance / rule.bound(*expected, *error)).to_bits() & differs);
    }
    (largest, share)
}

impl<'a> Judge<'a> {
    pub fn new(got: Array<'a>, before: Option<Array<'a>>, rule: ElementRule, keep_reference: bool) -> Self {
        let reference = keep_reference.then(|| vec![0.0; got.buffer.elements()]);
        let findings = Mutex::new(Findings { reference, ..Findings::default() });
        let tallies = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        Self { got, before, rule, tallies, findings, keeps_reference: keep_reference }
    }

    pub fn finish(self) -> Findings {
        let mut findings = self.findings.into_inner().unwrap_or_else(PoisonError::into_inner);
        for tally in self.tallies.iter().map(locked) {
            findings.compared += tally.compared;
            findings.noted += tally.noted;
            findings.max_error = findings.max_error.max(tally.max_error);
            findings.bound_used = findings.bound_used.max(tally.bound_used);
            findings.evidence.merge(tally.evidence);
            findings.unrepresentable = larger(findings.unrepresentable, tally.unrepresentable);
        }
        findings
    }

    /// Judges the elements from `start` on, each of which must be its reference correctly rounded.
    pub fn take_exact(&self, start: usize, expected: &[f64]) {
        self.compare(start, expected, None);
    }

    /// Judges the elements from `start` on. `errors` is what a right kernel's arithmetic may lose in each.
    pub fn take(&self, start: usize, expected: &[f64], errors: &[f64]) {
        self.compare(start, expected, Some(errors));
    }

    fn compare(&self, start: usize, expected: &[f64], errors: Option<&[f64]>) {
        const STAGED: usize = 512;
        let (rule, error) = (self.rule, |at: usize| errors.map_or(0.0, |errors| errors[at]));
        let (mut max_error, mut bound_used, mut wrong) = (0.0_f64, 0.0_f64, Vec::new());
        let (mut staged, mut noted) = ([0.0; STAGED], 0);
        for (expected, first) in expected.chunks(STAGED).zip((0..).step_by(STAGED)) {
            let got = &mut staged[..expected.len()];
            self.got.read(start + first, got);
            let errors = &errors.map_or(&[0.0; STAGED][..], |errors| &errors[first..])[..expected.len()];
            if let Some((largest, share)) = all_inside(rule, got, expected, errors) {
                (max_error, bound_used) = (max_error.max(largest), bound_used.max(share));
                continue;
            }
            for at in 0..expected.len() {
                let (got, expected) = (got[at], expected[at]);
                if got == expected {
                    continue;
                }
                let error = errors[at];
                let (distance, bound) = ((got - expected).abs(), rule.bound(expected, error));
                if distance < bound {
                    (max_error, bound_used) = (max_error.max(distance), bound_used.max(distance / bound));
                } else if !rule.admits(got, expected, error) {
                    if rule.is_undefined(got, expected, error) {
                        continue;
                    } else if rule.only_notes(got) {
                        noted += 1;
                        continue;
                    }
                    let excess = (distance / bound).min(f64::INFINITY);
                    wrong.push(WrongElement {
                        index: start + first + at,
                        got,
                        expected,
                        error,
                        wide: None,
                        excess,
                    });
                } else if distance == bound && distance.is_finite() {
                    (max_error, bound_used) = (max_error.max(distance), 1.0);
                }
            }
        }
        let unrepresentable = self.got.buffer.dtype.integer_range().and_then(|_| {
            let (least, most) = self.got.buffer.dtype.range();
            let (least, most) = (least.max(1.0 - power_of_two(53)), most.min(power_of_two(53) - 1.0));
            expected.iter().copied().find(|value| !(least - 0.5..=most + 0.5).contains(value))
        });
        let mut tally = self.record_piece(start, expected, &wrong, error);
        tally.noted += noted;
        tally.max_error = tally.max_error.max(max_error);
        tally.bound_used = tally.bound_used.max(bound_used);
        tally.unrepresentable = larger(tally.unrepresentable, unrepresentable);
    }

    /// Judges integers to their last bit, which `take_exact` cannot do beyond 2⁵³.
    pub fn take_integers(&self, range: Range<usize>, expected: Array) {
        let rounded: Vec<f64> = range.clone().map(|index| expected.value(index)).collect();
        let differing = range.clone().filter_map(|index| {
            let (got, wide) = (self.got.integer(index), expected.integer(index));
            let (distance, bound) = (got.abs_diff(wide) as f64, self.rule.bound(wide as f64, 0.0));
            let (got, expected, excess) = (got as f64, wide as f64, distance / bound);
            (distance > bound).then_some(WrongElement {
                index,
                got,
                expected,
                error: 0.0,
                wide: Some(wide),
                excess,
            })
        });
        drop(self.record_piece(range.start, &rounded, &differing.collect::<Vec<_>>(), |_| 0.0));
    }

    fn record_piece(
        &self,
        start: usize,
        expected: &[f64],
        wrong: &[WrongElement],
        error: impl Fn(usize) -> f64,
    ) -> MutexGuard<'_, Tally> {
        let numbers = || expected.iter().enumerate().filter(|(_, value)| !value.is_nan());
        let nonzero = || numbers().filter(|(_, value)| **value != 0.0);
        let unchanged_fails = |before: Array, rule: ElementRule| {
            let mut pairs = expected.iter().enumerate();
            pairs.any(|(at, value)| !rule.admits(before.value(start + at), *value, error(at)))
        };
        let exact = ElementRule::new(self.got.buffer.dtype, Some(Tolerance::Exact));
        let evidence = Evidence {
            has_number: numbers().next().is_some(),
            has_nonzero: nonzero().next().is_some(),
            rejects_zero: nonzero().any(|(at, value)| !self.rule.admits(0.0, *value, error(at))),
            has_change: self.before.is_some_and(|before| unchanged_fails(before, exact)),
            // An `out` buffer starts as poison, so an element that is left unchanged always fails.
            rejects_unchanged: self.before.is_none_or(|before| unchanged_fails(before, self.rule)),
        };
        if !wrong.is_empty() || self.keeps_reference {
            let mut findings = locked(&self.findings);
            findings.record(wrong, self.got.buffer.elements());
            if let Some(reference) = &mut findings.reference {
                reference[start..][..expected.len()].copy_from_slice(expected);
            }
        }
        let mut tally =
            locked(&self.tallies[rayon::current_thread_index().unwrap_or(0) % self.tallies.len()]);
        tally.compared += expected.len();
        tally.evidence.merge(evidence);
        tally
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn larger(a: Option<f64>, b: Option<f64>) -> Option<f64> {
    a.into_iter().chain(b).reduce(f64::max)
}
