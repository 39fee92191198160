//! Turns outcomes into statuses, and the statuses into the exit code.

use crate::model::record::{Record, Verdict};
use crate::model::status::{Fault, Status};
use crate::suite::Expectation;
use crate::support::exit::{Exit, ExitError};

/// The status and message of a case, after its `xfail` rules are applied.
pub fn status_for(outcome: Result<(), Fault>, expected: &[Expectation]) -> (Status, Option<String>) {
    let Err(fault) = outcome else {
        return match expected.first() {
            None => (Status::Pass, None),
            Some(known) => (
                Status::Xpass,
                Some(format!(
                    "passed, but a rule expects {}: {}; remove the rule",
                    known.status, known.reason
                )),
            ),
        };
    };
    let covers = |known: &&Expectation| {
        known.status == fault.status && known.message.as_ref().is_none_or(|text| fault.message.contains(text))
    };
    match (expected.iter().find(covers), expected.first()) {
        (Some(known), _) => (Status::Xfail, Some(format!("{}\n{fault}", known.reason))),
        (None, Some(known)) if fault.status != Status::NotRun => {
            let wanted = known.message.as_ref().map(|text| format!(" with `{text}`")).unwrap_or_default();
            (
                fault.status,
                Some(format!("{}\nthe xfail rule covers only {}{wanted}", fault.message, known.status)),
            )
        }
        _ => (fault.status, Some(fault.message)),
    }
}

/// The exit code for a record, with the reason if no result shows it.
pub fn exit_for(record: &Record) -> (Exit, Option<String>) {
    let results = &record.results;
    let not_run = results.iter().filter(|result| result.status == Status::NotRun).count();
    if not_run > 0 {
        return (Exit::Machine, Some(format!("{not_run} of {} cases did not run", results.len())));
    }
    let slower = results
        .iter()
        .filter_map(|result| result.timing.as_ref())
        .any(|timing| timing.verdict == Verdict::Slower);
    let regressed = (slower || !record.lost.is_empty()) && !record.saved;
    if regressed || results.iter().any(|result| !result.status.is_ok()) {
        return (Exit::Failed, None);
    }
    match record.device_without_pass() {
        Some(device) => (
            Exit::Machine,
            Some(format!("no case passed on {}, so nothing was shown to work there", device.id)),
        ),
        None if results.is_empty() => (Exit::Machine, Some("nothing ran".to_owned())),
        None => (Exit::Success, None),
    }
}

/// Why `record` does not meet `--require-baseline`, if it does not.
pub fn unmet_requirement(record: &Record) -> Option<ExitError> {
    record.devices.iter().find_map(|device| record.unchecked_speed(&device.id)).map(ExitError::machine)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::record::{CaseResult, DeviceRecord};

    #[test]
    fn xfail_covers_only_its_own_status_and_message() {
        let known = |message: Option<&str>| {
            vec![Expectation {
                status: Status::Fail,
                message: message.map(str::to_owned),
                reason: "known".into(),
            }]
        };
        for (outcome, expected, status) in [
            (Ok(()), vec![], Status::Pass),
            (Ok(()), known(None), Status::Xpass),
            (Err(Fault::fail("3 wrong")), vec![], Status::Fail),
            (Err(Fault::fail("3 wrong")), known(None), Status::Xfail),
            (Err(Fault::fail("3 wrong")), known(Some("wrong")), Status::Xfail),
            (Err(Fault::fail("3 wrong")), known(Some("NaN")), Status::Fail),
            (Err(Fault::crash("died")), known(None), Status::Crash),
            (Err(Fault::error("no build")), known(None), Status::Error),
        ] {
            assert_eq!(status_for(outcome.clone(), &expected).0, status, "{outcome:?} {expected:?}");
        }
    }

    #[test]
    fn green_needs_a_pass_on_every_device_and_no_failure() {
        use Status::*;
        for (first, second, exit) in [
            (&[Pass, Skip, Xfail][..], &[Pass][..], Exit::Success),
            (&[Pass], &[Skip, Xfail], Exit::Machine),
            (&[Pass], &[], Exit::Machine),
            (&[Pass, Xpass], &[Pass], Exit::Failed),
            (&[Pass, Error], &[Skip], Exit::Failed),
            (&[Pass, Timeout, NotRun], &[Pass], Exit::Machine),
        ] {
            let on = |device: &str, statuses: &[Status]| {
                statuses.iter().map(|status| CaseResult::new("s/t/", device, *status)).collect::<Vec<_>>()
            };
            let record = Record {
                devices: ["a", "b"]
                    .map(|id| DeviceRecord { id: id.into(), ..DeviceRecord::default() })
                    .into(),
                results: [on("a", first), on("b", second)].concat(),
                ..Record::default()
            };
            assert_eq!(exit_for(&record).0, exit, "{first:?} {second:?}");
        }
        assert_eq!(exit_for(&Record::default()).0, Exit::Machine);
    }
}
