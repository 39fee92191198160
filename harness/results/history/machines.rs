//! The machines of a history: one for each kind of device under each name.

use super::names::machine_of;
use super::sample::printable;
use crate::model::record::{CardClass, DeviceRecord, Record, UNKNOWN_TARGET};
use std::collections::{BTreeMap, BTreeSet};

/// One column of the matrix, and one line of a chart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Machine {
    pub simulated: bool,
    /// It is the emulator, which is never the same machine as the simulator.
    pub emulator: bool,
    pub name: String,
    /// Such as `gfx90a`. An imported file may not say.
    pub processor: Option<String>,
    pub(super) class: Option<String>,
    /// The model, for an import that names its card and gives no class.
    product: Option<String>,
    /// What one record says of its AMD card. `follow_cards` takes it away.
    pub(super) card: Option<CardClass>,
    /// The older classes that it was filed under.
    pub(super) former_names: Vec<String>,
    /// Its name, with what tells it from others of that name, and whether it is simulated.
    pub title: String,
}

impl Machine {
    pub(super) fn of(record: &Record, device: &DeviceRecord) -> Self {
        let processor = device.target.split(':').next().filter(|processor| *processor != UNKNOWN_TARGET);
        Self {
            simulated: device.simulated,
            emulator: device.is_emulator(),
            name: printable(machine_of(record, device)),
            processor: processor.map(printable),
            class: device.class.as_deref().map(printable),
            product: device.name.as_deref().filter(|_| device.class.is_none()).and_then(product),
            card: device.card_class().filter(|_| !device.simulated),
            former_names: Vec::new(),
            title: String::new(),
        }
    }

    /// Its name, those that it had before, and its title, which tells it from its namesakes.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        let title = Some(&self.title).filter(|title| !title.is_empty() && **title != self.name);
        std::iter::once(&self.name).chain(&self.former_names).chain(title)
    }

    /// Whether this is a card of `other`'s class that ran with no `--machine`.
    pub fn is_unnamed_twin_of(&self, other: &Self) -> bool {
        self != other && self.class.as_ref() == Some(&self.name) && self.class == other.class
    }

    fn is_namesake_of(&self, other: &Self) -> bool {
        (self.simulated, self.emulator, &self.name) == (other.simulated, other.emulator, &other.name)
    }

    /// Whether `other` could be the same machine, with more known of its hardware.
    fn is_vaguer_than(&self, other: &Self) -> bool {
        let allows = |ours: &Option<String>, theirs: &Option<String>| ours.is_none() || ours == theirs;
        self.is_namesake_of(other)
            && self != other
            && allows(&self.processor, &other.processor)
            && allows(&self.class, &other.class)
            && (allows(&self.product, &other.product) || other.class.is_some())
    }
}

/// The words of a card's name that say which model it is, such as `RX 6800 XT`. The others change with the driver.
/// `None` for a generic name, such as `AMD Radeon Graphics`.
fn product(name: &str) -> Option<String> {
    let name = name.to_uppercase();
    let is_brand = |word: &&str| ["", "AMD", "RADEON", "INSTINCT", "GRAPHICS", "TM", "NVIDIA"].contains(word);
    let words: Vec<&str> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !is_brand(word)).collect();
    name.contains(|c: char| c.is_ascii_digit()).then(|| printable(&words.join(" ")))
}

/// The distinct machines with their titles, and the index among them of each that was `seen`.
/// An import may not name its hardware. It then joins the machine of its name, if there is only one.
pub(super) fn distinct(seen: &BTreeSet<Machine>) -> (Vec<Machine>, BTreeMap<&Machine, usize>) {
    let is_exact = |machine: &&Machine| !seen.iter().any(|other| machine.is_vaguer_than(other));
    let exact: Vec<&Machine> = seen.iter().filter(is_exact).collect();
    let home = |machine| match exact
        .iter()
        .filter(|other| Machine::is_vaguer_than(machine, other))
        .collect::<Vec<_>>()[..]
    {
        [only] => *only,
        _ => machine,
    };
    let homes: Vec<&Machine> = seen.iter().map(home).collect::<BTreeSet<_>>().into_iter().collect();
    let titled = |machine: &&Machine| {
        let namesakes = || homes.iter().filter(|other| other.is_namesake_of(machine));
        let twins = namesakes().filter(|other| other.processor == machine.processor).count();
        let model = machine.class.as_ref().or(machine.product.as_ref());
        let hardware = if twins > 1 { model } else { machine.processor.as_ref() };
        let hardware = hardware.map(String::as_str).filter(|_| namesakes().count() > 1);
        // The names that wavecheck gives say which back end it is.
        let emulator = (machine.emulator && !machine.name.starts_with("emu-")).then_some("emulator");
        let remarks: Vec<&str> =
            hardware.into_iter().chain(emulator).chain(machine.simulated.then_some("simulated")).collect();
        let name = &machine.name;
        let title =
            if remarks.is_empty() { name.clone() } else { format!("{name} ({})", remarks.join(", ")) };
        Machine { title, ..(*machine).clone() }
    };
    let index = |machine| homes.partition_point(|other| *other < home(machine));
    (homes.iter().map(titled).collect(), seen.iter().map(|machine| (machine, index(machine))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn titles(targets: &[&str]) -> Vec<String> {
        let record = Record { machine: Some("box".into()), ..Default::default() };
        let machine = |target: &&str| {
            let backend = target.starts_with("emu:").then_some(crate::model::record::BackendKind::Emu);
            let simulated = backend.is_some() || target.starts_with("sim:");
            let target = target.replace("sim:", "").replace("emu:", "");
            Machine::of(&record, &DeviceRecord { target, simulated, backend, ..Default::default() })
        };
        distinct(&targets.iter().map(machine).collect()).0.into_iter().map(|machine| machine.title).collect()
    }

    #[test]
    fn different_devices_never_share_a_machine() {
        assert_eq!(titles(&["gfx90a", "sim:gfx90a"]), ["box", "box (simulated)"]);
        assert_eq!(titles(&["emu:gfx90a", "sim:gfx90a"]), ["box (simulated)", "box (emulator, simulated)"]);
        assert_eq!(titles(&["gfx90a", "gfx1030", "unknown"]), ["box", "box (gfx1030)", "box (gfx90a)"]);
    }

    #[test]
    fn an_import_joins_the_only_device_of_its_machine() {
        assert_eq!(titles(&["gfx90a:xnack-", "gfx90a", "unknown"]), ["box"]);
    }
}
