//! A run as JUnit XML. Whatever makes the exit code nonzero is a failure or an error here too.

use super::terminal::title;
use crate::model::id::CaseId;
use crate::model::record::{CaseResult, Record, Verdict};
use crate::model::status::Status;
use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

/// One suite for each device. `objection` is why the run as a whole is not green, where no result says.
pub fn junit(record: &Record, objection: Option<&str>) -> Result<String, SerializeError> {
    let mut report = Report::new("wavecheck");
    for device in &record.devices {
        let mut suite = TestSuite::new(if device.simulated {
            format!("{} (simulated)", device.id)
        } else {
            device.id.clone()
        });
        suite.add_properties([
            ("target", device.target.as_str()),
            ("simulated", &device.simulated.to_string()),
        ]);
        suite.add_properties(device.toolchain.as_deref().map(|toolchain| ("toolchain", toolchain)));
        suite.add_test_cases(
            record
                .results
                .iter()
                .filter(|result| result.device == device.id)
                .map(|result| test_case(result, record.saved)),
        );
        suite.add_test_cases(
            record.lost.iter().filter(|lost| lost.device == device.id && !record.saved).map(|lost| {
                let status = TestCaseStatus::non_success(NonSuccessKind::Failure);
                explained(
                    &lost.case,
                    format!("{} on {} [baseline]", lost.case, lost.device),
                    status,
                    "lost",
                    &lost.reason,
                )
            }),
        );
        report.add_test_suite(suite);
    }
    if let Some(objection) = objection {
        let mut suite = TestSuite::new("wavecheck");
        let status = TestCaseStatus::non_success(NonSuccessKind::Error);
        suite.add_test_case(explained(
            &"wavecheck".into(),
            "the run as a whole".to_owned(),
            status,
            "incomplete",
            objection,
        ));
        report.add_test_suite(suite);
    }
    report.to_string()
}

fn test_case(result: &CaseResult, saved: bool) -> TestCase {
    let slower = result
        .timing
        .as_ref()
        .filter(|timing| timing.verdict == Verdict::Slower && !saved)
        .and_then(|timing| timing.baseline);
    let mut detail = match slower {
        Some(old) => format!("{:.1}% slower than {} µs", (old.ratio - 1.0) * 100.0, old.median_us),
        None => result.message.clone().unwrap_or_default(),
    };
    result.rerun.iter().for_each(|command| detail += &format!("\nrerun: {command}"));
    let status = match result.status {
        Status::Pass if slower.is_none() => TestCaseStatus::success(),
        Status::Skip | Status::Xfail => TestCaseStatus::skipped(),
        Status::Pass | Status::Fail | Status::Xpass => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Crash | Status::Timeout | Status::Error | Status::NotRun => {
            TestCaseStatus::non_success(NonSuccessKind::Error)
        }
    };
    let kind = if slower.is_some() { "slower" } else { result.status.name() };
    let mut case = explained(&result.case, title(result), status, kind, &detail);
    case.set_time(Duration::try_from_secs_f64(result.seconds).unwrap_or_default());
    case
}

fn explained(case: &CaseId, name: String, mut status: TestCaseStatus, kind: &str, detail: &str) -> TestCase {
    // XML forbids these two as well as the control characters that quick-junit drops.
    let detail = detail.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    status.set_type(kind).set_message(detail.lines().next().unwrap_or(kind)).set_description(detail);
    let mut test_case = TestCase::new(name, status);
    test_case.set_classname(case.test().replace('/', "."));
    test_case
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_message_leaves_the_file_well_formed() {
        let text = junit(&Record::default(), Some("\u{1b}[31m]]> \0 <a& \u{ffff}")).unwrap();
        roxmltree::Document::parse(&text).unwrap();
    }
}
