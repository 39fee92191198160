//! `compare` on two run records.

use super::Args;
use crate::cli::output::note;
use crate::model::record::{CaseResult, LostCase, Verdict};
use crate::model::status::Status;
use crate::project::Project;
use crate::report::{terminal, timings};
use crate::results::baseline::{Change, Difference, STORED_THRESHOLD, Uncompared};
use crate::results::history::read_record;
use crate::support::exit::{Exit, ExitError};
use crate::support::printable::printable;
use crate::support::wording;
use serde::Serialize;

#[derive(Serialize)]
struct Summary<'a> {
    format: u32,
    new_failures: &'a [Change],
    known_failures: &'a [Change],
    fixed: &'a [Change],
    lost: &'a [LostCase],
    /// The timed results, each with its verdict against the older record.
    timed: &'a [&'a CaseResult],
    uncompared: &'a [Uncompared],
}

pub fn run(args: &Args, project: &Project) -> Result<Exit, ExitError> {
    let (old, new) = (
        read_record(&args.old).map_err(ExitError::usage)?,
        read_record(&args.new).map_err(ExitError::usage)?,
    );
    let threshold = args.threshold.or(project.threshold).unwrap_or(STORED_THRESHOLD);
    let Difference { mut new_failures, known_failures, fixed, mut judged, shared, uncompared } =
        Difference::between(&old, &new, threshold);
    new_failures.sort_by_key(|change| !change.result.status.is_failure());
    let (failures, unrun) =
        new_failures.split_at(new_failures.partition_point(|change| change.result.status.is_failure()));
    judged.results.retain(|result| !result.ad_hoc);
    for (heading, changes) in [
        ("new failures", failures),
        ("known failures", &known_failures),
        ("not run", unrun),
        ("fixed", &fixed),
    ] {
        let lines: String = changes.iter().map(line).collect();
        if !lines.is_empty() {
            args.output.say(format_args!("{heading}:\n{lines}"));
        }
    }
    let lost: String = judged
        .lost
        .iter()
        .map(|lost| format!("  {} on {} {}\n", lost.case, lost.device, lost.reason))
        .collect();
    if !lost.is_empty() {
        args.output.say(format_args!("lost coverage:\n{lost}"));
    }
    timings::for_terminal(&judged, "old").into_iter().for_each(|table| args.output.say(table + "\n"));
    let gaps: String =
        uncompared.iter().map(|gap| format!("  {} on {}: {}\n", gap.case, gap.device, gap.reason)).collect();
    if !gaps.is_empty() {
        args.output.say(format_args!("times not compared:\n{gaps}"));
    }
    let timed: Vec<&CaseResult> = judged.results.iter().filter(|result| result.timing.is_some()).collect();
    let slower = timed
        .iter()
        .filter(|result| result.timing.as_ref().is_some_and(|timing| timing.verdict == Verdict::Slower))
        .count();
    let simulated = if new.devices.iter().any(|device| device.simulated) {
        " (simulated results among them)"
    } else {
        ""
    };
    let unchecked: String = [(unrun.len(), "case", "not run"), (uncompared.len(), "time", "not compared")]
        .iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, noun, what)| format!(", {} {what}", wording::count(*count, noun)))
        .collect();
    args.output.say(format_args!(
        "{} in common{simulated}: {}, {} known, {} fixed, {} lost, {slower} slower{unchecked}",
        wording::count(shared, "result"),
        wording::count(failures.len(), "new failure"),
        known_failures.len(),
        fixed.len(),
        judged.lost.len(),
    ));
    let summary = Summary {
        format: 1,
        new_failures: &new_failures,
        known_failures: &known_failures,
        fixed: &fixed,
        lost: &judged.lost,
        timed: &timed,
        uncompared: &uncompared,
    };
    args.output.json(&summary)?;
    let known = if args.allow_known { 0 } else { known_failures.len() };
    if new_failures.len() + known + judged.lost.len() + slower > 0 {
        Ok(Exit::Failed)
    } else if shared == 0 || !judged.results.iter().any(|result| result.status == Status::Pass) {
        note("error: nothing was compared: the records have no passing case in common");
        Ok(Exit::Machine)
    } else if let Some(device) = judged.device_without_pass() {
        note(format_args!("error: no case passed on {} in {}", device.id, args.new.display()));
        Ok(Exit::Machine)
    } else if let Some(gap) = uncompared.iter().find(|gap| gap.incomplete && !args.allow_uncompared) {
        let Uncompared { case, device, reason, .. } = gap;
        note(format_args!("error: speed went unchecked, as for {case} on {device}: {reason}"));
        note("--allow-uncompared accepts that");
        Ok(Exit::Machine)
    } else {
        Ok(Exit::Success)
    }
}

fn line(Change { result, was }: &Change) -> String {
    let was = was.filter(|was| *was != result.status).map(|was| format!(" (was {was})")).unwrap_or_default();
    let cause = result
        .message
        .as_deref()
        .and_then(|message| message.lines().next())
        .map(|line| format!("\n      {}", printable(line)));
    format!(
        "  {} {}{was}{}\n",
        terminal::painted(result.status),
        terminal::title(result),
        cause.unwrap_or_default()
    )
}
