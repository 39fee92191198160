//! The derived bound of sums and products: right arithmetic passes, and lost precision does not.

use super::host::*;
use crate::model::number::{DType, Format};
use crate::model::problem::{Accumulator, Arithmetic, Buffer, Fill, MatrixUnit, Problem, Role};
use crate::model::status::Status;
use crate::verify::bound::{Powers, Precision};
use crate::verify::memory::{Array, Content, Random};

type Dot = fn(&[f32], &[f32]) -> f32;

const POSITIVE: Fill = Fill::Uniform { low: 0.0, high: 1.0 };

fn fused(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| a.mul_add(*b, sum))
}

fn tree(a: &[f32], b: &[f32]) -> f32 {
    let half = a.len() / 2;
    if half == 0 { a[0] * b[0] } else { tree(&a[..half], &b[..half]) + tree(&a[half..], &b[half..]) }
}

fn split(a: &[f32], b: &[f32]) -> f32 {
    a.chunks(37).zip(b.chunks(37)).rev().map(|(a, b)| fused(a, b)).sum()
}

fn matmul(input: &str, output: &str, [m, n, k]: [usize; 3], fill: &Fill) -> Problem {
    filled(
        problem("matmul", &format!("in {input} a {m} {k}, in {input} b {k} {n}, out {output} c {m} {n}")),
        2,
        fill,
    )
}

fn kernel(k: usize, dot: impl Fn(&[f32], &[f32]) -> f32) -> impl FnMut(&mut Device) {
    move |device| device.write(2, products(&device.floats(0), &device.floats(1), k, &dot))
}

/// Fails on the first run, and so by the derived bound and not by the exact pass.
#[track_caller]
fn exceeds_the_bound(problem: &Problem, saying: &[&str], mut kernel: impl FnMut(&mut Device)) {
    fails(problem, saying, |device| {
        assert_eq!(device.run, 1);
        kernel(device);
    });
}

#[test]
fn every_usual_order_passes_on_100_seeds() {
    for dot in [sequential as Dot, fused, tree, split] {
        for fill in [Fill::Seeded, POSITIVE] {
            for (input, output, k) in
                [("f32", "f32", 1), ("f32", "f32", 3), ("f32", "f32", 300), ("f16", "f16", 100)]
            {
                passes(&matmul(input, output, [2, 3, k], &fill), 100, kernel(k, dot));
            }
        }
    }
}

#[test]
fn long_sums_pass_whatever_the_fill() {
    let narrow = Fill::Uniform { low: 1.0, high: 1.0001 };
    for fill in [Fill::Seeded, POSITIVE, narrow, Fill::Constant(0.1), Fill::Constant(-1.3)] {
        let sum =
            |dtype: &str| filled(problem("sum", &format!("in {dtype} x 16000, out {dtype} y 1")), 1, &fill);
        passes(&sum("f32"), 3, |device| device.write(1, [device.floats(0).iter().sum::<f32>()]));
        passes(&sum("f64"), 3, |device| device.write(1, [device.read(0).iter().rev().sum::<f64>()]));
        passes(&matmul("f32", "f32", [2, 2, 8000], &fill), 2, kernel(8000, sequential));
    }
}

#[test]
fn every_type_passes_a_product() {
    for dtype in DType::ALL {
        let output = if dtype.is_float() { dtype.name() } else { "i64" };
        passes(&matmul(dtype.name(), output, [5, 4, 200], &Fill::Seeded), 5, |device| {
            let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).rev().map(|(a, b)| a * b).sum();
            device.write(2, products(&device.read(0), &device.read(1), 200, dot));
        });
    }
}

#[test]
fn lost_precision_exceeds_the_bound() {
    let tf32 = |x: &f32| f32::from_bits(x.to_bits() & !0x1fff);
    let half = |x: f32| DType::F16.round(x.into()) as f32;
    for fill in [Fill::Seeded, POSITIVE] {
        for k in [16, 4096] {
            let problem = |input, output| matmul(input, output, [6, 6, k], &fill);
            let in_f16 = |a: &[f32], b: &[f32]| {
                a.chunks(8).zip(b.chunks(8)).fold(0.0, |sum, (a, b)| half(sum + sequential(a, b)))
            };
            exceeds_the_bound(&problem("f16", "f32"), &["lost precision"], kernel(k, in_f16));
            exceeds_the_bound(&problem("f16", "f16"), &[], kernel(k, in_f16));
            let truncated = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| tf32(a) * tf32(b)).sum();
            exceeds_the_bound(&problem("f32", "f32"), &[], kernel(k, truncated));
            exceeds_the_bound(
                &problem("f32", "f32"),
                &["constant factor of 1.001"],
                kernel(k, |a, b| 1.001 * fused(a, b)),
            );
            exceeds_the_bound(
                &problem("f16", "f16"),
                &["truncated toward zero"],
                kernel(k, |a, b| tf32(&fused(a, b))),
            );
            exceeds_the_bound(&problem("f64", "f64"), &[], kernel(k, fused));
        }
    }
}

#[test]
fn a_narrow_accumulator_passes_only_when_declared() {
    let in_f16 = |a: &[f32], b: &[f32]| {
        a.iter().zip(b).fold(0.0, |sum, (a, b)| DType::F16.round(f64::from(sum + a * b)) as f32)
    };
    let mut problem = matmul("f16", "f32", [4, 4, 128], &Fill::Seeded);
    fails(&problem, &[], kernel(128, in_f16));
    problem.arithmetic.accumulator = Some(Accumulator::Type(DType::F16));
    passes(&problem, 20, kernel(128, in_f16));
    fails(&problem, &[], kernel(128, |a, b| in_f16(&a[1..], &b[1..])));
    problem.arithmetic.accumulator = Some(Accumulator::Bits(2));
    ends(
        verify(&problem, 1, kernel(128, fused)),
        Status::Error,
        &["derived bound is so loose that all zeros would pass"],
    );
}

#[test]
fn flushed_subnormals_pass_only_when_declared() {
    let flush = |x: &f32| if f64::from(x.abs()) < Format::F16.min_normal() { 0.0 } else { *x };
    let flushing = || kernel(64, move |a, b| a.iter().zip(b).map(|(a, b)| flush(a) * flush(b)).sum());
    let mut problem = matmul("f16", "f32", [4, 4, 64], &Fill::Uniform { low: -0.01, high: 0.01 });
    fails(&problem, &[], flushing());
    problem.arithmetic.flushes_subnormals = true;
    passes(&problem, 20, flushing());
}

/// A matrix unit that aligns `block` products and its sum to the largest, keeps `fraction` bits of each,
/// and truncates the result.
fn truncating(block: usize, fraction: i32) -> impl Fn(&[f32], &[f32]) -> f32 {
    let chop = |value: f64, largest: f64, bits: i32| {
        let step = Format::F64.ulp(largest) * 2_f64.powi(52 - bits);
        (value / step).trunc() * step
    };
    move |a, b| {
        a.chunks(block).zip(b.chunks(block)).fold(0.0, |sum, (a, b)| {
            let terms = || a.iter().zip(b).map(|(a, b)| f64::from(a * b)).chain([sum.into()]);
            let largest = terms().map(f64::abs).fold(0.0, f64::max);
            let total: f64 = terms().map(|term| chop(term, largest, fraction)).sum();
            chop(total, total, fraction.min(23)) as f32
        })
    }
}

#[test]
fn a_truncating_matrix_unit_passes_only_when_declared() {
    // Volta, Ampere, Hopper, and Hopper's FP8.
    for (input, block, fraction) in [("f16", 4, 23), ("f16", 8, 24), ("bf16", 16, 25), ("f8e4m3", 32, 13)] {
        for fill in [Fill::Seeded, POSITIVE] {
            let mut problem = matmul(input, "f32", [3, 3, 4096], &fill);
            if fill == POSITIVE && input != "bf16" {
                fails(&problem, &[], kernel(4096, truncating(block, fraction)));
            }
            let accumulator = (fraction < 23).then_some(Accumulator::Bits(14));
            problem.arithmetic =
                Arithmetic { matrix_unit: Some(MatrixUnit::Mma), accumulator, flushes_subnormals: false };
            passes(&problem, 3, kernel(4096, truncating(block, fraction)));
            if accumulator.is_none() {
                exceeds_the_bound(&problem, &[], kernel(4096, |a, b| 1.001 * fused(a, b)));
            }
        }
    }
}

#[test]
fn the_bound_covers_what_an_h200_was_measured_to_lose() {
    // cuBLAS's largest errors, in units of 2⁻²⁴ Σ|a||b|: k = 256 and 4096, signed and then positive.
    let measured = [
        (DType::F16, None, [4.2, 10.0, 29.0, 427.0]),
        (DType::F8E4M3, Some(14), [2090.0, 225.0, 18274.0, 10695.0]),
        (DType::F8E4M3, Some(14), [4698.0, 7246.0, 56906.0, 1_201_176.0]),
    ];
    for (dtype, bits, errors) in measured {
        for ((k, low), error) in [(256, -1.0), (4096, -1.0), (256, 0.0), (4096, 0.0)].into_iter().zip(errors)
        {
            let buffer = Buffer::dense("x", Role::In, dtype, &[k]);
            let [(a, a_norms), (b, b_norms)] = [1, 2].map(|seed| {
                let (mut bytes, mut powers) = (vec![0; buffer.span_bytes()], Powers::default());
                Content::Floats { low, high: 1.0 }.write(&buffer, Random(seed), &[], &mut bytes).unwrap();
                let values = Array::new(&buffer, &bytes).values();
                powers.add_all(&values, 0.0);
                (values, powers.norms())
            });
            let terms = || a.iter().zip(&b).map(|(a, b)| a * b);
            let accumulator = bits.map(Accumulator::Bits);
            let arithmetic =
                Arithmetic { matrix_unit: Some(MatrixUnit::Mma), accumulator, flushes_subnormals: false };
            let sum = if low < 0.0 { 0.0 } else { terms().sum() };
            let bound =
                Precision::of(&[&buffer], DType::F32, true, arithmetic).sum(a_norms.dot(&b_norms, k, sum));
            let units = bound / Format::F32.unit_roundoff() / terms().map(f64::abs).sum::<f64>();
            assert!(units > 2.0 * error, "{dtype} k={k} from {low}: {units} against {error}");
        }
    }
}

#[test]
fn the_exact_pass_shows_one_dropped_term() {
    let dropping = |device: &mut Device| {
        let dropped = usize::from(device.run == 2);
        device.write(1, [device.read(0)[dropped..].iter().sum::<f64>()]);
    };
    for (dtype, count) in [("f32", 400_000), ("f16", 8000), ("bf16", 4000)] {
        let problem = filled(problem("sum", &format!("in {dtype} x {count}, out {dtype} y 1")), 1, &POSITIVE);
        fails(&problem, &["exact pass"], dropping);
    }
}

#[test]
fn a_large_exact_pass_finds_one_wrong_element_whatever_the_scalars() {
    for (output, alpha, beta) in
        [("f32", 1.0, 0.0), ("f32", -2.0, 0.5), ("f32", 1.1, -0.3), ("f16", 1.0, 1.0), ("f16", 0.3, 0.7)]
    {
        let text = format!(
            "in f16 a 40 200, in f16 b 200 35, inout {output} c 40 35, f32 alpha {alpha}, f32 beta {beta}"
        );
        for drops in [false, true] {
            let verdict = verify(&problem("gemm", &text), 1, |device| {
                let (a, b) = (device.floats(0), device.floats(1));
                let mut sums = products(&a, &b, 200, sequential);
                if drops && device.run == 2 {
                    sums[35] -= (0..200).map(|k| a[200 + k] * b[35 * k]).find(|term| *term != 0.0).unwrap();
                }
                device.write(2, sums.iter().zip(device.floats(2)).map(|(sum, c)| alpha * sum + beta * c));
            });
            match drops {
                true => ends(verdict, Status::Fail, &["1 of 1400", "c[1, 0]", "exact pass"]),
                false => assert_eq!(verdict.unwrap().elements, 1400),
            }
        }
    }
}
