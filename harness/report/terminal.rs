//! A run as a person reads it: failures in full, then the matrix, then one line.

use super::remarks::grouped;
use super::table::Grid;
use crate::model::record::{CaseResult, DeviceRecord, Record};
use crate::model::status::Status;
use crate::support::printable::{printable, printable_line};
use console::{StyledObject, style};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

/// How many different notes are shown. The record has them all.
const NOTES: usize = 20;

/// What the run is about to do.
pub fn heading(record: &Record) -> String {
    let mut text = format!("suites: {}", record.suites.join(", "));
    for device in &record.devices {
        let _ = write!(text, "\ndevice: {}", describe(device));
    }
    if let Some(seed) = record.seed {
        let _ = write!(text, "\nseed:   {seed}");
    }
    text
}

pub fn describe(device: &DeviceRecord) -> String {
    if let Some(sign) = &device.simulated_because {
        return format!("{} (simulated: an emulated {}, since {sign})", device.id, device.target);
    }
    if device.is_emulator() {
        let built = device.toolchain.as_ref().map(|toolchain| format!("; {toolchain}")).unwrap_or_default();
        return format!(
            "{} (simulated: emulates AMD's machine code, not a card or its speed{built})",
            device.id
        );
    }
    if device.simulated {
        return format!("{} (simulated: checks logic, not AMD's code generation or speed)", device.id);
    }
    let overridden = device
        .physical_target
        .as_ref()
        .filter(|chip| chip.split(':').next() != device.target.split(':').next());
    let facts = [
        device.name.clone(),
        Some(device.target.clone()),
        overridden.map(|chip| format!("really {chip}")),
        device.toolchain.clone(),
    ];
    format!("{} ({})", device.id, facts.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

pub fn painted(status: Status) -> StyledObject<String> {
    match status {
        Status::Pass => style(status.to_string()).green(),
        Status::Skip | Status::Xfail => style(status.to_string()).yellow(),
        _ => style(status.name().to_uppercase()).red().bold(),
    }
}

/// A variant's name, marked if it is a fallback.
fn variant(result: &CaseResult) -> Option<String> {
    result
        .variant
        .as_ref()
        .map(|name| if result.fallback { format!("{name} (fallback)") } else { name.clone() })
}

/// The variant, and whatever is unusual in how it was built.
pub fn build(result: &CaseResult) -> Vec<String> {
    let compiler = result.compiler.clone().filter(|compiler| compiler == "offline");
    let profile = result.profile.clone().filter(|profile| profile == "debug");
    let simulated = result.simulated.then(|| "simulated".to_owned());
    [variant(result), compiler, profile, simulated].into_iter().flatten().collect()
}

/// Which result this is, in one line.
pub fn title(result: &CaseResult) -> String {
    let mut text = format!("{} on {}", result.case, result.device);
    let details = build(result);
    if !details.is_empty() {
        let _ = write!(text, " [{}]", details.join(", "));
    }
    printable_line(&text)
}

/// Every failure in full. One that repeats an earlier message word for word only points to it.
pub fn failures(record: &Record) -> String {
    let mut text = String::new();
    let mut first_with: HashMap<&str, &CaseResult> = HashMap::new();
    for result in record.results.iter().filter(|result| result.status.is_failure()) {
        let _ = writeln!(text, "{} {}", painted(result.status), title(result));
        let message = result.message.as_deref().unwrap_or_default();
        let first = *first_with.entry(message).or_insert(result);
        if std::ptr::eq(first, result) || !message.contains('\n') {
            message.lines().for_each(|line| text += &format!("    {}\n", printable(line)));
        } else {
            let _ = writeln!(text, "    the same as {}", title(first));
        }
        result.evidence_lines().iter().for_each(|line| text += &format!("    {}\n", printable(line)));
        result.rerun.iter().for_each(|command| text += &format!("    rerun: {}\n", printable(command)));
        text.push('\n');
    }
    for lost in &record.lost {
        let _ = writeln!(
            text,
            "{} {} on {}\n    {}\n",
            style("LOST").red().bold(),
            lost.case,
            lost.device,
            lost.reason
        );
    }
    text
}

/// Tests down, devices across, and beneath it the reason for whatever was not run, and the remarks.
pub fn matrix(record: &Record) -> String {
    let mut tests: Vec<(&str, Vec<&CaseResult>)> = Vec::new();
    let mut positions = HashMap::new();
    for result in &record.results {
        let test = result.case.test();
        let position = *positions.entry(test).or_insert(tests.len());
        if position == tests.len() {
            tests.push((test, Vec::new()));
        }
        tests[position].1.push(result);
    }
    let all_simulated = record.devices.iter().all(|device| device.simulated);
    let mut grid =
        Grid::new(["test"].into_iter().chain(record.devices.iter().map(|device| device.id.as_str())));
    let mut reasons = String::new();
    for (test, results) in &tests {
        let cells = record.devices.iter().map(|device| {
            let here: Vec<&CaseResult> =
                results.iter().copied().filter(|result| result.device == device.id).collect();
            reasons += &explain(test, device, &here);
            cell(&here) + if device.simulated && !all_simulated { " (simulated)" } else { "" }
        });
        let mark = all_simulated.then(|| style("simulated").dim().to_string());
        grid.row([test.to_string()].into_iter().chain(cells).chain(mark));
    }
    reasons += &remarks(record).join("\n");
    if reasons.is_empty() { grid.to_string() } else { format!("{grid}\n\n{}", reasons.trim_end()) }
}

/// The checks that were turned off, and then the notes.
pub fn remarks(record: &Record) -> Vec<String> {
    let results = || record.results.iter();
    let checks =
        grouped(results().flat_map(|result| result.unchecked_lines().map(|line| (&*result.case, line))));
    let mut notes =
        grouped(results().flat_map(|result| result.note_lines().map(|line| (&*result.case, line))));
    if notes.len() > NOTES {
        let more = format!("and {} more notes, which --json lists", notes.len() - NOTES);
        notes.splice(NOTES.., [more]);
    }
    checks.iter().chain(&notes).map(|line| printable_line(line)).collect()
}

fn cell(results: &[&CaseResult]) -> String {
    let mut groups: BTreeMap<(bool, Status), (usize, Vec<String>)> = BTreeMap::new();
    for result in results {
        let (count, variants) = groups.entry((result.status.is_ok(), result.status)).or_default();
        *count += 1;
        variants.extend(variant(result).filter(|name| !variants.contains(name)));
    }
    let parts = groups.iter().map(|((_, status), (count, variants))| {
        format!("{count} {} {}", painted(*status), variants.join(", "))
    });
    parts.map(|part| part.trim_end().to_owned()).collect::<Vec<_>>().join("; ")
}

fn explain(test: &str, device: &DeviceRecord, results: &[&CaseResult]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for result in
        results.iter().filter(|result| matches!(result.status, Status::Skip | Status::Xfail | Status::NotRun))
    {
        let Some(reason) = result.message.as_deref().and_then(|message| message.lines().next()) else {
            continue;
        };
        let mark = if device.simulated { " (simulated)" } else { "" };
        let line =
            format!("{} {test} on {}{mark}: {}\n", painted(result.status), device.id, printable(reason));
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines.concat()
}

/// The count of each status, such as `41 pass (12 by a fallback), 2 skip`.
pub fn tally(record: &Record) -> String {
    let mut counts = BTreeMap::from([(Status::Pass, 0)]);
    record.results.iter().for_each(|result| *counts.entry(result.status).or_default() += 1);
    let passes = || record.results.iter().filter(|result| result.status == Status::Pass);
    let caveats = [
        (passes().filter(|result| result.fallback).count(), "by a fallback"),
        (passes().filter(|result| !result.unchecked.is_empty()).count(), "with a check turned off"),
    ];
    let caveats = caveats.iter().filter(|(count, _)| *count > 0).map(|(count, how)| format!("{count} {how}"));
    let caveats = caveats.collect::<Vec<_>>().join(", ");
    let part = |(status, count): (&Status, &usize)| match status {
        Status::Pass if !caveats.is_empty() => format!("{count} {} ({caveats})", painted(*status)),
        _ => format!("{count} {}", painted(*status)),
    };
    let simulated = match record.results.iter().filter(|result| result.simulated).count() {
        0 => String::new(),
        count if count == record.results.len() => "; all simulated, none ran on a GPU".to_owned(),
        count => format!("; {count} of these simulated"),
    };
    counts.iter().map(part).collect::<Vec<_>>().join(", ") + &simulated
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(results: Vec<CaseResult>) -> String {
        let devices = vec![DeviceRecord { id: "hip:0".into(), ..DeviceRecord::default() }];
        let record = Record { devices, results, ..Record::default() };
        printable(&format!("{}\n{}", matrix(&record), tally(&record))).into_owned()
    }

    #[test]
    fn a_failure_comes_before_the_cases_that_were_not_run() {
        let statuses = [Status::NotRun, Status::Pass, Status::Fail];
        let text = shown(statuses.map(|status| CaseResult::new("s/t/", "hip:0", status)).into());
        assert!(text.contains("1 FAIL; 1 NOT-RUN; 1 pass") && text.ends_with("1 FAIL, 1 NOT-RUN"), "{text}");
    }

    #[test]
    fn a_pass_tells_of_its_notes_and_of_what_went_unchecked() {
        let pass = |n| CaseResult {
            unchecked: vec!["hazard".into()],
            notes: vec![format!("missed by {n}\nat length")],
            ..CaseResult::new(&format!("s/t/n={n}"), "hip:0", Status::Pass)
        };
        let text = shown((1..=NOTES + 2).map(pass).collect());
        for expected in [
            "s/t/n=1 and 21 more: unchecked: hazard\ns/t/n=1: note: missed by 1\ns/t/n=2",
            "missed by 20\nand 2 more notes",
            "22 pass (22 with a check turned off)",
        ] {
            assert!(text.contains(expected), "{text}");
        }
    }
}
