//! The places of the largest values in each row: argmax and top-k.
//!
//! Where values tie, several answers are right. So the kernel's own answer is the reference wherever it is one of them.

use crate::verify::judge::Judge;
use crate::verify::memory::Array;
use crate::verify::parallel::{self, Workspace};
use rayon::prelude::*;
use std::cmp::Ordering;

/// Which answers are right.
#[derive(Clone, Copy, PartialEq)]
pub enum Freedom {
    /// The lowest of equal indexes comes first.
    None,
    Ties,
    TiesAndOrder,
}

pub fn answer(x: Array, freedom: Freedom, indexes: &Judge, values: Option<&Judge>) {
    let (length, rows) = (x.axis(0), x.buffer.elements() / x.axis(0));
    let wanted = indexes.got.buffer.elements() / rows;
    parallel::rows(rows, length).for_each_init(Workspace::default, |workspace, rows| {
        let [row] = workspace.arrays(length);
        for nth in rows {
            x.read(nth * length, row);
            let given: Vec<f64> = (0..wanted).map(|at| indexes.got.value(nth * wanted + at)).collect();
            let right = nearest_right(row, &given, freedom);
            indexes.take_exact(nth * wanted, &Vec::from_iter(right.iter().map(|at| *at as f64)));
            values.iter().for_each(|judge| {
                judge.take_exact(nth * wanted, &Vec::from_iter(right.iter().map(|at| row[*at])))
            });
        }
    });
}

/// The larger comes first. NaN is the largest, as in NumPy and PyTorch, and the two zeros are equal.
fn descending(a: f64, b: f64) -> Ordering {
    b.partial_cmp(&a).unwrap_or(b.is_nan().cmp(&a.is_nan()))
}

/// A right list of indexes that keeps as much of `given` as it can.
fn nearest_right(row: &[f64], given: &[f64], freedom: Freedom) -> Vec<usize> {
    let mut order: Vec<usize> = (0..row.len()).collect();
    let ranked = |a: &usize, b: &usize| descending(row[*a], row[*b]).then(a.cmp(b));
    order.select_nth_unstable_by(given.len() - 1, ranked);
    order.truncate(given.len());
    order.sort_unstable_by(ranked);
    if freedom == Freedom::None {
        return order;
    }
    // Each index that is kept takes over one rank, whose value it has.
    let (mut is_used, mut is_filled) = (vec![false; row.len()], vec![false; given.len()]);
    let mut keep = |(place, index): (usize, &f64)| {
        let index = Some(*index as usize).filter(|at| *index >= 0.0 && *at < row.len() && !is_used[*at])?;
        let first = order.partition_point(|at| descending(row[*at], row[index]).is_lt());
        let mut equal =
            (first..order.len()).take_while(|rank| descending(row[order[*rank]], row[index]).is_eq());
        let rank =
            equal.find(|rank| if freedom == Freedom::Ties { *rank == place } else { !is_filled[*rank] })?;
        (is_used[index], is_filled[rank]) = (true, true);
        Some(index)
    };
    let kept: Vec<Option<usize>> = given.iter().enumerate().map(&mut keep).collect();
    let mut open = (0..order.len()).filter(|rank| !is_filled[*rank]);
    let mut mend = || {
        let value = row[order[open.next()?]];
        let index = *order.iter().find(|at| !is_used[**at] && descending(row[**at], value).is_eq())?;
        is_used[index] = true;
        Some(index)
    };
    kept.into_iter()
        .map(|index| index.or_else(&mut mend).expect("an open rank leaves an index of its value unused"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_of_the_ties_is_right_and_nothing_else() {
        let row = [1.0, 5.0, 3.0, 5.0, 3.0, -0.0];
        for (given, freedom, right) in [
            (&[3.0][..], Freedom::Ties, &[3][..]),
            (&[3.0], Freedom::None, &[1]),
            (&[-1.0], Freedom::Ties, &[1]),
            (&[3.0, 1.0, 4.0], Freedom::Ties, &[3, 1, 4]),
            (&[3.0, 3.0, 4.0], Freedom::Ties, &[3, 1, 4]),
            (&[4.0, 1.0, 3.0], Freedom::Ties, &[3, 1, 2]),
            (&[4.0, 1.0, 3.0], Freedom::TiesAndOrder, &[4, 1, 3]),
            (&[4.0, 2.0, 3.0], Freedom::TiesAndOrder, &[4, 1, 3]),
            (&[9.0, 0.0, 5.0], Freedom::TiesAndOrder, &[1, 3, 2]),
        ] {
            assert_eq!(nearest_right(&row, given, freedom), right, "{given:?}");
        }
        assert_eq!(nearest_right(&[f64::INFINITY, f64::NAN], &[0.0], Freedom::Ties), [1]);
    }
}
