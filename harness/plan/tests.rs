//! From the text of a suite to its job.

use super::{Decision, Job, VariantChoice, decide};
use crate::model::chip::{Platform, Table};
use crate::model::diagnosis::Diagnosis;
use crate::model::problem::{Domain, Special};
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

fn with_keys(keys: &str) -> Result<Job, FileError> {
    let reference = "reference = { source = 'k.hip', function = 'f' }\ntolerance = 'exact'";
    let new = format!("'i32 n', 'in u8 codes[n]', 'in f16 h[n]']\n{keys}\n{reference}");
    job("\"i32 n\"]\nreference = { builtin = \"scale\", alpha = 2 }", &new)
}

#[test]
fn a_domain_reaches_its_input_and_special_values_reach_the_float_inputs() {
    let declared = |keys| {
        let problem = with_keys(keys).unwrap().problem;
        Vec::from_iter(problem.buffers().map(|buffer| (buffer.domain, buffer.special.clone())))
    };
    let (any, both) = (Some(Domain::Any), vec![Special::NegativeInfinity, Special::Nan]);
    assert_eq!(
        declared("domain = 'any'\nspecial = ['NaN', '-inf', 'nan']"),
        [(any, both.clone()), (None, vec![]), (any, vec![]), (any, both)]
    );
    let from_zero = Some(Domain::Range { low: 0.0, high: f64::MAX });
    assert_eq!(
        declared("domain = { x = [0, inf], h = 'any' }\nfill = { x = 'zeros' }"),
        [from_zero, None, None, any].map(|domain| (domain, vec![]))
    );
}

#[test]
fn a_mistake_in_what_a_test_says_of_its_inputs_is_named() {
    for (keys, cause) in [
        ("domain = { xx = [0, 1] }", "did you mean `x`?"),
        ("domain = { y = [0, 1] }", "only `in` and `inout`"),
        ("domain = { n = [0, 1] }", "only `in` and `inout`"),
        ("domain = [0, 1]", "a table such as"),
        ("domain = 'all'", "`any`"),
        ("domain = { x = [1, 0] }", "the lowest value and then the highest"),
        ("domain = { x = [0, 1, 2] }", "the lowest value and then the highest"),
        ("domain = { x = [0, nan] }", "cannot be nan"),
        ("domain = { x = [0, 1] }\nfill = { x = { uniform = [0, 2] } }", "reaches 2"),
        ("domain = { x = [0, 1] }\nfill = { x = { constant = nan } }", "reaches NaN"),
        ("domain = { codes = [0.2, 0.8] }", "no u8 lies"),
        ("domain = { codes = [-5, -1] }", "no u8 lies"),
        ("domain = { h = [7e4, 8e4] }", "no f16 lies"),
        ("domain = { h = [2049, 2049.5] }", "no f16 lies"),
        ("domain = { x = [inf, inf] }", "no f32 lies"),
        ("special = ['denormal']", "did you mean `subnormal`?"),
        ("special = [nan]", "in quotes"),
        ("vary = { m = [1, 9] }", "did you mean `n`?"),
        ("vary = { n = [9, 1] }", "the lowest value and then the highest"),
        ("vary = { n = [1, 9.5] }", "expected an integer"),
        ("vary = { n = { range = [1, 9], step = 0 } }", "expected 1 to"),
        ("vary = { n = { step = 2 } }", "`range` is missing"),
    ] {
        let message = with_keys(keys).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("suite.toml:5:"), "{keys}: {message}");
    }
    let integers =
        job(r#"f32 x[n]", "out f32 y[n]", "i32 n"]"#, "i32 x[n]\", 'out i32 y[n]']\nspecial = 'nan'");
    assert!(integers.unwrap_err().to_string().contains("this test has none"));
}

#[test]
fn a_variant_turns_off_only_the_diagnoses_that_it_names() {
    let unchecked = |list| job("kernel =", &format!("unchecked = {list}\nkernel =")).map(|job| job.unchecked);
    assert_eq!(unchecked("['race on global memory']").unwrap(), [Diagnosis::GlobalRace]);
    assert!(unchecked("['race']").unwrap_err().to_string().contains("unknown diagnosis `race`"));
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
