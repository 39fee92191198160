//! Follows an AMD card through a history, from the classes that had its name to the one that has its PCI id.

use super::machines::Machine;
use crate::model::record::{CardClass, Likeness};
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet};

/// A machine's `--machine`, if it had one, and its class.
type Key = (Option<String>, String);

/// All the records of one key.
struct Seen {
    /// One for each name that the runtime gave the card.
    cards: BTreeSet<CardClass>,
    first: Option<Timestamp>,
    last: Option<Timestamp>,
}

/// Gives each of `machines` the newest class of its card. Each comes with the date of its record.
pub(super) fn follow_cards<'a>(machines: impl Iterator<Item = (&'a mut Machine, Option<Timestamp>)>) {
    let mut seen: BTreeMap<Key, Seen> = BTreeMap::new();
    let mut keyed = Vec::new();
    for (machine, date) in machines {
        let Some((card, class)) = machine.card.take().zip(machine.class.clone()) else { continue };
        let key = (Some(machine.name.clone()).filter(|name| *name != class), class);
        let entry =
            seen.entry(key.clone()).or_insert(Seen { cards: BTreeSet::new(), first: date, last: date });
        entry.cards.insert(card);
        (entry.first, entry.last) = (entry.first.min(date), entry.last.max(date));
        keyed.push((machine, key));
    }
    let successors = successors(&seen);
    for (machine, key) in keyed {
        let now @ (name, class) = successors.get(&key).copied().unwrap_or(&key);
        machine.class = Some(class.clone());
        if name.is_none() {
            let former = successors.iter().filter(|(_, successor)| **successor == now);
            machine.former_names = former.map(|((_, class), _)| class.clone()).collect();
            machine.name.clone_from(class);
        }
    }
}

/// For each key without a PCI id, the one key with an id that is its card, if there is one.
fn successors(seen: &BTreeMap<Key, Seen>) -> BTreeMap<&Key, &Key> {
    let (newer, older): (Vec<&Key>, Vec<&Key>) =
        seen.keys().partition(|key| seen[*key].cards.iter().any(CardClass::has_pci_id));
    let likeness = |old: &Key, new: &Key| {
        let card = seen[old].cards.first().filter(|_| old.0 == new.0)?;
        seen[new].cards.iter().filter_map(|other| card.likeness(other)).min()
    };
    let mut claims = Vec::new();
    for old in older {
        let best = newer.iter().filter_map(|new| likeness(old, new)).min();
        let alike: Vec<_> = newer.iter().filter(|new| likeness(old, new) == best).collect();
        if let (Some(best), [new]) = (best, &alike[..]) {
            claims.push((best, old, **new));
        }
    }
    claims.sort();
    let mut successors: BTreeMap<&Key, &Key> = BTreeMap::new();
    for (likeness, old, new) in claims {
        // Where the names do not settle it, a class that was in use beside one of this card's is another card.
        let overlaps = |key: &Key| seen[key].first <= seen[old].last && seen[old].first <= seen[key].last;
        let mut own = successors.iter().filter(|(_, successor)| **successor == new).map(|(key, _)| *key);
        if likeness != Likeness::Possible || !(overlaps(new) || own.any(overlaps)) {
            successors.insert(old, new);
        }
    }
    successors
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::record::{DeviceRecord, Record};

    /// The machine of each record, given its `--machine`, its product and the runtime's name. They are a day apart.
    fn followed(records: &[(&str, &str, &str)]) -> Vec<Machine> {
        let machine = |(machine, product, name): &(&str, &str, &str)| {
            let device = DeviceRecord {
                class: Some(format!("gfx90a-{product}-104cu")),
                name: Some((*name).into()),
                ..Default::default()
            };
            Machine::of(&Record { machine: Some((*machine).into()), ..Default::default() }, &device)
        };
        let mut machines: Vec<Machine> = records.iter().map(machine).collect();
        follow_cards(machines.iter_mut().zip((0..).map(|day| Timestamp::from_second(day * 86_400).ok())));
        machines
    }

    #[test]
    fn a_card_keeps_its_series_and_takes_no_other_cards() {
        let (mi210, mi250) = (("", "mi210", "MI210"), ("", "mi250", "MI250"));
        let (generic, new) = (("", "graphics", "Graphics"), ("", "pci-740f", "MI210"));
        let (nameless, other) = (("", "pci-740f", ""), ("", "pci-740c", ""));
        // For each record, the first record of the same machine.
        for (records, expected) in [
            (&[mi210, generic, new, nameless][..], &[0, 0, 0, 0][..]),
            (&[mi210, mi250, nameless], &[0, 1, 0]),
            (&[mi210, mi250, nameless, other], &[0, 1, 0, 1]),
            (&[generic, nameless, other], &[0, 1, 2]),
            (&[mi210, generic, mi210, new], &[0, 1, 0, 0]),
            (&[("a", "mi210", ""), ("b", "mi210", ""), ("a", "pci-740f", "")], &[0, 1, 0]),
            (&[mi210, generic], &[0, 1]),
        ] {
            let machines = followed(records);
            let first = |machine| machines.iter().position(|other| other == machine).unwrap();
            assert_eq!(machines.iter().map(first).collect::<Vec<_>>(), expected, "{records:?}");
        }
        let machine = followed(&[mi210, new]).remove(0);
        assert_eq!(Vec::from_iter(machine.names()), ["gfx90a-pci-740f-104cu", "gfx90a-mi210-104cu"]);
    }
}
