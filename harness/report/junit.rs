//! A run as JUnit XML. Whatever makes the exit code nonzero is a failure or an error here too.

use super::terminal::title;
use crate::model::id::CaseId;
use crate::model::record::{CaseResult, Record, Verdict};
use crate::model::status::Status;
use crate::support::printable::{is_unprintable, printable};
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
        // A CI page lists only the first few cases that went wrong, so those that were not run go last.
        let here = record.results.iter().filter(|result| result.device == device.id);
        let (unrun, ran): (Vec<_>, Vec<_>) = here.partition(|result| result.status == Status::NotRun);
        suite.add_test_cases(ran.into_iter().map(|result| test_case(result, record.saved)));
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
        suite.add_test_cases(unrun.into_iter().map(|result| test_case(result, record.saved)));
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
    // quick-junit drops some control characters, and leaves others that XML forbids or a terminal obeys.
    Ok(report.to_string()?.replace(is_unprintable, "\u{fffd}"))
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
    result.evidence_lines().iter().for_each(|line| detail += &format!("\n{line}"));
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
    case.add_properties(result.unchecked.iter().map(|check| ("unchecked", check.as_str())));
    let remarks: Vec<String> = result.unchecked_lines().chain(result.note_lines()).collect();
    if !remarks.is_empty() {
        case.set_system_out(remarks.join("\n"));
    }
    case
}

fn explained(case: &CaseId, name: String, mut status: TestCaseStatus, kind: &str, detail: &str) -> TestCase {
    let detail = printable(detail).into_owned();
    status.set_type(kind).set_message(detail.lines().next().unwrap_or(kind)).set_description(detail);
    let mut test_case = TestCase::new(name, status);
    test_case.set_classname(case.test().replace('/', "."));
    test_case
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::model::record::DeviceRecord;

    fn of(device: &str, results: Vec<CaseResult>, objection: Option<&str>) -> String {
        let devices = vec![DeviceRecord { id: device.into(), target: device.into(), ..Default::default() }];
        junit(&Record { devices, results, ..Record::default() }, objection).unwrap()
    }

    #[test]
    fn any_text_in_any_place_leaves_the_file_well_formed() {
        let odd = "\u{1b}[31m]]> \0 <a& \u{ffff}\u{fffe}\u{9b}\u{1b}]";
        let result = CaseResult {
            message: Some(odd.into()),
            rerun: Some(odd.into()),
            unchecked: vec![odd.into()],
            notes: vec![odd.into()],
            ..CaseResult::new(odd, odd, Status::Fail)
        };
        let text = of(odd, vec![result], Some(odd));
        roxmltree::Document::parse(&text).unwrap();
        assert!(!text.contains(is_unprintable), "{text:?}");
    }

    #[test]
    fn a_failure_is_listed_before_a_case_that_was_not_run() {
        let results = [Status::NotRun, Status::Fail].map(|status| CaseResult::new("s/t/", "d", status));
        let text = of("d", results.into(), None);
        assert!(text.find("<failure").unwrap() < text.find("<error").unwrap(), "{text}");
    }

    #[test]
    fn a_pass_tells_of_its_notes_and_of_what_went_unchecked() {
        let (unchecked, notes) = (vec!["hazard".into()], vec!["a near miss".into()]);
        let text = of(
            "d",
            vec![CaseResult { unchecked, notes, ..CaseResult::new("s/t/", "d", Status::Pass) }],
            None,
        );
        assert!(text.contains("<system-out>unchecked: hazard\nnote: a near miss<"), "{text}");
        assert!(text.contains(r#"name="unchecked" value="hazard""#), "{text}");
    }
}
