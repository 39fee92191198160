//! Use of the host's vector instructions.

/// Sums are taken in this many lanes.
const LANES: usize = 16;

/// Runs `work` as compiled for AVX-512, or for AVX2 and FMA, if the host has them. Only code that is inlined into it gains, so mark
/// the closure `#[inline(always)]`.
///
/// The bound matters: without it the closure is an `Fn`, and is called through a shim that is not inlined.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    // Each copy of the operations lengthens a build by minutes, so a debug build does without this one.
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    if let Some(avx512) = pulp::x86::V4::try_new() {
        return avx512.vectorize(work);
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = pulp::x86::V3::try_new() {
        return avx2.vectorize(work);
    }
    work()
}

/// Combines `term` of each of `values` with `join`. `start` must be neutral, as zero is for a sum.
///
/// It works in lanes, so that no step waits for the one before. The order is the same on every host.
#[inline]
pub fn reduce(values: &[f64], term: impl Fn(f64) -> f64, start: f64, join: impl Fn(f64, f64) -> f64) -> f64 {
    let (whole, rest) = values.as_chunks::<LANES>();
    let of_rest = rest.iter().fold(start, |joined, value| join(joined, term(*value)));
    if whole.is_empty() {
        return of_rest;
    }
    let lanes = vectorised(
        #[inline(always)]
        || {
            let mut lanes = [start; LANES];
            for values in whole {
                (0..LANES).for_each(|lane| lanes[lane] = join(lanes[lane], term(values[lane])));
            }
            lanes
        },
    );
    lanes.into_iter().fold(of_rest, join)
}

#[inline]
pub fn sum(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    reduce(values, term, -0.0, |a, b| a + b)
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let lanes = vectorised(
        #[inline(always)]
        move || {
            let mut lanes = [0.0; LANES];
            for (a, b) in a.iter().zip(b) {
                (0..LANES).for_each(|lane| lanes[lane] += a[lane] * b[lane]);
            }
            lanes
        },
    );
    lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_counts_once_whatever_the_length() {
        for length in 0..50 {
            let values = Vec::from_iter((0..length).map(|nth| 2_f64.powi(nth)));
            let all = 2_f64.powi(length) - 1.0;
            assert_eq!((sum(&values, |value| -value), dot(&values, &vec![1.0; values.len()])), (-all, all));
            assert_eq!(reduce(&values, |value| value, 0.0, f64::max), values.last().copied().unwrap_or(0.0));
        }
    }
}
