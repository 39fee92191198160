//! Draws the sizes that `vary` allows, and finds the smallest that fails. A size is named by its index.

use crate::suite::Variation;
use crate::verify::Random;

/// Lengths that kernels often cut their work into: vectors, matrix fragments, waves and blocks.
pub const USUAL_TILES: [i64; 7] = [4, 8, 16, 32, 64, 128, 256];
/// This many of the lowest sizes are each tried, in the search for the smallest that fails.
const SCANNED: u64 = 256;
/// The largest odd factor of the periods that this search looks for.
const LONGEST_PERIOD: u64 = 15;

/// The size at or just above `value`, and its two neighbours.
fn around(sizes: &Variation, value: i64) -> [u64; 3] {
    let index = sizes.count_below(value);
    [index.saturating_sub(1), index, index.saturating_add(1)].map(|index| index.min(sizes.last()))
}

/// Both ends, 0, 1 and the powers of two, each with its neighbours, in rising order.
pub fn edges(sizes: &Variation) -> Vec<u64> {
    let values = [sizes.low, sizes.at(sizes.last()), 0].into_iter().chain((0..63).map(|power| 1 << power));
    let mut edges: Vec<u64> = values.flat_map(|value| around(sizes, value)).collect();
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// Three sizes in four are at an edge, or at a multiple of one of `tiles` or beside it.
pub fn draw(sizes: &Variation, tiles: &[i64], random: Random) -> i64 {
    let count = sizes.last() as f64 + 1.0;
    // Small sizes are cheap, so half of the draws give each power of two the same share.
    let index = match random.at(0) % 2 {
        0 => count * random.share(1),
        _ => (count + 1.0).powf(random.share(1)) - 1.0,
    };
    let anywhere = (index as u64).min(sizes.last());
    sizes.at(match random.at(2) % 8 {
        0..3 => *pick(&edges(sizes), random.at(3)),
        3..6 => {
            let tile = *pick(tiles, random.at(3));
            *pick(&around(sizes, (sizes.at(anywhere) / tile).max(1) * tile), random.at(4))
        }
        _ => anywhere,
    })
}

/// One of `choices`, which is not empty.
pub fn pick<T>(choices: &[T], random: u64) -> &T {
    &choices[(random % choices.len() as u64) as usize]
}

/// Tries the `edges` below `failing` in rising order, and then halves the gap under the first that fails.
/// Each index for which `fails` holds is lower than the one before.
pub fn shrink_quickly(mut failing: u64, edges: &[u64], mut fails: impl FnMut(u64) -> bool) {
    let mut untried = 0;
    for &edge in edges {
        if edge >= failing || fails(edge) {
            failing = failing.min(edge);
            break;
        }
        untried = edge + 1;
    }
    while untried < failing {
        let middle = untried.midpoint(failing);
        if fails(middle) { failing = middle } else { untried = middle + 1 }
    }
}

/// The same for a failure that comes and goes, as one that needs a remainder does.
pub fn shrink_thoroughly(mut failing: u64, mut fails: impl FnMut(u64) -> bool) {
    if (0..failing.min(SCANNED)).any(&mut fails) {
        return;
    }
    for period in (1..=LONGEST_PERIOD).step_by(2) {
        for stride in (0..60).rev().map(|power| period << power) {
            while failing >= stride + SCANNED && fails(failing - stride) {
                failing -= stride;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;
    use std::collections::BTreeSet;

    fn sizes(low: i64, high: i64, step: u32) -> Variation {
        Variation { name: "n".into(), low, high, step }
    }

    fn drawn(sizes: &Variation) -> BTreeSet<i64> {
        (0..4000).map(|nth| draw(sizes, &[64, 48], Random(1).branch(nth))).collect()
    }

    #[test]
    fn every_size_is_in_its_range_and_on_its_step_and_both_ends_come_up() {
        for (low, high, step, last) in [
            (16, 512, 16, 512),
            (3, 100, 7, 94),
            (5, 5, 1, 5),
            (-9, 9, 3, 9),
            (i64::MIN, i64::MAX, 1, i64::MAX),
        ] {
            let drawn = drawn(&sizes(low, high, step));
            assert_eq!((drawn.first(), drawn.last()), (Some(&low), Some(&last)));
            assert!(drawn.iter().all(|size| size.abs_diff(low).is_multiple_of(step.into())), "{drawn:?}");
        }
    }

    #[test]
    fn sizes_beside_powers_of_two_and_multiples_of_a_tile_come_up_in_a_wide_range() {
        let drawn = drawn(&sizes(1, 1_000_000, 1));
        for size in [1, 2, 47, 48, 49, 65_535, 65_536, 65_537] {
            assert!(drawn.contains(&size), "{size}");
        }
    }

    #[test]
    fn shrinking_ends_at_the_smallest_size_that_fails() {
        type Bug = fn(i64) -> bool;
        let bugs: [(Bug, i64, i64); 6] = [
            (|_| true, 4000, 1),
            (|n| n >= 777, 4000, 777),
            (|n| n % 64 != 0 && n > 64, 4001, 65),
            (|n| n % 100 == 37, 4037, 37),
            (|n| n % 7 == 3 && n > 1000, 4000, 1004),
            (|n| n == 3001, 3001, 3001),
        ];
        let sizes = sizes(1, 5000, 1);
        for (bug, start, smallest) in bugs {
            let least = Cell::new(sizes.count_below(start));
            let fails = |index| bug(sizes.at(index)) && least.replace(index) > index;
            shrink_quickly(least.get(), &edges(&sizes), fails);
            shrink_thoroughly(least.get(), fails);
            assert_eq!(sizes.at(least.get()), smallest);
        }
    }
}
