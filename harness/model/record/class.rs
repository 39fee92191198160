//! The class of an AMD card, and whether two classes may be of one kind of card.
//!
//! A class is `gfx90a-pci-740f-104cu` where the PCI device id is known. Otherwise it has the runtime's name for the
//! card, as in `gfx90a-amd-instinct-mi210-104cu`, and so do the baselines and records of older releases. That name
//! comes from libdrm: it may be empty or generic, and it changes when libdrm is upgraded.

use std::collections::BTreeSet;

/// The models that libdrm lists under each PCI device id, for chips on which two models have as many compute units.
const MODELS: &[(&[u64], &str)] = &[
    (&[0x73a1, 0x73ae], "v620"),
    (&[0x73a3], "w6800"),
    (&[0x73a5], "6950"),
    (&[0x73af], "6900"),
    (&[0x73bf], "6800 6900"),
    (&[0x7408], "mi250x"),
    (&[0x740c], "mi250 mi250x"),
    (&[0x740f], "mi210"),
    (&[0x7448, 0x744a], "w7900"),
    (&[0x744b], "w7900d"),
    (&[0x7449, 0x745e], "w7800"),
    (&[0x744c], "7900 7900m"),
    (&[0x7460, 0x7461], "v710"),
    (&[0x7470], "w7700"),
    (&[0x747e], "7700 7800 7800m"),
    (&[0x74a0], "mi300a"),
    (&[0x74a1, 0x74a9, 0x74b5, 0x74bd], "mi300x"),
    (&[0x74a2, 0x74a8, 0x74b6], "mi308x"),
    (&[0x74a5], "mi325x"),
];

/// Why two classes are taken for one kind of card, from the strongest reason to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    SameClass,
    /// The runtime gave both the same name.
    SameName,
    /// Both name one model, such as `mi210`.
    SameModel,
    /// The chip and the compute units agree, and one of the two does not say which model it is.
    Possible,
}

/// What a class says of an AMD card.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CardClass {
    /// The class without its product, such as `gfx90a-104cu-xnack`.
    shape: String,
    pci_id: Option<u64>,
    /// The runtime's name for the card, as `words` gives it.
    name: Option<String>,
}

impl CardClass {
    /// The part of a class that says which product a card is. It is empty if nothing is known.
    pub fn product(pci_id: Option<u64>, name: Option<&str>) -> String {
        pci_id.map_or_else(|| words(name.unwrap_or_default()), |id| format!("pci-{id:04x}"))
    }

    /// `None` unless `class` is that of an AMD card.
    pub fn parse(class: &str) -> Option<Self> {
        let parts: Vec<&str> = class.split('-').collect();
        let (chip, rest) = parts.split_first().filter(|(chip, _)| chip.starts_with("gfx"))?;
        let is_cus = |part: &&str| part.strip_suffix("cu").is_some_and(|count| count.parse::<u32>().is_ok());
        let (product, setup) = rest.split_at(rest.iter().rposition(is_cus)?);
        let pci_id = match product {
            ["pci", id] => u64::from_str_radix(id, 16).ok(),
            _ => None,
        };
        let name = pci_id.is_none().then(|| product.join("-"));
        Some(Self { shape: format!("{chip}-{}", setup.join("-")), pci_id, name })
    }

    /// Adds what the runtime called the card, which a class with a PCI id does not say.
    pub fn named(self, name: Option<&str>) -> Self {
        Self { name: self.name.or_else(|| Some(words(name.unwrap_or_default()))), ..self }
    }

    pub fn has_pci_id(&self) -> bool {
        self.pci_id.is_some()
    }

    /// `None` if the two are different kinds of card.
    pub fn likeness(&self, other: &Self) -> Option<Likeness> {
        if self.shape != other.shape {
            return None;
        }
        if self.has_pci_id() && other.has_pci_id() {
            return (self.pci_id == other.pci_id).then_some(Likeness::SameClass);
        }
        let (ours, theirs) = (self.models(), other.models());
        if self.name == other.name {
            Some(Likeness::SameName)
        } else if ours.is_empty() || theirs.is_empty() {
            Some(Likeness::Possible)
        } else {
            (!ours.is_disjoint(&theirs)).then_some(Likeness::SameModel)
        }
    }

    /// Words such as `mi210` and `6800`. A generic name, such as `AMD Radeon Graphics`, has none.
    fn models(&self) -> BTreeSet<&str> {
        let is_model =
            |word: &&str| word.matches(|c: char| c.is_ascii_digit()).count() >= 3 && !word.starts_with("gfx");
        let named = self.name.iter().flat_map(|name| name.split('-')).filter(is_model);
        let listed = MODELS.iter().filter(|(ids, _)| self.pci_id.is_some_and(|id| ids.contains(&id)));
        named.chain(listed.flat_map(|(_, models)| models.split(' '))).collect()
    }
}

/// `AMD Instinct MI250X / MI250` gives `amd-instinct-mi250x-mi250`.
fn words(name: &str) -> String {
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

#[cfg(test)]
mod tests {
    use super::Likeness::*;
    use super::*;

    #[test]
    fn a_card_is_like_its_own_older_classes_and_no_other() {
        let (mi210, generic) = ("AMD Instinct MI210", "AMD Radeon Graphics");
        for (id, name, other, expected) in [
            (0x740f, mi210, "gfx90a-pci-740f-104cu", Some(SameClass)),
            (0x740f, generic, "gfx90a-pci-740c-104cu", None),
            (0x740f, mi210, "gfx90a-amd-instinct-mi210-104cu", Some(SameName)),
            (0x740f, "", "gfx90a-104cu", Some(SameName)),
            (0x740f, "", "gfx90a-amd-instinct-mi210-104cu", Some(SameModel)),
            (0x740c, "AMD Instinct MI250", "gfx90a-amd-instinct-mi250x-104cu", Some(SameModel)),
            (0x740f, mi210, "gfx90a-104cu", Some(Possible)),
            (0x740f, "", "gfx90a-amd-radeon-graphics-104cu", Some(Possible)),
            (0x7410, generic, "gfx90a-amd-instinct-mi210-104cu", Some(Possible)),
            (0x740f, generic, "gfx90a-amd-instinct-mi250x-mi250-104cu", None),
            (0x7410, mi210, "gfx90a-amd-instinct-mi250x-mi250-104cu", None),
            (0x740f, mi210, "gfx90a-amd-instinct-mi210-52cu", None),
            (0x740f, mi210, "gfx90a-amd-instinct-mi210-104cu-xnack", None),
            (0x740f, "", "gfx90a-104cu-as-gfx908", None),
            (0x740f, "", "gfx942-104cu", None),
        ] {
            let class = format!("gfx90a-{}-104cu", CardClass::product(Some(id), Some(name)));
            let [ours, theirs] =
                [CardClass::parse(&class).unwrap().named(Some(name)), CardClass::parse(other).unwrap()];
            assert_eq!([ours.likeness(&theirs), theirs.likeness(&ours)], [expected; 2], "{name}: {other}");
        }
    }

    #[test]
    fn only_an_amd_card_has_such_a_class() {
        for class in ["sm_90-nvidia-h200-132cu", "sim-gfx90a", "emulated-gfx90a", "gfx90a", ""] {
            assert_eq!(CardClass::parse(class), None);
        }
    }
}
