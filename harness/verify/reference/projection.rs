//! Checks a product of integers without computing it (Freivalds' method).
//!
//! For a random vector `r`, `c r` equals `a (b r)` modulo 2⁶⁴ if `c` is right. If any element is wrong
//! by less than 2²⁴, they agree with a chance under 2⁻⁴⁰.

use super::product::Product;
use super::tile::Matrix;
use crate::model::number::ROUNDER;
use crate::support::simd::vectorised;
use crate::verify::element_rule::ElementRule;
use crate::verify::memory::{Array, Random};
use crate::verify::parallel::{self, PIECE, Workspace};
use rayon::prelude::*;

/// A product of more multiplications than this is worth checking by projection instead.
pub const LARGE_PRODUCT: usize = 1 << 18;

/// A larger sum is never confirmed here. That keeps any error under the 2²⁴ that the method needs.
const LARGEST_SUM: f64 = (1 << 23) as f64;

/// Whether `got` is the product. `false` does not prove it wrong, since the output's type may have rounded it. The
/// full product then decides.
pub fn confirms(product: &Product, got: Array, rule: ElementRule, slack: f64) -> bool {
    let weights: Vec<u64> = (0..product.n).map(|column| Random(0).at(column)).collect();
    product.batch().all(|(first, a, b)| {
        let expected = project(a, &project(b, &weights));
        parallel::ranges(product.m, 1, product.n)
            .map_init(Workspace::default, |workspace, row| {
                let index = first + row.start * product.n;
                project_output(product, got, index, &weights, rule, slack, workspace)
                    == Some(expected[row.start])
            })
            .all(|agrees| agrees)
    })
}

fn dot(integers: &[f64], weights: &[u64]) -> u64 {
    let integer = |value: f64| (value + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits());
    vectorised(
        #[inline(always)]
        || {
            let mut sum = 0_u64;
            for (value, weight) in integers.iter().zip(weights) {
                sum = sum.wrapping_add(integer(*value).wrapping_mul(*weight));
            }
            sum
        },
    )
}

fn project(matrix: Matrix, weights: &[u64]) -> Vec<u64> {
    matrix.fold_rows(|sum: &mut u64, start, values| *sum = sum.wrapping_add(dot(values, &weights[start..])))
}

/// Recovers the integer sums from one row of the output, and projects them. `None` if an element matches no integer
/// sum.
fn project_output(
    product: &Product,
    got: Array,
    index: usize,
    weights: &[u64],
    rule: ElementRule,
    slack: f64,
    workspace: &mut Workspace,
) -> Option<u64> {
    let mut projected = 0_u64;
    for (weights, index) in weights.chunks(PIECE).zip((index..).step_by(PIECE)) {
        let [values, starts, sums] = workspace.arrays(weights.len());
        got.read(index, values);
        product.read_starts(index, starts);
        let alpha = product.alpha;
        let all_exact = vectorised(
            #[inline(always)]
            || {
                let mut all_exact = true;
                for ((sum, value), start) in sums.iter_mut().zip(&*values).zip(&*starts) {
                    *sum = (value - start) / alpha + ROUNDER - ROUNDER;
                    all_exact &= (sum.abs() <= LARGEST_SUM) & (*value == alpha * *sum + start);
                }
                all_exact
            },
        );
        let is_near = |((sum, value), start): ((&f64, &f64), &f64)| {
            sum.abs() <= LARGEST_SUM && rule.admits(*value, alpha * sum + start, slack)
        };
        if !all_exact && !sums.iter().zip(&*values).zip(&*starts).all(is_near) {
            return None;
        }
        projected = projected.wrapping_add(dot(sums, weights));
    }
    Some(projected)
}
