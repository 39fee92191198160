//! Which machines reported on a night, and which should have.

use super::state::Badge;
use super::words;
use crate::results::history::{Machine, Timeline};
use serde::Serialize;

/// Who should report, beyond every machine that the history has seen.
#[derive(Clone, Debug, Default)]
pub struct Expected {
    pub fleet: Vec<ExpectedDevice>,
    /// Names of machines that need report no more.
    pub retired: Vec<String>,
}

/// A kind of device that the fleet has.
#[derive(Clone, Debug, PartialEq)]
pub struct ExpectedDevice {
    /// As `--device` takes it, such as `gfx90a` or `sim:gfx90a`.
    pub selector: String,
    pub processor: String,
    pub simulated: bool,
    pub emulator: bool,
}

/// A machine that reported or should have.
#[derive(Serialize)]
pub struct Column {
    pub title: String,
    pub processor: Option<String>,
    /// `None` for a target of the fleet that no machine has ever covered.
    #[serde(skip)]
    pub machine: Option<usize>,
    /// The night of its report before this one.
    #[serde(skip)]
    pub previous: Option<usize>,
    /// What is known of a machine that did not report.
    pub silent: Option<String>,
    /// Its day, toolchain and driver.
    pub facts: Vec<String>,
    pub counts: Vec<(Badge, usize)>,
    /// It runs wavecheck, and no case passed.
    pub idle: bool,
    /// Why it did not meet `--require-baseline`.
    pub unchecked: Option<String>,
}

/// The attendance on `night`, a column for each machine.
/// The caller fills in the counts, and clears `idle` where a case passed.
pub fn columns(timeline: &Timeline, night: usize, expected: &Expected) -> Vec<Column> {
    let blank = |title: &str, processor: Option<String>| Column {
        title: title.to_owned(),
        processor,
        machine: None,
        previous: None,
        silent: None,
        facts: Vec::new(),
        counts: Vec::new(),
        idle: false,
        unchecked: None,
    };
    let mut columns = Vec::new();
    let mut covering: Vec<&Machine> = Vec::new();
    for (index, machine) in timeline.machines.iter().enumerate() {
        let report = |night: usize| timeline.nights[night].reports.get(&index);
        let mut column = Column { machine: Some(index), ..blank(&machine.title, machine.processor.clone()) };
        if let Some(now) = report(night) {
            // A run is compared with an earlier run, since an import does not say which cases a run covers.
            column.previous = (0..night)
                .rfind(|earlier| report(*earlier).is_some_and(|then| then.verified || !now.verified));
            let then = column.previous.and_then(report);
            let fact = |what: &str, now: &Option<String>, then: Option<&Option<String>>| match (now, then) {
                (Some(now), Some(Some(then))) if now != then => Some(format!("{what}{now} (was {then})")),
                _ => now.as_ref().map(|now| format!("{what}{now}")),
            };
            column.facts.extend(now.date.map(|date| date.strftime("%F %R UTC").to_string()));
            column.facts.extend(fact("", &now.toolchain, then.map(|then| &then.toolchain)));
            column.facts.extend(fact("driver ", &now.driver, then.map(|then| &then.driver)));
            column.unchecked.clone_from(&now.unchecked);
            // A machine that has ever run wavecheck must run it again; an import is not enough.
            column.idle = (0..=night).filter_map(report).any(|report| report.verified);
            covering.extend(now.verified.then_some(machine));
        } else if machine.names().any(|name| expected.retired.contains(name)) {
            continue;
        } else if (0..timeline.nights.len()).all(|night| report(night).is_none()) {
            // It has only ever run ad hoc cases, so nothing is expected of it.
            if timeline.tracks().all(|(_, track)| track.machine != index || track.on(night).is_empty()) {
                continue;
            }
        } else {
            let seen = (0..timeline.nights.len()).filter(|other| report(*other).is_some());
            column.previous = seen.max_by_key(|other| timeline.nights[*other].recency());
            column.silent = column.previous.map(|last| &timeline.nights[last]).map(|last| match last.date {
                Some(_) => format!("last seen on {}, at {}", words::day(last.date), last.label),
                None => format!("last seen at {}", last.label),
            });
            covering.push(machine);
        }
        columns.push(column);
    }
    for device in &expected.fleet {
        let covers = |machine: &&Machine| {
            (machine.simulated, machine.emulator) == (device.simulated, device.emulator)
                && machine.processor.as_ref() == Some(&device.processor)
        };
        if !covering.iter().any(covers) {
            let silent = Some("it is in the fleet, and no such device ran".to_owned());
            columns.push(Column { silent, ..blank(&device.selector, None) });
        }
    }
    columns
}
