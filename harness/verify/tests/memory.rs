//! Poison, guard zones, repetitions and dumps.

use super::host::*;
use crate::model::number::DType;
use crate::model::problem::{Buffer, Fill, Role};
use crate::model::status::Status;
use crate::verify::memory::{Poison, Zone, npy};
use crate::verify::{Closures, Options, images};

fn copy(device: &mut Device) {
    device.write(1, device.read(0));
}

#[test]
fn an_unwritten_element_fails_in_every_type() {
    for dtype in DType::ALL.into_iter().filter(|dtype| !dtype.is_packed()) {
        let problem = problem("copy", &format!("in {dtype} x 100, out {dtype} y 100"));
        // `copy` goes through f64, which is right only for the ordinary values of a 64-bit integer.
        assert!(verify(&problem, 0, copy).is_ok());
        fails(&problem, &["1 of 100 elements of `y` is unwritten", "the last element (99)"], |device| {
            device.write(1, device.read(0)[..99].to_vec());
        });
    }
}

#[test]
fn an_unwritten_element_fails_where_the_poison_is_the_right_answer() {
    for dtype in [DType::U8, DType::I32, DType::F8E4M3] {
        for poison in [Poison::Nan, Poison::Large] {
            let right = dtype.decode(&poison.element(dtype, 1, Zone::Elements));
            let problem = filled(
                problem("copy", &format!("in {dtype} x 3, out {dtype} y 3")),
                1,
                &Fill::Constant(right),
            );
            assert!(verify(&problem, 1, |_| ()).is_err(), "{dtype} {poison:?}");
        }
    }
}

#[test]
fn writes_outside_a_buffer_fail() {
    for dtype in DType::ALL {
        let problem = problem("copy", &format!("in {dtype} x 10, out {dtype} y 10"));
        for (offset, place) in [(-1, "before its start (offset -1"), (10, "past its end (offset 10")] {
            // What is written is the poison from beside the other buffer.
            fails(&problem, &["wrote outside `y`", place], |device| {
                copy(device);
                let stray = device.at(0, offset).to_vec();
                device.at(1, offset).copy_from_slice(&stray);
            });
        }
    }
}

#[test]
fn scratch_is_poisoned_and_guarded() {
    let mut problem = problem("copy", "in f32 x 4, out f32 y 4");
    problem.scratch.push(Buffer::dense("ws", Role::Scratch, DType::F32, &[4]));
    fails(&problem, &["NaN", "`ws` was read before it was written"], |device| {
        device.write(1, device.floats(0).iter().zip(device.floats(2)).map(|(x, ws)| x + ws));
    });
    fails(&problem, &["wrote outside `ws`"], |device| {
        copy(device);
        device.store(2, 4, 0.0);
    });
}

#[test]
fn gaps_must_stay_unchanged() {
    let problem = problem("copy", "in f16 x 2 3 / 1 4, out f32 y 2 3 / 5 1");
    let strided = |device: &mut Device| {
        for (index, value) in device.read(0).into_iter().enumerate() {
            device.store(1, (index / 3 * 5 + index % 3) as isize, value);
        }
    };
    passes(&problem, 1, strided);
    fails(&problem, &["wrote outside `y`", "in the gaps"], copy);
    fails(&problem, &["wrote outside `x`", "in the gaps"], |device| {
        strided(device);
        device.store(0, 2, 0.0);
    });
}

#[test]
fn rows_may_lie_gigabytes_apart() {
    const PITCH: isize = 20_000_000_000;
    let problem =
        problem("axpy", &format!("in f32 x 3 5 / {PITCH} 1, inout f32 y 3 5 / {PITCH} 1, f32 alpha 2"));
    let right = |device: &mut Device| {
        for ((x, y), index) in device.floats(0).into_iter().zip(device.floats(1)).zip(0..) {
            device.store(1, index / 5 * PITCH + index % 5, f64::from(2.0 * x + y));
        }
    };
    passes(&problem, 1, right);
    for (buffer, offset, words) in [
        (1, PITCH + 5, "wrote outside `y`: 1 element changed, the first in the gaps"),
        (1, 2 * PITCH - 60_000, "(offset 39999940000 "),
        (0, 2 * PITCH + 5, "wrote outside `x`: 1 element changed, the first past its end"),
        (0, 2 * PITCH + 1, "changed the input `x`: 1 of 15 elements differ, first x[2, 1]"),
    ] {
        fails(&problem, &[words], |device| {
            right(device);
            device.store(buffer, offset, 7.0);
        });
    }
}

#[test]
fn only_an_input_may_overlap_itself() {
    passes(&problem("copy", "in f32 x 4 3 / 0 1, out f32 y 4 3"), 1, copy);
    ends(
        verify(&problem("copy", "in f32 x 4 3, out f32 y 4 3 / 0 1"), 1, copy),
        Status::Error,
        &["same address"],
    );
}

#[test]
fn a_changed_input_fails_though_the_output_is_right() {
    for run in [1, 2] {
        fails(
            &problem("copy", "in f32 x 5 4, out f32 y 5 4"),
            &["changed the input `x`: 1 of 20", "x[1, 3]"],
            |device| {
                copy(device);
                if device.run == run {
                    device.store(0, 7, 2.0);
                }
            },
        );
    }
}

#[test]
fn reading_an_output_first_fails_even_through_a_maximum() {
    let largest =
        |device: &mut Device| device.write(1, [device.read(0).into_iter().fold(device.read(1)[0], f64::max)]);
    fails(&problem("max", "in f32 x 50, out f32 y 1"), &["run 2"], largest);
    fails(&problem("sum", "in i32 x 50, out i32 y 1"), &["`y` was read before it was written"], |device| {
        device.write(1, [device.read(1)[0] + device.read(0).iter().sum::<f64>()]);
    });
}

#[test]
fn any_bad_repetition_fails_and_each_has_its_own_order() {
    let problem = problem("axpy", "in f32 x 9, inout f32 y 9, f32 alpha 2");
    for bad in [None, Some(2), Some(5)] {
        let mut seeds = std::collections::BTreeSet::new();
        let verdict = verify_with(
            &mut verifier(Closures::default()),
            &problem,
            &Options { repeat: 5, ..options(1) },
            |device| {
                seeds.insert(device.seed);
                let alpha = if Some(device.run) == bad { 3.0 } else { 2.0 };
                device.write(1, device.floats(0).iter().zip(device.floats(1)).map(|(x, y)| alpha * x + y));
            },
        );
        match bad {
            None => assert!(verdict.is_ok() && seeds.len() == 5),
            Some(run) => ends(
                verdict,
                Status::Fail,
                &[&format!("run {run} of the case: it was right on the same inputs")],
            ),
        }
    }
}

#[test]
fn timing_gets_the_inputs_that_were_verified() {
    let problem = problem("copy", "in f32 x 9, out f32 y 9");
    let mut verified = Vec::new();
    verify(&problem, 3, |device| {
        verified = device.floats(0);
        copy(device);
    })
    .unwrap();
    let x = images(&problem, 3).unwrap().remove(0);
    assert_eq!(bytemuck::cast_slice::<f32, u8>(&verified), x.span());
}

#[test]
fn a_case_too_large_for_the_host_is_an_error() {
    let problem = problem("copy", "in f32 x 4000000 4000000, out f32 y 4000000 4000000");
    ends(verify(&problem, 1, copy), Status::Error, &["GiB of host memory"]);
}

#[test]
fn a_dump_can_be_read_back_as_a_fill() {
    let folder = tempfile::tempdir().unwrap();
    let problem = problem("copy", "in bf16 x 8 6, out f32 y 8 6");
    let mut seen = Vec::new();
    let dumping = Options { dump: Some(folder.path().into()), ..options(1) };
    let verdict = verify_with(&mut verifier(Closures::default()), &problem, &dumping, |device| {
        seen = device.read(0);
        device.write(1, seen[..42].to_vec());
    });
    ends(verdict, Status::Fail, &["the last row (7)", "dumped to"]);
    let reference = npy::read(&folder.path().join("y.reference.npy"), DType::F64, &[8, 6]).unwrap();
    assert_eq!(reference, bytemuck::cast_slice::<f64, u8>(&seen));
    let file = std::fs::read(folder.path().join("y.errors.png")).unwrap();
    let mut picture = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    let mut pixels = vec![0; picture.output_buffer_size().unwrap()];
    picture.next_frame(&mut pixels).unwrap();
    let (right, wrong) = pixels.split_at(pixels.len() / 8 * 7);
    assert!(right.iter().all(|pixel| *pixel == 0) && wrong.iter().all(|pixel| *pixel == 2));

    passes(&filled(problem, 1, &Fill::File(folder.path().join("x.input.npy"))), 2, |device| {
        assert_eq!(device.read(0), seen);
        copy(device);
    });
}
