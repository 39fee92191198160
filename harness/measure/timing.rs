//! A measurement in the form that records and baselines store.

use super::{Estimate, Measurement, Workload};
use crate::model::problem::{Fill, Problem, PythonFunction};
use crate::model::record::{Ceiling, Timing, VendorTime, Verdict};
use crate::plan::Choice;
use crate::toolchain::python;
use std::collections::BTreeSet;
use std::path::Path;

pub fn workload(choice: &Choice) -> Workload {
    Workload { bytes: choice.bytes, flops: choice.job.flops.unwrap_or(0) }
}

/// What was measured for `choice`, not yet compared with anything. Its ceiling is there only if it is the memory's.
pub fn timing(measured: &Measurement, choice: &Choice) -> Timing {
    let Estimate { median, low, high } = measured.time;
    let rate = |amount: u64| (amount > 0).then(|| amount as f64 / median / 1e3);
    let copy_share = rate(choice.bytes).zip(measured.copy_gb_per_s).map(|(rate, copy)| rate / copy);
    Timing {
        median_us: rounded(median),
        low_us: rounded(low),
        high_us: rounded(high),
        method: measured.method.clone(),
        verdict: Verdict::NoBaseline,
        inputs: Some(inputs_digest(&choice.job.problem)),
        samples: Some(measured.samples),
        seconds: Some(rounded(measured.seconds)),
        gb_per_s: rate(choice.bytes).map(rounded),
        gflop_per_s: choice.job.flops.and_then(rate).map(rounded),
        copy_share: copy_share.map(rounded),
        vendor: None,
        ceiling: ceiling(measured, choice, None),
        burst_us: measured.burst.map(rounded),
        threshold: None,
        baseline: None,
        doubts: measured.doubts.clone(),
        notes: measured.notes.clone(),
        sensors: measured.sensors.clone(),
    }
}

/// How near `measured` comes to the card's ceilings, given what its matrix units do in a second.
pub fn ceiling(measured: &Measurement, choice: &Choice, matrix: Option<f64>) -> Option<Ceiling> {
    let memory = rounded(measured.copy_gb_per_s? * 1e9);
    let found = workload(choice).ceiling(measured.time.median, memory, matrix.map(rounded))?;
    Some(Ceiling { share: rounded(found.share), ..found })
}

/// The time of the vendor's `variant`, as it stands beside `ours`.
pub fn vendor_time(variant: &str, median_us: f64, ours: &Timing) -> VendorTime {
    VendorTime { variant: variant.to_owned(), median_us, share: rounded(median_us / ours.median_us) }
}

impl From<&Timing> for Estimate {
    fn from(timing: &Timing) -> Self {
        Self { median: timing.median_us, low: timing.low_us, high: timing.high_us }
    }
}

/// To six figures, which is finer than any timer and keeps files readable.
fn rounded(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}

/// Stored baselines hold this digest, so the text that goes into it must never change.
/// It starts with a letter, so that no spreadsheet takes it for a number.
pub fn inputs_digest(problem: &Problem) -> String {
    let contents = |path: &Path| blake3::hash(&std::fs::read(path).unwrap_or_default());
    let mut text = String::new();
    for buffer in problem.args.iter().filter_map(|arg| arg.as_buffer()) {
        let fill = match &buffer.fill {
            Fill::Seeded => "seeded".to_owned(),
            Fill::Uniform { low, high } => format!("uniform {low} {high}"),
            Fill::Constant(value) => format!("constant {value}"),
            Fill::Normal { mean, deviation, low, high } => {
                format!("normal {mean} {deviation} {low:e} {high:e}")
            }
            Fill::Choice(values) => {
                format!("choice {}", values.iter().map(f64::to_string).collect::<Vec<_>>().join(" "))
            }
            Fill::Iota => "iota".to_owned(),
            Fill::Permutation => "permutation".to_owned(),
            Fill::File(path) => format!("file {}", contents(path)),
            Fill::Python(PythonFunction { source, function, include, .. }) => {
                let files: BTreeSet<_> = python::local_files(source, include)
                    .iter()
                    .map(|file| contents(file).to_string())
                    .collect();
                format!("python {function} {}", String::from_iter(files))
            }
        };
        let list = |sizes: &[usize]| sizes.iter().map(usize::to_string).collect::<Vec<_>>().join("x");
        let valid = buffer.valid.as_ref().map_or(String::new(), |valid| format!(" valid {}", list(valid)));
        text +=
            &format!("{} {} {} {fill}{valid}\n", buffer.dtype, list(&buffer.shape), list(&buffer.strides));
    }
    format!("i{}", &blake3::hash(text.as_bytes()).to_hex()[..8])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::number::DType;
    use crate::model::problem::{Arg, Buffer, Reference, Role};

    #[test]
    fn inputs_have_the_digest_that_stored_baselines_hold() {
        let digest = |fill: Fill| {
            let buffer = |name, role| Buffer::dense(name, role, DType::F32, &[67_108_864]);
            inputs_digest(&Problem {
                args: [Buffer { fill, ..buffer("x", Role::In) }, buffer("y", Role::Out)]
                    .map(Arg::Buffer)
                    .into(),
                scratch: Vec::new(),
                params: Default::default(),
                reference: Reference::Closure(String::new()),
                tolerance: None,
                arithmetic: Default::default(),
            })
        };
        let stored = include_str!("../tests/format-1/baseline.csv").lines().nth(1).unwrap();
        assert!(stored.contains(&digest(Fill::Seeded)));
        assert!(!stored.contains(&digest(Fill::Constant(0.0))));
    }
}
