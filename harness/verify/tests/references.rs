//! Stated tolerances, and references in C++ and Rust.

use super::host::*;
use crate::model::number::DType;
use crate::model::problem::{Fill, Problem, Reference, Tolerance};
use crate::model::status::Status;
use crate::toolchain::compile::Cache;
use crate::verify::{Closures, Inputs, Outputs, Verifier};

fn tolerating(problem: Problem, rtol: f64, atol: f64) -> Problem {
    Problem { tolerance: Some(Tolerance::Relative { rtol, atol }), ..problem }
}

#[test]
fn a_tolerance_replaces_the_bound() {
    let problem = tolerating(problem("sum", "in f32 x 4 100, out f32 y 4"), 0.01, 0.0);
    let scaled = |factor: f32| {
        move |device: &mut Device| {
            device.write(1, device.floats(0).chunks(100).map(|row| factor * row.iter().sum::<f32>()))
        }
    };
    passes(&problem, 3, scaled(1.005));
    fails(&problem, &["constant factor of 1.02"], scaled(1.02));
}

#[test]
fn a_tolerance_that_admits_zeros_is_refused() {
    let copy = |device: &mut Device| device.write(1, device.read(0));
    for count in [1, 1000] {
        let problem = problem("copy", &format!("in f32 x {count}, out f32 y {count}"));
        for tolerance in [
            Tolerance::Relative { rtol: 1.0, atol: 0.0 },
            Tolerance::Relative { rtol: 0.0, atol: 1.0 },
            Tolerance::Ulps(1e8),
        ] {
            let loose = Problem { tolerance: Some(tolerance), ..problem.clone() };
            ends(verify(&loose, 1, copy), Status::Error, &["all zeros would pass"]);
        }
        ends(verify(&tolerating(problem, f64::NAN, 0.0), 1, copy), Status::Error, &["must be finite"]);
    }
}

#[test]
fn a_tolerance_that_admits_doing_nothing_is_refused() {
    let step = |alpha: f64| {
        tolerating(problem("axpy", &format!("in f32 x 50, inout f32 y 50, f32 alpha {alpha}")), 1e-3, 1e-3)
    };
    ends(verify(&step(1e-4), 1, |_| ()), Status::Error, &["a kernel that does nothing would pass for `y`"]);
    fails(&step(0.1), &["unwritten"], |_| ());
    passes(&step(0.0), 1, |_| ());
}

#[test]
fn a_minimum_does_not_hide_poison() {
    let mut closures = Closures::default();
    closures.insert("min", |inputs, outputs| {
        outputs.buffer("y")[0] = inputs.buffer("x").iter().copied().fold(f64::MAX, f64::min);
    });
    for dtype in [DType::F32, DType::U32] {
        let problem =
            against(Reference::Closure("min".to_owned()), &format!("in {dtype} x 9, out {dtype} y 1"));
        let problem = Problem { tolerance: Some(Tolerance::Exact), ..problem };
        // It starts from the first input, from one past the last, or from the unwritten output.
        for (buffer, offset, right) in [(0, 0, true), (0, 9, false), (1, 0, false)] {
            let verdict = verify_with(&mut verifier(closures.clone()), &problem, &options(1), |device| {
                let start = dtype.decode(device.at(buffer, offset));
                device.write(1, [device.read(0).into_iter().fold(start, f64::min)]);
            });
            match right {
                true => assert!(verdict.is_ok(), "{verdict:?}"),
                false => ends(verdict, Status::Fail, &["run 3"]),
            }
        }
    }
}

#[test]
fn one_element_near_zero_neither_refuses_the_case_nor_lets_zeros_pass() {
    let float = tolerating(problem("copy", "in f32 x 1, out f32 y 1"), 0.0, 0.3);
    let integer =
        filled(problem("copy", "in i32 x 1, out i32 y 1"), 1, &Fill::Uniform { low: 0.0, high: 1.0 });
    for problem in [float, integer] {
        passes(&problem, 100, |device| device.write(1, device.read(0)));
        (0..100).for_each(|seed| {
            ends(verify(&problem, seed, |device| device.write(1, [0])), Status::Fail, &["zero"])
        });
    }
    passes(&filled(problem("copy", "in f32 x 9, out f32 y 9"), 1, &Fill::Constant(0.0)), 1, |device| {
        device.write(1, [0; 9])
    });
}

#[test]
fn a_closure_reads_and_writes_by_name() {
    let check = |name: &str, reference: fn(&Inputs, &mut Outputs), shift: f64| {
        let mut closures = Closures::default();
        closures.insert("shift", reference);
        let problem = against(
            Reference::Closure(name.to_owned()),
            "in f16 x 2 3 / 1 2, out f32 y 6, out i32 at 1, f32 by 2",
        );
        verify_with(&mut verifier(closures), &tolerating(problem, 0.01, 0.0), &options(1), |device| {
            device.write(1, device.read(0).iter().map(|x| x + 2.0));
            device.write(2, [3000.0 + shift]);
        })
    };
    let right = |inputs: &Inputs, outputs: &mut Outputs| {
        outputs
            .buffer("y")
            .iter_mut()
            .zip(inputs.buffer("x"))
            .for_each(|(y, x)| *y = x + inputs.scalar("by"));
        outputs.buffer("at")[0] = 1000.0 * inputs.shape("x")[1] as f64;
    };
    assert_eq!(check("shift", right, 0.0).unwrap().elements, 7);
    ends(check("shift", right, 1.0), Status::Fail, &["at[0] = 3001, expected 3000"]);
    ends(check("shfit", right, 0.0), Status::Error, &["did you mean `shift`?"]);
    ends(
        check("shift", |inputs, _| assert!(inputs.scalar("bye") > 0.0), 0.0),
        Status::Error,
        &["did you mean `by`?"],
    );
    ends(
        check("shift", |_, outputs| outputs.buffer("y")[..5].fill(2.0), 0.0),
        Status::Error,
        &["left 1 of 6 elements of `y` unwritten"],
    );
}

#[test]
fn a_reference_that_is_all_nan_gives_no_pass() {
    let problem = filled(problem("copy", "in f32 x 9, out f32 y 9"), 1, &Fill::Constant(f64::NAN));
    ends(verify(&problem, 1, |device| device.write(1, device.read(0))), Status::Error, &["all NaN"]);
}

#[test]
fn a_cpp_reference_is_checked_against_args_and_called() {
    const SOURCE: &str = r#"
        extern "C" void mix(const double* x, double* y, unsigned long* hash, float gain, long n, int mode) {
            if (mode == 1) throw 1;
            for (long i = 0; i < n + (mode == 2) - (mode == 3); ++i) y[i] = gain * x[i];
            if (mode != 4) *hash = ~0ul - 1;
        }"#;
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("ref.cpp");
    std::fs::write(&source, SOURCE).unwrap();
    let mut verifier = Verifier::new(&Cache::at(folder.path().join("cache")), Closures::default());
    let mut check = |function: &str, rest: &str, hash: u64| {
        let reference =
            Reference::Source { source: source.clone(), function: function.to_owned(), include: Vec::new() };
        let problem = Problem {
            tolerance: Some(Tolerance::Exact),
            ..against(reference, &format!("in bf16 x 5 / 2, out f32 y 5, {rest}"))
        };
        verifier.prepare(&problem)?;
        verify_with(&mut verifier, &problem, &options(1), |device| {
            device.write(1, device.read(0).iter().map(|x| 1.5 * x));
            device.at(2, 0).copy_from_slice(&hash.to_le_bytes());
        })
    };
    let mode = |mode: u32| format!("out u64 hash 1, f32 gain 1.5, i32 n 5, i32 mode {mode}");
    assert!(check("mix", &mode(0), u64::MAX - 1).is_ok());
    ends(
        check("mix", &mode(0), u64::MAX),
        Status::Fail,
        &["= 18446744073709551615, expected 18446744073709551614"],
    );
    for (function, rest, message) in [
        ("mix", mode(1), "`mix` threw"),
        ("mix", mode(2), "wrote outside `y`"),
        ("mix", mode(3), "1 of 5 elements of `y` unwritten"),
        ("mix", mode(4), "1 of 1 elements of `hash` unwritten"),
        ("mix", mode(0).replace("u64", "f64"), "takes uint64_t* as parameter 3, but `hash` needs double*"),
        ("mix", mode(0).replace("f32 gain 1.5", "i32 gain 1"), "takes float as parameter 4"),
        (
            "mix",
            "i32 n 5".to_owned(),
            "declare it as: extern \"C\" void mix(const double* x, double* y, int32_t n)",
        ),
        ("absent", mode(0), "did not compile"),
    ] {
        ends(check(function, &rest, u64::MAX - 1), Status::Error, &[message]);
    }
}
