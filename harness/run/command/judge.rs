//! Decides the results of a `command` test. Exit code 0 is not a pass if the output shows a failure.

use super::gtest::all_skipped;
use crate::emulator::card::Summary;
use crate::model::id::CaseId;
use crate::model::record::CaseResult;
use crate::model::status::{Fault, Status};
use crate::plan::{Call, Invocation};
use crate::run::conclude::{covers, status_for};
use crate::suite::Expectation;
use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// The exit codes by which runners say that tests failed: most of them, then ctest, Catch2, nextest and cargo.
const TESTS_FAILED: [i32; 5] = [1, 8, 42, 100, 101];
/// A shell exits with 128 plus the number of the signal that killed its program. These signals mean a crash.
const CRASHES: [Signal; 8] = {
    use Signal::*;
    [SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGKILL, SIGSEGV, SIGSYS]
};

/// What a command that ran to its end did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub code: i32,
    /// The lines that matched a `fail_on` pattern.
    pub fail_on_lines: Vec<String>,
    /// How many lines matched each `must_print` pattern.
    pub printed: Vec<u64>,
    /// The results that it reported, under the names that it gave them; `None` if it reports none.
    pub parts: Result<Option<Vec<CaseResult>>, Fault>,
    /// What its virtual card saw, if it had one.
    pub emulated: Option<Summary>,
    pub tail: String,
}

/// How a command's own case ends.
enum Ending {
    Pass,
    AllSkipped(String),
    PartsFailed(usize, usize),
    /// The `xfail` rules have been applied to this.
    Fault(Status, Option<String>),
}

impl Report {
    pub fn is_clean(&self, call: &Call) -> bool {
        matches!(self.ending(call, &[]), Ending::Pass)
    }

    fn parts(&self) -> &[CaseResult] {
        self.parts.as_ref().ok().and_then(Option::as_deref).unwrap_or_default()
    }

    fn failed(&self) -> usize {
        self.parts().iter().filter(|part| !part.status.is_ok()).count()
    }

    /// The reason, if the program skipped every test.
    fn skipped(&self) -> Option<String> {
        match &self.parts {
            Err(fault) if fault.status == Status::Skip => Some(fault.message.clone()),
            Ok(Some(parts)) if !parts.is_empty() && parts.iter().all(|part| part.status == Status::Skip) => {
                Some(all_skipped(parts.len() as u64).message)
            }
            _ => None,
        }
    }

    fn ending(&self, call: &Call, expected: &[Expectation]) -> Ending {
        let faults = self.faults(call, expected);
        let Some(first) = faults.first() else {
            return match (self.skipped(), self.failed()) {
                (Some(reason), _) => Ending::AllSkipped(reason),
                (None, 0) => Ending::Pass,
                (None, failed) => Ending::PartsFailed(failed, self.parts().len()),
            };
        };
        let with_tail = |text: &str| format!("{text}\n{}", self.tail).trim_end().to_owned();
        // A rule's `message` may be in the output that explains a fault. But where it belongs to a reported test or to
        // one fault, the output repeats it, and that must not excuse the other faults.
        let names = |fault| expected.iter().any(|known| known.message.is_some() && covers(known, fault));
        let tail_counts = self.failed() == 0 && !faults.iter().any(names);
        let judged = |fault: &Fault| match tail_counts {
            true => status_for(Err(Fault { message: with_tail(&fault.message), ..*fault }), expected),
            false => {
                let (status, message) = status_for(Err(fault.clone()), expected);
                (status, message.as_deref().map(with_tail))
            }
        };
        let unexcused = faults.iter().map(judged).find(|(status, _)| !status.is_ok());
        let (status, message) = unexcused.unwrap_or_else(|| judged(first));
        Ending::Fault(status, message)
    }

    /// All that went wrong beside the reported tests. What only follows from another fault is left out.
    fn faults(&self, call: &Call, expected: &[Expectation]) -> Vec<Fault> {
        let matched = |line| Fault::fail(format!("a line matches `fail_on`: {line}"));
        let mut faults: Vec<Fault> = self.emulated.iter().flat_map(Summary::faults).collect();
        faults.extend(self.fail_on_lines.iter().map(matched));
        faults.extend(self.exit_fault(call, expected));
        // A crash is shown first.
        faults.sort_by_key(|fault| fault.status != Status::Crash);
        if self.skipped().is_some() {
            return faults;
        }
        if self.code == 0 {
            faults.extend(self.parts.clone().err());
        }
        if faults.is_empty() {
            let unprinted = call.must_print.iter().zip(&self.printed).filter(|(_, count)| **count == 0);
            faults.extend(
                unprinted.map(|(pattern, _)| Fault::fail(format!("no line matches `must_print`: {pattern}"))),
            );
        }
        if self.code == 0 && self.parts.as_ref().is_ok_and(|parts| parts.as_ref().is_some_and(Vec::is_empty))
        {
            faults.push(Fault::error("it reported no test at all; does its filter match any?"));
        }
        let idleness = self.emulated.as_ref().and_then(Summary::idleness);
        if let Some(reason) = idleness.filter(|_| faults.is_empty() && !call.may_idle && self.failed() == 0) {
            faults.push(Fault::fail(format!(
                "{reason}; if it is not meant to launch any, set `allow_idle = true`"
            )));
        }
        faults
    }

    /// The fault that the exit code shows, unless a failure that is already known explains the code.
    fn exit_fault(&self, call: &Call, expected: &[Expectation]) -> Option<Fault> {
        let (code, failed) = (self.code, self.failed());
        let message = format!("exited with code {code}");
        if let Some(signal) = CRASHES.iter().find(|signal| 128 + **signal as i32 == code) {
            // A rule that spells out this code names the crash, though it expects a `fail`.
            let spelt_out = |known: &Expectation| {
                known.status == Status::Fail
                    && known
                        .message
                        .as_ref()
                        .is_some_and(|text| text.contains(&code.to_string()) && message.contains(text))
            };
            let status = if expected.iter().any(spelt_out) { Status::Fail } else { Status::Crash };
            return Some(Fault {
                status,
                message: format!("{message}, as a shell does when {signal} kills its program"),
            });
        }
        let is_make = call.words.first().is_some_and(|program| program.ends_with("make"));
        let explained = match failed {
            // 124 to 127 are the codes of `timeout`, and of a shell that cannot start a program.
            0 => !self.fail_on_lines.is_empty() && !(124..=127).contains(&code),
            _ => {
                TESTS_FAILED.contains(&code) || usize::try_from(code) == Ok(failed) || (is_make && code == 2)
            }
        };
        (code != 0 && !explained).then(|| Fault::fail(message))
    }
}

/// The results that the command reported, and then its own.
pub fn results(
    planned: &CaseResult,
    invocation: &Invocation,
    outcome: Result<Report, Fault>,
) -> Vec<CaseResult> {
    let cost = outcome.as_ref().ok().and_then(|report| report.emulated.as_ref()).map(Summary::cost);
    let (ending, mut parts) = match outcome {
        Ok(report) => (
            report.ending(&invocation.call, &invocation.expected),
            report.parts.ok().flatten().unwrap_or_default(),
        ),
        Err(fault) => {
            let (status, message) = status_for(Err(fault), &invocation.expected);
            (Ending::Fault(status, message), Vec::new())
        }
    };
    if matches!(ending, Ending::Fault(..)) {
        // After a fault its passes cannot be trusted: the work may have run on the CPU, for example.
        parts.retain(|part| part.status != Status::Pass);
    }
    let mut seen: HashMap<CaseId, usize> = HashMap::new();
    let adopt = |part: CaseResult| {
        let times = seen.entry(part.case.clone()).and_modify(|times| *times += 1).or_insert(1);
        let name = if *times == 1 { part.case.to_string() } else { format!("{} #{times}", part.case) };
        let (status, message) = match part.status {
            status if status.is_ok() => (status, part.message),
            status => status_for(
                Err(Fault { status, message: part.message.unwrap_or_default() }),
                &invocation.expected,
            ),
        };
        let timing = part.timing.filter(|_| matches!(ending, Ending::Pass));
        CaseResult {
            case: planned.case.part(&name),
            status,
            message,
            seconds: part.seconds,
            timing,
            ..planned.clone()
        }
    };
    let mut results: Vec<CaseResult> = parts.into_iter().map(adopt).collect();
    let (status, message) = match ending {
        Ending::Pass => status_for(Ok(()), &invocation.expected),
        Ending::Fault(status, message) => (status, message),
        Ending::AllSkipped(reason) => (Status::Skip, Some(reason)),
        Ending::PartsFailed(failed, all) => {
            let status =
                if results.iter().all(|part| part.status.is_ok()) { Status::Xfail } else { Status::Fail };
            (status, Some(format!("{failed} of its {all} tests failed")))
        }
    };
    results.push(CaseResult { status, message, cost, ..planned.clone() });
    results
}

#[cfg(test)]
mod tests {
    use super::*;
    use Status::*;

    #[test]
    fn a_pass_needs_the_exit_code_the_patterns_and_the_results_to_agree() {
        let call = Call { must_print: vec!["on the GPU".into()], ..Call::default() };
        let invocation = Invocation {
            call,
            reason: String::new(),
            expected: Vec::new(),
            on_simulator: false,
            on_emulator: true,
        };
        for (code, matched, printed, parts, expected) in [
            (0, false, 1, None, &[Pass][..]),
            (1, false, 1, None, &[Fail]),
            (0, true, 1, None, &[Fail]),
            (0, false, 0, None, &[Fail]),
            (0, false, 1, Some(&[Pass, Skip][..]), &[Pass, Skip, Pass]),
            (0, false, 1, Some(&[Pass, Fail]), &[Pass, Fail, Fail]),
            (1, false, 1, Some(&[Pass]), &[Fail]),
            (0, false, 0, Some(&[Pass]), &[Fail]),
            (0, false, 0, Some(&[Skip, Skip]), &[Skip, Skip, Skip]),
            (0, false, 1, Some(&[]), &[Error]),
        ] {
            let parts = parts
                .map(|statuses| statuses.iter().map(|status| CaseResult::new("part", "", *status)).collect());
            let report = Report {
                code,
                fail_on_lines: Vec::from_iter(matched.then(String::new)),
                printed: vec![printed],
                parts: Ok(parts),
                emulated: None,
                tail: String::new(),
            };
            let found = results(&CaseResult::new("s/t/", "hip:0", NotRun), &invocation, Ok(report.clone()));
            assert_eq!(found.iter().map(|result| result.status).collect::<Vec<_>>(), expected, "{report:?}");
        }
    }

    #[test]
    fn an_xfail_rule_excuses_only_what_it_names() {
        let (known, any) = ((Fail, Some("known bug")), (Fail, None));
        for (rules, code, has_failed_part, fail_on, printed, expected) in [
            (&[known][..], 1, true, &[][..], 1, Xfail),
            (&[known], 8, true, &[], 1, Xfail),
            (&[known], 139, true, &[], 1, Crash),
            (&[any], 134, true, &[], 1, Crash),
            (&[known, (Crash, None)], 139, true, &[], 1, Xfail),
            (&[known], 127, true, &[], 1, Fail),
            (&[known], 3, true, &[], 1, Fail),
            (&[known, (Fail, Some("code 3"))], 3, true, &[], 1, Xfail),
            (&[known], 1, true, &["ERROR: no memory"], 1, Fail),
            (&[known], 1, true, &[], 0, Fail),
            (&[known], 3, false, &[], 0, Xfail),
            (&[known], 139, false, &[], 1, Crash),
            (&[(Fail, Some("code 139"))], 139, false, &[], 1, Xfail),
            (&[known], 3, false, &["ERROR: known bug"], 0, Xfail),
            (&[known], 127, false, &["ERROR: known bug"], 1, Fail),
            (&[known], 0, false, &["ERROR: known bug", "ERROR: no memory"], 1, Fail),
        ] {
            let rule = |(status, message): &(Status, Option<&str>)| Expectation {
                status: *status,
                message: message.map(str::to_owned),
                reason: String::new(),
            };
            let invocation = Invocation {
                call: Call { must_print: vec!["on the GPU".into()], ..Call::default() },
                reason: String::new(),
                expected: rules.iter().map(rule).collect(),
                on_simulator: false,
                on_emulator: true,
            };
            let part = CaseResult { message: Some("known bug".into()), ..CaseResult::new("part", "", Fail) };
            let report = Report {
                code,
                fail_on_lines: fail_on.iter().map(|line| line.to_string()).collect(),
                printed: vec![printed],
                parts: Ok(has_failed_part.then(|| vec![part])),
                emulated: None,
                tail: "this is the known bug".into(),
            };
            let found = results(&CaseResult::new("s/t/", "hip:0", NotRun), &invocation, Ok(report.clone()));
            assert_eq!(found.last().unwrap().status, expected, "{rules:?} {report:?}");
        }
    }
}
