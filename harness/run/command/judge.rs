//! Decides the results of a `command` test. Exit code 0 is not a pass if the output shows a failure.

use crate::model::id::CaseId;
use crate::model::record::CaseResult;
use crate::model::status::{Fault, Status};
use crate::plan::{Call, Invocation};
use crate::run::conclude::status_for;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// What a command that ran to its end did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub code: i32,
    /// The first line that matched a `fail_on` pattern.
    pub fail_on_line: Option<String>,
    /// How many lines matched each `must_print` pattern.
    pub printed: Vec<u64>,
    /// The results that it reported, under the names that it gave them; `None` if it reports none.
    pub parts: Result<Option<Vec<CaseResult>>, Fault>,
    pub tail: String,
}

/// How a command's own case ends.
enum Ending {
    Pass,
    AllSkipped(usize),
    PartsFailed(usize, usize),
    Fault(Fault),
}

impl Report {
    pub fn is_clean(&self, call: &Call) -> bool {
        matches!(self.ending(call), Ending::Pass)
    }

    fn ending(&self, call: &Call) -> Ending {
        let with_tail = |fault: Fault| {
            Ending::Fault(Fault {
                message: format!("{}\n{}", fault.message, self.tail).trim_end().to_owned(),
                ..fault
            })
        };
        let parts = self.parts.as_ref().ok().and_then(Option::as_deref).unwrap_or_default();
        let failed = parts.iter().filter(|part| !part.status.is_ok()).count();
        let unprinted = call.must_print.iter().zip(&self.printed).find(|(_, count)| **count == 0);
        if let Some(line) = &self.fail_on_line {
            with_tail(Fault::fail(format!("a line matches `fail_on`: {line}")))
        } else if self.code != 0 && failed == 0 {
            with_tail(Fault::fail(format!("exited with code {}", self.code)))
        } else if let Err(fault) = &self.parts {
            with_tail(fault.clone())
        } else if !parts.is_empty() && parts.iter().all(|part| part.status == Status::Skip) {
            Ending::AllSkipped(parts.len())
        } else if let Some((pattern, _)) = unprinted {
            with_tail(Fault::fail(format!("no line matches `must_print`: {pattern}")))
        } else if failed > 0 {
            Ending::PartsFailed(failed, parts.len())
        } else if parts.is_empty() && self.parts != Ok(None) {
            with_tail(Fault::error("it reported no test at all; does its filter match any?"))
        } else {
            Ending::Pass
        }
    }
}

/// The results that the command reported, and then its own.
pub fn results(
    planned: &CaseResult,
    invocation: &Invocation,
    outcome: Result<Report, Fault>,
) -> Vec<CaseResult> {
    let (ending, mut parts) = match outcome {
        Ok(report) => (report.ending(&invocation.call), report.parts.ok().flatten().unwrap_or_default()),
        Err(fault) => (Ending::Fault(fault), Vec::new()),
    };
    if matches!(ending, Ending::Fault(_)) {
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
        Ending::Fault(fault) => status_for(Err(fault), &invocation.expected),
        Ending::AllSkipped(count) => {
            (Status::Skip, Some(format!("the program skipped all {count} of its tests")))
        }
        Ending::PartsFailed(failed, all) => {
            let status =
                if results.iter().all(|part| part.status.is_ok()) { Status::Xfail } else { Status::Fail };
            (status, Some(format!("{failed} of its {all} tests failed")))
        }
    };
    results.push(CaseResult { status, message, ..planned.clone() });
    results
}

#[cfg(test)]
mod tests {
    use super::*;
    use Status::*;

    #[test]
    fn a_pass_needs_the_exit_code_the_patterns_and_the_results_to_agree() {
        let call = Call { must_print: vec!["on the GPU".into()], ..Call::default() };
        let invocation =
            Invocation { call, reason: String::new(), expected: Vec::new(), on_simulator: false };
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
                fail_on_line: matched.then(String::new),
                printed: vec![printed],
                parts: Ok(parts),
                tail: String::new(),
            };
            let found = results(&CaseResult::new("s/t/", "hip:0", NotRun), &invocation, Ok(report.clone()));
            assert_eq!(found.iter().map(|result| result.status).collect::<Vec<_>>(), expected, "{report:?}");
        }
    }
}
