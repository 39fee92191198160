//! A reference that the card computes counts only if it is right.

use super::host::{ends, options, problem, products, verifier, verify_with};
use crate::backend::{Image, Subject};
use crate::model::number::DType;
use crate::model::problem::Problem;
use crate::model::status::{Fault, Status};
use crate::verify::Closures;
use crate::verify::element_rule::ElementRule;
use crate::verify::judge::Judge;
use crate::verify::memory::{Memory, Random};
use crate::verify::passes::InputPass;
use crate::verify::reference::offload;

const K: usize = 37;
const SPOILED: usize = 100;

fn product() -> Problem {
    problem("matmul", "in f16 a 9 37, in f16 b 37 21 / 1 40, out f32 c 9 21")
}

fn multiplied(a: &[f64], b: &[f64], error: f64) -> Vec<f64> {
    let mut sums = products(a, b, K, |a, b| a.iter().zip(b).map(|(a, b)| a * b).sum());
    sums[SPOILED] += error;
    sums
}

/// Multiplies with this error in one element.
struct Multiplier(f64);

impl Subject for Multiplier {
    fn execute(&mut self, images: &mut [Image], _: u64) -> Result<(), Fault> {
        let sums = multiplied(
            bytemuck::cast_slice(&images[0].bytes),
            bytemuck::cast_slice(&images[1].bytes),
            self.0,
        );
        images[2].bytes.copy_from_slice(bytemuck::cast_slice(&sums));
        Ok(())
    }
}

#[test]
fn a_reference_is_refused_for_an_error_far_inside_the_bound() {
    let problem = product();
    let mut memory = Memory::new(&problem).unwrap();
    memory.load(&InputPass::first(&problem).unwrap().contents, Random(1)).unwrap();
    for (error, compared) in [(0.0, 9 * 21), (1e-9, 0), (f64::NAN, 0), (f64::INFINITY, 0)] {
        let judge = Judge::new(memory.output(2), None, ElementRule::new(DType::F32, None), false);
        let answered = offload::answer(&problem, &memory, &mut Multiplier(error), &judge).is_some();
        assert_eq!((answered, judge.finish().compared), (compared > 0, compared), "{error}");
    }
}

#[test]
fn the_verdict_is_the_same_whatever_the_card_computes() {
    let verdict = |in_kernel: f64, in_reference: Option<f64>| {
        let mut verifier = verifier(Closures::default());
        verifier.multiplier = in_reference.map(|error| Box::new(Multiplier(error)) as _);
        // The later, exact pass must not be what catches the error.
        verify_with(&mut verifier, &product(), &options(1), |device| {
            let error = if device.run == 1 { in_kernel } else { 0.0 };
            device.write(2, multiplied(&device.read(0), &device.read(1), error));
        })
    };
    for in_reference in [0.0, 0.01] {
        assert_eq!(verdict(0.0, Some(in_reference)).unwrap(), verdict(0.0, None).unwrap());
        ends(verdict(0.01, Some(in_reference)), Status::Fail, &["1 of 189"]);
    }
}
