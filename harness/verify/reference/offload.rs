//! Has the card compute the f64 reference of a large product, and checks that on the CPU before using it.
//!
//! For a random vector `r`, `c r` equals `a (b r)` but for rounding if `c` is right. A row may be off by 2⁻⁴⁰ of the
//! norms of its factors. The tightest derived bound is 2⁻²² of those, so an element that errs by a 256th of its bound
//! passes one projection with a chance near 2⁻¹⁰, and all four with one near 2⁻⁴⁰.

use super::builtin;
use super::product::Product;
use super::tile::Matrix;
use crate::backend::{Image, Subject};
use crate::model::number::{DType, power_of_two};
use crate::model::problem::{Buffer, Fill, Operation, Problem, Reference, Role};
use crate::support::simd::dot;
use crate::verify::judge::Judge;
use crate::verify::memory::{Array, Memory, Random, check_room};
use rayon::prelude::*;

/// A CPU is as quick for a product of fewer multiplications.
const FEWEST_MULTIPLICATIONS: usize = 1 << 34;
const PROJECTIONS: usize = 4;
const LEEWAY: f64 = power_of_two(-40);

/// The `[m, n, k]` of a problem whose reference is worth offloading.
pub fn sizes_to_offload(problem: &Problem) -> Option<[usize; 3]> {
    sizes(problem).filter(|[m, n, k]| m.saturating_mul(*n).saturating_mul(*k) >= FEWEST_MULTIPLICATIONS)
}

/// Those of a single product for which the check above is fine enough.
fn sizes(problem: &Problem) -> Option<[usize; 3]> {
    let (Reference::Builtin(bound), None) = (&problem.reference, problem.tolerance) else { return None };
    let (Operation::Gemm { .. }, &[a, b]) = (bound.operation, &bound.inputs[..]) else { return None };
    let [a, b, c] = [a, b, bound.output].map(|index| problem.buffers().nth(index));
    let (a, b, c) = (a?, b?, c?);
    // Independent draws give all columns about one norm. Sums of wider integers are exact, and too large.
    let suits = |factor: &Buffer| {
        matches!(factor.fill, Fill::Seeded | Fill::Uniform { .. } | Fill::Normal { .. })
            && (factor.dtype.is_float() || factor.dtype.size() == 1)
    };
    let (&[m, k], &[_, n]) = (&a.shape[..], &b.shape[..]) else { return None };
    (suits(a) && suits(b) && c.dtype != DType::F64).then_some([m, n, k])
}

/// Gives `judge` the reference of ordinary inputs. `multiplier` takes dense f64 matrices of the problem's sizes.
/// `None` if it fails or is wrong, and then `judge` has been given nothing.
pub fn answer(problem: &Problem, memory: &Memory, multiplier: &mut dyn Subject, judge: &Judge) -> Option<()> {
    let (Reference::Builtin(bound), [m, n, k]) = (&problem.reference, sizes(problem)?) else { return None };
    let Operation::Gemm { alpha, beta } = bound.operation else { return None };
    let [a, b, c] = [bound.inputs[0], bound.inputs[1], bound.output].map(|index| memory.input(index));

    let lengths = [m * k, k * n, m * n].map(|elements| elements * size_of::<f64>());
    check_room(lengths.iter().sum::<usize>() as f64, "the f64 matrices").ok()?;
    let image = |length| Image::new(0..length, std::iter::once(0..length).collect()).ok();
    let mut images = lengths.into_iter().map(image).collect::<Option<Vec<_>>>()?;
    for (factor, image) in [a, b].iter().zip(&mut images) {
        let length = factor.axis(0);
        let rows = bytemuck::cast_slice_mut(&mut image.bytes).par_chunks_mut(length);
        rows.enumerate().for_each(|(row, values)| factor.read(row * length, values));
    }
    multiplier.execute(&mut images, 0).ok()?;

    let layout = Buffer::dense("", Role::Out, DType::F64, &[m, n]);
    let sums = Array::new(&layout, &images[2].bytes);
    is_product(whole(&a), whole(&b), whole(&sums)).then(|| {
        let product = Product::of_arrays(&a, &b, c, alpha, beta);
        product.answer_from(Some(whole(&sums)), builtin::precision(bound, problem), None, judge);
    })
}

fn whole<'a>(array: &'a Array) -> Matrix<'a> {
    Matrix { source: array, first_row: 0, rows: array.axis(1), columns: array.axis(0) }
}

/// One row of a matrix: its products with the vectors, and with itself.
#[derive(Default)]
struct Projected {
    dots: [f64; PROJECTIONS],
    squares: f64,
}

fn is_product(a: Matrix, b: Matrix, c: Matrix) -> bool {
    let draw = |index, column| 2.0 * Random(0).branch(index).share(column) - 1.0;
    let vectors = std::array::from_fn(|index| (0..c.columns).map(|column| draw(index, column)).collect());
    let of_b = project(b, &vectors);
    let column_norm = (of_b.iter().map(|row| row.squares).sum::<f64>() / b.columns as f64).sqrt();
    let expected = project(a, &std::array::from_fn(|index| of_b.iter().map(|row| row.dots[index]).collect()));
    project(c, &vectors).iter().zip(expected).all(|(found, expected)| {
        let leeway = LEEWAY * expected.squares.sqrt() * column_norm;
        leeway.is_finite()
            && found.dots.iter().zip(expected.dots).all(|(found, dot)| (found - dot).abs() <= leeway)
    })
}

fn project(matrix: Matrix, vectors: &[Vec<f64>; PROJECTIONS]) -> Vec<Projected> {
    matrix.fold_rows(|row: &mut Projected, start, values| {
        row.squares += dot(values, values);
        for (sum, vector) in row.dots.iter_mut().zip(vectors) {
            *sum += dot(values, &vector[start..][..values.len()]);
        }
    })
}
