//! The harsh passes: what they catch, what they leave alone, and what a test can declare.

use super::host::{Device, against, filled, problem, products, sequential, verify, verify_harsh};
use crate::model::number::DType;
use crate::model::problem::{
    Arg, Buffer, Domain, Family, Fill, Probe, Problem, Reference, Special, Tolerance,
};
use crate::model::status::{Fault, Status};
use crate::verify::{Closures, Harshness, declaration, families_to_hunt, images};

type Kernel = fn(&mut Device);

fn declared(mut problem: Problem, declare: impl Fn(&mut Buffer)) -> Problem {
    for arg in &mut problem.args {
        if let Arg::Buffer(buffer) = arg
            && buffer.role.is_input()
        {
            declare(buffer);
        }
    }
    problem
}

fn within(problem: Problem, low: f64, high: f64) -> Problem {
    declared(problem, |buffer| buffer.domain = Some(Domain::Range { low, high }))
}

fn run(problem: &Problem, seed: u64, kernel: impl FnMut(&mut Device)) -> Result<Vec<String>, Fault> {
    verify_harsh(Closures::default(), problem, seed, Harshness::Usual, kernel)
}

/// The passes of `run`, and then every family that `hunt` draws, at three strengths.
fn all_draws(problem: &Problem) -> Vec<Harshness> {
    let families = families_to_hunt(problem).unwrap().into_iter();
    let probes = families
        .flat_map(|family| [0, 7, Probe::FULL].map(|strength| Probe { strength, ..Probe::of(family) }));
    std::iter::once(Harshness::Usual).chain(probes.map(Harshness::Probe)).collect()
}

/// Applies `row` to each row of 50 elements of the first buffer, and writes the results to the buffer `output`.
fn by_rows(device: &mut Device, output: usize, row: impl Fn(&[f32]) -> Vec<f32>) {
    let results: Vec<f32> = device.floats(0).chunks(50).flat_map(row).collect();
    device.write(output, results);
}

fn softmax(device: &mut Device, start: f32) {
    by_rows(device, 1, |x| {
        let top = x.iter().copied().fold(start, f32::max);
        let total: f32 = x.iter().map(|x| (x - top).exp()).sum();
        x.iter().map(|x| (x - top).exp() / total).collect()
    });
}

fn layer_norm(device: &mut Device, variance: fn(&[f32], f32) -> f32) {
    let (gamma, beta) = (device.floats(1), device.floats(2));
    by_rows(device, 3, |x| {
        let mean = x.iter().sum::<f32>() / 50.0;
        let scale = (variance(x, mean) + 1e-5).sqrt().recip();
        (0..50).map(|at| (x[at] - mean) * scale * gamma[at] + beta[at]).collect()
    });
}

fn attention(device: &mut Device, shift: fn(&[f32]) -> f32) {
    let [q, k, v] = [0, 1, 2].map(|index| device.floats(index));
    let row = |query: &[f32]| {
        let scores: Vec<f32> = k.chunks(4).map(|key| sequential(query, key) / 2.0).collect();
        let weights: Vec<f32> = scores.iter().map(|score| (score - shift(&scores)).exp()).collect();
        let total: f32 = weights.iter().sum();
        products(&weights, &v, weights.len(), sequential).into_iter().map(move |sum| sum / total)
    };
    device.write(3, q.chunks(4).flat_map(row).collect::<Vec<_>>());
}

fn largest(values: &[f32]) -> f32 {
    values.iter().copied().fold(f32::NEG_INFINITY, f32::max)
}

fn copy(device: &mut Device) {
    device.write(1, device.read(0));
}

fn changed(device: &mut Device, change: fn(f64) -> f64) {
    device.write(1, device.read(0).into_iter().map(change));
}

const ROWS: &str = "in f32 x 3 50, out f32 y 3 50";
const NORM: &str = "in f32 x 3 50, in f32 gamma 50, in f32 beta 50, out f32 y 3 50";
const HEAD: &str = "in f16 q 6 4, in f16 k 9 4, in f16 v 9 4, out f16 o 6 4";

#[test]
fn right_kernels_pass_every_family() {
    let sum: Kernel = |device| by_rows(device, 1, |x| vec![x.iter().sum()]);
    let product: Kernel =
        |device| device.write(2, products(&device.floats(0), &device.floats(1), 20, sequential));
    let exact_product: Kernel = |device| {
        device.write(
            2,
            products(&device.read(0), &device.read(1), 20, |a, b| a.iter().zip(b).map(|(a, b)| a * b).sum()),
        );
    };
    let kernels: [(&str, &str, Kernel); 16] = [
        ("sum", "in f32 x 3 50, out f32 y 3", sum),
        ("sum", "in f16 x 1 50, out f16 y 1", sum),
        ("sum", "in u8 x 3 50, out i32 y 3", sum),
        ("max", "in bf16 x 3 50, out f32 y 3", |device| by_rows(device, 1, |x| vec![largest(x)])),
        ("matmul", "in f32 a 6 20, in f32 b 20 5, out f32 c 6 5", product),
        ("matmul", "in f16 a 1 20, in f16 b 20 5, out f16 c 1 5", product),
        ("matmul", "in f8e4m3 a 6 20, in f8e5m2 b 20 5, out bf16 c 6 5", product),
        ("matmul", "in i8 a 6 20, in u8 b 20 5, out i32 c 6 5", exact_product),
        ("softmax", ROWS, |device| softmax(device, f32::MIN)),
        ("softmax", "in f16 x 3 50, out f16 y 3 50", |device| softmax(device, f32::MIN)),
        ("layer_norm", NORM, |device| {
            layer_norm(device, |x, mean| x.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / 50.0)
        }),
        ("attention", HEAD, |device| attention(device, largest)),
        ("convert", "in f32 x 300, out f16 y 300", copy),
        ("convert", "in f32 x 300, out f8e4m3fnuz y 300", copy),
        ("convert", "in f64 x 300, out u16 y 300", copy),
        ("convert", "in i32 x 300, out bf16 y 300", |device| device.write(1, device.floats(0))),
    ];
    for (builtin, args, kernel) in kernels {
        let problem = problem(builtin, args);
        for (harshness, seed) in
            all_draws(&problem).into_iter().flat_map(|draw| (0..3).map(move |seed| (draw, seed)))
        {
            let notes = verify_harsh(Closures::default(), &problem, seed, harshness, kernel);
            assert_eq!(notes, Ok(Vec::new()), "{builtin} of {args}, {harshness:?}, seed {seed}");
        }
    }
}

#[test]
fn a_bug_that_ordinary_values_hide_fails_with_its_family_and_a_domain_that_rules_it_out() {
    type Bug = (&'static str, &'static str, Kernel, Family, Option<[f64; 2]>);
    let bugs: [Bug; 10] = [
        ("softmax", ROWS, |device| softmax(device, 0.0), Family::FarBelow, Some([-1.0, 1.0])),
        (
            "layer_norm",
            NORM,
            |device| layer_norm(device, |x, mean| x.iter().map(|x| x * x).sum::<f32>() / 50.0 - mean * mean),
            Family::FarAbove,
            Some([-1.0, 1.0]),
        ),
        ("attention", HEAD, |device| attention(device, |_| 0.0), Family::Large, Some([-1.0, 1.0])),
        (
            "max",
            "in f32 x 3 50, out f32 y 3",
            |device| by_rows(device, 1, |x| vec![largest(x).max(-1e30)]),
            Family::FarBelow,
            Some([-1.0, 1.0]),
        ),
        (
            "sum",
            "in f32 x 3 50, out f32 y 3",
            |device| by_rows(device, 1, |x| vec![x.iter().filter(|x| x.abs() > 1e-12).sum()]),
            Family::Tiny,
            Some([0.25, 1.0]),
        ),
        (
            "copy",
            "in i32 x 300, out i32 y 300",
            |device| device.write(1, device.floats(0)),
            Family::Edges,
            Some([-100.0, 100.0]),
        ),
        ("copy", "in u64 x 300, out u64 y 300", copy, Family::Wide, Some([0.0, 200.0])),
        (
            "convert",
            "in f32 x 300, out i8 y 300",
            |device| changed(device, |x| f64::from(x.round_ties_even() as i32 as i8)),
            Family::Edges,
            Some([-1.0, 1.0]),
        ),
        (
            "convert",
            "in f32 x 300, out f16 y 300",
            |device| changed(device, |x| if x.abs() < 1e-6 { 0.0 } else { x }),
            Family::Tiny,
            Some([0.25, 1.0]),
        ),
        (
            "convert",
            "in f32 x 300, out i16 y 300",
            |device| changed(device, f64::round),
            Family::RoundingTies,
            None,
        ),
    ];
    for (builtin, args, kernel, family, domain) in bugs {
        let problem = problem(builtin, args);
        assert!(verify(&problem, 1, kernel).is_ok(), "{builtin} of {args}");
        let fault = run(&problem, 1, kernel).expect_err(args);
        let advice = domain
            .map_or("no `domain` rules them out".to_owned(), |[low, high]| format!(" = [{low}, {high}] }}"));
        let names_both =
            fault.message.contains(&format!("were harsh: {family}")) && fault.message.ends_with(&advice);
        assert!(fault.status == Status::Fail && names_both, "{fault}");
        if let Some([low, high]) = domain {
            assert_eq!(run(&within(problem, low, high), 1, kernel), Ok(Vec::new()), "{builtin} of {args}");
        }
    }
}

#[test]
fn attention_may_round_its_scaled_queries_or_keys_but_not_its_scores() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Rounded {
        Queries,
        Keys,
        Scores,
    }
    // The scale of 1/√12 is no power of two, so it always rounds.
    let kernel = |device: &mut Device, dtype: DType, rounded: Rounded| {
        let scaled = |value: f32, stage: Rounded| {
            if stage == rounded { dtype.round((value / 12_f32.sqrt()).into()) as f32 } else { value }
        };
        let [q, k] = [(0, Rounded::Queries), (1, Rounded::Keys)]
            .map(|(index, stage)| Vec::from_iter(device.floats(index).iter().map(|x| scaled(*x, stage))));
        let v = device.floats(2);
        let row = |query: &[f32]| {
            let scores: Vec<f32> =
                k.chunks(12).map(|key| scaled(sequential(query, key), Rounded::Scores)).collect();
            let top = largest(&scores);
            let weights: Vec<f32> = scores.iter().map(|score| (score - top).exp()).collect();
            let total: f32 = weights.iter().sum();
            products(&weights, &v, weights.len(), sequential).into_iter().map(move |sum| sum / total)
        };
        device.write(3, q.chunks(12).flat_map(row).collect::<Vec<_>>());
    };
    for dtype in [DType::F16, DType::Bf16] {
        let args = format!("in {dtype} q 40 12, in {dtype} k 30 12, in {dtype} v 30 5, out {dtype} o 40 5");
        let problem = problem("attention", &args);
        for seed in 0..8 {
            for (harshness, rounded) in all_draws(&problem)
                .into_iter()
                .flat_map(|draw| [Rounded::Queries, Rounded::Keys].map(|rounded| (draw, rounded)))
            {
                let notes = verify_harsh(Closures::default(), &problem, seed, harshness, |device| {
                    kernel(device, dtype, rounded)
                });
                assert_eq!(notes, Ok(Vec::new()), "{dtype}, {rounded:?}, {harshness:?}, seed {seed}");
            }
            let outcome = run(&problem, seed, |device| kernel(device, dtype, Rounded::Scores));
            assert!(outcome.is_err(), "{dtype}, seed {seed}");
        }
    }
}

#[test]
fn attention_gets_large_scores_from_its_keys_where_a_fill_bounds_its_queries() {
    let problem = filled(problem("attention", HEAD), 1, &Fill::Uniform { low: -4.0, high: 4.0 });
    assert_eq!(run(&problem, 1, |device| attention(device, largest)), Ok(Vec::new()));
    let message = run(&problem, 1, |device| attention(device, |_| 0.0)).unwrap_err().message;
    assert!(message.contains("domain = { k = [-1, 1]"), "{message}");
}

#[test]
fn a_maximum_that_skips_any_one_wave_fails() {
    let problem = problem("max", "in f32 x 2 2048, out f32 y 2");
    for wave in 0..16 {
        let kernel = |device: &mut Device| {
            let kept = |row: &[f32]| {
                largest(&(0..2048).filter(|at| at / 64 % 16 != wave).map(|at| row[at]).collect::<Vec<_>>())
            };
            device.write(1, device.floats(0).chunks(2048).map(kept).collect::<Vec<_>>());
        };
        assert!(run(&problem, wave as u64, kernel).is_err(), "wave {wave}");
    }
}

#[test]
fn a_maximum_that_takes_negative_infinity_must_start_from_it() {
    for args in ["in f32 x 1 50, out f32 y 1", "in f32 x 3 50, out f32 y 3"] {
        let plain = problem("max", args);
        let masked = declared(plain.clone(), |buffer| buffer.special = vec![Special::NegativeInfinity]);
        let finite_start: Kernel = |device| by_rows(device, 1, |x| vec![largest(x).max(f32::MIN)]);
        assert_eq!(run(&masked, 1, |device| by_rows(device, 1, |x| vec![largest(x)])), Ok(Vec::new()));
        assert_eq!(run(&plain, 1, finite_start), Ok(Vec::new()));
        assert!(run(&masked, 1, finite_start).unwrap_err().message.contains("out of `special`"));
    }
}

#[test]
fn no_pass_leaves_a_fill_or_a_domain() {
    let uniform = |low, high| Fill::Uniform { low, high };
    for (builtin, args) in [
        ("softmax", ROWS),
        ("convert", "in f16 x 300, out i8 y 300"),
        ("sum", "in i32 x 3 50, out i64 y 3"),
        ("attention", HEAD),
    ] {
        let plain = || problem(builtin, args);
        for (problem, low, high) in [
            (filled(plain(), 1, &uniform(2.5, 90.3)), 2.5, 90.3),
            (within(plain(), 0.0, 1e4), 0.0, 1e4),
            (within(plain(), -700.0, -300.0), -700.0, -300.0),
            (within(filled(plain(), 1, &Fill::Constant(3.0)), -5.0, 60.0), -5.0, 60.0),
            (filled(plain(), 1, &Fill::Constant(3.0)), 3.0, 3.0),
        ] {
            // The kernel writes nothing, so only the first pass of each draw is seen, and each draw is one family.
            let mut seen = Vec::new();
            let _ = verify(&problem, 1, |device| seen.extend(device.read(0)));
            for harshness in all_draws(&problem) {
                let _ = verify_harsh(Closures::default(), &problem, 1, harshness, |device| {
                    seen.extend(device.read(0))
                });
            }
            let (least, most) = seen
                .iter()
                .fold((f64::MAX, f64::MIN), |(least, most), value| (value.min(least), value.max(most)));
            assert!(low <= least && most <= high, "{builtin}: {least} to {most} is outside {low} to {high}");
            assert!(
                builtin == "attention" || most - least >= 0.9 * (high - low),
                "{builtin}: only {least} to {most} of {low} to {high}"
            );
        }
    }
}

#[test]
fn the_exact_pass_keeps_to_a_domain() {
    let sum = |low, high| within(problem("sum", "in f32 x 3 50, out f32 y 3"), low, high);
    for (low, high, has_exact_pass) in
        [(-1.0, 1.0, true), (0.0, 3.5, true), (-9.0, 0.5, false), (2.0, 9.0, false)]
    {
        let mut runs = Vec::new();
        let outcome = verify(&sum(low, high), 1, |device| {
            runs.push(device.read(0));
            by_rows(device, 1, |x| vec![x.iter().sum()]);
        });
        outcome.unwrap();
        assert!(runs.iter().flatten().all(|x| (low..=high).contains(x)), "{low} to {high}");
        assert_eq!(
            runs.iter().any(|run| run.iter().all(|x| x.fract() == 0.0)),
            has_exact_pass,
            "{low} to {high}"
        );
    }
}

#[test]
fn a_domain_never_changes_what_is_timed() {
    let plain = problem("softmax", ROWS);
    assert_eq!(images(&within(plain.clone(), -50.0, 50.0), 1), images(&plain, 1));
    assert!(images(&within(plain, 0.0, 50.0), 1).unwrap_err().message.contains("give it a `fill`"));
}

#[test]
fn special_values_come_in_whatever_the_fill_and_even_with_harsh_off() {
    let with = |problem, special: Special| declared(problem, |buffer| buffer.special = vec![special]);
    let only_special = |problem: &Problem, kernel: Kernel| {
        verify_harsh(Closures::default(), problem, 1, Harshness::SpecialOnly, kernel)
    };
    let ones = || filled(problem("copy", ROWS), 1, &Fill::Constant(1.0));
    let tidy: Kernel = |device| changed(device, |x| if (x as f32).is_normal() { x } else { 0.0 });
    assert_eq!(only_special(&ones(), tidy), Ok(Vec::new()));
    for special in Special::ALL {
        assert_eq!(only_special(&with(ones(), special), copy), Ok(Vec::new()));
        let message = only_special(&with(ones(), special), tidy).unwrap_err().message;
        assert!(message.contains(&format!("take \"{}\" out of `special`", special.name())), "{message}");
        assert_eq!(
            only_special(&with(problem("softmax", ROWS), special), |device| softmax(device, f32::MIN)),
            Ok(Vec::new())
        );
        assert_eq!(
            only_special(&with(problem("attention", HEAD), special), |device| attention(device, largest)),
            Ok(Vec::new())
        );
    }
}

/// A reference of the user's own that applies `function` to each element of `x`, under a stated tolerance.
fn own(args: &str, function: fn(f64) -> f64) -> (Closures, Problem) {
    let mut closures = Closures::default();
    closures.insert("own", move |inputs, outputs| {
        outputs.buffer("y").iter_mut().zip(inputs.buffer("x")).for_each(|(y, x)| *y = function(*x));
    });
    let tolerance = Some(Tolerance::Relative { rtol: 1e-4, atol: 1e-6 });
    (closures, Problem { tolerance, ..against(Reference::Closure("own".into()), args) })
}

#[test]
fn with_a_reference_of_ones_own_run_widens_only_bytes() {
    for (dtype, widens) in [(DType::U8, true), (DType::I8, true), (DType::I32, false), (DType::F32, false)] {
        let (closures, problem) = own(&format!("in {dtype} x 2000, out f32 y 2000"), |x| x);
        let outcome = verify_harsh(closures, &problem, 1, Harshness::Usual, |device| {
            changed(device, |x| x.clamp(-127.0, 254.0))
        });
        assert_eq!(outcome.is_err(), widens, "{dtype}");
    }
}

#[test]
fn under_a_stated_tolerance_a_finite_miss_is_a_note_and_nan_is_a_failure() {
    let (closures, problem) = own(ROWS, f64::tanh);
    let far = Probe::of(Family::FarAbove);
    let hunt = |problem: &Problem, kernel: Kernel| {
        verify_harsh(closures.clone(), problem, 1, Harshness::Probe(far), kernel)
    };
    let rough: Kernel = |device| changed(device, |x| x.clamp(-3.0, 3.0).tanh());
    let overflowing: Kernel = |device| changed(device, |x| ((2.0 * x).exp() - 1.0) / ((2.0 * x).exp() + 1.0));
    assert!(hunt(&problem, rough).unwrap()[0].starts_with("150 finite values missed the stated tolerance"));
    assert!(hunt(&Problem { tolerance: Some(Tolerance::Exact), ..problem.clone() }, rough).is_err());
    let message = hunt(&problem, overflowing).unwrap_err().message;
    assert!(message.contains("are NaN") && !message.contains("ill-conditioned"), "{message}");

    // With the lines that `hunt` prints, `run` finds it too.
    let [low, high] = declaration(&problem, far).unwrap().domain["x"];
    assert!(
        verify_harsh(closures.clone(), &within(problem, low, high), 1, Harshness::Usual, overflowing)
            .is_err()
    );
}

#[test]
fn a_failure_where_the_reference_is_unstable_says_so() {
    let (closures, problem) = own(ROWS, |x| (x * x).sin());
    let kernel: Kernel = |device| changed(device, |x| f64::from((x as f32 * x as f32).sin()));
    let exact = Problem { tolerance: Some(Tolerance::Exact), ..problem };
    let fault =
        verify_harsh(closures, &exact, 1, Harshness::Probe(Probe::of(Family::Large)), kernel).unwrap_err();
    assert!(fault.message.contains("may be only an ill-conditioned input"), "{fault}");
}

#[test]
fn where_the_reference_is_undefined_any_value_passes() {
    let (closures, problem) = own(ROWS, f64::sqrt);
    let below = Harshness::Probe(Probe::of(Family::FarBelow));
    assert_eq!(
        verify_harsh(closures, &problem, 1, below, |device| changed(device, |x| x.max(0.0).sqrt())),
        Ok(Vec::new())
    );
}
