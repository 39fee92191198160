//! Names llama-bench's rows, so that a case is the same in every format and every release.

use super::formats::trials;
use super::trial::TOOL;
use crate::model::record::DeviceRecord;
use crate::results::import::importer::{
    ImportedCase, Options, Outcome, Reading, ToolResults, Twins, unknown_device,
};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

pub fn read(text: &str, options: &Options) -> Reading {
    let mut reading = ToolResults { tool: TOOL, ..Default::default() };
    let Some(trials) = trials(text, options, &mut reading.notes)? else { return Ok(None) };
    let (logged, mut firsts) = (logged_cards(text), HashMap::new());
    let (mut devices, mut twins) = (HashMap::new(), Twins::default());
    for trial in &trials {
        let card = trial.card.as_ref().or(logged.as_ref());
        let device = devices
            .entry(card)
            .or_insert_with(|| Rc::new(DeviceRecord { name: card.cloned(), ..unknown_device() }));
        // The rows of one model in one run of the tool are told apart from the first of them.
        let first = *firsts.entry((&trial.commit, &trial.card, &trial.model)).or_insert(&trial.settings);
        let settings = trial.settings.unusual(first).map(|(name, value)| format!(",{name}={value}"));
        let name = format!(
            "{TOOL}/{}/{}{}",
            trial.model.replace('/', " "),
            trial.test(),
            String::from_iter(settings)
        );
        // What the user says wins, since the tool knows only its own commit.
        let own = |flag: &Option<String>, own: Option<&String>| {
            flag.as_ref().or(own).map(|name| name.as_str().into())
        };
        let mut case = ImportedCase {
            machine: own(&options.machine, card),
            label: own(&options.label, trial.commit.as_ref()),
            date: options.date.or(trial.date),
            inputs: trial.settings.backend().map(Rc::from),
            ..ImportedCase::new("", device, Outcome::Timed(trial.time))
        };
        let (name, is_twin) = twins.numbered(name, (card, &case.label, case.day()));
        if is_twin {
            reading.notes.push(format!("rows with the same settings stay apart, numbered in order: {name}"));
        }
        case.name = name.into();
        reading.cases.push(case);
    }
    Ok(Some(reading))
}

/// The cards in a log's lines such as `Device 0: AMD Radeon RX 7800 XT, gfx1101 …`, as `gpu_info` would list them.
fn logged_cards(text: &str) -> Option<String> {
    let card = |line| {
        let (number, rest) = str::trim(line).strip_prefix("Device ")?.split_once(": ")?;
        Some((number.parse::<u32>().ok()?, rest.split(',').next()?))
    };
    // A file of several runs repeats the list. If the lists differ, nothing says which row had which.
    let cards: BTreeSet<(u32, &str)> = text.lines().filter_map(card).collect();
    let names: BTreeMap<u32, &str> = cards.iter().copied().collect();
    (!names.is_empty() && names.len() == cards.len()).then(|| Vec::from_iter(names.into_values()).join(", "))
}
