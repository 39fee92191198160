//! The losses that began on one night, as one entry.

use super::losses::{Kind, Loss, Standing};
use crate::report::site::causes::Commits;
use crate::report::site::{links, words};
use crate::results::history::Timeline;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// How many of its cases an entry names.
const NAMED: usize = 3;

#[derive(Serialize)]
pub struct Entry<'a> {
    pub href: String,
    pub since: &'a str,
    pub day: String,
    pub machines: Vec<&'a str>,
    /// The slowest first.
    pub cases: Vec<&'a str>,
    pub more: usize,
    /// The largest slowdown, and whether others are smaller.
    pub ratio: Option<f64>,
    pub is_largest: bool,
    /// Such as `2 skipped`.
    pub kinds: Vec<String>,
    pub changed: BTreeSet<&'a str>,
    pub commits: BTreeSet<&'a Commits>,
    /// All that a filter should find it by.
    words: String,
}

/// The open losses by their first night, latest first.
pub fn entries<'a>(timeline: &'a Timeline, standing: &'a Standing) -> Vec<Entry<'a>> {
    let mut nights: BTreeMap<usize, Vec<&Loss>> = BTreeMap::new();
    standing.open().for_each(|loss| nights.entry(loss.event.night).or_default().push(loss));
    nights.into_iter().rev().map(|(night, losses)| Entry::new(timeline, night, losses)).collect()
}

impl<'a> Entry<'a> {
    fn new(timeline: &'a Timeline, night: usize, mut losses: Vec<&'a Loss>) -> Self {
        losses.sort_by(|a, b| b.ratio.unwrap_or(0.0).total_cmp(&a.ratio.unwrap_or(0.0)));
        let (night, events) = (&timeline.nights[night], || losses.iter().map(|loss| &loss.event));
        let places: BTreeSet<usize> = events().map(|event| event.place).collect();
        let mut all_cases = BTreeSet::new();
        let mut cases: Vec<&str> =
            events().map(|event| event.case.as_str()).filter(|case| all_cases.insert(*case)).collect();
        cases.truncate(NAMED);
        let mut counts: BTreeMap<Kind, usize> = BTreeMap::new();
        losses
            .iter()
            .filter(|loss| loss.kind != Kind::Slower || loss.ratio.is_none())
            .for_each(|loss| *counts.entry(loss.kind).or_default() += 1);
        let targets: BTreeSet<&str> = events().filter_map(|event| event.target.as_deref()).collect();
        let sizes: BTreeSet<String> =
            losses.iter().filter_map(|loss| loss.ratio.map(words::percent)).collect();
        Self {
            href: links::night(night),
            since: &night.label,
            day: words::day(night.date),
            machines: places.into_iter().map(|place| timeline.machines[place].title.as_str()).collect(),
            more: all_cases.len() - cases.len(),
            cases,
            ratio: losses[0].ratio,
            is_largest: sizes.len() > 1,
            kinds: counts.into_iter().map(|(kind, count)| format!("{count} {}", kind.word())).collect(),
            changed: events().flat_map(|event| &event.causes.changed).map(String::as_str).collect(),
            commits: events().filter_map(|event| event.causes.commits.as_ref()).collect(),
            words: Vec::from_iter(targets.into_iter().chain(all_cases)).join(" "),
        }
    }
}
