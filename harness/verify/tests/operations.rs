//! Each built-in against plain loops, in the forms that kernels take.

use super::host::*;
use crate::model::number::DType;
use crate::model::problem::{Builtin, Fill, Operation, Value};
use crate::model::status::Status;
use crate::verify::{Closures, Harshness};
use std::collections::BTreeMap;

const FILLS: [Fill; 4] = [
    Fill::Seeded,
    Fill::Uniform { low: 0.0, high: 4.0 },
    Fill::Uniform { low: -60.0, high: 60.0 },
    Fill::Constant(0.3),
];

/// As `__expf`: a product, a base-2 exponential that is an ulp off, and no subnormals.
fn fast_exp(x: f32) -> f32 {
    let exact = (x * std::f32::consts::LOG2_E).exp2();
    if x == 0.0 {
        1.0
    } else if exact.is_normal() {
        exact.next_up()
    } else {
        0.0
    }
}

fn online_softmax(row: &[f32]) -> Vec<f32> {
    let (largest, total) = row.iter().fold((f32::MIN, 0.0), |(old, total), x| {
        let new = x.max(old);
        (new, total * fast_exp(old - new) + fast_exp(x - new))
    });
    row.iter().map(|x| fast_exp(x - largest) * total.recip()).collect()
}

#[test]
fn softmax_passes_online_and_with_fast_functions() {
    for fill in FILLS.iter().chain(&[Fill::Uniform { low: 90.0, high: 100.0 }]) {
        for (input, output, n, seeds) in
            [("f32", "f32", 1, 2), ("f32", "f32", 70, 100), ("f16", "f16", 70, 20), ("bf16", "f32", 9000, 2)]
        {
            let problem =
                filled(problem("softmax", &format!("in {input} x 2 {n}, out {output} y 2 {n}")), 1, fill);
            let scaled = |factor: f32| {
                move |device: &mut Device| {
                    device.write(1, device.floats(0).chunks(n).flat_map(online_softmax).map(|y| y * factor))
                }
            };
            passes(&problem, seeds, scaled(1.0));
            fails(&problem, &[], scaled(1.001));
        }
    }
}

type Statistics = fn(&[f32]) -> (f32, f32);

fn one_pass(row: &[f32]) -> (f32, f32) {
    let mean = row.iter().sum::<f32>() / row.len() as f32;
    (mean, sequential(row, row) / row.len() as f32 - mean * mean)
}

fn welford(row: &[f32]) -> (f32, f32) {
    let (mean, squares) = row.iter().zip(1..).fold((0.0, 0.0), |(mean, squares), (x, count)| {
        let next = mean + (x - mean) / count as f32;
        (next, squares + (x - mean) * (x - next))
    });
    (mean, squares / row.len() as f32)
}

fn layer_norm(n: usize, eps: f32, statistics: Statistics) -> impl FnMut(&mut Device) {
    move |device| {
        let (gamma, beta) = (device.floats(1), device.floats(2));
        let normalise = |row: &[f32]| {
            let (mean, variance) = statistics(row);
            let scale = (variance + eps).sqrt().recip().next_up();
            (0..n).map(|at| (row[at] - mean) * scale * gamma[at] + beta[at]).collect::<Vec<_>>()
        };
        device.write(3, device.floats(0).chunks(n).flat_map(normalise));
    }
}

#[test]
fn layer_norm_passes_in_one_pass_unless_that_cancels() {
    let problem = |n, fill: &Fill| {
        filled(
            problem("layer_norm", &format!("in f32 x 2 {n}, in f32 g {n}, in f32 b {n}, out f32 y 2 {n}")),
            1,
            fill,
        )
    };
    let not_below_zero: Statistics = |row| {
        let (mean, variance) = one_pass(row);
        (mean, variance.max(0.0))
    };
    // On a row of equal values the variance can come out negative, and its root is then NaN.
    let bounded = problem(3000, &Fill::Uniform { low: 0.0, high: 4.0 });
    let failures = |statistics| {
        let harsh = |seed| {
            verify_harsh(
                Closures::default(),
                &bounded,
                seed,
                Harshness::Usual,
                layer_norm(3000, 1e-5, statistics),
            )
        };
        Vec::from_iter((0..12).filter_map(|seed| harsh(seed).err()))
    };
    assert_eq!(failures(not_below_zero), []);
    assert!(failures(one_pass).iter().any(|fault| fault.message.contains("are NaN")));
    for fill in &FILLS[..3] {
        for (n, seeds) in [(1, 10), (2, 100), (20, 100), (3000, 2)] {
            passes(&problem(n, fill), seeds, layer_norm(n, 1e-5, welford));
            if *fill == Fill::Seeded {
                // With no fill to keep them out, the harsh passes bring rows on which it cancels.
                assert!(
                    (0..seeds)
                        .all(|seed| verify(&problem(n, fill), seed, layer_norm(n, 1e-5, one_pass)).is_ok())
                );
            } else if n > 2 {
                passes(&problem(n, fill), seeds, layer_norm(n, 1e-5, not_below_zero));
            }
        }
    }
    passes(&problem(256, &FILLS[3]), 1, layer_norm(256, 1e-5, welford));
    let far = problem(256, &Fill::Uniform { low: 999.0, high: 1001.0 });
    passes(&far, 20, layer_norm(256, 1e-5, welford));
    fails(&far, &[], layer_norm(256, 1e-5, one_pass));
    fails(&problem(256, &Fill::Seeded), &[], layer_norm(256, 1e-3, welford));
}

#[test]
fn attention_passes_with_weights_rounded_to_the_values_type() {
    for (dtype, causal, [s, t, d, e]) in
        [(DType::F32, 0, [3, 50, 8, 5]), (DType::F16, 1, [40, 40, 4, 3]), (DType::Bf16, 1, [5, 3, 1, 1])]
    {
        let text = format!(
            "in {dtype} q 2 {s} {d}, in {dtype} k 2 {t} {d}, in {dtype} v 2 {t} {e}, out f32 o 2 {s} {e}, i32 causal {causal}"
        );
        let kernel = |scale: f32| {
            move |device: &mut Device| {
                let (q, k, v) = (device.floats(0), device.floats(1), device.floats(2));
                let attend = |(row, query): (usize, &[f32])| {
                    let (head, seen) = (row / s, if causal == 1 { t.min(row % s + 1) } else { t });
                    let scores: Vec<f32> = k[head * t * d..]
                        .chunks(d)
                        .take(seen)
                        .map(|key| sequential(query, key) * scale)
                        .collect();
                    let weights: Vec<f32> =
                        online_softmax(&scores).into_iter().map(|p| dtype.round(p.into()) as f32).collect();
                    products(&weights, &v[head * t * e..][..seen * e], seen, sequential)
                };
                device.write(3, q.chunks(d).enumerate().flat_map(attend));
            }
        };
        for fill in [Fill::Seeded, Fill::Uniform { low: -8.0, high: 8.0 }] {
            let problem = filled(problem("attention", &text), 1, &fill);
            passes(&problem, 15, kernel((d as f32).sqrt().recip()));
            fails(&problem, &[], kernel(if dtype == DType::F32 { 1.001 } else { 1.2 } / (d as f32).sqrt()));
        }
    }
}

#[test]
fn convolution_follows_stride_padding_and_dilation() {
    let problem = problem(
        "conv2d",
        "in f16 x 2 7 6 3, in f16 w 4 3 2 3, out f32 y 2 3 3 4, i32 stride 2, i32 pad 1, i32 dilation 2",
    );
    let kernel = |pad: usize| {
        move |device: &mut Device| {
            let (x, w) = (device.floats(0), device.floats(1));
            let output = |at: usize| {
                let term = |tap: usize| {
                    let row = (at / 12 % 3 * 2 + tap / 6 * 2).checked_sub(pad).filter(|row| *row < 7)?;
                    let column =
                        (at / 4 % 3 * 2 + tap / 3 % 2 * 2).checked_sub(pad).filter(|column| *column < 6)?;
                    Some(x[((at / 36 * 7 + row) * 6 + column) * 3 + tap % 3] * w[at % 4 * 18 + tap])
                };
                (0..18).filter_map(term).sum::<f32>()
            };
            device.write(2, (0..72).map(output));
        }
    };
    passes(&problem, 10, kernel(1));
    fails(&problem, &[], kernel(0));
}

#[test]
fn products_take_batches_vectors_and_many_tiles() {
    for (text, k, [a_step, b_step], batch) in [
        ("in f32 a 3 2 5, in f32 b 3 5 4, out f32 c 3 2 4", 5, [10, 20], 3),
        ("in f32 a 2 5, in f32 b 3 5 4 / 40 1 7, out f32 c 3 2 4", 5, [0, 20], 3),
        ("in f32 a 3 2 5, in f32 b 5 4, out f32 c 3 2 4", 5, [0, 0], 1),
        ("in f32 a 6 5, in f32 b 5, out f32 c 6", 5, [0, 0], 1),
        ("in f32 a 5000, in f32 b 5000, out f32 c 1", 5000, [0, 0], 1),
        ("in f32 a 130 17, in f32 b 17 131, out f32 c 130 131", 17, [0, 0], 1),
    ] {
        passes(&problem("matmul", text), 1, |device| {
            let (a, b) = (device.floats(0), device.floats(1));
            let nth = |all: &[f32], step: usize, index: usize| {
                if step == 0 { all.to_vec() } else { all[index * step..][..step].to_vec() }
            };
            device.write(
                2,
                (0..batch).flat_map(|index| {
                    products(&nth(&a, a_step, index), &nth(&b, b_step, index), k, sequential)
                }),
            );
        });
    }
    passes(&problem("matmul", "in f32 a 2 0, in f32 b 0 2, out f32 c 2 2"), 1, |device| {
        device.write(2, [0.0; 4])
    });
}

#[test]
fn scans_restart_on_each_row_and_carry_along_it() {
    for n in [1, 7, 9000] {
        let problem = problem("scan", &format!("inout f32 x 3 {n}"));
        let restarting = |every: usize| {
            move |device: &mut Device| {
                let mut x = device.floats(0);
                (0..x.len()).filter(|at| at % every > 0).for_each(|at| x[at] += x[at - 1]);
                device.write(0, x);
            }
        };
        passes(&problem, 3, restarting(n));
        fails(&problem, &[], restarting(4096));
    }
}

#[test]
fn a_maximum_must_see_both_ends_and_negative_rows() {
    for dtype in ["f32", "i8"] {
        let problem = problem("max", &format!("in {dtype} x 2 5000, out {dtype} y 2"));
        let over = |range: std::ops::Range<usize>, start: f64| {
            move |device: &mut Device| {
                device.write(
                    1,
                    device
                        .read(0)
                        .chunks(5000)
                        .map(|row| row[range.clone()].iter().copied().fold(start, f64::max)),
                )
            }
        };
        passes(&problem, 3, over(0..5000, f64::MIN));
        for kernel in [over(0..4999, f64::MIN), over(1..5000, f64::MIN), over(0..5000, 0.0)] {
            fails(&problem, &["second pass"], kernel);
        }
    }
}

#[test]
fn a_maximum_must_see_its_own_row_and_the_middle_of_it() {
    for dtype in ["i32", "u8", "bf16", "f8e4m3"] {
        let problem = problem("max", &format!("in {dtype} x 24 9000, out {dtype} y 24"));
        let over = |seen: fn(usize, usize) -> usize| {
            move |device: &mut Device| {
                let x = device.read(0);
                device.write(
                    1,
                    (0..24).map(|row| (0..9000).map(|at| x[seen(row, at)]).fold(f64::MIN, f64::max)),
                );
            }
        };
        passes(&problem, 1, over(|row, at| 9000 * row + at));
        fails(&problem, &["second pass"], over(|_, at| at));
        fails(
            &problem,
            &["second pass"],
            over(|row, at| 9000 * row + if (3000..6000).contains(&at) { 0 } else { at }),
        );
    }
}

#[test]
fn a_histogram_adds_to_an_inout_result() {
    let count = |device: &mut Device, mut counts: Vec<f64>| {
        device.read(0).into_iter().for_each(|bin| counts[(bin as usize).min(6)] += 1.0);
        device.write(1, counts);
    };
    let adding = problem("histogram", "in i32 x 500, inout u32 counts 7");
    passes(&adding, 3, |device| count(device, device.read(1)));
    fails(&adding, &[], |device| count(device, vec![0.0; 7]));
    let wide = filled(
        problem("histogram", "in u8 x 500, out u32 counts 7"),
        1,
        &Fill::Uniform { low: 0.0, high: 7.0 },
    );
    ends(
        verify(&wide, 1, |device| count(device, vec![0.0; 7])),
        Status::Error,
        &["not one of the histogram's 7 bins"],
    );
}

#[test]
fn axpy_passes_fused_or_not_and_in_its_own_narrow_type() {
    let each = |dtype: &str, op: fn(f64, f64, f64) -> f64| {
        let problem = problem("axpy", &format!("in {dtype} x 200, inout {dtype} y 200, {dtype} a 1.7"));
        let alpha = problem.args[2].as_scalar().unwrap().received();
        passes(&problem, 20, |device| {
            device.write(1, device.read(0).iter().zip(device.read(1)).map(|(x, y)| op(alpha, *x, y)))
        });
    };
    each("f32", |a, x, y| (a as f32 * x as f32 + y as f32).into());
    each("f32", |a, x, y| (a as f32).mul_add(x as f32, y as f32).into());
    each("f64", f64::mul_add);
    each("f16", |a, x, y| DType::F16.round(a * x) + y);
    fails(&problem("add", "in f32 x 200, in f32 y 200, out f32 z 200"), &["truncated"], |device| {
        device.write(
            2,
            device
                .read(0)
                .iter()
                .zip(device.read(1))
                .map(|(x, y)| f64::from_bits((x + y).to_bits() >> 29 << 29)),
        );
    });
}

#[test]
fn conversions_saturate_and_transposes_move_every_element() {
    let wide = Fill::Uniform { low: -500.0, high: 500.0 };
    for to in ["f8e4m3fnuz", "i8", "bf16"] {
        passes(
            &filled(problem("convert", &format!("in f32 x 300, out {to} y 300")), 1, &wide),
            3,
            |device| device.write(1, device.read(0)),
        );
    }
    let problem = problem("transpose", "in f32 x 2 3 5, out f32 y 2 5 3");
    passes(&problem, 1, |device| {
        let x = device.read(0);
        device.write(1, (0..30).map(|at| x[at / 15 * 15 + at % 3 * 5 + at % 15 / 3]));
    });
    fails(&problem, &["transposed"], |device| device.write(1, device.read(0)));
}

#[test]
fn a_large_transpose_is_judged_to_the_corner_of_its_last_tile() {
    const SIZE: usize = 515 * 67;
    let problem = problem("transpose", "in f32 x 2 515 67, out f16 y 2 67 515");
    let turned =
        |x: Vec<f64>| (0..2 * SIZE).map(move |at| x[at / SIZE * SIZE + at % 515 * 67 + at % SIZE / 515]);
    passes(&problem, 1, |device| device.write(1, turned(device.read(0))));
    fails(&problem, &["1 of 69010", "[1, 66, 514]"], |device| {
        device.write(1, turned(device.read(0)).take(2 * SIZE - 1).chain([9.0]))
    });
}

#[test]
fn an_integer_result_that_overflows_is_an_error() {
    let verdict =
        verify(&problem("add", "in i8 x 99, in i8 y 99, out i8 z 99"), 1, |device| device.write(2, [0; 99]));
    ends(verdict, Status::Error, &["does not fit in i8"]);
}

fn bind(name: &str, keys: &[(&str, &str)], text: &str) -> Result<Builtin, String> {
    let value = |text: &str| text.parse().map_or_else(|_| Value::Text(text.to_owned()), Value::Float);
    let bindings = keys.iter().map(|(key, text)| (key.to_string(), value(text))).collect();
    Builtin::bind(name, &bindings, &args(text), &BTreeMap::from([("gain".to_owned(), Value::Int(3))]))
        .map_err(|error| error.to_string())
}

#[test]
fn operands_are_bound_by_key_by_name_or_by_default() {
    let bound = bind(
        "gemm",
        &[("c", "z"), ("alpha", "gain")],
        "inout f32 z 2 4, in f32 p 2 3, in f32 q 3 4, f16 beta 0.1",
    )
    .unwrap();
    let operation = Operation::Gemm { alpha: 3.0, beta: DType::F16.round(0.1) };
    assert_eq!(bound, Builtin { operation, inputs: vec![1, 2], output: 0 });
}

#[test]
fn a_bad_binding_says_what_is_wrong() {
    const PAIR: &str = "in f32 x 4, out f32 y 4";
    type Keys = &'static [(&'static str, &'static str)];
    let table: &[(&str, Keys, &str, &str)] = &[
        ("sofmax", &[], PAIR, "did you mean `softmax`?"),
        ("scale", &[("alfa", "2")], PAIR, "unknown operand `alfa`"),
        ("scale", &[("alpha", "gaim")], PAIR, "did you mean `gain`?"),
        ("scale", &[], PAIR, "it needs `alpha`"),
        ("copy", &[("x", "xx")], PAIR, "unknown buffer `xx`"),
        ("copy", &[], "out f32 y 4, in f32 x 4", "an `out` buffer; buffers are taken in the order x, y"),
        ("copy", &[], "in f32 x 4, in f32 y 4", "its result is `y`, an `in` buffer"),
        ("copy", &[("x", "x"), ("y", "x")], "inout f32 x 4", "both an input and the result"),
        ("copy", &[], "inout f32 x 4, out f32 y 4", "`x` would go unchecked"),
        ("copy", &[("y", "y")], "in f32 x 4, out f32 y 4, out f32 z 4", "`z` would go unchecked"),
        ("copy", &[], "in f32 x 4, out f32 y 5", "`y[5]` must have the shape [4]"),
        ("matmul", &[], PAIR, "it takes 3 buffers (a, b, c), but `args` has 2"),
        ("matmul", &[], "in f32 a 2 3, in f32 b 4 2, out f32 c 2 2", "`b[4, 2]` must have the shape [3, 2]"),
        ("gemm", &[("beta", "1")], "in f32 a 2 2, in f32 b 2 2, out f32 c 2 2", "must be `inout`"),
        ("sum", &[], "in f32 x 3 4, out f32 y 1", "must have the shape [3]"),
        ("transpose", &[], PAIR, "at least 2 axes"),
        ("softmax", &[], "in i32 x 4, out f32 y 4", "floating-point type"),
        ("histogram", &[], PAIR, "must hold integers"),
        (
            "conv2d",
            &[("stride", "0")],
            "in f32 x 1 2 2 1, in f32 w 1 1 1 1, out f32 y 1 2 2 1",
            "`stride` is 0",
        ),
        ("conv2d", &[], "in f32 x 1 2 2 1, in f32 w 1 3 3 1, out f32 y 1 1 1 1", "does not fit"),
    ];
    for (name, keys, text, message) in table {
        let error = bind(name, keys, text).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}
