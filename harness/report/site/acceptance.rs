//! An `[[accept]]` of `wavecheck.toml`: a loss that the project has decided to live with.

use super::words;
use crate::results::history::{Machine, Night, Timeline};
use crate::support::document::{FileError, Node};
use globset::{Glob, GlobMatcher};

/// A step below this ratio is placed less surely, and may move by this many nights as more of them come.
const SMALL_STEP: f64 = 1.1;
const NIGHTS_ASTRAY: usize = 2;
/// A ratio is an estimate, so the lines to paste leave it this much room.
const ROOM: f64 = 1.02;

#[derive(Clone, Debug)]
pub struct Acceptance {
    machines: Vec<String>,
    pub label: String,
    day: Option<String>,
    /// Ids or globs. With none, it is for every case.
    cases: Vec<(String, Option<GlobMatcher>)>,
    /// The largest slowdown that it accepts. Without one, it accepts only a loss of coverage.
    ratio: Option<f64>,
    pub reason: String,
}

impl Acceptance {
    pub fn read(node: &Node) -> Result<Self, FileError> {
        let fields = node.fields(&["machine", "label", "day", "cases", "ratio", "reason"])?;
        let case = |node: &Node| {
            let text = node.text()?;
            Ok((text.to_owned(), Glob::new(text).ok().map(|glob| glob.compile_matcher())))
        };
        let day = |node: &Node| Ok(node.parsed(str::parse::<jiff::civil::Date>)?.value.to_string());
        let ratio = |node: &Node| match node.number()? {
            ratio if ratio > 1.0 => Ok(ratio),
            _ => Err(node.error("expected the new time over the old, such as 1.1 for 10% slower")),
        };
        if let Some(cases) = fields.get("cases").filter(|cases| cases.items().is_empty()) {
            return Err(cases.error("this names no case; leave `cases` out to accept all of that night"));
        }
        let reason = fields.require("reason")?;
        if reason.text()?.trim().is_empty() {
            return Err(reason.error("say why this loss is accepted"));
        }
        Ok(Self {
            machines: fields.require("machine")?.texts()?,
            label: fields.require("label")?.text()?.trim().to_owned(),
            day: fields.optional("day", day)?,
            cases: fields.each("cases", case)?,
            ratio: fields.optional("ratio", ratio)?,
            reason: reason.text()?.to_owned(),
        })
    }

    /// The night that it names. A label such as `main` may come again, and then only its first night is meant.
    pub fn night(&self, timeline: &Timeline) -> Option<usize> {
        let is_named = |night: &Night| {
            night.label == self.label && self.day.as_ref().is_none_or(|day| *day == words::day(night.date))
        };
        timeline.nights.iter().position(is_named)
    }

    /// Whether it accepts a loss that began `distance` nights from its own.
    pub fn covers(&self, machine: &Machine, case: &str, distance: usize, ratio: Option<f64>) -> bool {
        let names_case = |(text, glob): &(String, Option<GlobMatcher>)| {
            text == case || glob.as_ref().is_some_and(|glob| glob.is_match(case))
        };
        distance <= if ratio.is_some_and(|ratio| ratio < SMALL_STEP) { NIGHTS_ASTRAY } else { 0 }
            && machine.names().any(|name| self.machines.contains(name))
            && (self.cases.is_empty() || self.cases.iter().any(names_case))
            && ratio.is_none_or(|ratio| self.ratio.is_some_and(|most| ratio <= most))
    }
}

/// The lines that would accept the losses of `machine` at `night`, the largest of which has `ratio`.
pub fn lines_to_paste(machine: &Machine, night: &Night, ratio: Option<f64>) -> String {
    let text = |key: &str, value: &str| Some(format!("{key} = {}", toml::Value::from(value)));
    let lines = [
        Some("[[accept]]".to_owned()),
        text("machine", &machine.title),
        text("label", &night.label),
        night.date.and_then(|_| text("day", &words::day(night.date))),
        ratio.map(|ratio| format!("ratio = {:.2}", (ratio * ROOM * 100.0).ceil() / 100.0)),
        text("reason", ""),
    ];
    Vec::from_iter(lines.into_iter().flatten()).join("\n")
}
