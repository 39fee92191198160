//! From the text of a suite to its job.

use super::{Decision, Job, VariantChoice, decide};
use crate::model::chip::{Platform, Table};
use crate::suite::load;
use crate::support::document::FileError;
use proptest::prelude::*;
use std::fs;
use std::sync::LazyLock;

const SUITE: &str = r#"
[[test]]
name = "t"
args = ["in f32 x[n]", "out f32 y[n]", "i32 n"]
reference = { builtin = "scale", alpha = 2 }
cases = [{ n = 100 }]

[[test.variant]]
name = "v"
source = "k.hip"
kernel = "k"
grid = ["n"]
block = ["wave"]
"#;

/// The job on gfx90a of the suite above, with `old` replaced by `new`.
fn job(old: &str, new: &str) -> Result<Job, FileError> {
    static TABLE: LazyLock<Table> = LazyLock::new(Table::builtin);
    assert!(SUITE.contains(old), "{old}");
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.hip"), "").unwrap();
    fs::write(folder.path().join("suite.toml"), SUITE.replace(old, new)).unwrap();
    let suites = load(&[folder.path().to_owned()], &TABLE)?;
    let (test, platform) = (&suites[0].tests[0], Platform::typical(TABLE.target("gfx90a").unwrap()));
    match decide(test, &test.cases[0], &platform, &VariantChoice::First)? {
        Decision::Run(mut choices) => Ok(choices.remove(0).job),
        other => panic!("{other:?}"),
    }
}

fn with_argument(argument: &str) -> Result<Job, FileError> {
    job(r#""i32 n""#, &format!(r#""i32 n", "{argument}""#))
}

#[test]
fn expressions_and_the_kernel_see_the_same_computed_scalar() {
    assert_eq!(with_argument("i32 wave").unwrap().launches[0].block, [64, 1, 1]);
    assert_eq!(with_argument("i32 wave = 32").unwrap().launches[0].block, [32, 1, 1]);
}

#[test]
fn a_float_scalar_leaves_its_parameter_an_integer() {
    assert_eq!(job("i32 n", "f32 n").unwrap().launches[0].grid, [100, 1, 1]);
}

#[test]
fn a_finite_scalar_must_fit_its_type() {
    for fits in ["f16 s = 65519", "f32 s = -3.4028235e38", "f8e4m3 s = 448", "f64 s = 1.7976931348623157e308"]
    {
        with_argument(fits).unwrap();
    }
    for too_large in ["f16 s = 65520", "f16 s = n * 1000", "f32 s = -1e39", "f8e4m3 s = 1000"] {
        assert!(
            with_argument(too_large).unwrap_err().to_string().contains("does not fit in f"),
            "{too_large}"
        );
    }
}

#[test]
fn a_parameter_is_infinite_only_if_it_says_so() {
    job("n = 100", "n = 100, low = -inf").unwrap();
    assert!(
        job("n = 100", "n = 100, low = -1e999").unwrap_err().to_string().contains("does not fit in 64 bits")
    );
}

#[test]
fn an_operand_cannot_be_bound_twice() {
    assert!(
        job("alpha = 2", "alpha = 2, Alpha = 3").unwrap_err().to_string().contains("`Alpha` is given twice")
    );
}

#[test]
fn defines_are_spelt_as_code() {
    let defines = r#"defines = { A = true, B = 2.0, C = "n / 8.0", D = "vec{n}", E = "float" }"#;
    let job = job("kernel =", &format!("{defines}\nkernel =")).unwrap();
    assert_eq!(Vec::from_iter(job.program.defines.into_values()), ["1", "2.0", "12.5", "vec100", "float"]);
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn whatever_buffer_is_planned_is_within_the_limit(
        axes in prop::collection::vec(["n|-?[0-2]|[1-9][0-9]{2,18}", "[0-2]|[1-9][0-9]{2,18}"], 0..5),
        strided: bool,
    ) {
        let list = |column: usize| axes.iter().map(|axis| axis[column].as_str()).collect::<Vec<_>>().join(", ");
        let strides = if strided { format!(" strides [{}]", list(1)) } else { String::new() };
        if let Ok(job) = job("kernel =", &format!("scratch = ['f64 w[{}]{strides}']\nkernel =", list(0))) {
            let buffer = &job.problem.scratch[0];
            prop_assert!(buffer.span_bytes().max(8 * buffer.elements()) <= 1 << 40);
        }
    }
}
